"""Keys, bodies and doubt: what a back end's answer, or its silence, means for the next attempt."""

import pytest

from heelwork import FlowError
from heelwork.engine.effects import Failed, Refused
from heelwork.stores import StoreUnavailable
from scenario import asked, rejected, write_flow

CHARGE = """
    fields: {locale: {enum: [en, sv], default: en}, sum: {type: integer}}
    steps:
      - ask: sum
      - {id: charge, http: "POST ${URL}", with: {sum: sum, locale: locale}, once: true, retries: 0}
      - end: paid
      - end: declined
"""
WITH_EDGE = CHARGE.replace("retries: 0", "retries: 0, on: {4xx: declined}")
SILENCE = Failed("timed out", passing=True)


def charging(scenario, *outcomes, flow=CHARGE):
    talk = scenario(flow, charge=list(outcomes))
    talk.start({"sum": 7})
    return talk


@pytest.mark.parametrize("once", ["once: true", "once: false"])
def test_a_run_in_doubt_keeps_its_body_in_another_language(scenario, once):
    talk = charging(scenario, SILENCE, {}, flow=CHARGE.replace("once: true", once))
    assert talk.say({"locale": "sv"})["outcome"] == "paid"
    assert talk.sent[0] == talk.sent[1]


def test_a_run_in_doubt_keeps_its_body_under_a_new_version(scenario, tmp_path):
    talk = charging(scenario, SILENCE, {})
    talk.deploy(write_flow(tmp_path / "new", CHARGE.replace("sum: sum", "cents: sum * 100")))
    assert (talk.say()["outcome"], talk.sent[0]) == ("paid", talk.sent[1])


def test_a_429_leaves_no_doubt_of_its_own(scenario):
    talk = charging(scenario, Failed.of_status(429), {})
    assert (rejected(talk.reset({"sum": 8})), talk.inputs("charge")[1]["sum"]) == ({}, 8)


def test_a_429_leaves_earlier_doubt_as_it_is(scenario):
    talk = charging(scenario, SILENCE, Failed.of_status(429), {})
    talk.say()
    assert (rejected(talk.reset({"sum": 8})), len(set(talk.keys("charge")))) == ({"sum": "locked"}, 1)


@pytest.mark.parametrize("once", ["once: true", "once: false"])
def test_a_409_to_a_run_in_doubt_takes_no_edge_and_keeps_the_key(scenario, once):
    talk = charging(scenario, SILENCE, Failed.of_status(409), {}, flow=WITH_EDGE.replace("once: true", once))
    assert "still running" in talk.say()["error"]
    assert (talk.say()["outcome"], len(set(talk.keys("charge")))) == ("paid", 1)


def test_a_409_to_a_first_attempt_takes_its_edge(scenario):
    assert charging(scenario, Failed.of_status(409), flow=WITH_EDGE).reply["outcome"] == "declined"


def test_a_try_after_a_definite_failure_has_a_new_key(scenario):
    talk = charging(scenario, Failed.of_status(402), {})
    assert (talk.say()["outcome"], len(set(talk.keys("charge")))) == ("paid", 2)


def test_retry_after_holds_across_calls_and_is_named(scenario):
    talk = charging(scenario, Failed.of_status(429, 90), {})
    assert talk.reply["retryAfter"] == 90
    talk.now += 30
    assert (talk.say()["retryAfter"], "60 s" in talk.reply["error"], len(talk.sent)) == (60, True, 1)
    talk.now += 60
    assert talk.say()["outcome"] == "paid"


def test_a_start_that_fails_after_its_step_was_sent_is_continued_not_started_again(scenario, monkeypatch):
    async def down(*_):
        raise StoreUnavailable("down")

    talk = scenario(CHARGE)
    with monkeypatch.context() as patch:
        talk.stubs["charge"] = lambda **_: patch.setattr(talk.store, "swap", down) or {}
        reply = talk.start({"sum": 7})
    assert (reply["code"], "continue" in reply["nextStep"], "start" in str(reply)) == ("store_unavailable", True, False)
    talk.stubs["charge"], talk.now = {}, talk.now + 60
    assert (talk.say()["outcome"], len(set(talk.keys("charge")))) == ("paid", 1)


def test_the_refusal_of_a_locked_answer_gives_its_reason_and_asks_for_no_correction(scenario):
    flow = CHARGE.replace("- end: paid", '- {id: ship, http: "POST ${URL}", with: [sum]}\n      - end: paid')
    reply = scenario(flow, charge={}, ship=Refused("sum", "Too small to ship.")).start({"sum": 7})
    assert ("Too small to ship." in reply["error"], "reset" in str(reply)) == (True, False)


LOOP = """
    fields: {card: {}, again: {type: boolean}, sure: {type: boolean}}
    steps:
      - {id: top, ask: [card, sure]}
      - {id: charge, http: "POST ${URL}", with: [card], once: true, when: sure, on: {402: declined}}
      - ask: again
      - %s
      - end: paid
      - {id: declined, goto: top, forget: [card]}
"""


@pytest.mark.parametrize("forget", ["card", "sure", "charge"])
def test_a_jump_back_to_forget_what_is_locked_does_not_load(scenario, forget):
    with pytest.raises(FlowError, match=rf"flow.yaml:6: .*'{forget}'.*`each`"):
        scenario(LOOP % f"{{goto: top, when: again, forget: [again, {forget}]}}")


@pytest.mark.parametrize("jump", ["when: not sure, forget: [card, sure]", "when: again, forget: [again]"])
def test_a_jump_back_that_meets_no_lock_loads(scenario, jump):
    assert asked(scenario(LOOP % f"{{goto: top, {jump}}}").start()) == ["card", "sure"]


def test_neither_a_reply_nor_a_call_shares_an_object_with_the_session(scenario):
    talk = scenario(
        """
        fields: {tags: {items: {}}, ok: {}}
        steps: [ask: tags, {confirm: ok, show: [tags]}, {id: save, http: "POST ${URL}", with: [tags]}, end: done]
        """,
        save={},
    )
    talk.start({"tags": (sent := ["a", "b"])})["data"]["tags"].append("from the reply")
    sent.append("from the call")
    talk.say({"ok": True})
    assert talk.inputs("save") == [{"tags": ["a", "b"]}]


def test_an_idempotency_key_is_remembered_behind_hundreds_of_others_and_erased_with_them(scenario):
    talk = scenario("fields: {n: {type: integer}, last: {}}\nsteps: [ask: [n, last], end: done]")
    talk.start()
    first, *_ = [talk.say({"n": n}, key=f"key {n}") for n in range(230)]
    assert (talk.say({"n": 0}, key="key 0"), talk.state) == (first, {"n": 229})
    talk.run(talk.runtime.erase(talk.id))
    assert talk.say({"n": 0}, key="key 0")["code"] == "unknown_session"
