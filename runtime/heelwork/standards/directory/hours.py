"""Opening hours as people write them in English. What cannot be read with certainty meets no need."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import product

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
KINDS_OF_DAY = {"weekday": {0, 1, 2, 3, 4}, "weekend": {5, 6}}
PARTS_OF_DAY = {"morning": (6, 12), "afternoon": (12, 18), "evening": (18, 22), "night": (22, 30)}
HOURS = (*PARTS_OF_DAY, *KINDS_OF_DAY)

Opening = tuple[int | None, str | None]
"""A day of the week and a part of the day. None where the listing does not say."""
Times = tuple[set[int], set[str]]
"""Days of the week and parts of the day. An empty set stands for all."""

_DAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:days?)?\b\.?"
_TO = r" ?(?:-|–|—|to|through|until) ?"
_TIME = r"[0-2][0-9][0-5][0-9]|[0-9]{1,2}(?:[:.][0-5][0-9])?(?::00)?(?: ?[ap]\.?m\b\.?)?|noon|midnight"
_TOKEN = re.compile(
    rf"\b(?:(?P<always>24/7)|(?P<all_day>24 ?(?:hours|hrs|h)\b)|(?P<daily>daily|every day|7 days)"
    rf"|(?P<kind>weekday|weekend)|(?:over)?(?P<part>morning|afternoon|evening|night)"
    rf"|(?P<first>{_DAY})(?:{_TO}(?P<last>{_DAY}))?|(?<![-/:.0-9])(?P<opens>{_TIME}){_TO}(?P<closes>{_TIME})(?![-/]?\d))"
)
_EXCEPT = re.compile(r"\b(?:closed|except|excluding|not?|never)\b")
_UNTIL = re.compile(r"until ([0-9]{4}-[0-9]{2}-[0-9]{2})")


def is_open(hours: str, needs: Collection[str], today: str) -> bool:
    """Whether it is open in one of the wanted parts of the day, on one of the wanted kinds of day."""
    days = {day for need in needs for day in KINDS_OF_DAY.get(need, ())}
    parts = {need for need in needs if need not in KINDS_OF_DAY}
    return any(_is_within(opening, (days, parts)) for opening in _openings(hours, today))


def _is_within(opening: Opening, times: Times) -> bool:
    (day, part), (days, parts) = opening, times
    return (not days or day in days) and (not parts or part in parts)


@lru_cache(4096)
def _openings(hours: str, today: str) -> frozenset[Opening]:
    openings: set[Opening] = set()
    shut: list[Times] = []
    for line in re.split(r"[;|]", hours.casefold()):
        if (until := _UNTIL.search(line)) and until[1] < today:
            continue
        listed, excepted = _open_and_shut(_UNTIL.sub("", line))
        shut += excepted
        for days, parts in listed:
            openings.update(product(days or [None], parts or [None]))
    return frozenset(opening for opening in openings if not any(_is_within(opening, times) for times in shut))


def _open_and_shut(line: str) -> tuple[list[Times], list[Times]]:
    listed, *exceptions = (list(_groups(part)) for part in _EXCEPT.split(line))
    shut = [times for each in exceptions for times in each]
    if exceptions and not exceptions[0] and listed and not listed[-1][1]:
        shut.append(listed.pop())  # "Sunday closed"
    return listed, shut


def _groups(text: str) -> Iterator[Times]:
    """Days with the times that belong to them, whichever of the two is written first."""
    days: set[int] = set()
    parts: set[str] = set()
    kinds: list[bool] = []
    for token in _TOKEN.finditer(text):
        is_days = bool(more_days := _days(token))
        if len(set(kinds)) == 2 and is_days == kinds[0]:
            yield days, parts
            days, parts, kinds = set(), set(), []
        days |= more_days
        parts |= _parts(token)
        kinds = list(dict.fromkeys([*kinds, is_days]))
    if days or parts:
        yield days, parts


def _days(token: re.Match[str]) -> set[int]:
    if token["always"] or token["daily"]:
        return set(range(7))
    if not token["first"]:
        return KINDS_OF_DAY.get(token["kind"], set())
    names = [day[:3] for day in DAYS]
    first, last = names.index(token["first"][:3]), names.index((token["last"] or token["first"])[:3])
    return {(first + step) % 7 for step in range((last - first) % 7 + 1)}


def _parts(token: re.Match[str]) -> set[str]:
    if token["always"] or token["all_day"]:
        return set(PARTS_OF_DAY)
    if not token["opens"]:
        return {token["part"]} - {None}
    opens, closes = _span(token["opens"], token["closes"])
    return {
        part
        for (part, (start, end)), shift in product(PARTS_OF_DAY.items(), (-24, 0, 24))
        if min(closes, end + shift) - max(opens, start + shift) >= min(1, closes - opens) > 0
    }


def _span(opening: str, closing: str) -> tuple[float, float]:
    """In hours since midnight. Empty if it could be in either half of the day, as 5-9 could."""
    (opens, opens_certainly), (closes, closes_certainly) = _clock(opening), _clock(closing)
    if not opens_certainly and not closing[-1].isdigit() and opens + 12 < (closes or 24):
        opens += 12  # 5-9pm
    elif not opens_certainly and not closes_certainly and opens < 7:
        return 0, 0
    if not closes_certainly and closes <= opens < closes + 12:
        closes += 12  # 9-5
    return (opens, closes if closes > opens else closes + 24) if max(opens, closes) <= 24 else (0, 0)


def _clock(text: str) -> tuple[float, bool]:
    """The hour, and whether the text says which half of the day it is in."""
    if not (match := re.match(r"([0-9]{1,2})[:.]?([0-9]{2})?(?![0-9]):?0* ?([ap])?", text)):
        return 12 if text == "noon" else 0, True
    hour, minutes = int(match[1]), int(match[2] or 0) / 60
    if match[3]:
        return hour % 12 + 12 * (match[3] == "p") + minutes, True
    return hour + minutes, hour > 12 or text.startswith("0")
