"""Nothing stale, nothing lost: a correction withdraws what rested on the old value, keeps the rest, and says so."""

from itertools import permutations

import pytest

from heelwork.engine.effects import Refused
from scenario import asked, rejected, shown

PARCEL = """
    fields:
      country: {enum: [SE, NO, DE]}
      weight: {type: number, maximum: 30}
      customs: {type: integer, when: country == 'NO'}
      tariffCode: {when: customs > 100}
      gift: {type: boolean, when: country == 'NO', keep: true}
      to:
        fields:
          name: {}
          postcode: {resets_with: [country]}
      speed:
        default: standard
        cases:
          - {when: country == 'SE', enum: [standard, express]}
          - {enum: [standard]}
      price: {type: integer}
      ok: {}
    steps:
      - ask: country
      - ask: [weight, customs, tariffCode, gift]
      - ask: to
      - {id: rate, http: "POST ${URL}", with: [country, weight], sets: [price]}
      - {confirm: ok, show: [country, weight, to, speed, price]}
      - {end: booked, result: [price]}
"""
TO = {"name": "Ada", "postcode": "0150"}
NORWAY = {"country": "NO", "weight": 2, "customs": 500, "tariffCode": "X1", "gift": True, "to": TO}
SWEDEN = {"country": "SE", "weight": 2, "to": TO}

DATES = """
    fields:
      arrive: {format: date}
      leave: {format: date, check: {that: leave > arrive, message: "Leave after {arrive}."}}
      last: {}
    steps: [ask: [arrive, leave], ask: last, end: done]
"""


def rate(country, weight):
    if country == "DE" and weight > 10:
        return Refused("country", "We take nothing so heavy there.")
    return {"price": round(weight * 10)}


@pytest.fixture
def chat(scenario):
    return scenario(PARCEL, rate=rate)


@pytest.mark.parametrize("action", ["reset", "continue"])
def test_a_correction_withdraws_all_that_rested_on_the_old_value_and_no_more(chat, action):
    chat.start(NORWAY)
    reply = chat.send(action, {"country": "SE"})
    assert asked(reply) == ["to.postcode"]
    assert set(reply["cleared"]) == {"customs", "tariffCode", "gift", "to.postcode", "price"}
    assert chat.state == {"country": "SE", "weight": 2, "to": {"name": "Ada"}, "speed": "standard"}


def test_an_erased_answer_is_asked_again_and_a_kept_one_returns(chat):
    chat.start(NORWAY)
    chat.reset({"country": "SE"})
    assert asked(chat.reset({"country": "NO"})) == ["customs"]
    assert chat.state["gift"] is True


def test_a_replaced_answer_or_result_is_not_listed_as_cleared(chat):
    chat.start(SWEDEN)
    assert "cleared" not in chat.reset({"weight": 3})
    assert chat.state["price"] == 30


def test_an_answer_that_falls_back_to_its_default_is_cleared_and_stays_so(chat):
    chat.start(SWEDEN | {"speed": "express"})
    assert chat.reset({"country": "DE", "to.postcode": "10115"})["cleared"] == ["speed"]
    assert "cleared" not in chat.reset({"country": "SE", "to.postcode": "11122"})
    assert chat.state["speed"] == "standard"


def test_a_default_that_another_replaces_is_not_cleared(scenario):
    chat = scenario("""
        fields: {a: {}, b: {cases: [{when: a == 'x', default: one}, {default: two}]}}
        steps: [ask: a, end: done]
    """)
    chat.start({"a": "x"})
    assert "cleared" not in chat.reset({"a": "y"})
    assert chat.state["b"] == "two"


def test_a_first_value_resets_nothing(chat):
    chat.start({"to": TO})
    assert "cleared" not in chat.say({"country": "SE"})
    assert chat.state["to"] == TO


@pytest.mark.parametrize("order", list(permutations([("country", "NO"), ("customs", 5), ("to.postcode", "0250")])))
def test_a_new_value_beside_the_correction_stays_whatever_the_order_of_keys(chat, order):
    chat.start(SWEDEN)
    reply = chat.reset(dict(order))
    assert (asked(reply), rejected(reply), reply["cleared"]) == (["gift"], {}, ["price"])
    assert (chat.state["customs"], chat.state["to"]["postcode"]) == (5, "0250")


@pytest.mark.parametrize("field", ["customs", "gift"])
def test_a_value_that_does_not_apply_is_refused_and_not_kept_for_later(chat, field):
    chat.start(SWEDEN)
    assert rejected(chat.say({field: NORWAY[field]})) == {field: "not_applicable"}
    assert field in asked(chat.reset({"country": "NO"}))


def test_a_value_whose_condition_is_undecided_is_held_until_it_holds(chat):
    assert rejected(chat.start({"customs": 5})) == {}
    assert "customs" not in chat.state
    assert asked(chat.say({"country": "NO"})) == ["weight", "gift"]
    assert chat.state["customs"] == 5


def test_a_held_value_goes_once_its_condition_fails(chat):
    chat.start({"customs": 5})
    assert chat.say({"country": "SE"})["cleared"] == ["customs"]
    assert "customs" in asked(chat.reset({"country": "NO"}))


def test_a_bad_correction_costs_neither_the_old_value_nor_what_rests_on_it(chat):
    chat.start(NORWAY)
    before = chat.state
    reply = chat.reset({"country": "Narnia", "to.name": "Bo"})
    assert (rejected(reply), reply.get("cleared")) == ({"country": "invalid"}, None)
    assert chat.state == before | {"to": TO | {"name": "Bo"}}


def test_a_steps_refusal_of_a_correction_restores_all_that_it_withdrew(chat):
    chat.start(NORWAY | {"weight": 20})
    chat.say({"ok": True})
    before = chat.state
    reply = chat.reset({"country": "DE", "to.postcode": "10115"})
    assert rejected(reply) == {"country": "invalid"}
    assert chat.state | {"ok": True} == before | {"to": TO | {"postcode": "10115"}}
    assert [inputs["country"] for inputs in chat.inputs("rate")] == ["NO", "DE"]


def test_a_steps_refusal_of_a_first_answer_asks_for_it_again(chat):
    reply = chat.start(SWEDEN | {"country": "DE", "weight": 20})
    assert (asked(reply), reply["context"]) == (["country"], "We take nothing so heavy there.")
    assert chat.state["weight"] == 20


def test_a_forgotten_answer_is_asked_again_and_the_same_answer_runs_no_step(chat):
    chat.start(SWEDEN)
    reply = chat.reset(forget=["weight"])
    assert (asked(reply), reply["cleared"]) == (["weight"], ["weight", "price"])
    assert shown(chat.say({"weight": 2})) == "ok"
    assert len(chat.sent) == 1


def test_forgetting_a_nested_field_forgets_each_of_its_parts(chat):
    chat.start(SWEDEN)
    assert asked(chat.reset(forget=["to"])) == ["to.name", "to.postcode"]


def test_forgetting_an_answer_brings_its_default_back(chat):
    chat.start(SWEDEN | {"speed": "express"})
    assert chat.reset(forget=["speed"])["cleared"] == ["speed"]
    assert chat.state["speed"] == "standard"


def test_neither_a_result_nor_an_unknown_path_can_be_forgotten(chat):
    chat.start(SWEDEN)
    assert rejected(chat.reset(forget=["price", "wieght"])) == {"price": "read_only", "wieght": "unknown_field"}
    assert chat.state["price"] == 20


def test_a_retry_is_told_again_what_was_cleared_and_refused(chat):
    chat.start(NORWAY)
    first = chat.reset({"country": "SE", "weight": 99})
    assert first["cleared"]
    assert chat.reset({"country": "SE", "weight": 99}) == first
    assert chat.say().keys().isdisjoint({"cleared", "rejected"})


def test_only_reset_reopens_a_completed_session(chat):
    chat.start(SWEDEN)
    done = chat.say({"ok": True})
    assert chat.say() == chat.say({"weight": 2}) == done
    assert chat.say({"weight": 3})["code"] == "completed"
    assert chat.state["weight"] == 2
    reply = chat.reset({"weight": 3})
    assert (shown(reply), reply["cleared"], reply["data"]["price"]) == ("ok", ["ok"], 30)


def test_a_refused_reset_leaves_a_session_completed(chat):
    chat.start(SWEDEN)
    chat.say({"ok": True})
    reply = chat.reset({"weight": 99})
    assert (reply["outcome"], rejected(reply)) == ("booked", {"weight": "invalid"})


def test_a_correction_that_breaks_its_check_is_refused(scenario):
    chat = scenario(DATES)
    chat.start({"arrive": "2026-06-01", "leave": "2026-06-05"})
    assert chat.reset({"leave": "2026-05-30"})["rejected"][0]["message"] == "Leave after June 1, 2026."
    assert chat.state["leave"] == "2026-06-05"


def test_a_correction_that_breaks_another_answers_check_withdraws_that_answer(scenario):
    chat = scenario(DATES)
    chat.start({"arrive": "2026-06-01", "leave": "2026-06-05"})
    reply = chat.reset({"arrive": "2026-06-09"})
    assert (asked(reply), reply["cleared"], chat.state) == (["leave"], ["leave"], {"arrive": "2026-06-09"})


def test_an_answer_that_only_skipped_steps_ask_for_is_not_in_force(scenario):
    chat = scenario("""
        fields: {paying: {type: boolean}, card: {}}
        steps: [ask: paying, {when: paying, steps: [ask: card]}, {end: done, result: [card]}]
    """)
    assert chat.start({"paying": True, "card": "visa"})["result"] == {"card": "visa"}
    reply = chat.reset({"paying": False})
    assert (reply["result"], reply["cleared"], chat.state) == ({}, ["card"], {"paying": False})
