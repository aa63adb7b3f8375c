"""Times of day. An offset is stored only if one was given."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import time
from functools import cache
from itertools import product

from babel import Locale

from heelwork.flow.language import locale_of
from heelwork.flow.temporal import is_time
from heelwork.values.context import Context, Unreadable
from heelwork.values.number_words import cardinals
from heelwork.values.text import fold
from heelwork.values.vocabulary import FILLER, Lexicon, Token, literals, understood, with_english

_MAX_LENGTH = 80
# A minus needs seconds or a zone's name before it, since 10:00-11:00 is a range.
_OFFSET = re.compile(
    r"(?: ?(?:utc|gmt)|(?<=:[0-9]{2}:[0-9]{2})| ?(?=\+))([-+])([01]?[0-9]|2[0-3])(?::?([0-5][0-9]))?$"
    r"|(?: ?(?:utc|gmt)|(?<=[0-9])z)$"
)
_PERIODS = (
    "am",
    "pm",
    *(f"{part}{number}" for part in ("morning", "afternoon", "evening", "night") for number in "12"),
)
_HALVES = {Token("period", 0), Token("period", 1)}
_LEEWAY = 3
"""People stretch a period of the day by some hours: CLDR's English evening ends at nine."""


def read_time(text: str, context: Context) -> str | Unreadable:
    """A time that lacks its half of the day is read if the field's rules allow just one of the two."""
    readings = times_in(text, context)
    if len(readings) < 2:
        return readings[0] if readings else context.refuse("Give a time of day.")
    allowed = list(filter(context.allows, readings))
    return allowed[0] if len(allowed) == 1 else context.refuse("Say whether that is before or after noon.")


def times_in(text: str, context: Context) -> list[str]:
    """Every time that a text can mean."""
    if is_time(text) and text[6:8] != "60":
        return [text]
    if len(text) > _MAX_LENGTH:
        return []
    text, offset = _split_offset(fold(text))
    named = _named(text, context.language.locale)
    return [clock + offset for clock in ([named] if named else _clocks(text, context.language.code))]


def _split_offset(text: str) -> tuple[str, str]:
    if not (found := _OFFSET.search(text)):
        return text, ""
    sign, hours, minutes = found.groups()
    return text[: found.start()], f"{sign}{hours:0>2}:{minutes or '00'}" if sign else "Z"


def _named(text: str, locale: Locale) -> str | None:
    for words in understood(locale):
        for filler in ("", *words.time_fillers):
            if named := words.times.get(text.removeprefix(f"{filler} ")):
                return named
    return None


def _clocks(text: str, code: str) -> list[str]:
    # A space alone does not make two numbers one time, and a number alone is none.
    pieces = None if re.search("[0-9] [0-9]|^[0-9]+$", text) else _lexicon(code).scan(text)
    roles: dict[str, list[set[Token]]] = defaultdict(list)
    for piece in pieces or ():
        roles[min(piece).role].append(piece)
    figures, shifts = list(map(min, roles["number"])), list(map(min, roles["shift"]))
    if not _is_clock(figures, shifts):
        return []
    minute, second = [*(figure.number for figure in figures[1:]), 0, 0][:2]
    minute += sum(shift.number for shift in shifts)
    hours = _hours(figures, shifts, roles["period"], code)
    return [time(*divmod((60 * hour + minute) % (24 * 60), 60), second).isoformat() for hour in hours]


def _hours(figures: list[Token], shifts: list[Token], periods: list[set[Token]], code: str) -> set[int]:
    """Which of the twenty-four hours the first figure can be."""
    hour = figures[0].number
    if periods:
        return set.intersection(*(_hours_by_word(hour, shifts, word, code) for word in periods))
    if not shifts and _is_24_hour(figures, code):
        return {hour}
    return {hour % 12, hour % 12 + 12} if 1 <= hour <= 12 else set()


def _hours_by_word(hour: int, shifts: list[Token], word: set[Token], code: str) -> set[int]:
    # A word that names both a half of the day and a shorter period is the half.
    meant = word & _HALVES or word
    if hour == 12 and shifts and shifts[0].number < 0 and meant.isdisjoint(_HALVES):
        # A quarter to twelve in the morning lies in the morning, though twelve does not.
        return {each + 1 for period in meant for each in _hours_in(_PERIODS[period.number], 11, code)}
    return {each for period in meant for each in _hours_in(_PERIODS[period.number], hour, code)}


def _is_clock(figures: list[Token], shifts: list[Token]) -> bool:
    """An hour with its minutes and seconds, or with words such as "half past"."""
    if not figures or len(figures) > (1 if shifts else 3) or len(shifts) > 1:
        return False
    hour, *rest = figures
    has_two_digits = all(each.number < 60 and (each.digits or len(str(each.number))) == 2 for each in rest)
    return hour.number < 24 and hour.digits <= 2 and has_two_digits


def _is_24_hour(figures: list[Token], code: str) -> bool:
    """Where clocks show twelve hours, 7:30 is either of two times. So is "seven" everywhere."""
    hour = figures[0]
    if not 1 <= hour.number <= 12:
        return hour.digits > 0 or len(figures) > 1
    is_padded = hour.digits == 2 and len(figures) > 1
    return is_padded or (hour.digits > 0 and "%(H" in _template(code, "short"))


def _hours_in(period: str, hour: int, code: str) -> list[int]:
    """Which hour of the twenty-four is meant in this period of the day."""
    if period in ("am", "pm"):
        return [hour % 12 + 12 * (period == "pm")] if hour < 12 * (period == "am") or 1 <= hour <= 12 else []
    rules = _period_rules(code).get(period) or _period_rules("en").get(period, [])
    spans = [(rule["from"] // 3600, (rule["before"] - rule["from"]) // 3600 % 24) for rule in rules]
    candidates = [hour % 12, hour % 12 + 12] if 1 <= hour <= 12 else [hour]
    return _within(candidates, spans, 0) or _within(candidates, spans, _LEEWAY)


def _within(hours: list[int], spans: list[tuple[int, int]], leeway: int) -> list[int]:
    """Each span is an hour and a length, and may pass midnight."""
    return [hour for hour in hours if any((hour - start + leeway) % 24 < size + 2 * leeway for start, size in spans)]


def _period_rules(code: str) -> Mapping[str, list[dict[str, int]]]:
    """When each period of the day begins and ends, in seconds."""
    rules: Mapping[str, list[dict[str, int]]] = locale_of(code).day_period_rules.get(None, {})
    return rules


@cache
def _lexicon(code: str) -> Lexicon:
    locale = locale_of(code)
    words = with_english(_periods, code)
    words += [(name, Token("number", number)) for name, number in cardinals(locale.language, 60)]
    fillers = [*":.", *(word for width in ("short", "medium", "full") for word in literals(_template(code, width)))]
    for each in understood(locale):
        fillers += each.time_fillers
        words += [(name, Token("shift", minutes)) for name, minutes in each.minutes.items()]
        words += [(name, Token("period", _PERIODS.index(period))) for name, period in each.periods.items()]
    return Lexicon([*words, *((word, FILLER) for word in fillers if word not in "-,()")])


def _periods(locale: Locale) -> Iterator[tuple[str, Token]]:
    for use, width in product(("format", "stand-alone"), ("wide", "abbreviated")):
        names = locale.day_periods[use][width]
        yield from ((names[id], Token("period", index)) for index, id in enumerate(_PERIODS) if id in names)


@cache
def _template(code: str, width: str) -> str:
    return str(locale_of(code).time_formats[width].format)


def write_time(iso: str, context: Context) -> str:
    if not is_time(iso):
        return iso
    hour, minute, second = int(iso[:2]), iso[3:5], iso[6:8]
    half = "am" if hour < 12 else "pm"
    period = context.language.locale.day_periods["format"]["abbreviated"].get(half, half.upper())
    twelve = hour % 12 or 12
    fields = {"H": hour, "HH": iso[:2], "h": twelve, "hh": f"{twelve:02}", "a": period, "B": period}
    fields |= {"m": minute, "mm": minute, "s": second, "ss": second}
    text = _template(context.language.code, "short" if second == "00" else "medium") % fields
    offset = iso[8:].lstrip(".0123456789").upper()
    return f"{text} UTC{offset.removesuffix('Z')}" if offset else text
