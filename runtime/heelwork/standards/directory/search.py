"""The agent kit's read-only tool, `filter_service_directory`."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date

from heelwork.payloads import Json
from heelwork.standards.directory.hours import HOURS, is_open
from heelwork.standards.directory.listings import Listing

COLUMNS = ("option_id", *Listing.__annotations__, "verify_first")
_LISTED = {"service_types": "service_types", "languages": "languages", "access_needs": "access_features"}


def folded(term: str) -> str:
    """A term without what people vary: letter case, accents, punctuation and a plural's s."""
    plain = "".join(char for char in unicodedata.normalize("NFKD", term.casefold()) if not unicodedata.combining(char))
    return " ".join(re.findall(r"[^\W_]+", plain)).removesuffix("s")


def vocabulary(directory_rows: Sequence[Listing]) -> dict[str, list[str]]:
    """The needs that this directory can be asked for, by the tool's argument. Each is in its first spelling."""
    needs = {"service_types": [], "languages": [], "hours": list(HOURS)}
    for argument, column in _LISTED.items():
        spellings = {folded(term): term for term in reversed(_terms(directory_rows, column))}
        needs[argument] = [spellings[key] for key in sorted(spellings)]
    return needs


def filter_service_directory(
    service_types: Sequence[str],
    directory_rows: Sequence[Listing],
    languages: Sequence[str] = (),
    hours: str = "",
    access_needs: Sequence[str] = (),
    verify_after_days: int = 90,
    *,
    today: date,
) -> dict[str, Json]:
    """The services with any of the types, any of the languages, the hours, and all of the access needs.

    They stay in the directory's order. `unmatched_needs` are those that none of them meets.
    """
    if not 30 <= verify_after_days <= 365:
        raise ValueError("verify_after_days must be from 30 to 365")
    times = [word for word in re.findall(r"[^\W_]+", hours) if word.casefold() not in ("and", "or", "hours")]
    wanted_times, day = set(map(folded, times)), today.isoformat()
    rows = _with_any(service_types, directory_rows, "service_types")
    rows = _with_any(languages, rows, "languages")
    rows = _with_all(access_needs, rows, "access_features")
    rows = [row for row in rows if not times or is_open(row["hours"], wanted_times, day)]
    options = [
        {"option_id": f"O-{number}", **row, "verify_first": is_stale(row["last_verified"], verify_after_days, today)}
        for number, row in enumerate(rows, 1)
    ]
    unmatched = [
        *_missing(service_types, rows, "service_types"),
        *_missing(languages, rows, "languages"),
        *(word for word in times if not any(is_open(row["hours"], [folded(word)], day) for row in rows)),
        *_missing(access_needs, rows, "access_features"),
    ]
    stale = [option["option_id"] for option in options if option["verify_first"]]
    return {"options": options, "verify_first": stale, "unmatched_needs": unmatched}


def is_stale(last_verified: str, verify_after_days: int, today: date) -> bool:
    """No date, or one in the future, vouches for nothing."""
    try:
        return not 0 <= (today - date.fromisoformat(last_verified)).days <= verify_after_days
    except ValueError:
        return True


def _terms(rows: Iterable[Json], column: str) -> list[str]:
    return [term for row in rows for term in row[column]]


def _keys(rows: Iterable[Listing], column: str) -> set[str]:
    return set(map(folded, _terms(rows, column)))


def _with_any(needs: Iterable[str], rows: Iterable[Listing], column: str) -> list[Listing]:
    wanted = set(map(folded, needs))
    return [row for row in rows if not wanted or wanted & _keys([row], column)]


def _with_all(needs: Iterable[str], rows: Iterable[Listing], column: str) -> list[Listing]:
    wanted = set(map(folded, needs))
    return [row for row in rows if wanted <= _keys([row], column)]


def _missing(needs: Iterable[str], rows: Iterable[Listing], column: str) -> list[str]:
    offered = _keys(rows, column)
    return [need for need in needs if folded(need) not in offered]
