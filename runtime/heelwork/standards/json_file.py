"""Reads JSON that someone else wrote, so that each fault in it can be given with its line."""

import json
import math
from bisect import bisect
from collections.abc import Callable
from json.decoder import JSONArray, JSONObject  # type: ignore[attr-defined]
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from pathlib import Path

from heelwork.flow.document import Map, Seq
from heelwork.flow.faults import Place, fault
from heelwork.flow.text_file import read_text
from heelwork.payloads import Json

MAX_DEPTH = 32

Scan = Callable[[str, int], tuple[Json, int]]


def read_json(file: Path, max_bytes: int) -> Json:
    """Strict JSON, whose objects and arrays remember their lines."""
    text = read_text(file, max_bytes)
    try:
        return _Decoder(file, text).decode(text)
    except json.JSONDecodeError as error:
        raise fault(Place(file, error.lineno), f"not valid JSON: {_cause(error)}") from None
    except ValueError:
        raise fault(Place(file), "not valid JSON: a number is too long") from None


def _cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not (before or rest):
        return "the file is empty"
    if rest.startswith("```"):
        return "remove the lines with ```"
    if rest.startswith(("//", "/*", "#")):
        return "remove the comment"
    # From 3.13 on, Python names this one itself.
    if before.endswith(",") and rest.startswith(("}", "]")):
        return f"remove the trailing comma before this {rest[0]}"
    return f"{error.msg}, in column {error.colno}"


class _Decoder(json.JSONDecoder):
    def __init__(self, file: Path, text: str) -> None:
        super().__init__()
        self.file, self.depth = file, 0
        self.breaks = [index for index, char in enumerate(text) if char == "\n"]
        self.parse_object, self.parse_array = self.map, self.seq
        self.scan_once = py_make_scanner(self)

    def map(self, at: tuple[str, int], strict: bool, scan: Scan, *_: object) -> tuple[Map, int]:
        places: list[Place] = []
        pairs, end = JSONObject(at, strict, self.noting(scan, places), None, list)
        node = Map()
        node.place, node.places = self.place(at[1] - 1), {}
        for (key, value), place in zip(pairs, places, strict=True):
            if key in node:
                raise fault(place, f"{key!r} is already on line {node.places[key].line}: keep one")
            node[_whole(key, place)], node.places[key] = value, place
        return node, end

    def seq(self, at: tuple[str, int], scan: Scan) -> tuple[Seq, int]:
        places: list[Place] = []
        items, end = JSONArray(at, self.noting(scan, places))
        node = Seq(items)
        node.place, node.places = self.place(at[1] - 1), dict(enumerate(places))
        return node, end

    def noting(self, scan: Scan, places: list[Place]) -> Scan:
        def scan_value(text: str, index: int) -> tuple[Json, int]:
            places.append(place := self.place(index))
            self.depth += 1
            if self.depth > MAX_DEPTH:
                raise fault(place, f"nested deeper than {MAX_DEPTH} levels")
            value, end = scan(text, index)
            self.depth -= 1
            return _whole(value, place), end

        return scan_value

    def place(self, index: int) -> Place:
        return Place(self.file, bisect(self.breaks, index) + 1)


def _whole(value: Json, place: Place) -> Json:
    if isinstance(value, float) and not math.isfinite(value):
        raise fault(place, "not valid JSON: a number must be finite")
    if isinstance(value, str) and value.encode("utf-8", "replace").decode() != value:
        raise fault(place, "not valid Unicode: a \\u escape is half of a pair")
    return value
