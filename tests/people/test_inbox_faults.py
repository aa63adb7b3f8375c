"""A runtime's own part in decisions: the key that signs them, and a case that cannot be shown."""

import json

from heelwork import Runtime, load_flows
from heelwork.presentation import cases
from heelwork.service import attestations
from heelwork.service.signing import DEFAULT_FILE, read_signing_key
from scenario import write_flow

FLOW = "fields: {note: {}}\nsteps: [ask: note, {person: ok, role: clerk, show: [note]}, end: done]"


async def test_without_a_signing_key_a_lasting_stores_decisions_can_still_be_verified(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flows = load_flows(write_flow(tmp_path / "flow", FLOW))
    for _ in range(2):
        async with Runtime(flows, f"sqlite:///{tmp_path}/sessions.db") as runtime:
            case = await runtime.call("test", {"action": "start", "note": "x"})
            await runtime.decide(case["sessionId"], case["pauseId"], "done", person="Ada", roles=["clerk"])
            lines = [line async for line in attestations.filed(runtime.store)]
    trusted = [read_signing_key(DEFAULT_FILE).public_key()]
    assert [attestations.verify(line, trusted) for line in lines] == [
        {key: value for key, value in json.loads(line).items() if key != "signature"} for line in lines
    ]
    assert len(lines) == 2


def test_a_case_that_cannot_be_shown_costs_only_itself_and_is_logged(scenario, monkeypatch, caplog):
    talk = scenario(FLOW)
    plain = talk.start({"note": "plain"})["sessionId"]
    talk.start({"note": "odd"})
    sheets = property(lambda case: {} if case.standing.session_id == plain else int("odd"))
    monkeypatch.setattr(cases.Case, "sheets", sheets)
    assert [item["sessionId"] for item in talk.run(talk.runtime.inbox(["clerk"]))["items"]] == [plain]
    assert "left out of the inbox" in caplog.text
