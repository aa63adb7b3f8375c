"""Removing and replacing a list's items."""

import pytest

from heelwork.engine.effects import Failed, Refused
from scenario import asked, rejected, shown
from steps.lists import ANN, BO, CY, DI, DRIVERS, PER_ITEM, badge, badges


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


def test_removing_the_only_item_asks_for_it_again(drivers):
    drivers.start({"drivers": [ANN], "more": False})
    assert asked(drivers.reset(forget=["drivers.0"])) == ["drivers.0.name", "drivers.0.age"]


def test_a_yes_sent_with_a_removal_does_not_count(three):
    assert shown(three.say({"ok": True}, forget=["drivers.1"])) == "ok"
    assert three.inputs("buy") == []


def test_a_run_in_doubt_keeps_its_key_when_its_item_moves_up(scenario):
    chat = scenario(DRIVERS, enrol=[badge, Failed("timed out"), badge])
    assert chat.start({"drivers": [ANN, BO]})["code"] == "backend_failed"
    chat.reset(forget=["drivers.0"])
    assert chat.keys("enrol")[1] == chat.keys("enrol")[2]
    assert badges(chat) == [("Bo", "BO")]


def test_a_step_that_refuses_a_removal_restores_the_item(scenario):
    flow = DRIVERS.replace(
        "- {confirm", '- {id: price, http: "POST ${URL}", with: [drivers], pure: true}\n      - {confirm'
    )
    chat = scenario(flow, enrol=badge, price=[{}, Refused("drivers", "Two are needed.")])
    chat.start({"drivers": [ANN, BO], "more": False})
    assert "invalid" in rejected(chat.reset(forget=["drivers.1"])).values()
    assert badges(chat) == [("Ann", "ANN"), ("Bo", "BO")]


def test_a_shorter_list_does_not_mix_two_items(scenario):
    """A model that drops Ann by sending the rest must not get Cy twice in silence."""
    chat = scenario(DRIVERS, enrol=badge)
    chat.start({"drivers": [ANN, BO, CY]})
    reply = chat.reset({"drivers": [BO, CY]})
    names = [name for name, _ in badges(chat)]
    assert names == (["Ann", "Bo", "Cy"] if rejected(reply) else ["Bo", "Cy"])


def test_a_yes_to_a_removed_item_is_no_yes_to_the_next(scenario):
    chat = scenario(PER_ITEM, send={"label": "L"})
    seen = chat.start({"parcels": [{"to": "Oslo"}, {"to": "Rome"}]})["pauseId"]
    chat.reset(forget=["parcels.0"])
    assert rejected(chat.say({"parcels.0.ok": True}, pauseId=seen)) == {"parcels.0.ok": "stale"}
    assert chat.sent == []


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
