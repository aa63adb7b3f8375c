"""Leaving a flow: the cancel that every flow has, declared exits, and a no that takes an edge."""

import pytest

from heelwork import FlowError, load_flows, tool_definition
from heelwork.authoring.check import check
from heelwork.engine.effects import Failed
from heelwork.formats.view import view
from scenario import asked, rejected, shown, write_flow

HIRE = """
    fields:
      bike: {enum: [city, cargo], question: "Which bike?"}
      days: {type: integer, maximum: 7, question: "How many days?"}
      hold: {}
      agreed: {}
      reason: {question: "Why?"}
    steps:
      - {id: top, ask: bike}
      - {id: reserve, call: send, with: [bike], sets: [hold]}
      - ask: days
      - {confirm: agreed, show: [bike, days]}
      - {id: charge, call: send, with: [hold, days], once: true}
      - {person: ready, role: mechanic, show: [bike]}
      - end: hired
"""
WITH_EXITS = f"""{HIRE}
      - {{id: release, when: hold, call: send, with: [hold]}}
      - end: released
      - {{id: why, ask: reason}}
      - {{id: ticket, call: send, with: [bike, days, reason], once: true}}
      - end: handed_over
    exits: {{cancel: release, human: {{goto: why, label: Talk to a person}}}}
"""
SEND = "def send(**_): pass"
STUBS = {"reserve": lambda bike: {"hold": f"{bike}-1"}, "charge": {}, "release": {}, "ticket": {}}


@pytest.fixture
def hire(scenario):
    return lambda flow=WITH_EXITS, **stubs: scenario(flow, SEND, **STUBS | stubs)


def sent(talk):
    return [name for name, _, _ in talk.sent]


def offered(talk):
    return {each["exit"]: each["label"] for each in view(talk.run(talk.runtime.standing(talk.id, "")))["exits"]}


def test_a_cancel_is_final_and_can_be_repeated(hire):
    talk = hire(HIRE)
    talk.start({"bike": "city", "days": 2})
    assert offered(talk) == {"cancel": "Cancel"}
    reply = talk.say({"agreed": True}, exit="Cancel")
    assert (reply["outcome"], reply["text"]) == ("cancelled", "This was cancelled.")
    assert talk.say(exit="cancel")["outcome"] == "cancelled"
    assert rejected(talk.reset({"bike": "cargo"})) == {"bike": "locked"}
    assert sent(talk) == ["reserve"] and offered(talk) == {}


@pytest.mark.parametrize("charge", [{}, Failed("timed out")])
def test_a_plain_cancel_is_too_late_once_a_once_step_may_have_taken_effect(hire, charge):
    talk = hire(HIRE, charge=charge)
    talk.start({"bike": "city", "days": 2})
    talk.say({"agreed": True})
    assert talk.say(exit="cancel")["code"] == "conflict" and offered(talk) == {}


def test_an_unknown_exit_is_refused_with_those_that_exist(hire):
    talk = hire()
    talk.start()
    assert talk.say({"bike": "city"}, exit="stop")["error"].startswith("exit must be cancel or human.")
    assert asked(talk.say(exit=None)) == ["bike"]
    assert tool_definition(talk.flow)["inputSchema"]["properties"]["exit"]["enum"] == ["cancel", "human"]


def test_a_flows_own_cancel_releases_what_was_held_even_after_a_correction(hire):
    talk = hire()
    talk.start()
    assert talk.say(exit="cancel")["outcome"] == "released" and sent(talk) == []
    talk.start({"bike": "city"})
    assert asked(talk.reset(forget=["bike"])) == ["bike"]
    assert talk.say(exit="cancel")["outcome"] == "released"
    assert talk.inputs("release") == [{"hold": "city-1"}]


def test_an_exit_takes_the_calls_values_but_sends_nothing_on_the_way(hire):
    talk = hire()
    talk.start({"bike": "city"})
    assert offered(talk) == {"cancel": "Cancel", "human": "Talk to a person"}
    assert asked(talk.say({"bike": "cargo", "days": 3}, exit="human")) == ["reason"]
    assert rejected(talk.reset({"days": 4})) == {"days": "locked"}
    assert talk.say({"reason": "price"})["outcome"] == "handed_over"
    assert talk.say(exit="human")["outcome"] == "handed_over"
    assert sent(talk) == ["reserve", "ticket"]
    assert talk.inputs("ticket") == [{"bike": "cargo", "days": 3, "reason": "price"}]
    assert talk.say(exit="cancel")["code"] == "completed"


def test_an_exit_does_not_pass_on_a_value_whose_replacement_was_refused(hire):
    talk = hire()
    talk.start({"bike": "city", "days": 2})
    assert rejected(talk.say({"days": 9, "reason": "too short"}, exit="human")) == {"days": "invalid"}
    assert talk.inputs("ticket") == [{"bike": "city", "reason": "too short"}]


def test_an_exit_withdraws_the_case_and_keeps_what_was_locked(hire):
    talk = hire()
    talk.start({"bike": "city", "days": 2})
    case = talk.say({"agreed": True})["pauseId"]
    assert asked(talk.say(exit="human")) == ["reason"]
    assert talk.run(talk.runtime.inbox(["mechanic"]))["items"] == []
    assert talk.decide("done", "mechanic", case)["code"] == "conflict"
    assert talk.state == {"bike": "city", "days": 2, "hold": "city-1", "agreed": True}


def test_beside_a_once_step_in_doubt_a_person_can_be_reached_but_nothing_is_called_off(hire):
    talk = hire(charge=Failed("timed out"))
    talk.start({"bike": "city", "days": 2, "reason": "stuck"})
    assert talk.say({"agreed": True})["code"] == "backend_failed"
    assert talk.say(exit="cancel")["code"] == "conflict"
    assert talk.say(exit="human")["outcome"] == "handed_over"
    assert sent(talk) == ["reserve", "charge", "ticket"]


def test_an_exit_stands_when_its_step_fails_and_is_retried_under_one_key(hire):
    talk = hire(release=[Failed("timed out"), {}])
    talk.start({"bike": "city"})
    assert talk.say(exit="cancel")["code"] == "backend_failed"
    assert talk.say()["outcome"] == "released"
    assert len(talk.keys("release")) == 2 and len(set(talk.keys("release"))) == 1


def test_a_jump_back_takes_an_exit_back(hire):
    sure = "{id: release, confirm: sure, on: {declined: {goto: top, forget: sure}}}"
    flow = WITH_EXITS.replace("{id: release, when: hold, call: send, with: [hold]}", sure)
    talk = hire(flow.replace("agreed: {}", "agreed: {}\n      sure: {}"))
    talk.start({"bike": "city"})
    assert shown(talk.say(exit="cancel")) == "sure"
    assert asked(talk.say({"sure": False})) == ["days"]
    assert asked(talk.reset({"bike": "cargo"})) == ["days"] and talk.state["hold"] == "cargo-1"


def test_a_no_takes_its_edge_unless_it_comes_with_a_change(hire):
    talk = hire(WITH_EXITS.replace("show: [bike, days]}", "show: [bike, days], on: {declined: release}}"))
    talk.start({"bike": "city", "days": 2})
    assert shown(talk.say({"agreed": False, "days": 3})) == "agreed"
    assert shown(talk.say({"agreed": False, "days": 30})) == "agreed"
    assert talk.say({"agreed": False})["outcome"] == "released" and sent(talk) == ["reserve", "release"]


def test_a_field_named_exit_is_set_through_state_updates(scenario):
    talk = scenario("fields: {exit: {}}\nsteps: [{ask: exit}, {end: done, result: exit}]")
    assert talk.start({"exit": "cancel"})["result"] == {"exit": "cancel"}


@pytest.mark.parametrize(
    ("exits", "fault"),
    [("{human: pya}", "unknown step 'pya'"), ("{human: pay}", "without 'ok' agreeing"), ("{a b: done}", "one word")],
)
def test_an_exit_that_cannot_work_does_not_load(tmp_path, exits, fault):
    flow = f"exits: {exits}\nsteps: [{{person: ok, role: r}}, {{id: pay, call: send, needs: ok}}, {{end: done}}]"
    with pytest.raises(FlowError, match=fault):
        load_flows(write_flow(tmp_path, flow, SEND))


def test_check_names_what_a_cancel_leaves_behind_and_follows_exits(hire):
    assert "a cancel would leave the side effect of 'reserve' behind" in str(check(hire(HIRE).flow))
    report = check(hire().flow)
    assert "behind" not in str(report) and report.warnings == []
    gap = hire(WITH_EXITS.replace("- end: released", "- {end: released, text: 'No {bike} then.'}"))
    assert "{bike} can be unset here" in str(check(gap.flow))
