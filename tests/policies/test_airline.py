"""The bundled airline. Each flow's own ways are in its dialogues."""

import asyncio

from heelwork import Runtime, load_flows
from heelwork.flow import bundled
from servers import heelwork


def test_it_has_no_python_and_its_dialogues_cover_every_branch():
    assert not list((bundled.FLOWS / "airline").rglob("actions.py"))
    played = heelwork("test", "airline", "--fail-under", 100)
    assert played.returncode == 0, played.stdout


def test_a_trip_is_compensated_once_whoever_asks(monkeypatch):
    monkeypatch.delenv("AIRLINE_URL", raising=False)
    trip = {"trip": {"account": {"member": "100200", "pin": "1357"}, "reference": "LARK03"}}

    async def claim_twice(runtime):
        replies = [await runtime.call("airline_compensate", {"action": "start", "stateUpdates": trip}) for _ in "ab"]
        await runtime.close()
        return [reply["outcome"] for reply in replies]

    assert asyncio.run(claim_twice(Runtime(load_flows("airline")))) == ["compensated", "compensated_before"]
