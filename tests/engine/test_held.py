"""Answers that are held or hidden, and defaults, under the rules of the day."""

import pytest

from scenario import DOG, PET, asked, shown


def test_a_held_label_is_read_once(scenario):
    talk = scenario(
        """
        fields: {day: {}, slots: {type: array}, slot: {choices: slots}, z: {}}
        steps:
          - ask: day
          - {id: look, http: "POST http://shop.example/l", with: [day], sets: [slots], pure: true}
          - ask: slot
          - ask: z
          - end: done
        """,
        look=lambda day: {"slots": [{"value": 1 if day == "mon" else 3, "label": "9am"}]},
    )
    talk.start({"slot": "9am"})
    talk.say({"day": "mon"})
    assert talk.state["slot"] == 1
    assert asked(talk.reset({"day": "tue"})) == ["slot"]


def test_a_change_of_language_keeps_an_answer_that_was_held(scenario):
    talk = scenario(PET)
    talk.start({"locale": "de", "insuranceType": "Kranken- und OP-Schutz"})
    talk.say(DOG | {"country": "GER", "municipalityCode": "10115"})
    assert shown(talk.say({"confirmed": True})) == "pricingAction"
    assert "cleared" not in talk.say({"locale": "en"})


def test_a_held_spelling_settling_is_no_change(scenario):
    talk = scenario("""
        fields:
          c: {enum: [SE, NO]}
          speed: {cases: [{when: c == 'SE', enum: [standard, express]}, {enum: [standard]}]}
          slot: {resets_with: [speed]}
        steps: [{ask: c}, {ask: [speed, slot]}, {end: done}]
        """)
    talk.start({"speed": "Express", "slot": "am"})
    assert "cleared" not in talk.say({"c": "SE"})


def test_hiding_a_group_erases_nothing_in_it(scenario):
    talk = scenario("""
        fields:
          gift: {type: boolean}
          to: {when: gift, keep: true, fields: {country: {}, postcode: {resets_with: [to.country]}}}
          z: {}
        steps: [{ask: gift}, {ask: to}, {ask: z}, {end: done}]
        """)
    talk.start({"gift": True, "to": {"country": "SE", "postcode": "1"}})
    talk.reset({"gift": False})
    talk.reset({"gift": True})
    assert talk.state["to"] == {"country": "SE", "postcode": "1"}


@pytest.mark.parametrize(
    "field", ["{choices: slots, default: am}", "{type: integer, default: 2, check: {that: x <= cap, message: No.}}"]
)
def test_a_default_obeys_its_field_s_rules(scenario, field):
    talk = scenario(
        """
        fields: {cap: {type: integer}, slots: {type: array}, x: FIELD}
        steps:
          - ask: cap
          - {id: look, http: "POST http://shop.example/l", with: [cap], sets: [slots], pure: true}
          - ask: x
          - {end: done, result: [x]}
        """.replace("FIELD", field),
        look={"slots": ["pm"]},
    )
    assert talk.start({"cap": 1})["status"] == "interrupt"


def test_a_mix_corrected_to_a_cat_with_its_breed_needs_no_question_on_it(scenario):
    talk = scenario(PET)
    talk.start(DOG | {"breed": None, "isMixedBreed": True, "mixedBreed": {"knowsBreeds": True, "breed1": "Beagle"}})
    reply = talk.reset({"animalType": "cat", "mixedBreed": {"knowsBreeds": True, "breed1": "Maine Coon"}})
    assert asked(reply) == ["indoorOutdoor"]


def test_falling_back_by_a_skipped_question_is_cleared(scenario):
    talk = scenario("""
        fields: {k: {type: boolean}, y: {default: d}, z: {}}
        steps: [{ask: k}, {ask: y, when: k}, {ask: z}, {end: done}]
        """)
    talk.start({"k": True, "y": "b"})
    reply = talk.reset({"k": False})
    assert talk.state["y"] == "d"
    assert reply.get("cleared") == ["y"]


CAPPED = """
    fields:
      cap: {type: integer}
      asks: {type: boolean}
      n: {type: integer, default: 2, check: {that: n <= cap, message: No.}}
      z: {}
    steps:
      - ask: [cap, asks]
      - {ask: n, when: asks}
      - {id: send, http: "POST https://shop.example/send", with: [n, cap]}
      - ask: z
      - end: done
"""


def test_a_default_that_breaks_its_check_is_never_sent(scenario):
    talk = scenario(CAPPED, send={})
    talk.start({"cap": 1, "asks": False, "n": 1})
    talk.say()
    assert talk.inputs("send") == [{"cap": 1}]


def test_a_default_that_is_ruled_out_at_the_start_was_never_lost(scenario):
    reply = scenario(CAPPED).start({"cap": 1, "asks": True})
    assert (asked(reply), reply.get("cleared")) == (["n"], None)
