"""Sessions that the first release stored, at every kind of pause and in doubt, open whole and go on."""

import json
from pathlib import Path

import pytest

from heelwork.engine.effects import Refused
from heelwork.stores import Record
from scenario import asked, rejected, write_flow

FOLDER = Path(__file__).with_name("format_1")
STORED = json.loads((FOLDER / "trip.json").read_text("utf-8"))
ANSWERS = {"hotel": "Grand", "guests.0.name": "Ann", "more": False, "ok": True, "stars": 4}
THANKS = '{id: thank, http: "POST https://inn.example/thanks", with: [hotel], needs: approval}'


@pytest.fixture
def stored(scenario):
    def open_(name):
        talk, record = (
            scenario(FOLDER / "trip", hold={}, enrol={"badge": "NEW"}, book={"ticket": "T-1"}),
            STORED[name]["record"],
        )
        talk.id = record["id"]
        talk.run(talk.store.swap(f"session:{talk.id}", None, Record(bytes(12), json.dumps(record).encode()), 60))
        return talk

    return open_


def to_the_end(talk):
    reply = talk.say()
    for _ in range(12):
        if reply["status"] == "complete":
            break
        if reply.get("role") == "manager":
            talk.decide("done", "manager")
        elif reply.get("role"):
            talk.post("settled", {"paid": True})
        paths = [each["field"] for each in reply.get("questions", [reply]) if "field" in each]
        reply = talk.say({path: ANSWERS[path] for path in paths})
    return reply.get("outcome")


@pytest.mark.parametrize("name", STORED)
def test_it_reads_as_the_release_read_it(stored, name):
    talk = stored(name)
    assert (talk.state, talk.current["status"]) == (STORED[name]["state"], STORED[name]["status"])


@pytest.mark.parametrize(
    "name, outcome, sent",
    [
        ("at a question", "done", ["hold", "enrol", "book"]),
        *((name, "done", ["book"]) for name in ("at a display", "at the summary", "after a removal", "at a person")),
        *((name, "done", ["book"]) for name in ("held", "once step in doubt", "early event")),
        *((name, "done", ["hold", "book"]) for name in ("after a correction", "after a failed correction")),
        ("repeatable step in doubt", "done", ["hold", "enrol", "enrol", "book"]),
        *((name, "done", []) for name in ("at a wait", "after the event", "complete")),
        ("past an edge", "nowhere", []),
        ("refused", "refused", []),
        ("timed out", "late", []),
    ],
)
def test_it_goes_on_and_sends_only_what_is_left(stored, name, outcome, sent):
    talk = stored(name)
    assert (to_the_end(talk), [step for step, _, _ in talk.sent]) == (outcome, sent)


@pytest.mark.parametrize("name, step", [("repeatable step in doubt", "hold"), ("once step in doubt", "book")])
def test_a_run_in_doubt_keeps_its_key(stored, name, step):
    talk = stored(name)
    talk.say()
    assert talk.keys(step) == [STORED[name]["record"]["pending"]["journal"][step]["key"]]


def test_an_early_event_is_still_there(stored):
    assert asked(stored("early event").say()) == ["stars"]


def test_a_yes_answers_the_summary_that_the_release_showed(stored):
    pause_id = STORED["at the summary"]["record"]["pause"]["id"]
    assert stored("at the summary").say({"ok": True}, pauseId=pause_id)["role"] == "manager"


@pytest.mark.parametrize("name", ["after a correction", "after a failed correction"])
def test_a_correction_can_still_be_refused_and_taken_back(stored, name):
    talk = stored(name)
    talk.stubs["hold"] = lambda town: Refused("town", "Full.") if town == "Oslo" else {}
    assert rejected(talk.say({"hotel": "Fjord"}))["town"] == "invalid"
    assert talk.state["town"] == "Lund"


def test_a_decision_comes_to_cover_the_answers_that_it_was_given_for(stored, tmp_path):
    talk = stored("once step in doubt")
    flow = (
        (FOLDER / "trip/flow.yaml")
        .read_text("utf-8")
        .partition("\n")[2]
        .replace("- ask: stars", "- ask: stars\n  - " + THANKS)
    )
    talk.deploy(write_flow(tmp_path / "later", flow))
    talk.say()
    record = json.loads(talk.run(talk.store.load(f"session:{talk.id}")).data)
    assert list(record["facts"]["consents"]["approval"]["covers"]) == ["hotel"]


@pytest.mark.parametrize(
    ("name", "sent", "heard"),
    [
        ("at a question", [], ["abandoned"]),
        ("repeatable step in doubt", [], ["abandoned"]),
        ("at a person", [], []),
        ("once step in doubt", ["book"], ["completed"]),
        ("at a wait", [], ["completed"]),
        ("complete", [], []),
    ],
)
def test_a_worker_picks_it_up(stored, name, sent, heard):
    talk, events = stored(name), []

    async def hear(event):
        events.append(event["type"].removeprefix("session."))

    talk.runtime.listen(hear)
    for _ in range(3):
        talk.run(talk.runtime.tick())
        talk.now += 86400
    assert ([step for step, *_ in talk.sent], events) == (sent, heard)
