"""A list of numbers in one text, where a mark between digits may lie within a number or between two."""

import pytest

from heelwork.flow.language import Language
from heelwork.values.context import Context
from heelwork.values.kinds import write_single
from heelwork.values.reading import read
from scenario import rejected

EITHER = "This could be one number or several. Put a semicolon after each number."


def reading(code, kind, text):
    schema = {"type": "array", "items": {"type": "number" if kind == "number" else "integer"}}
    return read(text, schema, Context(Language(code, {}), currency="EUR" if kind == "EUR" else None))


@pytest.mark.parametrize(
    ("code", "kind", "text"),
    [
        ("en", "integer", "100,200"),
        ("en", "integer", "-1,200,300."),
        ("en", "integer", "100,200 and 300"),
        ("en", "number", "1,234.5"),
        ("en", "number", "1.234,5"),
        ("en", "EUR", "1,500"),
        ("en", "EUR", "12,50"),
        ("en_IN", "integer", "1,20,300"),
        ("zh", "integer", "100，200"),
        ("ar", "integer", "١٠٠،٢٠٠"),
        ("fr", "integer", "100 200"),
        ("de", "number", "10,20"),
        ("de", "integer", "1,5"),
    ],
)
def test_what_could_be_one_number_or_several_is_refused(code, kind, text):
    assert reading(code, kind, text).message == EITHER


@pytest.mark.parametrize(
    ("code", "kind", "text", "numbers"),
    [
        ("en", "integer", "100,200;", [100200]),
        ("en", "integer", "100; 200;", [100, 200]),
        ("en", "integer", "100,200, 300", [100200, 300]),
        ("en", "integer", "10,000", [10000]),
        ("en", "integer", "1,2 and 3", [1, 2, 3]),
        ("en", "integer", "1 2 3", [1, 2, 3]),
        ("en", "integer", "100\r\n200\t300", [100, 200, 300]),
        ("en", "number", "1.5,2.5", [1.5, 2.5]),
        ("en", "EUR", "€100,200", [10020000]),
        ("en", "EUR", "0, €5", [0, 500]),
        ("en", "EUR", "1250,1300", [1250, 1300]),
        ("fr", "integer", "100\N{NARROW NO-BREAK SPACE}200", [100200]),
        ("de", "number", "1,5", [1.5]),
        ("de", "number", "1,50; 2,50", [1.5, 2.5]),
        ("de", "EUR", "12,50 €", [1250]),
    ],
)
def test_a_list_with_one_reading_is_taken(code, kind, text, numbers):
    assert reading(code, kind, text) == numbers


@pytest.mark.parametrize("text", ["10 and 20 euros", "€10, 20", "10, 20.50"])
def test_bare_digits_beside_major_units_are_not_taken_for_cents(text):
    assert reading("en", "EUR", text).message == "Give each amount with its currency."


@pytest.mark.parametrize("code", ["en", "en_IN", "de", "de_CH", "fr", "sv", "es", "ar", "fa", "ja"])
@pytest.mark.parametrize(
    ("kind", "numbers"),
    [("integer", [100200]), ("integer", [100, -200300]), ("number", [100200.125]), ("EUR", [10020000, 1250])],
)
def test_a_written_list_is_read_back(code, kind, numbers):
    context = Context(Language(code, {}), currency="EUR" if kind == "EUR" else None).in_list()
    text = ", ".join(write_single(number, {"type": "number"}, context) for number in numbers)
    assert reading(code, kind, text) == numbers


def test_a_flow_refuses_it_by_name_and_writes_what_it_takes(scenario):
    chat = scenario("fields: {x: {type: array, items: {type: integer}}}\nsteps: [ask: x, {end: done, text: '{x}'}]")
    assert "x" in rejected(chat.start({"x": "100,200"}))
    assert chat.say({"x": [100200]})["text"] == "100200"
