"""What `check`, coverage, the graph and the tool's definition make of a policy."""

import pytest

from docs import blocks
from heelwork import load_flows, tool_definition
from heelwork.authoring.check import check
from heelwork.authoring.graph import graph
from policies.test_list_rules import TRIPS
from scenario import write_flow

BAGS, RETURNS = blocks("docs/policies.md", "yaml")


@pytest.fixture
def load(tmp_path):
    return lambda text: load_flows(write_flow(tmp_path / "flow", text))[0]


def checked(load, fields, when):
    report = check(load(f"fields: {{{fields}}}\nsteps: [ask: n, {{end: one, when: '{when}'}}, end: other]"))
    return [each.message for each in report.warnings], report.verdict


@pytest.mark.parametrize(
    ("n", "values", "when"),
    [
        ("type: integer, maximum: 20", "many: {value: n > most}, most: {value: 20}", "many"),
        ("enum: [a, b]", "free: {value: \"{'a': 1, 'b': 3}[n]\"}", "free > 3"),
        ("enum: [a, b]", "free: {type: integer, value: \"{'a': 1, 'b': 3.2}[n]\"}", "free > 3"),
    ],
)
def test_check_proves_through_a_named_value(load, n, values, when):
    warnings, verdict = checked(load, f"n: {{{n}, question: Q}}, {values}", when)
    assert warnings == [f"`{when}` is never true here, so the step is never taken"]
    assert verdict.startswith("explored every path")


def test_check_proves_nothing_from_samples(load):
    warnings, verdict = checked(load, "n: {type: integer, question: Q}, fee: {value: n * 7}", "fee == 861")
    assert warnings == [] and "by sample only" in verdict


def test_check_tries_both_sides_of_a_rule_about_hours(load):
    flow = """
        fields: {at: {format: date-time, question: Q}}
        steps: [ask: at, {end: soon, when: now - at <= 72 * 3600}, end: late]
    """
    (note,) = check(load(flow)).findings
    assert "sample values only" in note.message


def test_check_tries_the_items_that_a_comprehension_looks_for(load):
    report = check(
        load("""
        fields: {people: {type: array, minItems: 1, fields: {age: {type: integer, minimum: 0, question: Q}}}}
        steps:
          - {each: people, steps: [ask: people]}
          - {end: senior, when: any(each.age > 66 for each in people)}
          - end: other
        """)
    )
    assert not [each for each in report.findings if "no way was found" in each.message]
    assert "no proof" in report.verdict


ORDERS = """
    fields:
      orders: {type: array}
      id: {choices: "[each.id for each in orders if each.status == 'sent' and each.paid]", question: Q}
      order: {value: "[each for each in orders if each.id == id][0]"}
      items: {type: array, default_from: order.items, fields: {name: {}, back: {type: boolean, question: Q}}}
    steps:
      - {id: read, http: "GET ${URL}", sets: [orders], pure: true}
      - ask: id
      - {end: late, when: now - order.sent > 30 * 86400}
      - {each: items, steps: [ask: items.back]}
      - {end: large, when: sum(each.price for each in order.items) > 5000}
      - end: small
"""


@pytest.mark.parametrize("text", [BAGS, RETURNS, ORDERS], ids=["a total", "rows", "rows within rows"])
def test_check_gets_past_list_rules_and_rows_of_no_declared_shape(load, text):
    report = check(load(text))
    assert "cut short" not in report.verdict and "no way was found" not in str(report)


def test_check_names_the_list_rule_that_no_sample_meets_and_blames_no_step(load):
    flow = """
        fields:
          names:
            type: array
            minItems: 1
            fields: {name: {question: Q}}
            check: {that: "all(each.name[1:] == 'a' + 'b' for each in names)", message: No.}
          paid: {}
        steps: [{each: names, steps: [ask: names]}, {id: pay, http: "POST ${URL}", sets: [paid]}, end: done]
    """
    report = check(load(flow))
    assert "cut short" in report.verdict and "no sample of names meets `all(" in str(report)
    assert "got past" not in str(report)


@pytest.mark.parametrize("text", [BAGS, RETURNS], ids=["bags", "returns"])
def test_a_sound_policy_has_no_warning_and_is_said_to_be_sampled(load, text):
    report = check(load(text))
    assert report.warnings == [] and "no proof" in report.verdict


def test_the_graph_has_nested_loops_and_a_lists_rule(load):
    diagram = graph(load(TRIPS))
    names = {node.id: node.label[:16] for node in diagram.nodes}
    links = {(names[edge.source], names[edge.target]) for edge in diagram.edges}
    rule = "all(a.to != b.to"
    assert links >= {("http hold", "each trips.legs"), ("ask trips.onward", rule), (rule, "each trips")}


def test_a_tool_tells_a_lists_rules_and_has_no_named_value(load):
    flow = BAGS.replace("  more: {", "  gold: {value: tier == 'gold'}\n  lounge: {when: gold}\n  more: {")
    fields = tool_definition(load(flow))["inputSchema"]["properties"]["stateUpdates"]["properties"]
    assert list(fields) == ["tier", "bags", "payments", "lounge", "more"]
    assert "Rule: Use at most three gift cards." in fields["payments"]["description"]
    assert fields["lounge"]["description"] == "Only when tier is gold."
