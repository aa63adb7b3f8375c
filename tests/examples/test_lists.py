"""Multi-select fields, and `each` over a list of objects."""

import pytest

from heelwork.engine.effects import Failed, Refused
from scenario import asked, rejected, shown

TOPPINGS = """
    fields:
      toppings: {items: {enum: [ham, egg, leek]}, uniqueItems: true, maxItems: 2}
      ok: {}
    steps:
      - ask: toppings
      - {confirm: ok, show: [toppings]}
      - {end: done, result: [toppings]}
"""

DRIVERS = """
    fields:
      drivers:
        type: array
        minItems: 1
        maxItems: 3
        fields: {name: {}, age: {type: integer, minimum: 18}, badge: {}}
      more: {}
      ok: {}
    steps:
      - each: drivers
        another: more
        steps:
          - ask: [drivers.name, drivers.age]
          - {id: enrol, http: "POST ${URL}/drivers", with: {name: drivers.name}, sets: {drivers.badge: badge}}
      - {confirm: ok, show: [drivers]}
      - {id: buy, http: "POST ${URL}/buy", with: [drivers], once: true}
      - {end: done, result: [drivers]}
"""
ANN, BO, CY, DI = ({"name": name, "age": 30} for name in ("Ann", "Bo", "Cy", "Di"))


def badge(name):
    return Refused("name", "Not him.") if name == "Banned" else {"badge": name.upper()}


@pytest.fixture
def chat(scenario):
    return scenario(DRIVERS, enrol=badge, buy={})


@pytest.fixture
def three(chat):
    assert shown(chat.start({"drivers": [ANN, BO, CY], "more": False})) == "ok"
    return chat


def badges(chat):
    return [(driver.get("name"), driver.get("badge")) for driver in chat.state["drivers"]]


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


def test_each_item_is_asked_for_then_whether_there_is_another(chat):
    assert asked(chat.start()) == ["drivers.0.name", "drivers.0.age"]
    assert asked(chat.say({"drivers.0": ANN})) == ["more"]
    assert asked(chat.say({"more": True})) == ["drivers.1.name", "drivers.1.age"]
    assert asked(chat.say({"drivers[1].name": "Bo", "drivers[1].age": 30})) == ["more"]
    assert shown(chat.say({"more": False})) == "ok"
    assert badges(chat) == [("Ann", "ANN"), ("Bo", "BO")]


def test_a_retried_yes_opens_one_item(chat):
    chat.start({"drivers": [ANN]})
    chat.say({"more": True})
    assert asked(chat.say({"more": True})) == ["drivers.1.name", "drivers.1.age"]
    assert len(chat.state["drivers"]) == 2


def test_a_no_closes_an_item_that_was_opened_by_mistake(chat):
    chat.start({"drivers": [ANN]})
    chat.say({"more": True})
    assert chat.say({"more": False})["data"] == {"drivers": [ANN | {"badge": "ANN"}]}


def test_a_yes_after_a_no_opens_an_item(chat):
    chat.start({"drivers": [ANN], "more": False})
    assert asked(chat.reset({"more": True})) == ["drivers.1.name", "drivers.1.age"]


def test_a_full_list_does_not_ask_for_another(chat):
    assert shown(chat.start({"drivers": [ANN, BO, CY]})) == "ok"


def test_a_list_without_a_minimum_may_stay_empty(scenario):
    chat = scenario(DRIVERS.replace("minItems: 1", "minItems: 0"), enrol=badge)
    assert asked(chat.start()) == ["more"]
    assert chat.say({"more": False})["data"] == {"drivers": []}


def test_a_correction_runs_the_steps_of_its_item_alone(three):
    three.reset({"drivers.1.name": "Bea"})
    assert badges(three) == [("Ann", "ANN"), ("Bea", "BEA"), ("Cy", "CY")]
    assert [inputs["name"] for inputs in three.inputs("enrol")] == ["Ann", "Bo", "Cy", "Bea"]


def test_equal_items_are_two_side_effects(chat):
    chat.start({"drivers": [ANN, ANN]})
    assert len(set(chat.keys("enrol"))) == 2


@pytest.mark.parametrize("index", range(3))
def test_removing_an_item_leaves_each_result_with_its_own(three, index):
    left = [each for each in badges(three) if each != badges(three)[index]]
    reply = three.reset(forget=[f"drivers.{index}"])
    assert badges(three) == left
    assert len(three.sent) == 3
    assert [driver["name"] for driver in reply["data"]["drivers"]] == [name for name, _ in left]


def test_removing_an_item_says_what_went(three):
    assert {"drivers.1.name", "drivers.1.age", "drivers.1.badge"} <= set(three.reset(forget=["drivers.1"])["cleared"])


def test_a_retried_removal_removes_one_item(three):
    three.reset(forget=["drivers.0"])
    three.reset(forget=["drivers.0"])
    assert badges(three) == [("Bo", "BO"), ("Cy", "CY")]


def test_a_removal_aimed_at_an_older_list_spares_the_item_that_moved_up(three):
    seen = three.reply["pauseId"]
    three.reset(forget=["drivers.0"], pauseId=seen)
    three.say()
    three.reset(forget=["drivers.0"], pauseId=seen)
    assert badges(three) == [("Bo", "BO"), ("Cy", "CY")]


def test_the_indexes_of_one_call_all_mean_the_list_before_it(three):
    three.reset({"drivers.2.name": "Cyd"}, forget=["drivers.0", "drivers.1"])
    assert badges(three) == [("Cyd", "CYD")]


def test_a_new_item_inherits_nothing_from_a_removed_one(three):
    three.reset(forget=["drivers.2"])
    assert asked(three.reset({"drivers.2.name": "Cy"})) == ["drivers.2.age"]
    three.say({"drivers.2.age": 30})
    assert len(set(three.keys("enrol"))) == 4


def test_an_item_forgotten_and_given_in_one_call_is_replaced(three):
    three.reset({"drivers.1": DI}, forget=["drivers.1"])
    assert sorted(badges(three)) == [("Ann", "ANN"), ("Cy", "CY"), ("Di", "DI")]


def test_a_list_forgotten_and_given_in_one_call_is_replaced(three):
    three.reset({"drivers": [DI]}, forget=["drivers"])
    assert badges(three) == [("Di", "DI")]


def test_removing_the_only_item_asks_for_it_again(chat):
    chat.start({"drivers": [ANN], "more": False})
    assert asked(chat.reset(forget=["drivers.0"])) == ["drivers.0.name", "drivers.0.age"]


def test_a_yes_sent_with_a_removal_does_not_count(three):
    assert shown(three.say({"ok": True}, forget=["drivers.1"])) == "ok"
    assert three.inputs("buy") == []


def test_a_run_in_doubt_keeps_its_key_when_its_item_moves_up(scenario):
    chat = scenario(DRIVERS, enrol=[badge, Failed("timed out"), badge])
    assert chat.start({"drivers": [ANN, BO]})["code"] == "backend_failed"
    chat.reset(forget=["drivers.0"])
    assert chat.keys("enrol")[1] == chat.keys("enrol")[2]
    assert badges(chat) == [("Bo", "BO")]


def test_a_step_that_refuses_a_correction_restores_that_item(three):
    assert rejected(three.reset({"drivers.1.name": "Banned"})) == {"drivers.1.name": "invalid"}
    assert badges(three) == [("Ann", "ANN"), ("Bo", "BO"), ("Cy", "CY")]
    assert len(three.sent) == 4


def test_a_step_that_refuses_a_removal_restores_the_item(scenario):
    flow = DRIVERS.replace(
        "- {confirm", '- {id: price, http: "POST ${URL}", with: [drivers], pure: true}\n      - {confirm'
    )
    chat = scenario(flow, enrol=badge, price=[{}, Refused("drivers", "Two are needed.")])
    chat.start({"drivers": [ANN, BO], "more": False})
    assert "invalid" in rejected(chat.reset(forget=["drivers.1"])).values()
    assert badges(chat) == [("Ann", "ANN"), ("Bo", "BO")]


def test_a_refusal_names_the_item_as_the_back_end_got_it(scenario):
    chat = scenario(DRIVERS, enrol=badge, buy=Refused("drivers.1.age", "Too young for this car."))
    chat.start({"drivers": [ANN, BO], "more": False})
    reply = chat.say({"ok": True})
    assert (asked(reply), rejected(reply)["drivers.1.age"]) == (["drivers.1.age"], "invalid")


def test_a_bad_value_costs_no_other_item(chat):
    reply = chat.start({"drivers": [ANN, {"name": "Bo", "age": 12}, CY]})
    assert (asked(reply), rejected(reply)) == (["drivers.1.age"], {"drivers.1.age": "invalid"})
    assert [driver["name"] for driver in chat.state["drivers"]] == ["Ann", "Bo", "Cy"]


def test_a_refused_value_opens_no_item(chat):
    chat.start({"drivers": [ANN], "more": False})
    before = chat.state
    assert rejected(chat.reset({"drivers.1.age": 12})) == {"drivers.1.age": "invalid"}
    assert chat.state == before


@pytest.mark.parametrize("update", [{"drivers": [ANN, BO, CY, DI]}, {"drivers.3": DI}, {"more": True}])
def test_a_list_past_its_maximum_is_refused_and_nothing_changes(three, update):
    before = three.state
    (refusal,) = three.reset(update)["rejected"]
    assert (refusal["code"], refusal["message"]) == ("invalid", "Give at most 3.")
    assert three.state == before


@pytest.mark.parametrize("index", ["2", "7", "99999999999999999999", "-1", "first"])
@pytest.mark.parametrize("forgets", [False, True])
def test_an_index_that_does_not_exist_is_refused_and_nothing_changes(chat, index, forgets):
    chat.start({"drivers": [ANN], "more": False})
    before = chat.state
    reply = chat.reset(forget=[f"drivers.{index}"]) if forgets else chat.reset({f"drivers.{index}.name": "Bo"})
    assert len(reply["rejected"]) == 1
    assert chat.state == before


def test_an_items_result_is_read_only(three):
    assert rejected(three.reset({"drivers.1.badge": "GOLD"})) == {"drivers.1.badge": "read_only"}


def test_an_echo_of_the_whole_list_changes_nothing(three):
    reply = three.say({"drivers": three.state["drivers"], "ok": True})
    assert (reply["status"], rejected(reply)) == ("complete", {})


def test_a_shorter_list_does_not_mix_two_items(scenario):
    """A model that drops Ann by sending the rest must not get Cy twice in silence."""
    chat = scenario(DRIVERS, enrol=badge)
    chat.start({"drivers": [ANN, BO, CY]})
    reply = chat.reset({"drivers": [BO, CY]})
    names = [name for name, _ in badges(chat)]
    assert names == (["Ann", "Bo", "Cy"] if rejected(reply) else ["Bo", "Cy"])


def test_a_sent_list_neither_grows_nor_shrinks(chat):
    chat.start({"drivers": [ANN, BO], "more": False})
    result = chat.say({"ok": True})["result"]
    for reply in (chat.reset({"drivers.2": CY}), chat.reset(forget=["drivers.0"]), chat.reset({"more": True})):
        assert (set(rejected(reply).values()), reply["result"]) == ({"locked"}, result)


PER_ITEM = """
    fields:
      parcels:
        type: array
        minItems: 1
        fields: {to: {}, ok: {type: boolean}, label: {}}
      more: {}
    steps:
      - each: parcels
        another: more
        steps:
          - ask: parcels.to
          - {confirm: parcels.ok, show: [parcels.to]}
          - {id: send, http: "POST ${URL}", with: {to: parcels.to}, sets: {parcels.label: label}, once: true}
      - {end: done, result: [parcels]}
"""


def test_a_yes_to_a_removed_item_is_no_yes_to_the_next(scenario):
    chat = scenario(PER_ITEM, send={"label": "L"})
    seen = chat.start({"parcels": [{"to": "Oslo"}, {"to": "Rome"}]})["pauseId"]
    chat.reset(forget=["parcels.0"])
    assert rejected(chat.say({"parcels.0.ok": True}, pauseId=seen)) == {"parcels.0.ok": "stale"}
    assert chat.sent == []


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


def test_a_removal_does_not_move_what_resets_an_item(scenario):
    chat = scenario("""
        fields:
          pets: {type: array, fields: {kind: {}, breed: {resets_with: [pets.kind]}}}
        steps:
          - {each: pets, steps: [{ask: pets}]}
          - {end: done, result: [pets]}
    """)
    chat.start({"pets": [{"kind": "dog", "breed": "pug"}, {"kind": "cat", "breed": "manx"}]})
    assert chat.reset(forget=["pets.0"])["result"] == {"pets": [{"kind": "cat", "breed": "manx"}]}


def test_an_approval_stays_with_its_item(scenario):
    chat = scenario("""
        fields:
          claims: {type: array, fields: {sum: {type: integer}, approval: {}}}
        steps:
          - {each: claims, steps: [{ask: claims.sum}, {person: claims.approval, role: boss, show: [claims.sum]}]}
          - end: done
    """)
    chat.start({"claims": [{"sum": 5}, {"sum": 5}]})
    chat.decide("done", "boss")
    assert chat.reset(forget=["claims.0"])["status"] == "waiting"


def test_a_removal_is_not_lost_when_a_later_step_fails(scenario):
    flow = DRIVERS.replace("- {confirm", '- {id: price, http: "POST ${URL}", with: [drivers]}\n      - {confirm')
    chat = scenario(flow, enrol=badge, price=[{}, Failed.of_status(400), {}])
    chat.start({"drivers": [ANN, BO, CY], "more": False})
    assert chat.reset(forget=["drivers.0"])["code"] == "backend_failed"
    chat.reset(forget=["drivers.0"])
    assert badges(chat) == [("Bo", "BO"), ("Cy", "CY")]


def test_too_long_a_replacement_does_not_cost_the_list_that_it_was_to_replace(three):
    assert rejected(three.reset({"drivers": [ANN, BO, CY, DI]}, forget=["drivers"])) == {"drivers": "invalid"}
    assert [name for name, _ in badges(three)] == ["Ann", "Bo", "Cy"]


def test_a_forgotten_list_stays_forgotten_when_a_value_for_the_new_one_is_refused(three):
    reply = three.reset({"drivers": [{"age": 3}]}, forget=["drivers"])
    assert rejected(reply) == {"drivers.0.age": "invalid"}
    assert asked(reply) == ["drivers.0.name", "drivers.0.age"]


def test_an_update_aimed_at_an_older_list_spares_the_item_that_moved_up(three):
    seen = three.reply["pauseId"]
    three.reset(forget=["drivers.0"])
    assert rejected(three.reset({"drivers.1.age": 77}, pauseId=seen)) == {"drivers.1.age": "stale"}
    assert three.state["drivers"][1] == CY | {"badge": "CY"}


def test_an_unsent_item_may_go_after_a_sent_one(scenario):
    chat = scenario(PER_ITEM, send={"label": "L"})
    chat.start({"parcels": [{"to": "Oslo"}, {"to": "Rome"}, {"to": "Bern"}]})
    chat.say({"parcels.0.ok": True})
    assert chat.reset(forget=["parcels.1"])["data"] == {"parcels": {"to": "Bern"}}
    assert len(chat.sent) == 1
