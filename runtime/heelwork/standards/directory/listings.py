"""A directory's rows, from whatever source, as listings of one shape."""

import contextlib
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TypedDict

from rapidfuzz import fuzz

from heelwork.flow.faults import Faults, Place
from heelwork.flow.language import Language
from heelwork.payloads import Json
from heelwork.standards.directory.tables import column_name, read_table
from heelwork.values.context import Context
from heelwork.values.dates import read_date


class Listing(TypedDict):
    service_name: str
    service_types: list[str]
    languages: list[str]
    hours: str
    cost: str
    access_features: list[str]
    intake_as_listed: str
    last_verified: str
    """YYYY-MM-DD, or empty."""


_SYNONYMS = {
    "service_name": ("name", "service"),
    "service_types": ("service_type", "services", "types", "type"),
    "languages": ("language",),
    "hours": ("opening_hours",),
    "cost": ("fees",),
    "access_features": ("access", "accessibility"),
    "intake_as_listed": ("intake",),
    "last_verified": ("verified", "assured_date"),
    "status": (),
}
_COLUMNS = {name.replace("_", ""): column for column, names in _SYNONYMS.items() for name in (column, *names)}
_NOT_RUNNING = {"inactive", "defunct", "temporarily_closed", "closed"}
_NOTHING = {"", "n_a", "na", "none", "null", "unknown", "never"}
_TIME = re.compile(r"[T ][0-9]{1,2}:[0-9]{2}.*")
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.])([0-9]{1,2})\2([0-9]{4})")


def read_flat(file: Path) -> list[Listing]:
    rows, faults = read_table(file, ("service_name", "service_types"), _column), Faults()
    header = rows[0][1].keys() if rows else set()
    for column in _SYNONYMS.keys() - header:
        for heading in (each for each in header - _SYNONYMS.keys() if fuzz.ratio(each, column) >= 80):
            faults.add(Place(file, 1), f"unknown column '{heading}': did you mean '{column}'?")
    for place, row in rows:
        if row["service_name"] and not terms(row["service_types"]):
            faults.add(place, "this service has no service_types, so no need would find it: give it one")
    return listings(rows, faults)


def listings(rows: Sequence[tuple[Place, Mapping[str, Json]]], faults: Faults) -> list[Listing]:
    """Those of the services that are running. Raises FlowError with every fault."""
    named = [(place, {_column(key): value for key, value in row.items()}) for place, row in rows]
    days = [_TIME.sub("", _text(row.get("last_verified"))) for _, row in named]
    day_first, found = _day_comes_first(days), []
    for (place, row), day in zip(named, days, strict=True):
        if column_name(_text(row.get("status"))) in _NOT_RUNNING:
            continue
        if not _text(row.get("service_name")):
            faults.add(place, "this row has no service_name: name the service, or remove the row")
        if (verified := _date(day, day_first)) is None:
            faults.add(place, f"last_verified {day[:40]!r} is not one certain day: write it as YYYY-MM-DD")
        found.append(
            Listing(
                service_name=_text(row.get("service_name")),
                service_types=terms(row.get("service_types")),
                languages=terms(row.get("languages")),
                hours=_text(row.get("hours"), "; "),
                cost=_text(row.get("cost")),
                access_features=terms(row.get("access_features")),
                intake_as_listed=_text(row.get("intake_as_listed")),
                last_verified=verified or "",
            )
        )
    faults.check()
    return found


def terms(cell: Json) -> list[str]:
    parts = cell if isinstance(cell, list) else re.split(r"[;,|\n]", _text(cell, ";"))
    return list(dict.fromkeys(text for text in map(_text, parts) if column_name(text) not in _NOTHING))


def _column(heading: str) -> str:
    name = column_name(heading)
    return _COLUMNS.get(name.replace("_", ""), name)


def _text(cell: Json, between_lines: str = " ") -> str:
    lines = map(str, cell) if isinstance(cell, list) else str("" if cell is None else cell).splitlines()
    return between_lines.join(" ".join(line.split()) for line in lines if line.strip())


def _day_comes_first(days: Iterable[str]) -> bool | None:
    """One program wrote the whole column, so a 25/03 in it settles what its 03/04 means."""
    pairs = [(int(match[1]), int(match[3])) for day in days if (match := _YEAR_LAST.fullmatch(day))]
    proven = {first > 12 for first, second in pairs if (first > 12) != (second > 12)}
    return proven.pop() if len(proven) == 1 else None


def _date(text: str, day_first: bool | None) -> str | None:
    if column_name(text) in _NOTHING:
        return ""
    if (match := _YEAR_LAST.fullmatch(text)) and (day_first is not None or match[2] == "."):
        day, month = (match[3], match[1]) if day_first is False else (match[1], match[3])
        text = f"{match[4]}-{month:0>2}-{day:0>2}"
    with contextlib.suppress(ValueError):
        return date.fromisoformat(text).isoformat()
    day = read_date(text, Context(Language("en", {})))
    return day if isinstance(day, str) else None
