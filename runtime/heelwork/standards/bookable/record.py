"""Reads a Bookable record, bare or inside an agent card."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from heelwork.flow.document import Map
from heelwork.flow.faults import Place, fault
from heelwork.flow.paths import dig
from heelwork.payloads import Json
from heelwork.standards.json_file import read_json

BLOCKS = ("bookable", "venue")
MAX_BYTES = 2**20
_OVERNIGHT = {"accommodation", "stay", "hotel", "bnb", "hostel", "inn", "room"}

Keys = tuple[str | int, ...]


@dataclass(frozen=True)
class RecordFile:
    """Only `find` and `at` are safe on a record that has not been checked."""

    file: Path
    source: Map
    """The file's content, with its lines."""
    document: dict[str, Json]
    """The same, with null read as absent."""
    block: str
    """The document's key that holds the record."""

    @property
    def data(self) -> dict[str, Json]:
        return self.document[self.block]  # type: ignore[no-any-return]

    @property
    def name(self) -> str:
        return plain(self.at("identity.name"))

    @property
    def capabilities(self) -> list[str]:
        return self.values("actions.capabilities[]")

    @property
    def units(self) -> dict[str, Json]:
        return {unit["id"]: unit for unit in self.values("units[]")}

    @property
    def overnight(self) -> bool:
        """Whether it is booked by the night, rather than for a time of day."""
        kinds = [self.data["type"], str(self.at("extends")), *self.values("units[].type")]
        named = any(kind.rpartition(":")[2].strip().lower() in _OVERNIGHT for kind in kinds)
        return named or self.at("attributes.accommodation") is not None

    def at(self, path: str) -> Json:
        return dig(self.data, keys_of(path))

    def find(self, pattern: str) -> Iterator[tuple[Keys, Json]]:
        """Each place that a pattern names: `[]` is every item, `*` every key. A missing last key gives None."""
        return _find(self.data, re.findall(r"\[\]|[^.\[\]]+", pattern), ())

    def values(self, pattern: str) -> list[Json]:
        return [value for _, value in self.find(pattern) if value is not None]


def read_record(file: Path) -> RecordFile:
    """Raises FlowError unless the file is JSON that holds one record."""
    source = read_json(file, MAX_BYTES)
    blocks = [block for block in BLOCKS if isinstance(dig(source, [block]), dict)]
    if len(blocks) != 1:
        found = "two records" if blocks else "no record"
        raise fault(Place(file, 1), f"{found} here: the top must have one object named `bookable` or `venue`")
    return RecordFile(file, source, _without_nulls(source), blocks[0])


def keys_of(path: str) -> list[str]:
    """Of a path as records write it, such as `fit.strong[0]`."""
    keys = re.findall(r"[^.\[\]\s]+", path)
    return (keys[1:] if keys[1:] and keys[0] in BLOCKS else keys) or [""]


def plain(text: Json) -> str:
    """One line, with no control characters: a record's words cannot pass for another row of a summary."""
    return " ".join("".join(char if char.isprintable() else " " for char in str(text)).split())


def capacity(unit: Json) -> float:
    """How many guests a unit takes. Without a figure in the record, the venue is left to say."""
    occupancy = dig(unit, ["attributes", "maxOccupancy"])
    if isinstance(occupancy, dict):
        occupancy = occupancy.get("total") or sum(occupancy.values())
    figure = occupancy or dig(unit, ["attributes", "covers"])
    return figure if figure and isinstance(figure, int | float) else math.inf


def day_of(value: Json) -> date | None:
    try:
        return datetime.fromisoformat(value).date()
    except (TypeError, ValueError):
        return None


def _find(node: Json, pattern: list[str], keys: Keys) -> Iterator[tuple[Keys, Json]]:
    if not pattern:
        yield keys, node
        return
    children: list[tuple[str | int, Json]] = []
    if pattern[0] == "[]" and isinstance(node, list):
        children += enumerate(node)
    elif pattern[0] != "[]" and isinstance(node, dict):
        children += node.items() if pattern[0] == "*" else [(pattern[0], node.get(pattern[0]))]
    for key, child in children:
        yield from _find(child, pattern[1:], (*keys, key))


def _without_nulls(node: Json) -> Json:
    if isinstance(node, dict):
        return {key: _without_nulls(value) for key, value in node.items() if value is not None}
    return list(map(_without_nulls, node)) if isinstance(node, list) else node
