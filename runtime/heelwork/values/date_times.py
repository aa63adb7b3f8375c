"""Instants, stored as RFC 3339 with their offset. One that is given without an offset is in the flow's zone."""

import re
from collections.abc import Iterator
from datetime import datetime, tzinfo

from heelwork.flow.temporal import instant
from heelwork.values.context import Context, Unreadable
from heelwork.values.dates import MAX_LENGTH, read_date, write_date
from heelwork.values.text import fold
from heelwork.values.times import times_in, write_time
from heelwork.values.vocabulary import understood

_ISO = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})[t ]([0-9]{2}:[0-9]{2})(:[0-9]{2}(?:\.[0-9]+)?)?(z|[-+][0-9:]{2,5})?")


def read_date_time(text: str, context: Context) -> str | Unreadable:
    if instant(text):
        return text
    readings = set(_readings(fold(text), context)) if len(text) <= 2 * MAX_LENGTH else set()
    if len({each.partition("T")[2] for each in readings}) > 1:
        return context.refuse("Say whether that is before or after noon.")
    if len(readings) != 1:
        return context.refuse("Give a date and a time of day.")
    zoned = _zoned(readings.pop(), context.zone)
    return zoned or context.refuse("The clocks change at that time. Give another, or add the offset from UTC.")


def _readings(text: str, context: Context) -> Iterator[str]:
    for day_text, time_text in _halves(text):
        day_text, time_text = day_text.strip(",، "), time_text.strip(",، ")
        for clock in _times_on(day_text, time_text, context):

            def allows(day: str, clock: str = clock) -> bool:
                return context.allows(_zoned(f"{day}T{clock}", context.zone))

            if isinstance(day := read_date(day_text, context._replace(allows=allows)), str):
                yield f"{day}T{clock}"


def _times_on(day_text: str, time_text: str, context: Context) -> list[str]:
    if any(day_text in words.periods for words in understood(context.language.locale)):
        time_text = f"{time_text} {day_text}"  # "Tonight" is a day, and a part of it too.
    clocks = times_in(time_text, context)
    # "Friday at midnight" is Friday's end as often as its beginning.
    is_midnight = any(each.startswith("00:00") for each in clocks) and not re.match(r"\D*[0-9]", time_text)
    return [] if is_midnight else clocks


def _halves(text: str) -> Iterator[tuple[str, str]]:
    """Each way to cut a text into a day and a time."""
    if iso := _ISO.fullmatch(text):
        yield iso[1], f"{iso[2]}{iso[3] or ':00'}{iso[4] or ''}".upper()
        return
    for space in re.finditer(" ", text):
        before, after = text[: space.start()], text[space.end() :]
        yield from ((before, after), (after, before))


def _zoned(text: str, zone: tzinfo) -> str | None:
    """With the zone's offset, if it has none. None in an hour that a change of clocks skips or repeats."""
    if instant(text):
        return text
    try:
        local = datetime.fromisoformat(text).replace(tzinfo=zone)
    except ValueError:
        return None
    is_once = local.utcoffset() == local.replace(fold=1).utcoffset()
    return local.isoformat() if is_once and instant(local.isoformat()) else None


def write_date_time(iso: str, context: Context) -> str:
    """With its offset only where the flow's zone does not tell it."""
    if not (moment := instant(iso)):
        return iso
    local = _zoned(iso[:19], context.zone)
    is_local = local is not None and datetime.fromisoformat(local).utcoffset() == moment.utcoffset()
    return f"{write_date(iso[:10], context)}, {write_time(iso[11:19] if is_local else iso[11:], context)}"
