"""Lengths of time, stored as ISO 8601. The units stay as they were given: a day is not always 24 hours."""

import re
from decimal import Decimal
from functools import cache
from typing import Any

from babel import numbers, units

from heelwork.flow.language import locale_of
from heelwork.flow.temporal import UNITS, duration_parts
from heelwork.values.context import Context, Unreadable
from heelwork.values.numbers import read_decimal
from heelwork.values.text import fold
from heelwork.values.vocabulary import any_of, understood

_MAX_LENGTH = 200
_SMALLER = {
    "year": ("month", 12),
    "week": ("day", 7),
    "day": ("hour", 24),
    "hour": ("minute", 60),
    "minute": ("second", 60),
}
# A count for each plural form that some language has.
_COUNTS = (1_000_000, 100, 21, 11, 5, 3, 2, 1)
_DIGITS: Any = numbers.parse_pattern("0")


def read_duration(text: str, context: Context) -> str | Unreadable:
    parts = read_parts(fold(text), context)
    return context.refuse("Give a length of time, with its unit.") if parts is None else _iso(parts)


def read_parts(text: str, context: Context) -> dict[str, int] | None:
    """A folded text as a count for each of its units."""
    if len(text) > _MAX_LENGTH:
        return None
    for words in understood(context.language.locale):
        text = words.durations.get(text, text)
    counts = duration_parts(text.upper()) or _counts(text, context)
    return _whole(counts) if counts else None


def _counts(text: str, context: Context) -> dict[str, Decimal] | None:
    pattern, names = unit_names(context.language.code)
    pieces = [piece.strip(" ,.") if index else piece.strip() for index, piece in enumerate(pattern.split(text))]
    figures, found = pieces[::2], [names[name] for name in pieces[1::2]]
    if found[-1:] == ["hour"] and re.fullmatch("[0-5][0-9]", figures[-1]):
        found.append("minute")
    elif not figures[-1]:
        figures.pop()
    counts = [_count(figure, context) for figure in figures]
    if len(counts) != len(found) or found != sorted(set(found), key=UNITS.index) or None in counts:
        return None
    return {unit: count for unit, count in zip(found, counts, strict=True) if count is not None}


def _count(text: str, context: Context) -> Decimal | None:
    first, _, rest = text.partition(" ")
    vocabularies = understood(context.language.locale)
    if any(first in words.conjunctions for words in vocabularies):
        text = rest
    if any(text in words.articles for words in vocabularies):
        return Decimal(1)
    count = read_decimal(text, context)
    return count if count is not None and 0 <= count < 10**9 else None


def _whole(counts: dict[str, Decimal]) -> dict[str, int] | None:
    """Hands each fraction down to the next unit."""
    counts = dict(counts)
    for unit, (smaller, times) in _SMALLER.items():
        if fraction := counts.get(unit, Decimal()) % 1:
            counts[unit] -= fraction
            counts[smaller] = counts.get(smaller, 0) + fraction * times
    if any(count % 1 for count in counts.values()):
        return None
    return {unit: int(counts[unit]) for unit in UNITS if counts.get(unit)}


def _iso(parts: dict[str, int]) -> str:
    """As RFC 3339 narrows it: weeks stand alone, and no unit is left out between two others."""
    if parts.keys() == {"week"}:
        return f"P{parts['week']}W"
    days = parts.get("day", 0) + 7 * parts.get("week", 0)
    date = _run([parts.get("year", 0), parts.get("month", 0), days], "YMD")
    time = _run([parts.get(unit, 0) for unit in UNITS[-3:]], "HMS")
    return f"P{date}T{time or '0S'}" if time or not date else f"P{date}"


def _run(counts: list[int], letters: str) -> str:
    used = [index for index, count in enumerate(counts) if count]
    return "".join(f"{counts[index]}{letters[index]}" for index in range(used[0], used[-1] + 1)) if used else ""


@cache
def unit_names(code: str) -> tuple[re.Pattern[str], dict[str, str]]:
    names = _cldr_names("en") | _cldr_names(code)
    for words in reversed(understood(locale_of(code))):
        names |= {name: unit for unit, spellings in words.units.items() for name in spellings}
    return re.compile(rf"(?<![^\W\d])({any_of(names)})(?![^\W\d])"), names


@cache
def _cldr_names(code: str) -> dict[str, str]:
    locale = locale_of(code)
    counts = {locale.plural_form(count): count for count in _COUNTS}.values()
    written = [
        (fold(units.format_unit(count, f"duration-{unit}", length, _DIGITS, locale)), str(count), unit)
        for length in ("short", "long")
        for unit in UNITS
        for count in counts
    ]
    return {text.removeprefix(count).strip(): unit for text, count, unit in written if text.startswith(count)}


def write_duration(iso: str, context: Context) -> str:
    """In the language's words, or in English where those would not be read back: some have no word for a unit."""
    parts = read_parts(fold(iso), context)
    for code in (context.language.code, "en") if parts is not None else ():
        counted = (parts or {"minute": 0}).items()
        text = " ".join(units.format_unit(count, f"duration-{unit}", "long", _DIGITS, code) for unit, count in counted)
        if read_parts(fold(text), context) == parts:
            return text
    return iso
