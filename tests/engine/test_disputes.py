"""What the back end is left with when a wish is refused and the old value stays."""

import pytest

from heelwork.engine.effects import Failed, Refused
from scenario import asked, rejected, shown

HIRE = """
    fields:
      bikes: {type: integer, minimum: 1}
      helmets: {when: bikes > 4, type: boolean}
      size: {enum: [s, m, l], default: m}
      name: {}
    steps:
      - ask: bikes
      - {id: reserve, http: "PUT ${URL}", with: [bikes]}
      - ask: helmets
      - {id: vet, http: "POST ${URL}", with: [bikes], pure: true}
      - ask: name
      - {id: hire, http: "POST ${URL}", with: [bikes, size], once: true}
      - end: hired
"""
APPROVED = HIRE.replace("- ask: name", "- {person: ok, role: clerk, show: []}")
SUMMARY = HIRE.replace("name: {}", "ok: {}").replace("- ask: name", "- {confirm: ok, show: [bikes]}")


def at_most(most):
    return lambda bikes, **_: Refused("bikes", "We have too few.") if bikes > most else {}


def hiring(scenario, flow=HIRE, **stubs):
    talk = scenario(flow, **{"reserve": {}, "vet": at_most(3), "hire": {}} | stubs)
    talk.start({"bikes": 2})
    return talk


def reserved(talk):
    return [inputs["bikes"] for inputs in talk.inputs("reserve")]


def test_a_side_effect_is_mended_in_the_call_that_is_refused(scenario):
    talk = hiring(scenario)
    assert (rejected(talk.reset({"bikes": 4})), asked(talk.reply)) == ({"bikes": "invalid"}, ["name"])
    assert (reserved(talk), len(set(talk.keys("reserve")))) == ([2, 4, 2], 3)


def test_a_side_effect_is_mended_when_the_refusal_comes_a_call_later(scenario):
    talk = hiring(scenario)
    talk.reset({"bikes": 9})
    assert rejected(talk.say({"helmets": True}))["bikes"] == "invalid"
    assert reserved(talk) == [2, 9, 2]


def test_a_side_effect_that_may_have_taken_the_refused_value_is_mended(scenario):
    talk = hiring(scenario, reserve=[{}, Failed("timed out"), Refused("bikes", "We have too few."), {}])
    talk.reset({"bikes": 3})
    talk.say()
    assert reserved(talk) == [2, 3, 3, 2]


def test_a_side_effect_that_refused_the_value_itself_needs_no_mending(scenario):
    talk = hiring(scenario, reserve=at_most(2))
    talk.reset({"bikes": 3})
    assert reserved(talk) == [2, 3]


def test_a_completed_session_is_mended_too(scenario):
    talk = hiring(scenario, HIRE.replace("with: [bikes, size], once: true", "with: [size]"))
    talk.say({"name": "Ada"})
    assert talk.reset({"bikes": 4})["outcome"] == "hired"
    assert (reserved(talk), len(talk.inputs("hire"))) == ([2, 4, 2], 1)


@pytest.mark.parametrize("wish", [{"bikes": 0}, {"bikes": 4}, {"size": "xl"}], ids=["a rule", "a step", "a default"])
def test_the_last_answer_beside_a_refused_wish_sends_nothing_until_the_user_answers_again(scenario, wish):
    talk = hiring(scenario)
    reply = talk.say({"name": "Ada"} | wish)
    assert (asked(reply), reply["context"]) == (list(wish), reply["rejected"][0]["message"])
    assert (asked(talk.say()), asked(talk.current), talk.inputs("hire")) == (list(wish), list(wish), [])
    assert talk.say({path: talk.state[path] for path in wish})["outcome"] == "hired"
    assert talk.inputs("hire") == [{"bikes": 2, "size": "m"}]


def test_a_user_who_was_told_and_goes_on_is_not_asked_again(scenario):
    talk = hiring(scenario)
    talk.reset({"bikes": 4})
    assert talk.say({"name": "Ada"})["outcome"] == "hired"


def test_a_reason_that_only_the_copy_of_a_call_heard_is_told_again(scenario):
    talk = hiring(scenario, reserve=[{}, Failed.of_status(400), Refused("bikes", "We have too few."), {}])
    assert talk.reset({"bikes": 3})["status"] == "error"
    talk.reset({"bikes": 3})  # The caller has had its reply, and does not read this one.
    assert (rejected(talk.say({"name": "Ada"})), talk.inputs("hire")) == ({"bikes": "invalid"}, [])


def test_a_refused_correction_brings_back_no_older_decision_that_did_not_rest_on_it(scenario):
    talk = scenario(
        """
        fields: {bikes: {type: integer}, size: {}, name: {}}
        steps:
          - ask: [bikes, size]
          - {person: ok, role: clerk, show: [size]}
          - ask: name
          - {id: hire, http: "POST ${URL}", with: [bikes, size], once: true}
          - end: hired
        """,
        hire=at_most(3),
    )
    talk.start({"bikes": 2, "size": "s"})
    talk.decide("done", "clerk")
    talk.reset({"bikes": 4})
    talk.reset({"size": "l"})
    talk.decide("done", "clerk")
    assert rejected(talk.say({"name": "Ada"})) == {"bikes": "invalid"}
    assert talk.say({"bikes": 2})["outcome"] == "hired"
    assert talk.inputs("hire")[-1] == {"bikes": 2, "size": "l"}


def test_a_decision_is_no_answer_from_the_user(scenario):
    talk = hiring(scenario, APPROVED)
    talk.reset({"bikes": 4})
    assert (talk.decide("done", "clerk")["status"], talk.inputs("hire")) == ("interrupt", [])
    assert talk.say({"bikes": 3})["outcome"] == "hired"


@pytest.mark.parametrize("first, correction", [(1, 2), (2, None)], ids=["a correction", "a first answer"])
def test_a_refusal_in_anothers_turn_waits_for_the_user_and_the_decision_stands(scenario, first, correction):
    talk = scenario(APPROVED, reserve={}, vet={}, hire=at_most(1))
    talk.start({"bikes": first})
    talk.say({"bikes": correction})
    assert "too few" not in str(talk.decide("done", "clerk"))
    assert talk.current["context"] == "We have too few."
    assert rejected(talk.say()) == rejected(talk.say()) == {"bikes": "invalid"}
    assert talk.say({"bikes": 1})["outcome"] == "hired"
    assert [inputs["bikes"] for inputs in talk.inputs("hire")] == [2, 1]


def test_an_echo_from_a_user_who_has_not_been_told_is_no_answer(scenario):
    talk = scenario(APPROVED, reserve={}, vet={}, hire=at_most(1))
    talk.start({"bikes": 1})
    talk.say({"bikes": 2})
    talk.decide("done", "clerk")
    assert (rejected(talk.say({"bikes": 1})), len(talk.inputs("hire"))) == ({"bikes": "invalid"}, 1)


@pytest.mark.parametrize(
    "wish", [{"stateUpdates": {"bkes": 3}}, {"stateUpdates": {"helmets": True}}, {"forget": ["x"]}, {"skip": ["size"]}]
)
def test_any_refusal_voids_the_yes_beside_it(scenario, wish):
    talk = hiring(scenario, SUMMARY)
    reply = talk.say(ok=True, **wish)
    assert (shown(reply), rejected(reply)["ok"], talk.inputs("hire")) == ("ok", "stale", [])
    assert talk.say({"ok": True})["outcome"] == "hired"


def test_a_refused_wish_voids_the_yes_of_a_call_whose_step_failed(scenario):
    talk = hiring(scenario, SUMMARY, hire=[Failed.of_status(402), {}])
    talk.say({"ok": True})
    assert (shown(talk.say({"bkes": 3})), len(talk.inputs("hire"))) == ("ok", 1)


def test_a_no_beside_a_refused_wish_is_still_a_no(scenario):
    assert "like to change" in hiring(scenario, SUMMARY).say({"ok": False, "bikes": 0})["text"]


RIDERS = """
    fields:
      riders: {type: array, maxItems: 3, fields: {age: {type: integer}}}
      more: {}
      ok: {}
    steps:
      - {each: riders, another: more, steps: [{ask: riders.age}]}
      - {confirm: ok, show: [riders]}
      - {id: hire, http: "POST ${URL}", with: [riders], once: true}
      - end: hired
"""


def with_an_adult(riders):
    return {} if any(rider["age"] >= 18 for rider in riders) else Refused("riders", "Bring an adult.")


def test_a_refused_list_keeps_its_items_and_asks_what_to_change(scenario):
    talk = scenario(RIDERS, hire=with_an_adult)
    talk.start({"riders": [{"age": 8}, {"age": 9}], "more": False})
    assert (asked(talk.say({"ok": True})), talk.reply["context"]) == (["riders"], "Bring an adult.")
    assert talk.reset({"riders.2.age": 40})["data"] == {"riders": [{"age": 8}, {"age": 9}, {"age": 40}]}


def test_a_removal_that_is_refused_a_call_later_brings_the_item_back(scenario):
    talk = scenario(RIDERS, hire=with_an_adult)
    riders = [{"age": 40}, {"age": 9}]
    talk.start({"riders": riders, "more": False})
    talk.reset(forget=["riders.0"])
    assert (talk.say({"ok": True})["data"], rejected(talk.reply)) == ({"riders": riders}, {"riders": "invalid"})


@pytest.mark.parametrize("earlier, beside", [({"more": True}, {}), ({}, {"more": True})])
def test_an_array_that_could_be_the_next_item_overwrites_none(scenario, earlier, beside):
    talk = scenario(RIDERS)
    talk.start({"riders": [{"age": 40}]})
    talk.say(earlier)
    assert rejected(talk.say({"riders": [{"age": 9}]} | beside)) == {"riders": "invalid"}
    assert talk.state["riders"][0] == {"age": 40}


def test_a_default_that_was_shown_and_is_echoed_stays_a_default(scenario):
    talk = scenario("""
        fields: {pickUp: {}, dropOff: {default_from: pickUp}, ok: {}}
        steps: [ask: pickUp, {confirm: ok, show: [pickUp, dropOff]}, end: done]
    """)
    talk.start({"pickUp": "Quay"})
    assert talk.reset({"pickUp": "Park", "dropOff": "Quay"})["data"] == {"pickUp": "Park", "dropOff": "Park"}


def test_a_refused_list_that_cannot_be_asked_for_ends_the_turn(scenario):
    flow = RIDERS.replace("type: array,", "type: array, when: false,").replace("- {confirm: ok, show: [riders]}", "")
    talk = scenario(flow, hire=Refused("riders", "Bring someone."))
    assert (talk.start()["code"], len(talk.sent)) == ("backend_failed", 1)


@pytest.mark.parametrize("last", [{"aeg": 9}, "nine"])
def test_an_item_with_nothing_that_fits_a_field_is_asked_for(scenario, last):
    assert asked(scenario(RIDERS).start({"riders": [{"age": 40}, last], "more": False})) == ["riders.1.age"]


def test_a_wish_for_a_locked_value_holds_up_the_next_step_that_sends_it(scenario):
    talk = hiring(scenario, HIRE.replace('"PUT ${URL}", with: [bikes]', '"PUT ${URL}", with: [bikes], once: true'))
    reply = talk.say({"bikes": 3, "name": "Ada"})
    assert (reply["status"], rejected(reply), talk.inputs("hire")) == ("error", {"bikes": "locked"}, [])
    assert talk.say()["outcome"] == "hired"


def test_the_reason_for_a_refused_edge_in_anothers_turn_reaches_the_user(scenario):
    flow = APPROVED.replace("once: true", "once: true, on: {refused: sorry}") + "      - end: sorry"
    talk = hiring(scenario, flow, hire=at_most(1))
    talk.decide("done", "clerk")
    assert (talk.say()["outcome"], rejected(talk.reply)) == ("sorry", {"bikes": "invalid"})
