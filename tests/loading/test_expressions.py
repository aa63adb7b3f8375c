"""Expressions: what they give, and that nothing outside the subset loads."""

import json

import pytest

FIELDS = """
    fields:
      name: {}
      age: {type: integer}
      animal: {enum: [dog, cat]}
      born: {format: date}
      insured: {type: boolean}
      unset: {type: integer}
      toys: {items: {enum: [ball, rope]}}
      owner: {fields: {town: {}}}
      extra: {type: object}
    steps:
"""
ANSWERS = {
    "name": "Bo",
    "age": 7,
    "animal": "dog",
    "born": "2020-05-29",
    "insured": False,
    "toys": ["ball"],
    "owner": {"town": "Lund"},
    "extra": {"size": 3},
}


def ending(**keys):
    return f"{FIELDS}      - {json.dumps({'end': 'done', **keys})}"


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("owner.town", "Lund"),
        ("owner", {"town": "Lund"}),
        ("extra.size + 1", 4),
        ("[age, 'a', -1, true, null]", [7, "a", -1, True, None]),
        ("age * 2 - 4 / 2 + age // 2 + age % 2", 16),
        ("-age", -7),
        ("[0.3 + 0.6, 1.1 * 3, 1 / 3 * 3, 0.3 // 0.1, 0.3 % 0.1]", [0.9, 3.3, 1, 3, 0]),
        ("'2027-03-05T10:30:00+01:00' < '2027-03-05T10:00:00Z'", True),
        ("'2027-03-05T11:00:00+01:00' in ['2027-03-05T10:00:00Z']", True),
        ("'14:30:00' == '14:30' and 'PT90M' < 'PT2H'", True),
        ("5 < age <= 7", True),
        ("5 < age < 7", False),
        ("animal in ['dog', 'cat'] and not insured", True),
        ("'rope' not in toys", True),
        ("insured or name", True),
        ("insured == False and unset is None", True),
        ("'old' if age > 5 else 'young'", "old"),
        ("name + '!'", "Bo!"),
        ("len(name) + len(toys) + len(unset)", 3),
        ("today", "2026-05-28"),
        ("today + 4", "2026-06-01"),
        ("today - 28", "2026-04-30"),
        ("today - '2026-01-01'", 147),
        ("born < '2020-12-10'", True),
        ("years(born, today)", 5),
        ("years(born, today + 1)", 6),
        ("unset == null", True),
        ("unset < 1 or unset >= 1", False),
        ("unset + 1", None),
        ("age / 0", None),
        ("extra.nothing", None),
        ("'a' * age", None),
        ("toys * age", None),
    ],
)
def test_an_expression_gives_its_value(scenario, source, value):
    assert scenario(ending(result={"value": source})).start(ANSWERS)["result"].get("value") == value


def test_today_is_the_day_on_which_the_step_is_reached_in_the_flows_zone(scenario):
    chat = scenario("timezone: Asia/Tokyo\nttl: 9d\nfields: {a: {}}\nsteps: [ask: a, {end: done, result: [today]}]")
    chat.start()  # In the evening of the 28th, by UTC.
    chat.now += 3 * 86400
    assert chat.say({"a": "x"})["result"] == {"today": "2026-06-01"}


@pytest.mark.parametrize(
    "source",
    [
        "open('flow.yaml')",
        "__import__('math')",
        "name.lower()",
        "len(name).real",
        "name[0]",
        "age ** 2",
        "age << 2",
        "age | 1",
        "~age",
        "len(name, age)",
        "len(x=name)",
        "len(*toys)",
        "lambda: 1",
        "[toy for toy in toys]",
        "{'a': 1}",
        "{'dog'}",
        "f'{name}'",
        "b'dog'",
        "1j",
        "...",
        "(age := 1)",
        "await age",
    ],
)
def test_nothing_outside_the_subset_loads(faults, source):
    ((_, message),) = faults(ending(result={"value": source}))
    assert "is not allowed: an expression has paths" in message


@pytest.mark.parametrize(
    ("source", "fix"),
    [
        ("animal = 'dog'", "compare with =="),
        ("insured && age > 1", "join with and, or, not"),
        ("animal == ‘dog’", "quote text"),
        ("animal == dog", "text needs quotes"),
        ("animal in [dog, cat]", "text needs quotes"),
        ("animal == 'Dog'", "did you mean 'dog'?"),
        ("animal in ['dog', 'horse']", "it is one of 'dog', 'cat'"),
        ("'bal' in toys", "did you mean 'ball'?"),
        ("animal == 'dog' or 'cat'", "write x in ['a', 'b']"),
        ("age > 1,000", "a number without commas"),
        ("insured == 'yes'", "insured is of type boolean"),
        ("age == '5'", "age is of type integer"),
        ("name > -1", "name is of type string"),
        ("age > name", "age is of type integer, and name of type string"),
        ("name * 2 > 10", "write `type: number`"),
        ("born < 2020-12-10", "write '2020-12-10'"),
        ("born < '10/12/2020'", "write one as '2026-01-31'"),
        ("today > 2020", "today is a date"),
        ("name.__class__", "unknown path"),
        ("owner.twon == 'Lund'", "did you mean 'owner.town'?"),
        pytest.param("age > 1 and " * 90 + "insured", "at most 1000 characters", id="too long"),
        pytest.param("(" * 400 + "age" + ")" * 400, "is not an expression", id="too deep"),
    ],
)
def test_a_condition_that_cannot_mean_what_it_says_names_its_fix(faults, source, fix):
    ((line, message),) = faults(ending(when=source))
    assert line == 12
    assert fix in message


@pytest.mark.parametrize("source", ["! insured", "!insured"])
def test_yaml_does_not_swallow_an_exclamation_mark(faults, source):
    found = faults(f"{FIELDS}      - end: done\n        when: {source}")
    assert (13, "YAML takes a leading ! for a tag: write `not`, or quote the text") in found


def test_a_placeholder_may_name_any_field(scenario):
    flow = """
        fields: {ålder: {}, first-name: {}, class: {}}
        steps: [{end: done, text: "{ålder}, {first-name}, {class}, { class }"}]
    """
    assert scenario(flow).start({"ålder": "7", "first-name": "{class}", "class": "B"})["text"] == (
        "7, {class}, B, { class }"
    )
