"""YAML as plain JSON values that remember their lines.

Only what JSON would call a number, a boolean or null is one. `NO`, `yes`, `01234` and `2021-04-03` stay text.
"""

import json
import math
import re
from pathlib import Path
from typing import NoReturn

from ruamel.yaml import YAML, MappingNode, Node, SequenceNode
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from heelwork.flow.faults import Fault, FlowError, Place
from heelwork.paths import Json

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 48
MAX_VALUES = 100_000

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_TAG = "tag:yaml.org,2002:"


class Map(dict[str, Json]):
    place: Place
    places: dict[str | int, Place]


class Seq(list[Json]):
    place: Place
    places: dict[str | int, Place]


def place_of(node: Map | Seq, *keys: str | int) -> Place:
    """The line of the deepest of these keys that is there."""
    place = node.place
    value: Json = node
    for key in keys:
        if not isinstance(value, Map | Seq) or key not in value.places:
            break
        place, value = value.places[key], value[key]  # type: ignore[index]
    return place


def read_documents(file: Path) -> list[Json]:
    """Every document of a file that is not empty."""
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_DEPTH
    try:
        if file.stat().st_size > MAX_BYTES:
            _fail(Place(file), f"the file is larger than {MAX_BYTES // 1024} KiB: split it")
        builder = _Builder(file)
        values = [builder.value(node, 0) for node in yaml.compose_all(file.read_text("utf-8-sig"))]
    except OSError as error:
        _fail(Place(file), f"cannot be read: {error.strerror}")
    except UnicodeDecodeError as error:
        _fail(Place(file, error.object.count(b"\n", 0, error.start) + 1), "not UTF-8: save the file as UTF-8")
    except MaxDepthExceededError as error:
        _fail(Place(file, error.problem_mark.line + 1), f"nested deeper than {MAX_DEPTH} levels")
    except MarkedYAMLError as error:
        fix = "indent with spaces" if "'\\t'" in error.problem else "check the indentation, and quote text with : # { ["
        _fail(Place(file, error.problem_mark.line + 1), f"not valid YAML, {error.problem}: {fix}")
    except YAMLError as error:
        _fail(Place(file), f"not valid YAML: {str(error).splitlines()[0]}")
    return [value for value in values if value is not None]


def read_map(file: Path) -> Map:
    documents = read_documents(file)
    if len(documents) != 1 or not isinstance(documents[0], Map):
        _fail(Place(file, 1), "the file must hold one YAML document, with keys at its top")
    return documents[0]


def _fail(place: Place, message: str) -> NoReturn:
    raise FlowError([Fault(place, message)]) from None


class _Builder:
    """Expands aliases within a budget, since a few hundred bytes of them can describe gigabytes."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.values = self.characters = 0

    def value(self, node: Node, depth: int) -> Json:
        self.values += 1
        self.characters += len(node.value)
        if depth > MAX_DEPTH or self.values > MAX_VALUES or self.characters > 4 * MAX_BYTES:
            _fail(self.place(node), f"with its aliases expanded, the file is past {MAX_VALUES:,} values or too deep")
        if isinstance(node, MappingNode):
            return self.map(node, depth + 1)
        if isinstance(node, SequenceNode):
            items = Seq(self.value(item, depth + 1) for item in node.value)
            items.place, items.places = self.place(node), dict(enumerate(map(self.place, node.value)))
            return items
        return _scalar(node)

    def map(self, node: MappingNode, depth: int) -> Map:
        result = Map()
        result.place, result.places = self.place(node), {}
        merged: list[Json] = []
        for key, child in node.value:
            value = self.value(child, depth)
            if not isinstance(key.value, str):
                _fail(self.place(key), "a key must be plain text: quote text that starts with { or [")
            if key.tag == _TAG + "merge":
                merged += value if isinstance(value, Seq) else [value]
            elif key.value in result:
                _fail(self.place(key), f"'{key.value}' is already on line {result.places[key.value].line}: keep one")
            else:
                result[key.value], result.places[key.value] = value, self.place(key)
        for base in merged:
            if not isinstance(base, Map):
                _fail(result.place, "<< merges keys: give it an alias of a mapping")
            for name in [name for name in base if name not in result]:
                result[name], result.places[name] = base[name], base.places[name]
        return result

    def place(self, node: Node) -> Place:
        return Place(self.file, node.start_mark.line + 1)


def _scalar(node: Node) -> Json:
    kind = str(node.tag).removeprefix(_TAG)
    if kind == "null":
        return None
    if kind == "bool":
        return node.value.lower() == "true"
    if kind in ("int", "float") and _NUMBER.fullmatch(node.value) and math.isfinite(number := json.loads(node.value)):
        return number
    # JSON, which is YAML too, writes an emoji as two escapes.
    return node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
