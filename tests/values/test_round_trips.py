"""What Heelwork writes it reads back, and a text is read rightly or refused. Both are tried on seeded values."""

import random
import unicodedata
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from babel import Locale, dates, localedata, numbers
from unicode_rbnf import RbnfEngine

from heelwork.flow.language import Language
from heelwork.values.context import Context, Unreadable
from heelwork.values.kinds import kind_of, write_single
from heelwork.values.reading import read

ZONE = ZoneInfo("Europe/Paris")
DATE, TIME, NUMBER, INTEGER = {"format": "date"}, {"format": "time"}, {"type": "number"}, {"type": "integer"}
CURRENCIES = ["EUR", "USD", "SEK", "JPY", "KWD", "HUF", "INR", "CHF", "AED", "XOF"]


def context(code, currency=None):
    return Context(Language(code, {}), date(2026, 5, 28), ZONE, currency)


def a_day(dice):
    return date(1900, 1, 1) + timedelta(dice.randrange(200 * 365))


def samples(dice, currency):
    """Each kind of value, as (schema, currency, value)."""
    clock = f"{dice.randrange(24):02}:{dice.randrange(60):02}"
    noon = datetime(
        2027, dice.randint(1, 12), dice.randint(1, 28), dice.randint(4, 23), dice.randrange(60), tzinfo=ZONE
    )
    sign = dice.choice([1, -1])
    yield from ((DATE, None, a_day(dice).isoformat()) for _ in range(3))
    yield from (
        (TIME, None, each) for each in (f"{clock}:00", f"{clock}:07", f"{clock}:00-05:00", "00:05:00", "12:00:00")
    )
    yield (
        {"format": "date-time"},
        None,
        dice.choice([noon.isoformat(), f"2027-10-31T02:30:00+0{dice.choice('125')}:00"]),
    )
    yield {"format": "duration"}, None, dice.choice(["PT1H", "PT2H30M", "P2W", "P1Y3M", "P21D", "PT1H0M5S", "PT90M"])
    yield INTEGER, None, sign * dice.randrange(10 ** dice.randint(1, 30))
    yield NUMBER, None, -sign * dice.randrange(10**9) / 1000
    yield NUMBER | {"format": "percent"}, None, sign * dice.randrange(10**6) / 10_000
    yield INTEGER, currency, sign * dice.randrange(10**9)
    yield INTEGER, dice.choice(CURRENCIES), -sign * 1000 * dice.randrange(10**4)
    yield {"type": "boolean"}, None, sign > 0


def test_in_every_locale_what_is_written_is_read_back():
    wrong = []
    for code in sorted(localedata.locale_identifiers()):
        own = numbers.get_territory_currencies(Locale.parse(code).territory or "DE") or ["EUR"]
        for schema, currency, value in samples(random.Random(code), own[0]):
            text = write_single(value, schema, context(code, currency))
            if (reading := read(text, schema, context(code, currency))) != value:
                wrong.append((code, value, text, reading))
    assert wrong == []


@pytest.mark.parametrize("code", ["en", "en_GB", "sv", "fr", "de", "es", "ja", "hi", "ru", "ar"])
def test_a_date_or_time_as_another_program_writes_it_is_read_rightly_or_refused(code):
    dice, taken = random.Random(code), 0
    for _ in range(100):
        moment = datetime.combine(a_day(dice), datetime.min.time()) + timedelta(minutes=dice.randrange(24 * 60))
        width = dice.choice(["short", "medium", "long", "full"])
        day = read(dates.format_date(moment, width, code), DATE, context(code))
        clock = read(dates.format_time(moment, dice.choice(["short", "medium"]), locale=code), TIME, context(code))
        assert isinstance(day, Unreadable) or day == moment.date().isoformat()
        assert isinstance(clock, Unreadable) or clock == moment.time().isoformat()
        taken += isinstance(day, str) + isinstance(clock, str)
    assert taken > 150


@pytest.mark.parametrize("code", ["en", "sv", "fr", "de"])
def test_a_number_in_words_is_read(code):
    dice, engine = random.Random(code), RbnfEngine.for_language(code)
    for number in [*range(130), *(dice.randrange(10 ** dice.randint(3, 8)) for _ in range(200))]:
        for words in engine.format_number(number).text_by_ruleset.values():
            assert read(words, INTEGER, context(code)) == number, words


@pytest.mark.parametrize("code", ["en", "sv", "fr", "de"])
def test_a_value_with_anything_that_changes_its_meaning_is_refused(code):
    dice = random.Random(code)
    around = [
        "not {}",
        "before {}",
        "{} or so",
        "{}-{}",
        "{} to {}",
        "{} / {}",
        "> {}",
        "{}?",
        "~{}",
        "{}k",
        "{}²",
        "{}½",
    ]
    for _ in range(10):
        for schema, currency, value in samples(dice, "EUR"):
            text = write_single(value, schema, context(code, currency))
            changed = dice.choice(around).format(text, text)
            assert isinstance(read(changed, schema, context(code, currency)), Unreadable), changed


def test_no_text_breaks_a_reader():
    dice = random.Random(1)
    pieces = [
        *"0123456789 .,:-+/%€T٣²\u200b\n",
        "may",
        "pm",
        "h",
        "P",
        "e99",
        "tomorrow",
        "in ",
        " days",
        "9999",
        "utc",
    ]
    pieces += ["friday", "hundred", " and ", "0000", "12:00", "2027-03-28", unicodedata.normalize("NFD", "é")]
    schemas = [schema for schema, _, _ in samples(dice, "EUR")]
    for _ in range(2000):
        text, schema = "".join(dice.choices(pieces, k=dice.randint(1, 7))), dice.choice(schemas)
        within = context(dice.choice(["en", "de"]), dice.choice([None, "EUR"]))._replace(allows=lambda day: True)
        reading = read(text, schema, within)
        kind = kind_of(schema, is_money=within.currency is not None)
        assert reading is None or isinstance(reading, Unreadable) or type(reading) in kind.stored
