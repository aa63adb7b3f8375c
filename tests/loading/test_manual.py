"""docs/flows.md: its examples run, it names every key, and its less obvious rules hold."""

import json
import re

import pytest

from docs import ROOT, blocks
from heelwork import load_flows
from heelwork.engine.effects import Failed, Refused
from heelwork.flow import spec
from scenario import asked, rejected, shown, write_flow

PAGE = (ROOT / "docs/flows.md").read_text("utf-8")
EXAMPLES = {re.match(r"(?:flow:|#) (\S+)", text)[1]: text for text in blocks("docs/flows.md", "yaml")}


@pytest.mark.parametrize("name", [name for name in EXAMPLES if not name.endswith(".yaml")])
def test_each_example_loads(load, tmp_path, name):
    (tmp_path / "flow").mkdir()
    (tmp_path / "flow/address.yaml").write_text(EXAMPLES["address.yaml"])
    assert load(EXAMPLES[name]).id == name


def test_the_examples_of_policies_load_and_each_expression_has_a_value(load, scenario):
    bags, returns = blocks("docs/policies.md", "yaml")
    sources = [line.partition("  #")[0] for line in blocks("docs/policies.md", "python")[0].splitlines()]
    result = json.dumps({f"n{index}": each for index, each in enumerate(sources)})
    chat = scenario(bags.replace("result: [fee, payments]", f"result: {result}"))
    reply = chat.start({"tier": "plain", "bags": 2, "payments": [{"kind": "gift", "amount": 5000}], "more": False})
    assert len(reply["result"]) == len(sources) > 0
    assert load(returns).id == "returns"


def test_the_manual_names_every_key():
    pages = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
    kinds = [spec.FlowSpec, spec.FieldSpec, spec.EdgeSpec, *spec.STEPS.values()]
    keys = {field.alias or name for kind in kinds for name, field in kind.model_fields.items()}
    keys -= {field.alias or name for name, field in spec.Keywords.model_fields.items()}
    assert keys - set(re.findall(r"`(\w+)[`:]", pages)) == set()


def test_the_first_example_books_a_repair(scenario):
    chat = scenario(EXAMPLES["bike_repair"])
    assert asked(chat.start({"kind": "E-bike"})) == ["battery"]
    assert rejected(chat.say({"battery": 400, "day": "2026-05-28"})) == {"day": "invalid"}
    assert shown(chat.say({"day": "2026-06-01"})) == "confirmed"
    assert chat.say({"confirmed": True})["text"] == "See you on June 1, 2026."


def test_an_empty_label_gives_no_row_and_keeps_the_raw_value(scenario):
    chat = scenario("fields: {a: {}, id: {label: ''}, ok: {}}\nsteps: [{confirm: ok, show: [a, id]}, end: done]")
    reply = chat.start({"a": "x", "id": "17"})
    assert (reply["text"], reply["data"]) == ("A: x\nIs this correct?", {"a": "x", "id": "17"})


@pytest.mark.parametrize(("a", "outcome"), [("x", "target"), ("y", "below")])
def test_a_jump_to_a_step_whose_condition_is_false_falls_through(scenario, a, outcome):
    chat = scenario(
        "fields: {a: {}}\nsteps: [ask: a, goto: target, end: above, {end: target, when: a == 'x'}, end: below]"
    )
    assert chat.start({"a": a})["outcome"] == outcome


def test_a_goto_whose_max_is_spent_is_passed(scenario):
    chat = scenario(EXAMPLES["voucher"], look_up={"worth": 5})
    chat.start({"code": "AAAA"})
    assert asked(chat.say({"again": True})) == ["code"]
    assert chat.say({"code": "BBBB", "again": True})["result"] == {"code": "BBBB", "worth": 5}


def test_a_spent_edge_leaves_the_failure_to_the_next_closest(scenario):
    chat = scenario(EXAMPLES["voucher"], look_up=Failed.of_status(404))
    assert chat.start({"code": "AAAA"})["notice"] == "There is no voucher AAAA."
    assert asked(chat.say({"code": "BBBB"})) == ["code"]
    assert chat.say({"code": "CCCC"})["outcome"] == "unavailable"


def test_a_spent_attempts_edge_fails_the_flow(scenario):
    chat = scenario(
        EXAMPLES["voucher"].replace("attempts: locked_out", "attempts: {goto: enter, forget: code, max: 1}")
    )
    chat.start()
    replies = [chat.say({"code": f"wrong {attempt}"}) for attempt in range(6)]
    assert [reply.get("code") for reply in replies] == [None] * 5 + ["flow_failed"]


def test_a_refused_edge_is_taken_instead_of_withdrawing_the_answer(scenario):
    refusal = Refused("code", "It has been used.")
    plain = scenario(EXAMPLES["voucher"], look_up=refusal)
    assert asked(plain.start({"code": "AAAA"})) == ["code"]
    assert plain.state == {}
    edged = scenario(EXAMPLES["voucher"].replace("failure:", "refused:"), look_up=refusal)
    assert edged.start({"code": "AAAA"})["outcome"] == "unavailable"
    assert edged.state == {"code": "AAAA"}


def test_a_shorter_array_is_refused_unless_the_list_is_forgotten_with_it(scenario):
    chat = scenario(EXAMPLES["picnic"])
    ann, bo = {"name": "Ann", "age": 9}, {"name": "Bo", "age": 7}
    assert asked(chat.start({"food": [], "guests": [ann, bo]})) == ["more"]
    assert rejected(chat.say({"guests": [bo]})) == {"guests": "invalid"}
    assert chat.state["guests"] == [ann, bo]
    chat.reset({"guests": [bo]}, forget=["guests"])
    assert chat.state["guests"] == [bo]


def test_a_step_whose_condition_is_undecided_is_skipped(scenario):
    chat = scenario("fields: {a: {}, b: {}}\nsteps: [{ask: b, when: a == 'x'}, ask: a, end: done]")
    assert asked(chat.start()) == ["a"]
    assert asked(chat.say({"a": "x"})) == ["b"]


def test_the_examples_of_composing_load_together(tmp_path):
    texts = {re.match(r"flow: (\S+)", text)[1]: text for text in blocks("docs/composing.md", "yaml")}
    for name, text in texts.items():
        write_flow(tmp_path / name, text)
    assert {flow.id for flow in load_flows(tmp_path)} == texts.keys() and len(texts) == 4
