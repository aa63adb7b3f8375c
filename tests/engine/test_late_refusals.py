"""A step refuses a correction only some calls later, since a question or a summary stood in between."""

import pytest

from heelwork.engine.effects import Failed, Refused
from scenario import asked, rejected, shown

SHIPMENT = """
    fields:
      country: {}
      postcode: {resets_with: [country]}
      street: {resets_with: [postcode]}
      ok: {type: boolean}
    steps:
      - ask: [country, postcode, street]
      - {confirm: ok, show: [country, postcode, street]}
      - {id: book, http: "POST https://shop.example/book", with: [country, postcode, street], once: true}
      - end: done
"""
HOME = {"country": "SE", "postcode": "11122", "street": "Storgatan"}


def refusing(field, *values):
    return lambda **inputs: Refused(field, "No.") if inputs[field] in values else {}


@pytest.fixture
def shipment(scenario):
    talk = scenario(SHIPMENT, book=refusing("country", "DE", "NO"))
    talk.start(HOME)
    return talk


def agree(talk):
    return talk.say({"ok": True}, pauseId=talk.reply["pauseId"])


@pytest.mark.parametrize("together", [True, False])
def test_all_that_was_answered_for_the_refused_value_gives_way(shipment, together):
    abroad = {"postcode": "10115", "street": "Hauptstraße"}
    shipment.reset({"country": "DE"} | (abroad if together else {}))
    shipment.say(abroad)
    assert rejected(agree(shipment)) == {"country": "invalid"}
    assert (shown(shipment.reply), shipment.state) == ("ok", HOME)


def test_an_answer_that_had_none_before_it_goes(scenario):
    talk = scenario(SHIPMENT, book=refusing("country", "DE"))
    talk.start(HOME | {"street": None})
    talk.reset({"country": "DE", "postcode": "10115", "street": "Hauptstraße"})
    agree(talk)
    assert talk.state == {"country": "SE", "postcode": "11122"}


def test_two_refused_corrections_lead_back_to_the_first_answer(shipment):
    shipment.reset({"country": "DE", "postcode": "10115", "street": "Hauptstraße"})
    shipment.reset({"country": "NO", "postcode": "0150", "street": "Storgata"})
    assert agree(shipment)["data"]["country"] == "DE"
    assert agree(shipment)["data"] == HOME


def test_a_yes_that_comes_back_books_nothing_until_the_user_has_answered_again(scenario):
    talk = scenario(SHIPMENT, book=[Failed.of_status(402), Refused("street", "No."), {}])
    talk.start(HOME)
    agree(talk)
    talk.reset({"street": "Lillgatan"})
    assert (asked(agree(talk)), len(talk.sent)) == (["street"], 2)
    assert talk.say({"street": "Storgatan"})["outcome"] == "done"


def test_confirmations_approvals_and_the_ending_come_back(scenario):
    flow = """
        fields: {w: {type: integer}, why: {when: w > 5}, ok: {type: boolean}}
        steps:
          - ask: [w, why]
          - {id: hold, http: "POST https://shop.example/hold", with: [w]}
          - {confirm: ok, show: [w]}
          - {person: review, role: manager, show: [w]}
          - end: done
    """
    talk = scenario(flow, hold=refusing("w", 9))
    talk.start({"w": 1})
    agree(talk)
    talk.decide("done", "manager")
    talk.reset({"w": 9})
    assert talk.say({"why": "More"})["status"] == "complete"
    assert talk.state == {"w": 1, "ok": True, "review": "done"}
    assert talk.inputs("hold") == [{"w": 1}, {"w": 9}]


def test_an_added_item_goes_and_the_others_stay(scenario):
    flow = """
        fields: {pets: {type: array, minItems: 1, fields: {name: {}}}, ok: {type: boolean}}
        steps:
          - {each: pets, steps: [{ask: pets.name}]}
          - {confirm: ok, show: [pets]}
          - {id: book, http: "POST https://shop.example/book", with: [pets]}
          - end: done
    """
    talk = scenario(flow, book=Refused("pets", "No."))
    talk.start({"pets": [{"name": "Bo"}]})
    talk.reset({"pets.1.name": "Cy"})
    agree(talk)
    assert talk.state["pets"] == [{"name": "Bo"}]


def test_a_choice_comes_back_with_the_value_that_it_was_offered_for(scenario):
    flow = """
        fields: {day: {}, slots: {type: array}, slot: {choices: slots}, name: {}}
        steps:
          - ask: day
          - {id: look, http: "POST https://shop.example/slots", with: [day], sets: [slots], pure: true}
          - ask: slot
          - {id: hold, http: "POST https://shop.example/hold", with: [day, slot]}
          - ask: name
          - end: done
    """
    talk = scenario(flow, look=lambda day: {"slots": [f"{day} 9"]}, hold=refusing("day", "sun"))
    talk.start({"day": "mon", "slot": "mon 9"})
    talk.reset({"day": "sun"})
    talk.say({"slot": "sun 9"})
    assert (talk.state["day"], talk.state["slot"]) == ("mon", "mon 9")


def test_a_step_that_reads_only_a_derived_value_restores_too(scenario):
    flow = """
        fields: {w: {type: integer}, price: {type: integer}, ok: {type: boolean}}
        steps:
          - ask: w
          - {id: price, http: "POST https://shop.example/price", with: [w], sets: [price], pure: true}
          - {confirm: ok, show: [w]}
          - {id: pay, http: "POST https://shop.example/pay", with: [price]}
          - end: done
    """
    talk = scenario(flow, price=lambda w: {"price": w}, pay=Refused("w", "No."))
    talk.start({"w": 1})
    talk.reset({"w": 2})
    assert agree(talk)["data"] == {"w": 1}


def test_a_yes_that_a_refusal_has_spent_can_be_given_again_to_the_same_summary(scenario):
    flow = """
        fields: {street: {}, agreed: {}}
        steps: [ask: street, confirm: agreed, {id: ship, call: ship, with: street, once: true}, end: shipped]
    """
    chat = scenario(flow, "def ship(street): pass", ship=[Refused("street", "Not there."), {}])
    chat.start({"street": "Elm"})
    chat.reset({"street": "Moon"})
    assert rejected(chat.say({"agreed": True}, pauseId=chat.reply["pauseId"])) == {"street": "invalid"}
    assert chat.say({"agreed": True}, pauseId=chat.reply["pauseId"])["outcome"] == "shipped"
    assert chat.inputs("ship") == [{"street": "Moon"}, {"street": "Elm"}]
