"""What the studio notes, explains and saves. No browser is needed."""

import shutil
from functools import partial

import pytest

import scenario as scenarios
from heelwork import FlowError, Runtime, load_flows
from heelwork.authoring import conversation
from heelwork.authoring.dialogues import load_dialogues
from heelwork.authoring.inspection import explain
from heelwork.authoring.inspection.notebook import Notebook
from heelwork.authoring.inspection.path import diagram
from heelwork.authoring.inspection.saving import save
from heelwork.authoring.runner import play
from heelwork.engine import step
from heelwork.engine.effects import Failed
from heelwork.errors import CallError
from heelwork.flow.bundled import FLOWS
from heelwork.presentation.standing import Standing

RULES = """
    fields:
      size: {enum: [small, large]}
      colour: {cases: [{when: size == 'small', enum: [red]}, {enum: [blue]}]}
      ribbon: {default: none, resets_with: [size]}
      note: {}
      extra: {when: note == 'yes'}
      ok: {type: boolean}
    steps:
      - ask: [size, colour]
      - {ask: note, when: size == 'small'}
      - {confirm: ok, show: [size]}
      - end: done
"""
PAYMENT = """
    fields:
      card: {fields: {number: {private: true, pattern: '^[0-9]+$'}, holder: {}}}
      token: {private: true}
    steps:
      - ask: card
      - {id: pay, http: "POST https://bank.example/pay", with: {digits: card.number}, sets: [token], retries: 1}
      - end: paid
"""


def watched(notebook, *arguments, **options):
    runtime = Runtime(*arguments, **options)
    notebook.watch(runtime)
    return runtime


@pytest.fixture
def notebook(monkeypatch):
    notebook = Notebook()
    monkeypatch.setattr(scenarios, "Runtime", partial(watched, notebook))
    return notebook


def standing(talk):
    return talk.run(talk.runtime.standing(talk.id, ""))


def report(talk, notebook):
    turns = [note.shown for note in notebook.sessions[talk.id]]
    return {row["path"]: row for row in explain.state(standing(talk), turns)}, turns


@pytest.mark.parametrize("name", [file.parent.name for file in sorted(FLOWS.glob("*/flow.yaml"))])
def test_each_bundled_dialogue_has_an_unbroken_path_and_can_be_saved(name, tmp_path, monkeypatch):
    (flow,) = load_flows(shutil.copytree(FLOWS / name, tmp_path / name))
    dialogues, notebook, turns = load_dialogues(flow), Notebook(), []
    shutil.rmtree(flow.folder / "dialogues")

    def recorder(*arguments, **options):
        runtime = watched(notebook, *arguments, **options)
        runtime.observe(lambda turn: turns.append(turn.result))
        return runtime

    for dialogue in dialogues:
        with monkeypatch.context() as patch:
            patch.setattr(conversation, "Runtime", recorder)
            play(dialogue)
        last, notes = Standing(step.standing(flow, turns[-1].session)), notebook.sessions[turns[-1].session.id]
        walked = last.result.walk
        drawn = diagram(flow, last)
        entered = {edge["target"] for edge in drawn["edges"] if edge["taken"]}
        assert entered | {"start"} == {node["id"] for node in drawn["nodes"] if node["taken"]}, dialogue.name
        assert next(node["step"] for node in drawn["nodes"] if node["current"]) == walked.step.id.partition("@")[0]
        rows = explain.state(last, [note.shown for note in notes])
        assert {row["path"] for row in rows if row["value"]} >= walked.state.in_force().keys()
        save(flow, last, notes, dialogue.name).unlink()


def test_each_cleared_value_has_its_own_reason_until_there_is_a_value_again(notebook, scenario):
    talk = scenario(RULES)
    talk.start({"size": "small", "colour": "red", "ribbon": "gold", "extra": "x"})
    assert report(talk, notebook)[0]["extra"]["origin"] == "held"
    talk.say({"note": "yes"})
    talk.say({"ok": True})
    talk.reset({"size": "large"})
    rows, _ = report(talk, notebook)
    assert {path: (row["origin"], row["why"].removeprefix("Turn 4: ")) for path, row in rows.items()} == {
        "size": ("answer", ""),
        "colour": ("cleared", "its rules no longer allow the value"),
        "ribbon": ("default", "it resets with size"),
        "note": ("held", "only skipped steps ask for it"),
        "extra": ("cleared", "`note == 'yes'` is false now"),
        "ok": ("cleared", "size changed, and step ok showed that"),
    }
    talk.say({"colour": "blue"})
    assert report(talk, notebook)[0]["colour"]["why"] == ""
    talk.reset(forget=["colour"])
    assert report(talk, notebook)[0]["colour"]["why"] == "Turn 6: the call forgot it"


def test_a_private_value_is_masked_however_it_was_sent_or_used(notebook, scenario):
    talk = scenario(PAYMENT, pay={"token": "hush-token"})
    talk.start({"card": {"number": "hush-1"}, "cardNumber": "hush-2"})
    talk.say({"card": '{"number": "hush-3"}'})
    talk.say({"card.number": "90210", "card.holder": "Ann"})
    rows, turns = report(talk, notebook)
    assert turns[-1]["ran"] == [
        {"step": "pay", "inputs": {"digits": "•••"}, "results": {"token": "•••"}, "problem": ""}
    ]
    assert turns[-1]["sent"] == {"card.holder": '"Ann"', "card.number": "•••"}
    assert "hush" not in repr([rows, turns]) and "90210" not in repr([rows, turns])


def test_a_retried_step_and_a_replayed_call_are_noted_once(notebook, scenario):
    talk = scenario(PAYMENT, pay=[Failed.of_status(503), {"token": "t"}])
    talk.start()
    for _ in range(2):
        talk.say({"card.number": "1", "card.holder": "Ann"}, key="the same")
    assert len(talk.sent) == 2
    assert [len(turn["ran"]) for turn in report(talk, notebook)[1]] == [0, 1]
    assert save(talk.flow, standing(talk), notebook.sessions[talk.id], "It pays").is_file()


def test_a_functions_dates_and_tuples_are_saved_as_the_flow_read_them(notebook, scenario):
    flow = "fields: {day: {format: date}, tags: {type: array}}\nsteps: [{call: pick, sets: [day, tags]}, {end: done}]"
    talk = scenario(flow, "import datetime\ndef pick(): return {'day': datetime.date(2026, 1, 2), 'tags': ('a',)}")
    talk.start()
    assert "2026-01-02" in save(talk.flow, standing(talk), notebook.sessions[talk.id], "It picks").read_text()


def test_turns_that_the_flow_no_longer_takes_are_not_saved(notebook, scenario):
    talk = scenario(RULES)
    talk.start({"size": "large"})
    talk.deploy(scenarios.write_flow(talk.flow.folder, RULES.replace("[size, colour]", "size")))
    with pytest.raises(CallError, match=r'(?s)start over.*expected: asks \["colour"\]'):
        save(talk.flow, standing(talk), notebook.sessions[talk.id], "It asks")
    with pytest.raises(CallError, match="began before the server did"):
        save(talk.flow, standing(talk), [], "It asks")
    assert not list(talk.flow.folder.glob("dialogues/*"))


def test_an_erased_session_leaves_no_notes(notebook, scenario):
    talk = scenario(RULES)
    talk.start({"size": "large"})
    assert list(notebook.sessions) == [talk.id]
    talk.run(talk.runtime.erase(talk.id))
    assert not notebook.sessions


def test_a_saved_dialogue_expects_its_values_and_runs_pure_functions(notebook, scenario):
    flow = """
        fields: {count: {type: integer}, price: {type: integer}, ticket: {}}
        steps:
          - {call: price, with: [count], sets: [price], pure: true}
          - {call: draw, with: {id: sessionId}, sets: [ticket], pure: true}
          - {end: sold, result: [price]}
    """
    actions = (
        "import uuid\ndef price(count): return {'price': count * 96}\ndef draw(id): return {'ticket': uuid.uuid4()}"
    )
    talk = scenario(flow, actions)
    talk.start({"count": 10})
    save(talk.flow, standing(talk), notebook.sessions[talk.id], "Ten tickets")
    (dearer,) = load_flows(scenarios.write_flow(talk.flow.folder, flow, actions.replace("96", "120")))
    (dialogue,) = load_dialogues(dearer)
    assert list(dialogue.stubs) == ["draw"]
    assert "result price\n    expected: 960\n    actual:   1200" in play(dialogue).failure


def test_in_a_list_the_path_names_its_item_and_shows_only_that_items_way(notebook, scenario):
    talk = scenario("""
        fields:
          pets: {type: array, fields: {dog: {type: boolean}, breed: {}, name: {}}}
        steps:
          - {each: pets, steps: [ask: pets.dog, {ask: pets.breed, when: pets.dog}, ask: pets.name]}
          - end: done
    """)
    talk.start({"pets": [{"dog": True, "breed": "Pug", "name": "Rex"}, {"dog": False}]})
    lit = [node["label"] for node in diagram(talk.flow, standing(talk))["nodes"] if node["taken"]]
    assert "each pets: item 2" in lit and "ask pets.name" in lit and "ask pets.breed" not in lit


def test_an_answer_that_a_new_version_withdrew_says_so(notebook, scenario):
    talk = scenario(RULES)
    talk.start({"size": "small", "colour": "red"})
    talk.deploy(scenarios.write_flow(talk.flow.folder, RULES.replace("enum: [red]", "enum: [pink]")))
    assert "the flow as it was saved" in report(talk, notebook)[0]["colour"]["why"]
    talk.say()
    assert report(talk, notebook)[0]["colour"]["why"]


def test_one_misspelt_type_is_one_fault(tmp_path):
    flow = "fields: {n: {type: int, minimum: 1}}\nsteps: [{end: a, when: n > 3, result: {twice: n * 2}}, end: b]"
    with pytest.raises(FlowError) as raised:
        load_flows(scenarios.write_flow(tmp_path / "flow", flow))
    assert [fault.message[:15] for fault in raised.value.faults] == ["type: should be"]
