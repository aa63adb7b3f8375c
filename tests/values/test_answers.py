"""Forgiving, never guessing: a value with one sensible reading is taken, and any other is refused by name."""

import json

import pytest

from heelwork import load_flows
from scenario import asked, rejected, write_flow

FLOW = """
    fields:
      locale: {enum: [en, sv, fr, de], default: en}
      text: {}
      number: {type: number}
      whole: {type: integer}
      discount: {type: number, maximum: 100}
      share: {enum: [0.15, 0.25], format: percent}
      flag: {type: boolean}
      insured: {enum: [yes, no, unknown]}
      country: {enum: [SE, NO, DE], labels: {SE: Sweden}}
      grade: {enum: [ab, AB]}
      day: {format: date}
      speed: {enum: [slow, fast], default: slow}
      owner:
        fields: {name: {}, town: {}}
      pets: {type: array, fields: {name: {}}}
      extra: {type: object}
      last: {}
    steps:
      - ask: last
      - end: done
"""
LOCALES = ["en", "sv", "fr", "de"]
ANYWHERE = " ".join(LOCALES)


def cases(*rows):
    """One case for each of the locales that a row begins with."""
    return [(locale, *rest) for locales, *rest in rows for locale in locales.split()]


@pytest.fixture(scope="module")
def flow(tmp_path_factory):
    return load_flows(write_flow(tmp_path_factory.mktemp("values"), FLOW))[0]


@pytest.fixture
def chat(scenario, flow):
    chat = scenario(flow)
    chat.start()
    return chat


@pytest.mark.parametrize(
    ("locale", "field", "given", "value"),
    cases(
        (ANYWHERE, "flag", "true", True),
        (ANYWHERE, "flag", " False ", False),
        (ANYWHERE, "flag", False, False),
        ("sv de", "flag", "Ja", True),
        ("fr", "flag", "non", False),
        (ANYWHERE, "insured", True, "yes"),
        (ANYWHERE, "insured", "false", "no"),
        ("de", "insured", "nein", "no"),
        (ANYWHERE, "country", " no ", "NO"),
        ("en", "country", "sweden", "SE"),
        ("en", "grade", "AB", "AB"),
        (ANYWHERE, "text", 11122, "11122"),
        (ANYWHERE, "text", 11122.0, "11122"),
        (ANYWHERE, "text", "007", "007"),
        (ANYWHERE, "whole", 0, 0),
        (ANYWHERE, "whole", 12.0, 12),
        (ANYWHERE, "whole", "12 000", 12000),
        (ANYWHERE, "number", "0.25", 0.25),
        (ANYWHERE, "number", "25%", 0.25),
        (ANYWHERE, "share", "15 %", 0.15),
        ("sv fr de", "share", "0,25", 0.25),
        ("sv fr de", "number", "2,50", 2.5),
        ("sv fr de", "number", "1,234", 1.234),
        ("sv fr", "number", "−1\u202f234,5", -1234.5),
        ("de", "number", "1.234,5", 1234.5),
        ("de", "whole", "1.234", 1234),
        ("en", "whole", "1,234", 1234),
        ("en", "number", "1,234.5", 1234.5),
        (ANYWHERE, "day", "2021-04-03", "2021-04-03"),
        (ANYWHERE, "day", "2021/4/3", "2021-04-03"),
        (ANYWHERE, "day", "2021-04-03T00:00:00Z", "2021-04-03"),
        (ANYWHERE, "day", "3 April 2021", "2021-04-03"),
        ("en", "day", "April 3rd, 2021", "2021-04-03"),
        ("en", "day", "Saturday, April 3, 2021", "2021-04-03"),
        ("en", "day", "13/04/2021", "2021-04-13"),
        ("en", "day", "04/13/2021", "2021-04-13"),
        ("en", "day", "04/04/2021", "2021-04-04"),
        ("sv fr de", "day", "03/04/2021", "2021-04-03"),
        ("sv", "day", "den 1:a maj 2021", "2021-05-01"),
        ("sv", "day", "lördag 3 apr. 2021", "2021-04-03"),
        ("fr", "day", "3 avril 2021", "2021-04-03"),
        ("fr", "day", "le 1er aout 2021", "2021-08-01"),
        ("fr", "day", "mardi 2 mars 2021", "2021-03-02"),
        ("de", "day", "3. März 2021", "2021-03-03"),
        ("de", "day", "Samstag, 3.4.2021", "2021-04-03"),
    ),
)
def test_a_value_with_one_reading_is_taken(chat, locale, field, given, value):
    assert rejected(chat.say({field: given, "locale": locale})) == {}
    assert repr(chat.state[field]) == repr(value)


@pytest.mark.parametrize(
    ("locale", "field", "given"),
    cases(
        ("en", "day", "03/04/2021"),
        ("en", "day", "3 avril 2021"),
        ("en", "day", "Monday, April 3, 2021"),
        ("sv fr de", "day", "04/13/2021"),
        (ANYWHERE, "day", "03/04/21"),
        (ANYWHERE, "day", "April 2021"),
        (ANYWHERE, "day", "2021-02-30"),
        (ANYWHERE, "day", "2021-04-03T23:30:00Z"),
        ("en", "day", "before 3 April 2021"),
        ("en", "day", 2021),
        ("en", "number", "0,25"),
        ("en", "number", "12,34"),
        ("en sv fr", "number", "1.234,5"),
        ("sv fr de", "number", "1,234.5"),
        (ANYWHERE, "number", "NaN"),
        (ANYWHERE, "number", "-Infinity"),
        (ANYWHERE, "number", "1e999"),
        (ANYWHERE, "number", "5-10"),
        (ANYWHERE, "number", True),
        ("en", "number", float("inf")),
        ("en", "number", float("nan")),
        ("en", "extra", {"a": [float("nan")]}),
        ("en", "extra", '{"a": 1e999}'),
        ("en", "whole", 2.5),
        ("en", "whole", "100%"),
        ("en", "discount", "25%"),
        ("en", "share", 25),
        ("en", "flag", "maybe"),
        ("en", "flag", "oui"),
        ("en", "text", True),
        ("en", "text", 1.5),
        ("en", "text", ["a"]),
        ("en", "grade", "Ab"),
        (ANYWHERE, "country", False),
        ("sv", "country", "nej"),
        ("en", "country", "S"),
        ("en", "owner", "Ada"),
    ),
)
def test_any_other_value_is_refused_by_name_and_costs_no_other(chat, locale, field, given):
    reply = chat.say({field: given, "locale": locale, "speed": "fast"})
    assert rejected(reply) == {field: "invalid"}
    assert field not in chat.state
    assert chat.state["speed"] == "fast"


@pytest.mark.parametrize(
    ("locale", "joining", "example"),
    [("en", "or", "2.5"), ("sv", "eller", "2,5"), ("fr", "ou", "2,5"), ("de", "oder", "2,5")],
)
def test_a_refusal_says_what_would_be_accepted_in_the_sessions_language(chat, locale, joining, example):
    reply = chat.say({"locale": locale, "speed": "warp", "number": "many"})
    messages = {each["field"]: each["message"] for each in reply["rejected"]}
    assert f"slow {joining} fast" in messages["speed"]
    assert example in messages["number"]


@pytest.mark.parametrize("nothing", [None, "", "  "])
def test_null_and_empty_text_neither_set_nor_clear(chat, nothing):
    chat.say({"text": "a", "owner": {"name": "Ada"}})
    before = chat.state
    reply = chat.say(dict.fromkeys(["text", "last", "flag", "speed", "owner", "owner.name", "no_field"], nothing))
    assert (asked(reply), rejected(reply), chat.state) == (["last"], {}, before)


def test_false_and_zero_are_answers(scenario):
    chat = scenario("fields: {a: {type: boolean}, b: {type: integer, default: 5}}\nsteps: [ask: [a, b], end: done]")
    assert chat.start({"a": False, "b": 0})["status"] == "complete"
    assert chat.state == {"a": False, "b": 0}


@pytest.mark.parametrize(
    "arguments",
    [
        {"stateUpdates": {"owner": {"name": "Ada"}}},
        {"stateUpdates": {"owner.name": "Ada"}},
        {"stateUpdates": json.dumps({"owner": {"name": "Ada"}})},
        {"stateUpdates": {"owner": json.dumps({"name": "Ada"})}},
        {"owner": {"name": "Ada"}},
        {"owner.name": "Ada"},
        {"stateUpdates.owner.name": "Ada"},
        {"stateUpdates": {"owner": {"name": "Ada"}, "owner.name": " Ada "}, "owner.name": "Ada"},
    ],
)
def test_every_spelling_of_a_path_merges_and_spares_its_siblings(chat, arguments):
    chat.say({"owner.town": "Lund"})
    assert rejected(chat.say(**arguments)) == {}
    assert chat.state["owner"] == {"name": "Ada", "town": "Lund"}


@pytest.mark.parametrize("updates", [{"pets.0.name": "Bo"}, {"pets[0].name": "Bo"}, {"pets": [{"name": "Bo"}]}])
def test_an_item_is_named_with_a_dot_or_with_brackets(chat, updates):
    chat.say(updates)
    assert chat.state["pets"] == [{"name": "Bo"}]


def test_an_object_merges_with_the_one_before(chat):
    chat.say({"extra": {"a": 1, "b": {"c": 2}}})
    chat.say({"extra.b.d": 3, "extra": {"a": None}})
    assert chat.state["extra"] == {"a": 1, "b": {"c": 2, "d": 3}}


@pytest.mark.parametrize(
    "arguments",
    [
        {"stateUpdates": {"owner": {"name": "Bo"}, "owner.name": "Cy"}},
        {"stateUpdates": {"owner.name": "Bo"}, "owner.name": "Cy"},
        {"stateUpdates": {"owner.name": "Ada"}, "stateUpdates.owner.name": "Cy"},
    ],
)
def test_two_spellings_with_different_values_are_refused_and_the_old_value_stays(chat, arguments):
    chat.say({"owner.name": "Ada"})
    assert rejected(chat.say(**arguments)) == {"owner.name": "invalid"}
    assert chat.state["owner"] == {"name": "Ada"}


def test_an_empty_object_is_accepted_and_changes_nothing(chat):
    chat.say({"owner.name": "Ada"})
    assert rejected(chat.say({"owner": {}})) == {}
    assert chat.state["owner"] == {"name": "Ada"}


def test_an_unknown_field_is_refused_with_the_nearest_name(chat):
    reply = chat.say({"owner": {"nmae": "Ada"}, "text": "a"})
    assert rejected(reply) == {"owner.nmae": "unknown_field"}
    assert "owner.name" in reply["rejected"][0]["message"]
    assert chat.state["text"] == "a"


@pytest.mark.parametrize(("given", "locale"), [("sv-SE", "sv"), ("fr_CA", "fr"), (" DE ", "de"), ("en-Latn-GB", "en")])
def test_a_regional_locale_is_its_language(chat, given, locale):
    assert rejected(chat.say({"locale": given})) == {}
    assert chat.state["locale"] == locale


def test_values_are_read_in_the_sessions_language_when_another_is_refused(chat):
    chat.say({"locale": "de"})
    assert rejected(chat.say({"locale": "es", "whole": "1.234"})) == {"locale": "invalid"}
    assert chat.state["whole"] == 1234


def test_a_change_of_language_does_not_read_earlier_answers_again(chat):
    chat.say({"locale": "fr", "number": "1,234", "day": "03/04/2021"})
    chat.say({"locale": "en"})
    assert (chat.state["number"], chat.state["day"]) == (1.234, "2021-04-03")


ECHOES = """
    fields:
      country: {enum: [SE, DE]}
      town: {resets_with: [country]}
      speed:
        cases:
          - {when: country == 'SE', enum: [slow, fast], default: slow}
          - {enum: [slow, fast], default: fast}
      price: {type: integer}
      last: {}
    steps:
      - ask: [country, town]
      - {id: rate, http: "POST ${URL}", with: [country], sets: [price]}
      - ask: last
      - end: done
"""


@pytest.fixture
def priced(scenario):
    chat = scenario(ECHOES, rate=[{"price": 10}, {"price": 20}])
    chat.start({"country": "SE", "town": "Lund"})
    return chat


def test_an_echo_is_no_change_and_no_fault_even_of_a_result(priced):
    before = priced.reply
    assert priced.say({"country": "se", "town": "Lund ", "speed": "slow", "price": "10"}) == before
    assert len(priced.sent) == 1


def test_any_other_value_for_a_result_is_read_only(priced):
    assert rejected(priced.say({"price": 1})) == {"price": "read_only"}
    assert priced.state["price"] == 10


def test_an_echo_does_not_save_a_value_from_a_correction_in_the_same_call(priced):
    reply = priced.reset(priced.state | {"country": "DE"})
    assert (asked(reply), rejected(reply), reply["cleared"]) == (["town"], {}, ["town", "price"])


def test_a_value_that_equals_an_unseen_default_is_an_answer(priced):
    priced.say({"speed": "slow"})
    priced.reset({"country": "DE"})
    assert priced.state["speed"] == "slow"
