"""Broken flows do not load: every fault is reported at once, with file, line and the fix."""

import pytest

from heelwork import FlowError, load_flows
from scenario import write_flow

FLOW = """\
flow: test
{top}
fields:
  name: {{}}
  age: {{type: integer}}
  animal: {{enum: [dog, cat]}}
  born: {{format: date}}
  price: {{type: integer}}
  ok: {{type: boolean}}
  {field}
steps:
  - {{id: first, ask: [name, age, animal, born]}}
  - {step}
  - end: done
"""
LINES = {"top": 2, "field": 10, "step": 13}
POST = "http: 'POST ${URL}'"


def flow(top="", field="", step="ask: name"):
    return FLOW.format(top=top, field=field, step=step)


@pytest.fixture
def fault(faults):
    """The one fault that this line brings, which must be reported on it."""

    def fault(actions=None, **line):
        ((number, message),) = faults(flow(**line), actions)
        assert [number] == [LINES[name] for name in line]
        return message

    return fault


def test_the_flow_that_these_tests_break_loads(load):
    assert list(load(flow()).fields) == ["name", "age", "animal", "born", "price", "ok"]


def test_every_fault_is_reported_at_once_with_its_file_line_and_fix(tmp_path):
    text = """
        flow: pets
        fields:
          animal: {enum: [dog, cat], questoin: Which}
          indoors: {when: animal == 'cta'}
          a: {when: b}
          b: {when: a}
          animal: {}
        steps:
          - {id: top, ask: [animal, indors]}
          - goto: top
          - end: done
    """
    file = write_flow(tmp_path, text) / "flow.yaml"
    with pytest.raises(FlowError) as raised:
        load_flows(tmp_path)
    assert str(raised.value).splitlines() == [
        f"{file}:3: unknown key 'questoin': did you mean 'question'?",
        f"{file}:4: animal is never 'cta': did you mean 'cat'?",
        f"{file}:5: a cycle, a depends on b depends on a: remove one of these dependencies",
        f"{file}:7: 'animal' is already on line 3: keep one",
        f"{file}:9: unknown path 'indors': did you mean 'indoors'?",
        f"{file}:10: this jump leads back and would never pause: `forget` an answer or a result",
    ]


def test_one_broken_flow_does_not_hide_another(tmp_path):
    write_flow(tmp_path / "a", flow(step="ask: nmae"))
    write_flow(tmp_path / "b", "steps: [")
    write_flow(tmp_path / "c", flow())
    write_flow(tmp_path / "d", flow())
    with pytest.raises(FlowError) as raised:
        load_flows(tmp_path)
    assert [fault.place.file.parent.name for fault in raised.value.faults] == ["a", "b", "d"]
    assert "'test' is also the id of" in raised.value.faults[2].message


def test_a_folder_without_a_flow_says_what_to_name(tmp_path):
    with pytest.raises(FlowError, match=r"no flow here: name a folder with a flow\.yaml"):
        load_flows(tmp_path)


@pytest.mark.parametrize("first_line", ["flow: my flow", "title: No id"])
def test_a_bad_or_missing_id_hides_no_other_fault(faults, first_line):
    found = faults(flow(step="ask: nmae").replace("flow: test", first_line).encode())
    assert [line for line, _ in found] == [1, 13]


@pytest.mark.parametrize("step", ["{person: review, show: [nmae]}", "{wait: paid, sets: [nmae]}"])
def test_a_missing_key_hides_no_other_fault_of_its_step(faults, step):
    missing, unknown = (message for _, message in faults(flow(step=step)))
    assert "is missing: add it" in missing
    assert "did you mean 'name'" in unknown


def test_a_faulty_step_does_not_make_faults_of_the_edges_to_it(faults):
    found = faults(flow(step="{id: again, aks: name}\n  - {goto: again, when: age > 9, forget: [age]}"))
    assert found == [(13, "unknown step 'aks': did you mean 'ask'?")]


@pytest.mark.parametrize(
    ("top", "fix"),
    [
        ("titel: Pets", "did you mean 'title'?"),
        ("name: Pets", "did you mean 'title'?"),
        ("title: [Pets]", "put it in quotes"),
        ("language: swedish", "use a code such as en, sv"),
        ("timezone: Stockholm", "did you mean 'Europe/Stockholm'?"),
        ("timezone: ''", "use a name such as Europe/Paris"),
        ("ttl: 1 day", "such as 30s, 10m, 2h or 7d"),
        ("ttl: true", "such as 30s, 10m, 2h or 7d"),
        ("ttl: 0", "greater than 0"),
        ("capabilities: quoting", "should be a list"),
    ],
)
def test_a_faulty_flow_key_names_its_fix(fault, top, fix):
    assert fix in fault(top=top)


@pytest.mark.parametrize(
    ("field", "fix"),
    [
        ("x: string", "such as {type: number}"),
        ("x: {type: date}", "write `format: date`"),
        ("x: {required: true}", "unless it has `optional: true`"),
        ("x: {prompt: Hello}", "did you mean 'question'?"),
        ("x: {question: Hello, who are you}", "quote text that has a comma"),
        ("x: {question: {name}}", "put it in quotes"),
        ("x: {question: 'Hello {nmae}'}", "did you mean 'name'?"),
        ("x: {question: 'Hello {{name}}'}", "single braces"),
        ("x: {private: maybe}", "true or false"),
        ("x: {when: }", "has no condition"),
        ("x: {enum: []}", "is empty"),
        ("x: {enum: 'a, b'}", "such as [a, b]"),
        ("x: {enum: [{value: a, label: A}]}", "name them with `labels"),
        ("x: {type: boolean, enum: [yes, no]}", "is not of type boolean"),
        ("x: {type: array, enum: [a, b]}", "write `items: {enum: [...]}`"),
        ("x: {enum: [small, large], labels: {smal: Small}}", "did you mean 'small'?"),
        ("x: {choices: [a, b]}", "use `enum`"),
        ("x: {minimum: 1}", "write `type: number`"),
        ("x: {type: integer, pattern: '^1'}", "write `type: string`"),
        ("x: {cases: [{when: ok, maximum: 5}]}", "write `type: number`"),
        ("x: {type: integer, minimum: 5, maximum: 1}", "no answer would do"),
        ("x: {format: date, minimum: 2020-01-01}", "for a date, use a `check`"),
        ("x: {format: phone}", "use a `pattern`, or one of date"),
        ("x: {format: percent}", "needs `type: number`"),
        ("x: {pattern: '[a'}", "not valid JSON Schema"),
        ("x: {items: {enmu: [a]}}", "did you mean 'enum'?"),
        ("x: {items: {fields: {a: {}}}}", "put `fields` directly under"),
        ("x: {enum: [a, b], default: c}", "the default breaks the field's own rules"),
        ("x: {cases: [{when: ok, enum: [a], default: c}]}", "the default breaks the field's own rules"),
        ("x: {format: date, default: today}", "write `default_from: today`"),
        ("x: {type: integer, currency: eur}", "in capitals"),
        ("x: {currency: EUR}", "write `type: integer`"),
        ("x: {check: age > 1}", "{that: CONDITION, message: TEXT}"),
        ("x: {check: {that: age > 1}}", "'message' is missing"),
        ("x: {resets_with: 'name, age'}", "write a list as [name, age]"),
        ("x: {resets_with: [x]}", "a cycle, x depends on x"),
        ("x: {fields: [a, b]}", "without a dash"),
        ("x: {fields: {}}", "declare some"),
        ("x: {fields: {a: {}}, question: Hello}", "move it to one of the nested fields"),
        ("x: {fields: {a: {}}, maxItems: 3}", "write `type: array` for a list"),
        ("x: {type: array, maxItems: 101, fields: {a: {}}}", "maxItems <= 100"),
        ("x: {was: name}", "'name' is still in use"),
        ("x: {fields: {a: {was: x.c}, b: {was: x.c}}}", "'x.a' also was 'x.c'"),
        ("x: {parse: tidy}", "add it, with a function tidy"),
        ("owner.name: {}", "nest with `fields`"),
        ("today: {}", "rename the field"),
        ("locale: {enum: [en, swedish]}", "unknown language 'swedish'"),
    ],
)
def test_a_faulty_field_names_its_fix(fault, field, fix):
    assert fix in fault(field=field)


@pytest.mark.parametrize(
    "field",
    [
        "x:",
        "x: {type: integer, maximum: '10'}",
        "x: {enum: [1, 2.5], minimum: 1}",
        "x: {type: string, enum: [1, 2], default: 2, labels: {1: One}}",
        "x: {type: boolean, labels: {true: Gladly, false: Never}}",
        "x: {minimum: 0, cases: [{when: ok, type: integer}, {type: integer, maximum: 5}]}",
        "x: {properties: {a: {type: string, nullable: true, example: b, x-source: c}}}",
        "x: {question: 'Write { name } or {1, 2}'}",
        "x: {fields: {name: {was: old}}}\n  y: {fields: {name: {was: old}}}",
        "locale: {enum: [en, pt-BR]}",
    ],
)
def test_an_unusual_field_that_makes_sense_loads(load, field):
    assert len(load(flow(field=field)).fields) > 6


@pytest.mark.parametrize(
    ("step", "fix"),
    [
        ("ask name", "with a colon and a space"),
        ("asks: name", "did you mean 'ask'?"),
        ("when: ok", "needs one of: ask, call"),
        ("{ask: name, end: done}", "a step does one thing"),
        ("ask:", "has no value"),
        ("ask: []", "a path or a list of paths"),
        ("ask: {name: What is it}", "the question goes with its field"),
        ("ask: name, age", "write a list as [name, age]"),
        ("{ask: name, if: ok}", "did you mean 'when'?"),
        ("{ask: ok, when: ok == null}", "ask for it earlier"),
        ("{id: first, ask: name}", "no other step has as its id"),
        ("{ask: name, was: first}", "'first' is still in use"),
        ("{ask: name, needs: first}", "not a `person` step"),
        ("{ask: name, on: {failure: done}}", "use attempts or empty"),
        ("confirm: price", "must have `type: boolean`"),
        ("{confirm: ok, show: 'name, age'}", "write paths as [a, b]"),
        ("{widget: card, until: ok}", "needs a `field`"),
        ("{person: review, role: ''}", "is empty"),
        ("{each: name, steps: []}", "`each` takes a list"),
        ("{end: early, result: [age * 1.5]}", "expressions as {name: a + b}"),
        ("{end: early, result: {pet: name, pet.age: age}}", "rename one"),
        ("goto: dnoe", "did you mean 'done'?"),
        ("goto: first", "would never pause"),
        ("{goto: first, forget: [nmae]}", "did you mean 'name'?"),
        ("{goto: done, max: 2}", "add `forget`"),
        ("http: https://shop.example/orders", "write a method and an address"),
        ("http: 'GET ${URL}/pets?name={name}'", "use `query`"),
        ("{http: 'GET ${URL}', with: [name]}", "use `query`"),
        (f"{{{POST}, body: [name]}}", "did you mean 'with'?"),
        (f"{{{POST}, headers: {{X-Name: '{{name}}'}}}}", "send it in `with` or `query`"),
        (f"{{{POST}, once: true, pure: true}}", "remove `pure`"),
        (f"{{{POST}, on: done}}", "should map each outcome"),
        (f"{{{POST}, on: {{error: done}}}}", "use failure, refused"),
        (f"{{{POST}, on: {{404: }}}}", "give it a step's id"),
        (f"{{{POST}, on: {{404: first}}}}", "would never pause"),
        ("include: nowhere.yaml", "there is no file"),
        pytest.param("include: " + "a" * 300, "there is no file", id="a name too long for a file"),
        ("include: flow.yaml", "includes form a cycle"),
    ],
)
def test_a_faulty_step_names_its_fix(fault, step, fix):
    assert fix in fault(step=step)


@pytest.mark.parametrize(
    ("field", "step", "fix"),
    [
        ("x: {attempts: 3}", "ask: x", "`on: {attempts: STEP}`"),
        ("x: {from: host}", "ask: x", "comes from a host and cannot be asked"),
        ("x: {from: host}", f"{{{POST}, sets: [x]}}", "already comes from a host"),
        ("x: {from: host}", "{goto: first, forget: [x]}", "remove it from `forget`"),
        ("x: {}", f"ask: x\n  - {{{POST}, sets: [x]}}", "ask a field with `default_from` instead"),
        ("x: {type: array, fields: {a: {}}}", "ask: x", "go through its items with `each`"),
        ("x: {type: array, fields: {a: {}}}", "ask: x.a", "use it inside `each`"),
        ("x: {fields: {a: {}, b: {}}}", "{widget: card, field: x}", "name a single one"),
        ("first-name: {}", "{end: x, when: first-name == 'A'}", "rename the field"),
        ("class: {}", "{end: x, when: class == 'A'}", "rename the field"),
    ],
)
def test_a_step_that_misuses_a_field_names_its_fix(faults, field, step, fix):
    ((line, message),) = faults(flow(field=field, step=step))
    assert line == LINES["step"]
    assert fix in message


def test_a_flow_must_end(faults):
    assert faults("fields: {a: {}}\nsteps: [ask: a]") == [
        (2, "the flow never ends: add a last step, such as `- end: done`")
    ]


def test_a_step_that_can_be_reached_without_the_person_that_it_needs_is_a_fault(faults):
    steps = f"{{person: review, role: vet, when: age > 9}}\n  - {{{POST}, needs: review}}"
    ((line, message),) = faults(flow(step=steps))
    assert line == 14
    assert "a path reaches this step without 'review' agreeing" in message


@pytest.mark.parametrize(
    ("actions", "fix"),
    [
        (None, "add it, with a function rate"),
        ("def rates(name): ...", "did you mean 'rates'?"),
        ("rate = 3", "define it in actions.py"),
        ("def rate(): ...", "rate() has no parameter 'name'"),
        ("def rate(name, /): ...", "rate() has no parameter 'name'"),
        ("def rate(name, age): ...", "rate() needs 'age': add it to `with`"),
        ("rate = dict", "wrap it in a function"),
    ],
)
def test_a_function_must_fit_its_step(fault, actions, fix):
    assert fix in fault(actions, step="{call: rate, with: [name], sets: [price]}")


@pytest.mark.parametrize(
    ("second_line", "cause"),
    [("def rate(:", "SyntaxError"), ("import no_such_module", "no_such_module"), ("sys.exit(1)", "SystemExit")],
)
def test_actions_that_cannot_be_imported_are_reported_on_their_own_line(load, second_line, cause):
    with pytest.raises(FlowError, match=rf"^\S*actions\.py:2: importing it raised .*{cause}[^\n]*$"):
        load(flow(step="call: rate"), f"import sys\n{second_line}")


@pytest.mark.parametrize(("body", "cause"), [("[]", "gave no value"), ("1 / 0", "raised ZeroDivisionError")])
def test_an_enum_that_cannot_be_had_is_a_fault(fault, body, cause):
    assert cause in fault(f"def sizes(): return {body}", field="x: {enum_from: sizes}")
