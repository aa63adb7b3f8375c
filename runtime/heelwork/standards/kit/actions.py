"""The checks and the tool that imported flows use. Their actions.py imports these names, so the names stay."""

import json
from pathlib import Path

from heelwork.actions import Context, Refuse
from heelwork.flow.faults import Faults, FlowError, Place
from heelwork.payloads import Json, unpacked
from heelwork.standards import directory
from heelwork.standards.directory.listings import listings
from heelwork.standards.directory.search import is_stale
from heelwork.standards.kit.personal import personal_data


def no_personal_data(value: Json) -> Json:
    """For `parse`, so that what it refuses is never stored."""
    if kind := personal_data(unpacked(value)):
        raise Refuse("", "It fails the check no-personal-data: it seems to hold {kind}. Leave that out.", kind=kind)
    return value


def as_text(value: Json) -> str:
    """For `parse`. A pack gives its slots no schema, so anything is taken, and kept as text."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_texts(value: Json) -> Json:
    items = unpacked(value)
    return [as_text(item) for item in (items if isinstance(items, list) else [items]) if item is not None]


def filter_service_directory(
    service_needs: dict[str, Json], rows: list[dict[str, Json]], context: Context, verify_after_days: int = 90
) -> Json:
    try:
        listed = listings([(Place(Path(), number), row) for number, row in enumerate(rows, 1)], Faults())
    except FlowError as error:
        place, cause = error.faults[0]
        raise Refuse("rows", "Row {row}: {cause}.", row=place.line, cause=cause) from None
    if not 30 <= verify_after_days <= 365:
        raise Refuse("verify_after_days", "It must be from 30 to 365.")
    return directory.filter_service_directory(
        directory_rows=listed, **service_needs, verify_after_days=verify_after_days, today=context.today
    )


def verify_first_marked(draft: Json, verify_after_days: int, context: Context, found: Json = ()) -> None:
    """`found` is what the tool gave: a draft cannot freshen a listing by giving it another date."""
    fresh = {option["service_name"] for option in found if not option["verify_first"]}
    marked = [option["service_name"] for option in found if option["service_name"] not in fresh]
    for number, option in enumerate(draft.get("options", ()), 1):
        is_old = is_stale(option.get("last_verified", ""), verify_after_days, context.today)
        if (is_old or option.get("service_name") in marked) and option.get("verify_first") is not True:
            message = "It fails the check verify-first-marked: option {number} must have verify_first true."
            raise Refuse("draft", message, number=number)
