"""The stored forms of dates, times, instants and durations, and how two of them compare."""

import re
from datetime import date, datetime, time
from decimal import Decimal

from heelwork.payloads import Json

UNITS = ("year", "month", "week", "day", "hour", "minute", "second")

_CLOCK = r"(?:[01][0-9]|2[0-3]):[0-5][0-9]"
_SECONDS = r":(?:[0-5][0-9]|60)(?:\.[0-9]+)?"
_OFFSET = rf"(?:[Zz]|[-+]{_CLOCK})"
_DAY = r"[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt]"
_TIME = re.compile(f"{_CLOCK}{_SECONDS}{_OFFSET}?")
_INSTANT = re.compile(f"{_DAY}{_CLOCK}{_SECONDS}{_OFFSET}")
_MOMENT = re.compile(f"({_DAY})?{_CLOCK}(?:{_SECONDS})?{_OFFSET}?")
_DURATION = re.compile(
    "P(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?".replace("#", r"([0-9]{1,9}(?:\.[0-9]{1,9})?)")
)
# A year and a month at their mean lengths: enough to say which of two durations is the longer.
_LENGTHS = dict(zip(UNITS, (31_556_952, 2_629_746, 604_800, 86_400, 3600, 60, 1), strict=True))


def is_date(text: str) -> bool:
    """JSON Schema has a year 0, and Python has none."""
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def is_time(text: str) -> bool:
    """JSON Schema's time needs an offset, and a time of day has none."""
    return _TIME.fullmatch(text) is not None


def instant(text: str) -> datetime | None:
    """Of a date-time with its offset."""
    try:
        return datetime.fromisoformat(text.upper()) if _INSTANT.fullmatch(text) else None
    except ValueError:
        return None


def duration_parts(text: str) -> dict[str, Decimal] | None:
    match = _DURATION.fullmatch(text)
    return match and {unit: Decimal(count) for unit, count in zip(UNITS, match.groups(), strict=True) if count}


def quantity(value: Json) -> datetime | time | Decimal | None:
    """What a time, a date-time or a duration stands for. None for any other value."""
    if not isinstance(value, str) or not (":" in value or value.startswith("P")):
        return None
    if moment := _MOMENT.fullmatch(value):
        try:
            return (datetime if moment[1] else time).fromisoformat(value.upper())
        except ValueError:
            return None
    parts = duration_parts(value)
    return sum((count * _LENGTHS[unit] for unit, count in parts.items()), Decimal()) if parts else None


def comparable(a: Json, b: Json) -> tuple[Json, Json]:
    """Two times, date-times or durations as what they stand for, and any other values as they are."""
    if (first := quantity(a)) is None or type(second := quantity(b)) is not type(first):
        return a, b
    if (
        isinstance(first, datetime | time)
        and isinstance(second, datetime | time)
        and not (first.tzinfo and second.tzinfo)
    ):
        # Without an offset, a time is what the clock shows.
        return first.replace(tzinfo=None), second.replace(tzinfo=None)
    return first, second
