"""What doors read of a turn: its pause, its fields, and why it cleared a value."""

import pytest

from heelwork.engine.effects import Refused
from scenario import write_flow

ORDER = """
    fields:
      size: {enum: [s, l], labels: {s: Small, l: Large}}
      tip: {type: integer, currency: EUR, minimum: 100, optional: true, question: "A tip?"}
      pin: {private: true}
      ok: {type: boolean}
    steps:
      - ask: [size, tip, pin]
      - {confirm: ok, show: [size, pin], text: Your order}
      - {id: order, http: "POST https://shop.example/orders", with: [size], once: true}
      - {person: check, role: clerk}
      - end: done
"""
SLOTS = """
    fields:
      size: {enum: [s, l]}
      ribbon: {default: none, resets_with: [size]}
      slots: {type: array}
      slot: {choices: slots}
      note: {}
      ok: {type: boolean}
    steps:
      - ask: size
      - {id: find, http: "GET https://shop.example/slots", query: [size], sets: [slots], pure: true, expires: 1m}
      - ask: [slot, note]
      - {confirm: ok, show: [slot]}
      - end: done
"""
ANSWERS = {"size": "s", "ribbon": "gold", "slot": "noon", "note": "Hi"}


def turn(talk, act):
    turns = []
    talk.runtime.observe(turns.append)
    act()
    return turns[-1]


def causes(talk, act):
    return {each.path: each.cause for each in turn(talk, act).cleared}


def test_a_question_describes_its_fields_in_full(scenario):
    talk = scenario(ORDER)
    standing = turn(talk, talk.start)
    size, tip, pin = standing.inputs
    assert (standing.kind, standing.pause_id) == ("questions", talk.reply["pauseId"])
    assert (size.kind, list(size.options)) == ("choice", [("s", "Small"), ("l", "Large")])
    assert (tip.kind, tip.question, tip.currency, tip.bounds) == ("money", "A tip?", "EUR", {"minimum": 100})
    assert [(each.optional, each.private) for each in (size, tip, pin)] == [
        (False, False),
        (True, False),
        (False, True),
    ]


def test_a_summary_has_its_rows_and_no_private_value(scenario):
    talk = scenario(ORDER)
    standing = turn(talk, lambda: talk.start({"size": "l", "tip": 200, "pin": "1234"}))
    assert (standing.kind, standing.text, [each.path for each in standing.inputs]) == ("summary", "Your order", ["ok"])
    assert [(row.label, row.text) for row in standing.rows] == [("Size", "Large"), ("Pin", "•••")]
    assert {each.path: each.value for each in standing.answers} == {"size": "l", "tip": 200, "pin": None}
    assert "1234" not in repr([standing.given, standing.state, [each.text for each in standing.answers]])


def test_what_a_once_step_has_locked_cannot_be_corrected(scenario):
    talk = scenario(ORDER, order={})
    before = turn(talk, lambda: talk.start({"size": "l", "tip": 200, "pin": "1234"}))
    after = turn(talk, lambda: talk.say({"ok": True}))
    assert [each.path for each in before.correctable] == ["size", "tip", "pin"]
    assert (after.kind, after.role, after.correctable, after.rows) == ("waiting", "clerk", [], [])
    assert [run.effect.step.id for run in after.runs] == ["order"]
    assert after.move == ("ok", "check")


def test_what_a_correction_clears_is_put_down_to_it_even_through_a_result(scenario):
    talk = scenario(SLOTS, find=[{"slots": ["noon"]}, {"slots": ["night"]}])
    talk.start(ANSWERS)
    talk.say({"ok": True})
    cleared = turn(talk, lambda: talk.reset({"size": "l"}, forget=["note"])).cleared
    assert {each.path: (each.cause, each.link, each.changed) for each in cleared} == {
        "ribbon": ("correction", "reset", ("size",)),
        "slot": ("correction", "invalid", ("slots",)),
        "note": ("correction", "itself", ()),
        "ok": ("correction", "step", ("slot",)),
    }


def test_a_result_that_expired_is_not_put_down_to_an_unrelated_correction(scenario):
    talk = scenario(SLOTS, find=[{"slots": ["noon"]}, {"slots": ["night"]}])
    talk.start(ANSWERS)
    talk.now += 61
    assert causes(talk, lambda: talk.reset({"note": "Hello"})) == {"slot": "result"}


def test_an_answer_that_a_new_version_does_not_allow_is_put_down_to_it(scenario):
    talk = scenario(ORDER)
    talk.start({"size": "l"})
    talk.deploy(write_flow(talk.flow.folder, ORDER.replace("[s, l], labels: {s: Small, l: Large}", "[s, m]")))
    assert causes(talk, talk.say) == {"size": "version"}


@pytest.mark.parametrize(
    ("edge", "cause"), [("", "refusal"), (", on: {refused: {goto: first, forget: [code]}}", "edge")]
)
def test_a_steps_refusal_is_told_from_an_edge(scenario, edge, cause):
    flow = f"""
        fields: {{code: {{}}, name: {{}}}}
        steps:
          - {{id: first, ask: [code, name]}}
          - {{id: check, http: "POST https://shop.example/codes", with: [code]{edge}}}
          - end: done
    """
    talk = scenario(flow, check=Refused("code", "No such code."))
    talk.start({"code": "A"})
    assert causes(talk, lambda: talk.say({"name": "Ann"})) == {"code": cause}


def test_the_answers_of_a_removed_item_are_put_down_to_its_removal(scenario):
    talk = scenario("""
        fields: {pets: {type: array, fields: {name: {}}}, town: {}}
        steps: [{each: pets, steps: [{ask: pets.name}]}, {ask: town}, {end: done}]
    """)
    talk.start({"pets": [{"name": "Bo"}, {"name": "Li"}]})
    assert causes(talk, lambda: talk.reset(forget=["pets.1"])) == {"pets.1.name": "removal"}
