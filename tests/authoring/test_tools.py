"""`init`, `graph` and `schema`."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from heelwork import load_flows
from heelwork.authoring.graph import graph
from heelwork.flow import bundled
from heelwork.flow.document import read_documents


@pytest.mark.parametrize(("folder", "id"), [("a/table", "table"), ("Café 2", "Cafe_2"), ("null", "flow_null")])
def test_a_new_flow_is_named_after_its_folder_and_has_nothing_to_fix(author, folder, id):
    assert author.run("init", folder).status == 0
    assert author.run("check", folder, "--strict").status == 0
    assert f"{id}: 2 passed\n{id}: 100% covered" in author.run("test", folder, "--coverage").output


def test_init_overwrites_nothing(author):
    mine = author.write("actions.py", "# mine")
    assert author.run("init", "flow") == (1, "flow/actions.py: is there already: name another folder")
    assert list(author.folder.iterdir()) == [mine] and mine.read_text() == "# mine"
    status, output = author.run("init", mine)
    assert status == 1 and "cannot be written" in output


def test_a_graph_shows_conditions_edges_and_questions_that_may_not_apply(author):
    author.flow("""
        fields: {a: {type: boolean}, b: {when: a}}
        steps:
          - ask: [a, b]
          - {call: work, when: a, once: true, on: {refused: sorry}}
          - end: done
          - end: sorry
    """)
    assert author.run("graph", "flow").output.splitlines() == [
        "flowchart TD",
        '  start(["test"])',
        '  s0["ask a, b?"]',
        '  if_s1{"a"}',
        '  s1[["call work (once)"]]',
        '  s2(["end done"])',
        '  s3(["end sorry"])',
        "  start --> s0",
        "  s0 --> if_s1",
        '  if_s1 -->|"yes"| s1',
        '  if_s1 -->|"no"| s2',
        '  s1 -.->|"refused"| s3',
        "  s1 --> s2",
    ]
    dot = author.run("graph", "flow", "--format", "dot").output
    assert dot.startswith('digraph "test" {') and '  s1 -> s3 [label="refused", style=dashed];' in dot


def test_an_authors_text_stays_text_in_a_diagram(author):
    author.flow("""fields: {a: {}}\nsteps:\n  - ask: a\n  - end: x\n    when: a == "<b>|\\\\"\n  - end: y""")
    assert 'if_s1{"a == #34;#60;b#62;#124;\\\\#34;"}' in author.run("graph", "flow").output
    assert r'[label="a == \"<b>|\\\\\"",' in author.run("graph", "flow", "--format", "dot").output


def test_every_step_of_a_bundled_flow_is_on_a_way_from_the_start_to_an_end():
    for flow in load_flows():
        nodes, edges = graph(flow)
        assert {edge.target for edge in edges} == {node.id for node in nodes} - {"start"}
        assert {edge.source for edge in edges} == {node.id for node in nodes if node.kind != "end"}


def validator(author, kind):
    schema = json.loads(author.run("schema", kind).output)
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


@pytest.mark.parametrize(
    ("kind", "pattern"),
    [("flow", "*/flow.yaml"), ("include", "*/verify_phone.yaml"), ("dialogue", "*/dialogues/*.yaml")],
)
def test_the_bundled_files_fit_their_schema(author, kind, pattern):
    schema, files = validator(author, kind), list(bundled.FLOWS.glob(pattern))
    errors = [(file, error) for file in files for each in read_documents(file) for error in schema.iter_errors(each)]
    assert files and [(file, error.json_path) for file, error in errors] == []


@pytest.mark.parametrize(
    ("kind", "document"),
    [
        ("flow", {"flow": "a", "steps": [{"steps": [{"call": "f", "onse": True}]}]}),
        ("flow", {"flow": "a", "fields": {"a": {"fields": {"b": {"type": "text"}}}}}),
        ("dialogue", {"dialogue": "a", "turns": [{"start": None, "ask": "a"}]}),
        ("dialogue", {"dialogue": "a", "turns": [{"start": None, "reset": None}]}),
        ("dialogue", {"turns": []}),
    ],
)
def test_a_schema_refuses_what_the_loader_would(author, kind, document):
    assert not validator(author, kind).is_valid(document)


def test_a_new_flows_files_point_an_editor_to_their_schema(author):
    author.run("init", "flow")
    for file in (Path("flow/flow.yaml"), Path("flow/dialogues/booking.yaml")):
        schema = file.parent / file.read_text().splitlines()[0].partition("$schema=")[2]
        for document in read_documents(file):
            Draft202012Validator(json.loads(schema.read_text())).validate(document)
