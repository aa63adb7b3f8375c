"""Fills a record's `presentation` in. A placeholder is looked up once, and what it gives is never read again."""

import re
from collections.abc import Iterator

from heelwork.flow.paths import dig
from heelwork.payloads import Json
from heelwork.standards.bookable.record import RecordFile, keys_of, plain

_PLACEHOLDER = re.compile(r"\{\{([^{}]*)\}\}")
_ADDRESS = re.compile(r"(https?://|data:)\S*", re.IGNORECASE)
_LAYOUTS = ("confirmation", "booking", "summary", "detail")
_LONGEST_VALUE = 500


def placeholders(template: Json) -> list[str]:
    return [path.strip() for text in _texts(template) for path in _PLACEHOLDER.findall(text)]


def components(record: RecordFile, values: Json) -> list[Json]:
    """Those of the layout that comes closest to a review before booking, filled from `values`."""
    layout: list[str] = next(filter(None, (record.at(f"presentation.layouts.{name}") for name in _LAYOUTS)), [])
    declared = record.at("presentation.components")
    return [
        {"id": id, "type": declared[id]["type"], "content": _filled(declared[id].get("template", {}), values)}
        for id in dict.fromkeys(layout)
    ]


def as_text(record: RecordFile, drawn: list[Json]) -> str:
    """For a caller that draws nothing. It always says which venue this is, and where."""
    said = [text for each in drawn for text in _texts(each["content"]) if not _ADDRESS.fullmatch(text)]
    return " · ".join(dict.fromkeys([record.name, *said, plain(record.at("identity.location.address"))]))


def _filled(template: Json, values: Json) -> Json:
    """None for a text that names something which is not there."""
    if isinstance(template, dict):
        return {key: value for key, each in template.items() if (value := _filled(each, values)) is not None}
    if isinstance(template, list):
        return [value for each in template if (value := _filled(each, values)) is not None]
    if not isinstance(template, str):
        return template
    pieces = _PLACEHOLDER.split(template)
    found = [_as_words(dig(values, keys_of(path))) for path in pieces[1::2]]
    pieces[1::2] = found
    return plain("".join(pieces)) or None if all(found) else None


def _as_words(value: Json) -> str:
    items = value if isinstance(value, list) else [value]
    words = ", ".join(str(item) for item in items if type(item) in (str, int, float))
    return words if len(words) <= _LONGEST_VALUE else f"{words[:_LONGEST_VALUE]}…"


def _texts(node: Json) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _texts(child)
