"""Multi-select fields, and `each` over a list of objects."""

import pytest

from heelwork.engine.effects import Refused
from scenario import asked, rejected, shown
from steps.lists import ANN, BO, CY, DI, DRIVERS, PER_ITEM, badge, badges

TOPPINGS = """
    fields:
      toppings: {items: {enum: [ham, egg, leek]}, uniqueItems: true, maxItems: 2}
      ok: {}
    steps:
      - ask: toppings
      - {confirm: ok, show: [toppings]}
      - {end: done, result: [toppings]}
"""


def test_an_array_replaces_the_one_before(scenario):
    chat = scenario(TOPPINGS)
    chat.start({"toppings": ["ham", "egg"]})
    assert chat.reset({"toppings": ["leek"]})["data"] == {"toppings": ["leek"]}


def test_an_empty_array_is_an_answer(scenario):
    chat = scenario(TOPPINGS)
    assert chat.start()["fieldSchema"] == {"type": "array", "values": ["ham", "egg", "leek"]}
    assert shown(chat.say({"toppings": []})) == "ok"
    assert chat.say({"ok": True})["result"] == {"toppings": []}


@pytest.mark.parametrize("spelling", [["HAM "], '["ham"]', "ham"])
def test_a_selection_with_one_reading_is_taken(scenario, spelling):
    assert scenario(TOPPINGS).start({"toppings": spelling})["data"] == {"toppings": ["ham"]}


@pytest.mark.parametrize("update", [{"toppings": ["ham", "egg", "leek"]}, {"toppings": ["jam"]}, {"toppings.5": "egg"}])
def test_a_bad_selection_is_refused_and_the_old_one_stays(scenario, update):
    chat = scenario(TOPPINGS)
    chat.start({"toppings": ["ham"]})
    assert rejected(chat.reset(update)) == {"toppings": "invalid"}
    assert chat.state == {"toppings": ["ham"]}


def test_each_item_is_asked_for_then_whether_there_is_another(drivers):
    assert asked(drivers.start()) == ["drivers.0.name", "drivers.0.age"]
    assert asked(drivers.say({"drivers.0": ANN})) == ["more"]
    assert asked(drivers.say({"more": True})) == ["drivers.1.name", "drivers.1.age"]
    assert asked(drivers.say({"drivers[1].name": "Bo", "drivers[1].age": 30})) == ["more"]
    assert shown(drivers.say({"more": False})) == "ok"
    assert badges(drivers) == [("Ann", "ANN"), ("Bo", "BO")]


def test_a_retried_yes_opens_one_item(drivers):
    drivers.start({"drivers": [ANN]})
    drivers.say({"more": True})
    assert asked(drivers.say({"more": True})) == ["drivers.1.name", "drivers.1.age"]
    assert len(drivers.state["drivers"]) == 2


def test_a_no_closes_an_item_that_was_opened_by_mistake(drivers):
    drivers.start({"drivers": [ANN]})
    drivers.say({"more": True})
    assert drivers.say({"more": False})["data"] == {"drivers": [ANN | {"badge": "ANN"}]}


def test_a_yes_after_a_no_opens_an_item(drivers):
    drivers.start({"drivers": [ANN], "more": False})
    assert asked(drivers.reset({"more": True})) == ["drivers.1.name", "drivers.1.age"]


def test_a_full_list_does_not_ask_for_another(drivers):
    assert shown(drivers.start({"drivers": [ANN, BO, CY]})) == "ok"


def test_a_list_without_a_minimum_may_stay_empty(scenario):
    chat = scenario(DRIVERS.replace("minItems: 1", "minItems: 0"), enrol=badge)
    assert asked(chat.start()) == ["more"]
    assert chat.say({"more": False})["data"] == {"drivers": []}


def test_a_correction_runs_the_steps_of_its_item_alone(three):
    three.reset({"drivers.1.name": "Bea"})
    assert badges(three) == [("Ann", "ANN"), ("Bea", "BEA"), ("Cy", "CY")]
    assert [inputs["name"] for inputs in three.inputs("enrol")] == ["Ann", "Bo", "Cy", "Bea"]


def test_equal_items_are_two_side_effects(drivers):
    drivers.start({"drivers": [ANN, ANN]})
    assert len(set(drivers.keys("enrol"))) == 2


def test_a_step_that_refuses_a_correction_restores_that_item(three):
    assert rejected(three.reset({"drivers.1.name": "Banned"})) == {"drivers.1.name": "invalid"}
    assert badges(three) == [("Ann", "ANN"), ("Bo", "BO"), ("Cy", "CY")]
    assert len(three.sent) == 4


def test_a_refusal_names_the_item_as_the_back_end_got_it(scenario):
    chat = scenario(DRIVERS, enrol=badge, buy=Refused("drivers.1.age", "Too young for this car."))
    chat.start({"drivers": [ANN, BO], "more": False})
    reply = chat.say({"ok": True})
    assert (asked(reply), rejected(reply)["drivers.1.age"]) == (["drivers.1.age"], "invalid")


def test_a_bad_value_costs_no_other_item(drivers):
    reply = drivers.start({"drivers": [ANN, {"name": "Bo", "age": 12}, CY]})
    assert (asked(reply), rejected(reply)) == (["drivers.1.age"], {"drivers.1.age": "invalid"})
    assert [driver["name"] for driver in drivers.state["drivers"]] == ["Ann", "Bo", "Cy"]


def test_an_item_whose_only_value_is_refused_is_asked_for(drivers):
    drivers.start({"drivers": [ANN], "more": False})
    reply = drivers.reset({"drivers.1.age": 12})
    assert (rejected(reply), asked(reply)) == ({"drivers.1.age": "invalid"}, ["drivers.1.name", "drivers.1.age"])
    assert drivers.reset(forget=["drivers.1"])["data"] == {"drivers": [ANN | {"badge": "ANN"}]}


@pytest.mark.parametrize("update", [{"drivers": [ANN, BO, CY, DI]}, {"drivers.3": DI}, {"more": True}])
def test_a_list_past_its_maximum_is_refused_and_nothing_changes(three, update):
    before = three.state
    (refusal,) = three.reset(update)["rejected"]
    assert (refusal["code"], refusal["message"]) == ("invalid", "Give at most 3.")
    assert three.state == before


@pytest.mark.parametrize("index", ["2", "7", "99999999999999999999", "-1", "first"])
@pytest.mark.parametrize("forgets", [False, True])
def test_an_index_that_does_not_exist_is_refused_and_nothing_changes(drivers, index, forgets):
    drivers.start({"drivers": [ANN], "more": False})
    before = drivers.state
    reply = drivers.reset(forget=[f"drivers.{index}"]) if forgets else drivers.reset({f"drivers.{index}.name": "Bo"})
    assert len(reply["rejected"]) == 1
    assert drivers.state == before


def test_an_items_result_is_read_only(three):
    assert rejected(three.reset({"drivers.1.badge": "GOLD"})) == {"drivers.1.badge": "read_only"}


def test_an_echo_of_the_whole_list_changes_nothing(three):
    reply = three.say({"drivers": three.state["drivers"], "ok": True})
    assert (reply["status"], rejected(reply)) == ("complete", {})


def test_a_sent_list_neither_grows_nor_shrinks(drivers):
    drivers.start({"drivers": [ANN, BO], "more": False})
    result = drivers.say({"ok": True})["result"]
    for reply in (drivers.reset({"drivers.2": CY}), drivers.reset(forget=["drivers.0"]), drivers.reset({"more": True})):
        assert (set(rejected(reply).values()), reply["result"]) == ({"locked"}, result)


def test_a_sent_item_is_locked_and_the_list_goes_on(scenario):
    chat = scenario(PER_ITEM, send=lambda to: {"label": f"to {to}"})
    chat.start({"parcels": [{"to": "Oslo"}]})
    assert asked(chat.say({"parcels.0.ok": True})) == ["more"]
    assert rejected(chat.reset(forget=["parcels.0"])) == {"parcels.0": "locked"}
    assert asked(chat.say({"more": True})) == ["parcels.1.to"]
    chat.say({"parcels.1.to": "Rome"})
    chat.say({"parcels.1.ok": True})
    assert [each["label"] for each in chat.say({"more": False})["result"]["parcels"]] == ["to Oslo", "to Rome"]
    assert len(chat.sent) == 2


def test_an_items_condition_and_default_are_its_own(scenario):
    chat = scenario("""
        fields:
          guests:
            type: array
            fields:
              age: {type: integer}
              parent: {when: guests.age < 18}
              meal: {cases: [{when: guests.age < 18, enum: [small], default: small}, {enum: [large], default: large}]}
        steps:
          - {each: guests, steps: [{ask: guests}]}
          - {end: done, result: [guests]}
    """)
    assert asked(chat.start({"guests": [{"age": 40}, {"age": 9}]})) == ["guests.1.parent"]
    chat.say({"guests.1.parent": "Ann"})
    assert chat.reset(forget=["guests.0"])["result"] == {"guests": [{"age": 9, "parent": "Ann", "meal": "small"}]}
    assert set(chat.reset({"guests.0.age": 19})["cleared"]) == {"guests.0.parent"}


def test_a_list_that_stops_applying_is_erased(scenario):
    flow = DRIVERS.replace("type: array", "type: array\n        when: drives").replace(
        "more: {}", "more: {when: drives}\n      drives: {type: boolean}"
    )
    chat = scenario(
        flow.replace("- each: drivers", "- ask: drives\n      - when: drives\n        each: drivers"), enrol=badge
    )
    chat.start({"drives": True, "drivers": [ANN, BO], "more": False})
    assert chat.reset({"drives": False})["data"] == {}
    assert asked(chat.reset({"drives": True})) == ["drivers.0.name", "drivers.0.age"]


def test_no_step_runs_for_the_items_of_a_list_that_does_not_apply(scenario):
    flow = DRIVERS.replace("type: array", "type: array\n        when: drives").replace(
        "more: {}", "more: {}\n      drives: {type: boolean}"
    )
    chat = scenario(flow.replace("- each: drivers", "- ask: drives\n      - each: drivers"), enrol=badge)
    assert (shown(chat.start({"drives": False})), chat.sent) == ("ok", [])


def test_a_step_may_name_the_current_item_as_the_flow_does(scenario):
    chat = scenario(DRIVERS, enrol=[{"badge": "A"}, Refused("drivers.age", "Too young for us.")])
    assert rejected(chat.start({"drivers": [ANN, BO]})) == {"drivers.1.age": "invalid"}
