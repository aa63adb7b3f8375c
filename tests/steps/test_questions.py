"""Optional questions, defaults from a result, and `include`."""

import pytest

from heelwork import FlowError, load_flows
from heelwork.engine.effects import Failed, Refused
from scenario import asked, rejected, shown, write_flow

OPTIONAL = """
    fields:
      name: {}
      note: {optional: true}
      ok: {}
    steps:
      - ask: [name, note]
      - {id: check, http: "POST ${URL}", with: [note], pure: true}
      - {confirm: ok, show: [name, note]}
      - {end: done, result: [name, note]}
"""

LOOK_UP = """
    fields:
      plate: {}
      found: {}
      make: {default_from: found, resets_with: [plate]}
      ok: {}
    steps:
      - ask: plate
      - {id: look_up, http: "GET ${URL}/{plate}", sets: [found], pure: true, on: {failure: by_hand}}
      - {id: by_hand, ask: make}
      - {confirm: ok, show: [make]}
      - {end: done, result: [make]}
"""


@pytest.fixture
def optional(scenario):
    return scenario(OPTIONAL, check=lambda note="": Refused("note", "Be polite.") if note == "rude" else {})


@pytest.mark.parametrize("nothing", [None, ""])
def test_null_does_not_skip_a_question(optional, nothing):
    reply = optional.start({"name": "Ann", "note": nothing})
    assert (asked(reply), reply["optional"]) == (["note"], True)


def test_a_skipped_question_is_not_asked_again(optional):
    assert asked(optional.start(skip=["note"])) == ["name"]
    assert optional.say({"name": "Ann"})["data"] == {"name": "Ann"}
    assert shown(optional.reset({"name": "Bo"})) == "ok"


def test_a_skipped_question_may_still_be_answered_or_asked_again(optional):
    optional.start({"name": "Ann"}, skip=["note"])
    assert asked(optional.reset(forget=["note"])) == ["note"]
    optional.say(skip=["note"])
    assert optional.reset({"note": "Hi"})["data"] == {"name": "Ann", "note": "Hi"}


def test_skipping_an_answered_question_withdraws_the_answer_and_the_yes(optional):
    optional.start({"name": "Ann", "note": "Hi"})
    optional.say({"ok": True})
    reply = optional.reset(skip=["note"])
    assert (reply["data"], set(reply["cleared"])) == ({"name": "Ann"}, {"note", "ok"})


def test_a_refused_answer_leaves_a_question_skipped(optional):
    optional.start({"name": "Ann"}, skip=["note"])
    reply = optional.reset({"note": "rude"})
    assert (shown(reply), rejected(reply)) == ("ok", {"note": "invalid"})


def test_a_required_question_cannot_be_skipped(optional):
    reply = optional.start(skip=["name", "nte"])
    assert (asked(reply), rejected(reply)) == (["name", "note"], {"name": "invalid", "nte": "unknown_field"})


def test_a_null_beside_a_skip_is_a_skip(optional):
    reply = optional.start({"name": "Ann", "note": None}, skip=["note"])
    assert (shown(reply), rejected(reply)) == ("ok", {})


@pytest.fixture
def car(scenario):
    return scenario(LOOK_UP, look_up=[{"found": "Volvo"}, {"found": "Kia"}])


def test_a_result_fills_a_question(car):
    assert car.start({"plate": "A"})["data"] == {"make": "Volvo"}


def test_the_default_follows_the_result(car):
    car.start({"plate": "A"})
    car.say({"ok": True})
    assert car.reset({"plate": "B"})["data"] == {"make": "Kia"}


def test_the_user_may_override_it_and_take_that_back(car):
    car.start({"plate": "A"})
    assert car.reset({"make": "Saab"})["data"] == {"make": "Saab"}
    reply = car.reset(forget=["make"])
    assert (reply["data"], reply["cleared"]) == ({"make": "Volvo"}, ["make"])
    assert len(car.sent) == 1


def test_an_answer_given_before_the_result_wins(car):
    car.start({"make": "Saab"})
    assert car.say({"plate": "A"})["data"] == {"make": "Saab"}


def test_an_echo_does_not_carry_the_old_default_to_a_new_result(car):
    car.start({"plate": "A"})
    assert car.reset({"plate": "B", "make": "Volvo"})["data"] == {"make": "Kia"}


def test_an_override_goes_with_what_it_was_about(car):
    car.start({"plate": "A", "make": "Saab"})
    assert car.reset({"plate": "B"})["data"] == {"make": "Kia"}


def test_without_a_result_the_question_is_asked_and_the_old_default_is_gone(scenario):
    chat = scenario(LOOK_UP, look_up=[{"found": "Volvo"}, Failed.of_status(404)])
    chat.start({"plate": "A"})
    reply = chat.reset({"plate": "B"})
    assert (asked(reply), set(reply["cleared"])) == (["make"], {"found", "make"})


ADDRESS = """
fields:
  street: {}
  town: {}
steps:
  - ask: street
  - {call: find_town, with: [street], sets: [town], pure: true}
"""
DELIVERY = """
    fields:
      delivered: {type: boolean}
    steps:
      - ask: delivered
      - {include: ../shared/address.yaml, when: delivered}
      - {end: done, result: [street, town]}
"""


def share(tmp_path, text):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/address.yaml").write_text(text)
    (tmp_path / "shared/actions.py").write_text("def find_town(street): return 'Bath'")


def test_an_included_file_brings_its_fields_steps_and_actions(scenario, tmp_path):
    share(tmp_path, ADDRESS)
    chat = scenario(DELIVERY)
    assert asked(chat.start({"delivered": True})) == ["street"]
    assert chat.say({"street": "High St"})["result"] == {"street": "High St", "town": "Bath"}
    reply = chat.reset({"delivered": False})
    assert (reply["result"], set(reply["cleared"])) == ({}, {"street", "town"})


def test_a_fault_in_an_included_file_is_reported_there(tmp_path):
    share(tmp_path, ADDRESS.replace("ask: street", "ask: stret"))
    with pytest.raises(FlowError, match=r"address\.yaml:6: .*did you mean 'street'"):
        load_flows(write_flow(tmp_path / "flow", DELIVERY))
