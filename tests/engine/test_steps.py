"""Nothing twice: a step runs again only for new inputs, and a sent `once` step locks the way to it."""

import pytest

from heelwork.engine.effects import Failed, Refused
from scenario import asked, rejected, shown

RATING = """
    fields:
      locale: {enum: [en, sv], default: en}
      weight: {type: integer}
      to: {fields: {town: {}, floor: {type: integer}}}
      band: {}
      price: {type: integer}
      note: {}
    steps:
      - ask: [weight, to.town]
      - {id: classify, http: "POST ${URL}", with: [weight, to, locale], sets: [band], pure: true}
      - {id: rate, http: "POST ${URL}", with: {class: band, double: 2}, sets: [price], retries: 0}
      - ask: note
      - end: done
"""

BOOKING = """
    fields:
      locale: {enum: [en, sv], default: en}
      country: {enum: [SE, NO]}
      customs: {type: integer, when: country == 'NO'}
      speed: {default: slow}
      coupon: {}
      fragile: {type: boolean}
      price: {type: integer}
      ok: {}
      tracking: {}
      rating: {type: integer}
      note: {}
    steps:
      - ask: [country, customs]
      - {end: too_fragile, when: fragile}
      - {id: rate, http: "POST ${URL}", with: [country, speed], sets: [price]}
      - {confirm: ok, show: [price]}
      - {id: book, http: "POST ${URL}", with: [price, coupon, locale], sets: [tracking], once: true, retries: 0}
      - ask: rating
      - {end: booked, result: [tracking]}
"""
BOOKED = {"tracking": "T1"}


def rating(scenario, rate=None):
    def classify(weight, **_):
        return {"band": "heavy" if weight > 10 else "light"}

    chat = scenario(RATING, classify=classify, rate=rate or {"price": 10})
    chat.start({"weight": 2, "to.town": "Lund"})
    return chat


def booking(scenario, *outcomes):
    chat = scenario(BOOKING, rate={"price": 10}, book=list(outcomes))
    chat.start({"country": "SE"})
    chat.say({"ok": True})
    return chat


def ran(chat):
    return [name for name, _, _ in chat.sent]


def test_a_step_gets_nested_inputs_without_the_unset_ones_or_named_expressions(scenario):
    chat = rating(scenario)
    assert chat.inputs("classify") == [{"weight": 2, "to": {"town": "Lund"}, "locale": "en"}]
    assert chat.inputs("rate") == [{"class": "light", "double": 2}]


@pytest.mark.parametrize("updates", [None, {"note": "Hi"}, {"weight": "2"}, {"weight": "much"}, {"locale": "sv"}])
def test_no_step_runs_again_for_the_same_inputs_or_another_language(scenario, updates):
    chat = rating(scenario)
    chat.say(updates)
    assert ran(chat) == ["classify", "rate"]


@pytest.mark.parametrize("updates", [{"weight": 3}, {"to.floor": 0}])
def test_a_new_input_runs_its_step_and_the_same_result_runs_no_later_one(scenario, updates):
    chat = rating(scenario)
    chat.reset(updates)
    assert ran(chat) == ["classify", "rate", "classify"]


def test_each_run_has_a_new_key_even_when_the_inputs_return(scenario):
    chat = rating(scenario)
    chat.reset({"weight": 20})
    chat.reset({"weight": 2})
    assert [inputs["class"] for inputs in chat.inputs("rate")] == ["light", "heavy", "light"]
    assert len(set(chat.keys("rate") + chat.keys("classify"))) == 6


def test_two_sessions_share_no_key(scenario):
    chat = rating(scenario)
    chat.start({"weight": 2, "to.town": "Lund"})
    assert len(set(chat.keys("rate"))) == 2


def test_a_failed_step_keeps_the_answers_and_its_key_for_a_bare_continue(scenario):
    chat = rating(scenario, [Failed.of_status(503), {"price": 10}])
    assert (chat.reply["code"], chat.state["weight"]) == ("backend_failed", 2)
    assert asked(chat.say()) == ["note"]
    assert ran(chat) == ["classify", "rate", "rate"]
    assert len(set(chat.keys("rate"))) == 1


def test_a_failed_step_gets_a_new_key_with_new_inputs(scenario):
    chat = rating(scenario, [Failed.of_status(503), {"price": 10}])
    chat.reset({"weight": 20})
    assert len(set(chat.keys("rate"))) == 2


def test_an_old_result_is_not_in_force_when_the_run_for_new_inputs_fails(scenario):
    chat = rating(scenario, [{"price": 10}, Failed.of_status(503)])
    assert chat.reset({"weight": 20})["cleared"] == ["price"]
    assert (chat.state["weight"], chat.state.get("price")) == (20, None)


@pytest.mark.parametrize(
    "change",
    [
        pytest.param({"country": "NO"}, id="an answer"),
        pytest.param({"speed": "fast"}, id="a default"),
        pytest.param({"coupon": "FREE"}, id="an input that was unset"),
        pytest.param({"customs": 5}, id="a question that did not apply"),
        pytest.param({"fragile": True}, id="a skipped step's condition"),
        pytest.param({"ok": False}, id="the confirmation"),
    ],
)
def test_a_sent_once_step_locks_every_path_read_on_the_way(scenario, change):
    chat = booking(scenario, BOOKED)
    before, locked = chat.state, dict.fromkeys(change, "locked")
    assert rejected(chat.reset(change)) == rejected(chat.reset(forget=list(change))) == locked
    assert (asked(chat.reply), chat.state, ran(chat)) == (["rating"], before, ["rate", "book"])


def test_what_was_not_read_on_the_way_stays_open_and_an_echo_is_no_fault(scenario):
    chat = booking(scenario, BOOKED)
    assert rejected(chat.say({"country": "SE", "ok": True, "note": "Thanks", "locale": "sv", "rating": 4})) == {}
    assert chat.reset({"rating": 5})["result"] == BOOKED
    assert (chat.state["rating"], chat.state["locale"], ran(chat)) == (5, "sv", ["rate", "book"])


def test_a_completed_session_stays_locked(scenario):
    chat = booking(scenario, BOOKED)
    chat.say({"rating": 4})
    reply = chat.reset({"country": "NO"})
    assert (reply["outcome"], rejected(reply)) == ("booked", {"country": "locked"})


@pytest.mark.parametrize("status", [400, 402, 404, 409])
def test_a_definite_refusal_unlocks(scenario, status):
    chat = booking(scenario, Failed.of_status(status), BOOKED)
    assert chat.reply["code"] == "backend_failed"
    assert rejected(chat.reset({"coupon": "FREE"})) == {}
    assert chat.state["tracking"] == "T1"
    assert len(set(chat.keys("book"))) == 2


def test_a_refused_answer_is_asked_again_and_needs_a_new_yes(scenario):
    chat = booking(scenario, Refused("country", "Not there."), BOOKED)
    assert (asked(chat.reply), rejected(chat.reply)) == (["country"], {"country": "invalid"})
    assert shown(chat.say({"country": "NO", "customs": 5})) == "ok"


@pytest.mark.parametrize(
    "failure",
    [*map(Failed.of_status, (408, 500, 503)), Failed("timed out", passing=True), {"tracking": None}],
    ids=["408", "500", "503", "a time-out", "an unfit answer"],
)
def test_a_once_step_in_doubt_stays_locked_and_is_sent_again_as_it_was(scenario, failure):
    chat = booking(scenario, failure, BOOKED)
    assert chat.reply["code"] == "backend_failed"
    assert rejected(chat.reset({"coupon": "FREE"})) == {"coupon": "locked"}
    first, second = (run for run in chat.sent if run[0] == "book")
    assert first == second


@pytest.mark.parametrize("refusal", [Failed.of_status(409), Refused("country", "Not there.")])
def test_a_refusal_after_a_doubt_does_not_unlock(scenario, refusal):
    chat = booking(scenario, Failed.of_status(503), refusal, BOOKED)
    assert chat.say()["code"] == "backend_failed"
    assert rejected(chat.reset({"country": "NO"})) == {"country": "locked"}
    assert len(set(chat.keys("book"))) == 1


def test_a_second_once_step_locks_only_when_it_is_sent(scenario):
    flow = """
        fields: {a: {}, b: {}, ok: {}}
        steps:
          - ask: a
          - {id: first, http: "POST ${URL}", with: [a], once: true}
          - ask: b
          - {confirm: ok, show: [b]}
          - {id: second, http: "POST ${URL}", with: [a], once: true}
          - end: done
    """
    chat = scenario(flow, first={}, second={})
    chat.start({"a": "1", "b": "1"})
    assert rejected(chat.reset({"a": "2", "b": "2"})) == {"a": "locked"}
    chat.say({"ok": True})
    assert rejected(chat.reset({"a": "3", "b": "3"})) == {"a": "locked", "b": "locked"}
    assert ran(chat) == ["first", "second"]


def test_a_jump_taken_twice_in_one_call_fails_and_keeps_the_answers(scenario):
    flow = """
        fields: {a: {}, ready: {type: boolean}}
        steps:
          - {id: poll, http: "POST ${URL}", sets: [ready]}
          - {goto: poll, when: not ready, forget: [ready]}
          - end: done
    """
    chat = scenario(flow, poll={"ready": False})
    assert chat.start({"a": "x"})["code"] == "flow_failed"
    assert (chat.state["a"], ran(chat)) == ("x", ["poll", "poll"])
