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
      rows: {type: array, items: {type: object}}
      smokes: {enum: [yes, no]}
      pets: {type: array, fields: {weight: {type: number}, kind: {enum: [dog, cat]}}}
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
    "rows": [{"id": "a", "price": 0.1}, {"id": "b", "price": 0.2}],
    "pets": [{"weight": 9.5, "kind": "dog"}, {"weight": 4, "kind": "cat"}],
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
        ("len(name) + len(toys) + len(rows[9])", 3),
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
        ("rows[0].id * age", None),
        ("[row.id for row in rows if row.price > 0.1]", ["b"]),
        ("[[a.id, b.id] for a in rows for b in rows if a.id < b.id]", [["a", "b"]]),
        ("[name for name in toys] + [name]", ["ball", "Bo"]),
        ("sum(row.price for row in rows)", 0.3),
        ("sum(1 / 3 for row in [1, 2, 3])", 1),
        ("sum(pet.kind == 'dog' for pet in pets)", 1),
        ("sum(row.nothing for row in rows)", None),
        ("[sum(extra.none), any(extra.none), all(extra.none), [x for x in extra.none]]", [0, False, True, []]),
        ("[min(age, 3), max(pet.weight for pet in pets), min([]), max([], default=0)]", [3, 9.5, None, 0]),
        ("min('2027-03-05T10:00:00Z', '2027-03-05T10:30:00+01:00')", "2027-03-05T10:30:00+01:00"),
        ("[round(2.675, 2), round(2.5), round(age / 2), round(1250, -2), abs(0.1 - 0.3)]", [2.68, 2, 4, 1200, 0.2]),
        ("all(a.weight > b.weight for a, b in zip(pets, pets[1:]))", True),
        (
            "[rows[0].id, rows[-1]['id'], rows[2], rows[2].id, pets[1].kind, name[-1:]]",
            ["a", "b", None, None, "cat", "o"],
        ),
        ("[{'dog': 1}[animal], {'cat': 1}[animal], {7: 'a'}[age], {false: 'b'}[insured]]", [1, None, "a", "b"]),
        ("{'dog': {7: 'old'}}[animal][age]", "old"),
        ("age in {7: 1} and 'size' in extra", True),
        ("now", "2026-05-28T20:26:40+00:00"),
        ("now - '2026-05-28T22:26:00+02:00'", 40),
        ("now + 4 * 3600", "2026-05-29T00:26:40+00:00"),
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
        "name[::2]",
        "sorted(toys)",
        "range(age)",
        "max(toys, key=len)",
        "{toy: 1 for toy in toys}",
        "{**extra}",
        "age ** 2",
        "age << 2",
        "age | 1",
        "~age",
        "len(name, age)",
        "len(x=name)",
        "len(*toys)",
        "lambda: 1",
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
        ("[toy.__class__ for toy in toys]", "is not allowed"),
        ("[1 for extra.size in toys]", "write for x in LIST"),
        ("len(name).real", "only an object has keys"),
        ("smokes", "it holds even when it is 'no': write smokes != 'no'"),
        ("age > 1 and not smokes", "it holds even when it is 'no'"),
        ("toys != 'none'", "write 'none' in toys"),
        ("pets > 0", "pets is of type array"),
        ("name + 1 > 2", "write `type: number`"),
        ("toys * age", "only a number can be calculated with"),
        ("age in name", "only a text can be in the text name"),
        ("any(x for x in age)", "name a list here"),
        ("sum(pet.wieght for pet in pets) > 1", "did you mean 'weight'?"),
        ("sum(pet.kind for pet in pets) > 1", "cannot be calculated with"),
        ("any(pet.kind == 'Dog' for pet in pets)", "did you mean 'dog'?"),
        ("all(a.kind < b.weight for a, b in zip(pets, pets[1:]))", "a.kind is of type string, and b.weight of type"),
        ("pets['a'].weight > 1", "found by its number"),
        ("{'dog': 1, 'kat': 2}[animal] > 1", "animal is never 'kat': did you mean 'cat'?"),
        ("{dog: 1}[animal] > 1", "write text in quotes"),
        ("max(age, name) > 1", "age is of type integer, and name of type string"),
        ("now - born > 1", "subtract a date-time or a number"),
        ("owner.twon == 'Lund'", "did you mean 'owner.town'?"),
        pytest.param("age > 1 and " * 90 + "insured", "at most 1000 characters", id="too long"),
        pytest.param("age" + "+1" * 490, "nests at most 120 levels", id="too long a chain"),
        ("{1e999: 1}[age]", "is not an expression"),
        pytest.param("(" * 400 + "age" + ")" * 400, "is not an expression", id="too deep"),
    ],
)
def test_a_condition_that_cannot_mean_what_it_says_names_its_fix(faults, source, fix):
    ((line, message),) = faults(ending(when=source))
    assert line == 15
    assert fix in message


@pytest.mark.parametrize("source", ["! insured", "!insured"])
def test_yaml_does_not_swallow_an_exclamation_mark(faults, source):
    found = faults(f"{FIELDS}      - end: done\n        when: {source}")
    assert (16, "YAML takes a leading ! for a tag: write `not`, or quote the text") in found


def test_a_placeholder_may_name_any_field(scenario):
    flow = """
        fields: {ålder: {}, first-name: {}, class: {}}
        steps: [{end: done, text: "{ålder}, {first-name}, {class}, { class }"}]
    """
    assert scenario(flow).start({"ålder": "7", "first-name": "{class}", "class": "B"})["text"] == (
        "7, {class}, B, { class }"
    )
