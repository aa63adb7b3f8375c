"""Days: written out in any locale, or named from today."""

import contextlib
import re
from calendar import monthrange
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from functools import cache
from itertools import islice, product
from typing import NamedTuple

from babel import Locale, dates

from heelwork.flow.language import locale_of
from heelwork.flow.temporal import is_date
from heelwork.values.context import Context, Unreadable
from heelwork.values.durations import read_parts
from heelwork.values.number_words import days_of_month
from heelwork.values.text import fold
from heelwork.values.vocabulary import FILLER, Lexicon, Token, literals, understood, with_english

MAX_LENGTH = 120
_MAX_MEANINGS = 64
_MIDNIGHT = re.compile(r"[t ]00:00(:00(\.0+)?)?(z|[-+][0-9:]{2,5})?$")
_ORDINAL = Token("ordinal")
_PROBES = (1, 7, 30, 365, 30 * 365)
"""How many days from today a field's rules are tried, to learn which way they look."""
_EIGHT_YEARS = 8 * 12
"""In months, the longest wait for a 29 February."""


class _Parts(NamedTuple):
    """What a text says of a day."""

    year: int | None
    month: int | None
    day: int | None
    weekday: int | None
    period: Token | None = None
    """The week or the month that it lies in, counted from today's."""

    def fits(self, day: date) -> bool:
        return self.day in (None, day.day) and self.month in (None, day.month)


def read_date(text: str, context: Context) -> str | Unreadable:
    if is_date(text):
        return text
    days = _days(fold(text), context) if len(text) <= MAX_LENGTH else set()
    return days.pop().isoformat() if len(days) == 1 else context.refuse("Give a full date as YYYY-MM-DD.")


def _days(text: str, context: Context) -> set[date]:
    """Every day that a folded text can mean."""
    if context.today and (distance := _days_from_today(text, context)) is not None:
        with contextlib.suppress(OverflowError):
            return {context.today + timedelta(distance)}
    pieces = _lexicon(context.language.code).scan(_MIDNIGHT.sub("", text)) or []
    meanings = list(islice(product(*pieces), _MAX_MEANINGS + 1))
    if len(meanings) > _MAX_MEANINGS:
        return set()
    readings = {parts for tokens in meanings for parts in _readings(tokens, context.language.locale)}
    return {day for parts in readings if (day := _day(parts, context))}


def _days_from_today(text: str, context: Context) -> int | None:
    for words in understood(context.language.locale):
        if text in words.days:
            return words.days[text]
        for sign, template in (*((1, each) for each in words.ahead), *((-1, each) for each in words.ago)):
            before, after = template.split("{}")
            if text.startswith(before) and text.endswith(after):
                parts = read_parts(text.removeprefix(before).removesuffix(after), context)
                if parts and parts.keys() <= {"week", "day"}:
                    return sign * (7 * parts.get("week", 0) + parts.get("day", 0))
    return None


def _readings(tokens: tuple[Token, ...], locale: Locale) -> list[_Parts]:
    months, weekdays = ([token.number for token in tokens if token.role == role] for role in ("month", "weekday"))
    figures = [token for token in tokens if token.role in ("number", "day")]
    years = [token.number for token in figures if token.digits == 4]
    rest = [token.number for token in figures if token.digits <= 2]
    periods = [token for token in tokens if token.role in ("next", "week", "month from now")]
    if max(len(months), len(weekdays), len(years), len(periods)) > 1 or len(years) + len(rest) < len(figures):
        return []
    year, weekday, period = next(iter(years), None), next(iter(weekdays), None), next(iter(periods), None)
    return [_Parts(year, month, day, weekday, period) for month, day in _months_and_days(tokens, months, rest, locale)]


def _months_and_days(
    tokens: tuple[Token, ...], months: list[int], figures: list[int], locale: Locale
) -> list[tuple[int | None, int | None]]:
    match months, figures:
        case [month], [day]:
            return [(month, day)]
        case [], [first, second]:
            return _in_order([token.digits for token in tokens if token.role == "number"], first, second, locale)
        case [], [day] if any(token.role in ("ordinal", "day", "weekday") for token in tokens):
            return [(None, day)]
        case [], [] if any(token.role == "weekday" for token in tokens):
            return [(None, None)]
    return []


def _in_order(digits: list[int], first: int, second: int, locale: Locale) -> list[tuple[int | None, int | None]]:
    """The month and day of a date in figures, whose numbers have so many `digits`."""
    if len(digits) < 2 or digits[1] == 4:
        return []
    if digits[0] == 4:
        return [(first, second)]
    if str(locale.datetime_skeletons["Md"]).startswith("d"):
        return [(second, first)]
    # Where the month comes first, readers of the same language elsewhere put the day first.
    return [(first, second), (second, first)]


def _day(parts: _Parts, context: Context) -> date | None:
    try:
        if parts.period:
            day = _in_period(parts, parts.period, context.today) if context.today and not parts.year else None
        elif parts.year is not None:
            day = date(parts.year, parts.month or 0, parts.day or 0)
        else:
            date(2000, 1 if parts.month is None else parts.month, 1 if parts.day is None else parts.day)
            day = _nearest(parts, context)
    except (ValueError, OverflowError):
        return None
    return day if day and parts.weekday in (None, day.weekday()) else None


def _in_period(parts: _Parts, period: Token, today: date) -> date | None:
    """A week begins on Monday. While this week's Friday is still to come, "next Friday" is either of two days."""
    if period.role == "month from now":
        years, month = divmod(today.month - 1 + period.number, 12)
        day = date(today.year + years, month + 1, parts.day or 0)
    elif parts.weekday is None or (period.role == "next" and parts.weekday > today.weekday()):
        return None
    else:
        day = today + timedelta(7 * period.number + parts.weekday - today.weekday())
    return day if parts.fits(day) else None


def _nearest(parts: _Parts, context: Context) -> date | None:
    """The nearest such day, if the field's rules allow just one direction from today."""
    if (today := context.today) is None:
        return None
    found = []
    for sign in (1, -1):
        fitting = _fitting(parts, today, sign)
        nearest = next(fitting)
        other = next(fitting, nearest) if nearest == today else nearest
        probes = [other, *(today + timedelta(sign * distance) for distance in _PROBES)]
        if any(context.allows(day.isoformat()) for day in probes):
            found.append(nearest if context.allows(nearest.isoformat()) else other)
    return found[0] if len(found) == 1 else None


def _fitting(parts: _Parts, today: date, sign: int) -> Iterator[date]:
    """Such days from today on, or back."""
    if not parts.day:
        days = (today + timedelta(sign * distance) for distance in range(14))
        yield from (day for day in days if day.weekday() == parts.weekday)
        return
    for distance in range(_EIGHT_YEARS + 1):
        years, month = divmod(today.month - 1 + sign * distance, 12)
        if parts.month in (None, month + 1) and parts.day <= monthrange(today.year + years, month + 1)[1]:
            day = date(today.year + years, month + 1, parts.day)
            if sign * (day - today).days >= 0:
                yield day


@cache
def _lexicon(code: str) -> Lexicon:
    locale = locale_of(code)
    patterns = [*locale.date_formats.values(), *map(locale.datetime_skeletons.get, ("MMMd", "MMMMd"))]
    fillers = [word for pattern in patterns if pattern for word in literals(pattern.format)]
    fillers += [*",./-", locale.eras["abbreviated"][1]]
    return Lexicon([*with_english(_names, code), *((word, FILLER) for word in fillers), *_words(locale)])


def _names(locale: Locale) -> Iterator[tuple[str, Token]]:
    for role, names in (("month", locale.months), ("weekday", locale.days)):
        for use, width in product(("format", "stand-alone"), ("wide", "abbreviated")):
            yield from ((name, Token(role, number)) for number, name in names[use][width].items())


def _words(locale: Locale) -> Iterable[tuple[str, Token]]:
    yield from ((name, Token("day", number)) for name, number in days_of_month(locale.language))
    for words in understood(locale):
        yield from ((name, Token("month", number)) for name, number in words.months.items())
        yield from ((word, Token("next", 1)) for word in words.next)
        yield from ((name, Token("week", number)) for name, number in words.weeks.items())
        yield from ((name, Token("month from now", number)) for name, number in words.months_from_now.items())
        yield from ((ending, _ORDINAL) for ending in words.ordinal_endings)
        yield from ((word, FILLER) for word in words.date_fillers)


def write_date(iso: str, context: Context) -> str:
    try:
        day = date.fromisoformat(iso)
    except ValueError:
        return iso
    figures = {"y": f"{day.year:04}", "d": day.day, "dd": f"{day.day:02}"}
    return _template(context.language.code, day.month) % figures


@cache
def _template(code: str, month: int) -> str:
    """The locale's long date in this month, with the day and the year still to be filled in."""
    locale = locale_of(code)
    fields = dates.DateTimeFormat(date(2000, month, 1), locale)
    return re.sub(r"%\(([^yd]\w*)\)s", lambda field: fields[field[1]], locale.date_formats["long"].format)
