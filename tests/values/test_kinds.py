"""Each kind of value, read from a bare text on Thursday 28 May 2026 in Paris."""

from datetime import date
from zoneinfo import ZoneInfo

import pytest

from heelwork.flow.language import Language
from heelwork.values.context import Context, Unreadable
from heelwork.values.kinds import write_single
from heelwork.values.reading import read

TODAY = "2026-05-28"
RULES = {
    "ahead": lambda day: day >= TODAY,
    "after": lambda day: day > TODAY,
    "back": lambda day: day <= TODAY,
    "around": lambda day: "2026-05-01" <= day <= "2026-06-30",
    "any": lambda day: True,
}


def context(code, **more):
    return Context(Language(code, {}), date.fromisoformat(TODAY), ZoneInfo("Europe/Paris"), **more)


def reading(text, schema, code="en", **more):
    found = read(text, schema, context(code, **more))
    return None if isinstance(found, Unreadable) else found


def table(text):
    """Rows of cells between bars. A dash stands for a refusal."""
    rows = [[cell.strip() for cell in line.split("|")] for line in text.strip().splitlines()]
    return [[None if cell == "-" else cell for cell in row] for row in rows]


@pytest.mark.parametrize(
    ("code", "currency", "text", "minor"),
    table("""
    en | EUR | 5000 | 5000
    en | EUR | 50.5 | 5050
    en | EUR | 50,50 | 5050
    en | EUR | -€1,250 | -125000
    en | EUR | fifty euros | 5000
    en | EUR | €50 EUR | 5000
    en | USD | $.50 | 50
    en | CAD | $50 | 5000
    en | SEK | 50 kr | 5000
    sv | SEK | 1 250:- | 125000
    sv | SEK | kr.50 | 5000
    de | EUR | 1.250,5 | 125050
    de | EUR | 50.00 | 5000
    en | HUF | 1,501.25 | 150125
    en | IDR | IDR 1500 | 150000
    en | JPY | ¥1,500 | 1500
    en | KWD | 1.250 | 1250
    fr | EUR | 12€50 | 1250
    de | EUR | 1.200 Euro 05 | 120005
    en | EUR | 12€50 EUR | 1250
    sv | SEK | 49:90 kr | 4990
    fr | EUR | 12€5 | -
    fr | EUR | 12$50 | -
    fr | EUR | 12-50 | -
    fr | EUR | 12,5€50 | -
    en | JPY | 12¥00 | -
    en | EUR | 5,000 | -
    de | EUR | 5.000 | -
    en | EUR | 5.000 | -
    en | EUR | 1.005 EUR | -
    en | JPY | 12.50 | -
    en | EUR | fifty | -
    en | EUR | $50 | -
    en | USD | CA$50 | -
    en | USD | 50 Canadian dollars | -
    en | USD | 50 cents | -
    en | EUR | 50% | -
    fr | EUR | cinquante cents | -
    """),
)
def test_an_amount_is_in_minor_units_only_as_bare_digits(code, currency, text, minor):
    assert reading(text, {"type": "integer"}, code, currency=currency) == (minor and int(minor))


@pytest.mark.parametrize(
    ("currency", "text"), [("HUF", "HUF\xa01,501.25"), ("COP", "COP\xa01,501.25"), ("JPY", "¥150,125")]
)
def test_an_amount_is_written_by_its_iso_4217_digits(currency, text):
    assert write_single(150125, {"type": "integer"}, context("en", currency=currency)) == text


@pytest.mark.parametrize(
    ("code", "text", "time"),
    table("""
    en | 14:30 | 14:30:00
    en | 07:30 | 07:30:00
    en | 7:30 P.M. | 19:30:00
    en | 7pm | 19:00:00
    en | 12:05 am | 00:05:00
    en | at noon | 12:00:00
    en | seven thirty in the evening | 19:30:00
    en | quarter to 1 pm | 12:45:00
    en | 10 in the morning | 10:00:00
    en | 5 in the evening | 17:00:00
    en | 11 at night | 23:00:00
    en | 14:30:05.5Z | 14:30:05.5Z
    en | 14:30+01:00 | 14:30:00+01:00
    en | 2 pm UTC-5 | 14:00:00-05:00
    fr | 14h30 | 14:30:00
    fr | à 8 heures du soir | 20:00:00
    sv | kl. 14.30 | 14:30:00
    sv | 7:30 | 07:30:00
    de | um 14 Uhr 30 | 14:30:00
    de | halb acht abends | 19:30:00
    ja | 午後2時30分 | 14:30:00
    en | 7 pm in the evening | 19:00:00
    en | 11 tonight | 23:00:00
    en | 7 am in the evening | -
    en | 2:30 tonight | -
    en | 12 tonight | -
    en | 14:30:60 | -
    en | 7:30 | -
    en | 14 | -
    de | halb acht | -
    en | 13 am | -
    en | 24:00 | -
    en | 14.5 | -
    en | 10:00-11:00 | -
    en | 14:30 EST | -
    en | 4 in the evening or so | -
    """),
)
def test_a_time_is_read_if_it_is_one_of_the_twenty_four_hours(code, text, time):
    assert reading(text, {"format": "time"}, code) == time


@pytest.mark.parametrize(
    ("code", "text", "time"),
    table("""
    en | 9:30 | 09:30:00
    en | 3:15 | 15:15:00
    sv | halv tre | 14:30:00
    en | 8:30 | -
    """),
)
def test_a_time_without_its_half_of_the_day_is_read_if_the_rules_allow_just_one(code, text, time):
    assert reading(text, {"format": "time"}, code, allows=lambda each: "08:00" <= each <= "21:00") == time


@pytest.mark.parametrize(
    ("code", "rule", "text", "day"),
    table("""
    en | any | Tomorrow. | 2026-05-29
    en | any | in two weeks | 2026-06-11
    sv | any | för 3 dagar sedan | 2026-05-25
    fr | any | après-demain | 2026-05-30
    de | any | in 3 Tagen | 2026-05-31
    de | any | tomorrow | 2026-05-29
    en | ahead | Friday | 2026-05-29
    en | back | on Friday | 2026-05-22
    en | ahead | Thursday | 2026-05-28
    en | after | Thursday | 2026-06-04
    en | ahead | the 5th | 2026-06-05
    en | ahead | March ninth | 2027-03-09
    en | ahead | 29 February | 2028-02-29
    de | back | 9.3. | 2026-03-09
    ar | any | ٢٠٢١/٤/٣ | 2021-04-03
    en | any | Friday | -
    en | around | June 3 | -
    en | ahead | next Friday | -
    en | any | next Thursday | 2026-06-04
    en | any | Friday next week | 2026-06-05
    en | any | Saturday this week | 2026-05-30
    en | any | the 30th of this month | 2026-05-30
    en | any | the 31st of next month | -
    en | any | next week | -
    sv | any | nästa måndag | 2026-06-01
    fr | any | lundi prochain | 2026-06-01
    de | any | Freitag nächster Woche | 2026-06-05
    en | ahead | Monday, June 5 | -
    en | ahead | 3/4 | -
    en | ahead | 5 | -
    en | ahead | June | -
    en | ahead | 31 June | -
    en | any | in 2 months | -
    en | any | in 999999999 days | -
    """),
)
def test_a_day_is_read_from_today_in_the_one_direction_that_is_allowed(code, rule, text, day):
    assert reading(text, {"format": "date"}, code, allows=RULES[rule]) == day


@pytest.mark.parametrize(
    ("code", "text", "instant"),
    table("""
    en | 2027-03-05 14:30 | 2027-03-05T14:30:00+01:00
    en | 2027-07-05T14:30:15 | 2027-07-05T14:30:15+02:00
    en | 2027-03-05T14:30Z | 2027-03-05T14:30:00Z
    en | 2027-03-05T14:30-0500 | 2027-03-05T14:30:00-05:00
    en | tomorrow at 7 pm | 2026-05-29T19:00:00+02:00
    en | 7 pm on Friday | 2026-05-29T19:00:00+02:00
    fr | le 3 juin 2027 à 9h | 2027-06-03T09:00:00+02:00
    en | 2027-10-31T02:30+01:00 | 2027-10-31T02:30:00+01:00
    en | tonight at 8 | 2026-05-28T20:00:00+02:00
    en | 8 pm tonight | 2026-05-28T20:00:00+02:00
    en | tomorrow at 00:00 | 2026-05-29T00:00:00+02:00
    en | tonight at 1 am | -
    en | tomorrow at midnight | -
    fr | demain à minuit | -
    en | tomorrow at 9:30 | -
    en | 2027-10-31T02:30 | -
    en | 2027-03-28T02:30 | -
    en | 2027-02-30T10:00 | -
    en | tomorrow | -
    """),
)
def test_a_date_time_without_an_offset_is_in_the_flows_zone(code, text, instant):
    assert reading(text, {"format": "date-time"}, code, allows=lambda each: each and each >= TODAY) == instant


@pytest.mark.parametrize(
    ("code", "text", "duration"),
    table("""
    en | 90m | PT90M
    en | 1.5 hours | PT1H30M
    en | an hour and ten minutes | PT1H10M
    en | half an hour | PT30M
    en | 1 hour, 5 seconds | PT1H0M5S
    en | 2 weeks 1 day | P15D
    en | pt2h | PT2H
    fr | 1h30 | PT1H30M
    sv | två timmar | PT2H
    de | 2,5 Std. | PT2H30M
    en | two and a half hours | PT2H30M
    sv | en och en halv timme | PT1H30M
    en | 90 | -
    en | 1:30 | -
    en | 2-3 hours | -
    en | -2 hours | -
    en | 1.5 months | -
    en | 2 hours 3 hours | -
    """),
)
def test_a_duration_keeps_its_units(code, text, duration):
    assert reading(text, {"format": "duration"}, code) == duration


@pytest.mark.parametrize(
    ("code", "text", "number"),
    [
        ("en", "٤٢", 42),
        ("en", "two point five", 2.5),
        ("en", "minus zero point zero five", -0.05),
        ("fr", "trois virgule vingt-cinq", 3.25),
        ("de", "zweieinhalb", 2.5),
        ("sv", "två och ett halvt", 2.5),
        ("en", "two point five million", None),
        ("en", "a million and a half", None),
        ("en", "two point", None),
        ("en", "１２．５", 12.5),
        ("ar", "١٬٢٣٤٫٥", 1234.5),
        ("en_IN", "12,34,567", 1234567),
        ("en", "a hundred and five", 105),
        ("en", "minus twelve hundred", -1200),
        ("en", "9" * 40, 10**40 - 1),
        ("en", "9" * 20 + ".5", None),
        ("en", "one two", None),
        ("en", "thousand million", 10**9),
        ("en", "10²", None),
        ("fr", "four", None),
    ],
)
def test_a_number_is_read_in_any_digits_or_in_words_and_never_rounded(code, text, number):
    assert reading(text, {"type": "number"}, code) == number


@pytest.mark.parametrize(
    ("schema", "given", "value"),
    [
        ({"type": "string"}, "\ufeff Jose\u0301\u200b", "José"),
        ({"type": "string"}, "❤\ufe0f", "❤\ufe0f"),
        ({"format": "email"}, '"Lee, Ann" <ann@example.com>', "ann@example.com"),
        ({"format": "email"}, "mailto:ann@example.com", "ann@example.com"),
        ({"type": "array", "items": {"type": "string"}}, "1 High St, Leeds", ["1 High St, Leeds"]),
        ({"type": "array", "items": {"type": "integer"}}, "1, 2 and 3", [1, 2, 3]),
        ({"type": "array", "items": {"format": "date"}}, "May 1, 2026, May 2, 2026", ["2026-05-01", "2026-05-02"]),
        ({"type": "array", "items": {"format": "email"}}, "a@x.org, B <b@x.org>", ["a@x.org", "b@x.org"]),
        ({"type": "array", "items": {"enum": ["a, b", "c", "d"]}}, "c,a, b and D", ["c", "a, b", "d"]),
        ({"type": "array", "items": {"enum": ["a"]}}, "None", []),
    ],
)
def test_text_is_cleaned_and_a_list_is_cut_only_between_its_items(schema, given, value):
    assert reading(given, schema) == value
