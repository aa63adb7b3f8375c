"""YAML as plain JSON values that remember their lines.

Only what JSON would call a number, a boolean or null is one. `NO`, `yes`, `01234` and `2021-04-03` stay text.
"""

import json
import math
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from heelwork.flow.faults import Faults, Place, fault
from heelwork.flow.text_file import read_text
from heelwork.payloads import Json

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 48
MAX_VALUES = 100_000

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_ODD_TAG = re.compile(r"!(?!!(str|int|float|bool|null|map|seq)\b)")
_TAG = "tag:yaml.org,2002:"
_CUT = re.compile(r"[ \t]+#+[^\s#]")
_FOR_USERS = ("question", "text", "message", "label", "title", "description")


class _Source:
    """Where and how a collection's values were written, by key or index."""

    place: Place
    places: dict[str | int, Place]
    spellings: Mapping[str | int, str] = {}
    """Of its numbers and booleans: `3.10`."""
    cut: Collection[str | int] = ()
    """The unquoted texts that end at a # with no space after it."""


class Map(_Source, dict[str, Json]):
    pass


class Seq(_Source, list[Json]):
    pass


def cut_texts(node: Map) -> list[Place]:
    """Where YAML took the rest of a text for users, such as `#1?`, for a comment."""
    found = [node.places[key] for key in _FOR_USERS if key in node.cut]
    items = node.get("items")
    for names in (node.get("labels"), node.get("enum"), isinstance(items, Map) and items.get("enum")):
        found += [names.places[key] for key in names.cut] if isinstance(names, _Source) else []
    return found


def place_of(node: Map | Seq, *keys: str | int) -> Place:
    """The line of the deepest of these keys that is there."""
    place = node.place
    value: Json = node
    for key in keys:
        if not isinstance(value, Map | Seq) or key not in value.places:
            break
        place, value = value.places[key], value[key]  # type: ignore[index]
    return place


def read_documents(file: Path, faults: Faults | None = None) -> list[Json]:
    """Every document of a file that is not empty. Raises FlowError, but for what `faults` can take."""
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_DEPTH
    yaml.composer.warn_double_anchors = False
    found = Faults() if faults is None else faults
    text = read_text(file, MAX_BYTES)
    try:
        builder = _Builder(file, text, found)
        values = [builder.value(node, 0) for node in yaml.compose_all(text)]
    except MaxDepthExceededError as error:
        raise fault(
            Place(file, error.problem_mark.line + 1), f"nested deeper than {MAX_DEPTH} levels: flatten it"
        ) from None
    except MarkedYAMLError as error:
        line, fix = _cause(error, text.split("\n"))
        raise fault(Place(file, line), f"not valid YAML, {error.problem}: {fix}") from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise fault(
            Place(file, line), f"this line has the control character U+{error.character:04X}: remove it"
        ) from None
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        # ruamel.yaml lets the last three out, for a %YAML version or an escape that does not exist.
        raise fault(Place(file), f"not valid YAML: {str(error).splitlines()[0]}") from None
    if faults is None:
        found.check()
    return [value for value in values if value is not None]


def _cause(error: MarkedYAMLError, lines: list[str]) -> tuple[int, str]:
    """The line to mend, and how. The parser often stumbles only some way after it."""
    line, context = error.problem_mark.line + 1, error.context or ""
    begun = error.context_mark.line + 1 if error.context_mark else line
    for number in range(max(line - 1, 1), min(line, len(lines)) + 1):
        if re.match(r" *(- )?([\w-]*:|-)?\xa0", lines[number - 1]):
            return number, "this line has a no-break space, so type a plain one"
    if "'\\t'" in error.problem:
        return line, "indent with spaces"
    if "escape" in error.problem:
        return line, "put text with a backslash in single quotes"
    if "alias" in error.problem:
        return line, "mark a value above with &name, or quote text that starts with *"
    if "quoted scalar" in context:
        return begun, "close the quote that opens on this line"
    if "flow" in context:
        return line, f"close the bracket that opens on line {begun}, and quote text with , : {{ [ in it"
    if "simple key" in context:
        return begun, "write `key: value`, with a colon and a space"
    if "```" in lines[min(line, len(lines)) - 1]:
        return line, "remove the lines with ```"
    return line, "check the indentation, and quote text with : # { ["


def read_map(file: Path, faults: Faults | None = None) -> Map:
    documents = read_documents(file, faults)
    if not documents:
        raise fault(Place(file, 1), "the file is empty: it must hold one YAML document, with keys at its top")
    if len(documents) != 1 or not isinstance(documents[0], Map):
        raise fault(Place(file, 1), "the file must hold one YAML document, with keys at its top")
    return documents[0]


class _Builder:
    """Expands aliases within a budget, since a few hundred bytes of them can describe gigabytes."""

    def __init__(self, file: Path, text: str, faults: Faults) -> None:
        self.file, self.text, self.faults = file, text, faults
        self.values = self.characters = 0

    def value(self, node: Node, depth: int) -> Json:
        self.values += 1
        self.characters += len(node.value)
        if depth > MAX_DEPTH or self.values > MAX_VALUES or self.characters > 4 * MAX_BYTES:
            raise fault(
                self.place(node), f"with its aliases expanded, the file is past {MAX_VALUES:,} values or too deep"
            )
        if _ODD_TAG.match(self.text, node.start_mark.index):
            # `when: ! insured` would otherwise be read as `when: insured`.
            self.faults.add(self.place(node), "YAML takes a leading ! for a tag: write `not`, or quote the text")
        if isinstance(node, MappingNode):
            return self.map(node, depth + 1)
        if isinstance(node, SequenceNode):
            items = Seq(self.value(item, depth + 1) for item in node.value)
            items.place, items.places = self.place(node), dict(enumerate(map(self.place, node.value)))
            self.note_scalars(items, enumerate(node.value))
            return items
        return _scalar(node)

    def map(self, node: MappingNode, depth: int) -> Map:
        result = Map()
        result.place, result.places = self.place(node), {}
        merged: list[Json] = []
        for key, child in node.value:
            value = self.value(child, depth)
            if not isinstance(key.value, str):
                raise fault(self.place(key), "a key must be plain text: quote text that starts with { or [")
            if key.tag == _TAG + "merge":
                merged += value if isinstance(value, Seq) else [value]
            elif key.value in result:
                first = result.places[key.value].line
                self.faults.add(self.place(key), f"'{key.value}' is already on line {first}: keep one")
            else:
                result[key.value], result.places[key.value] = value, self.place(key)
        self.note_scalars(result, ((key.value, child) for key, child in node.value))
        for base in merged:
            _merge(result, base)
        return result

    def note_scalars(self, collection: Map | Seq, children: Iterable[tuple[str | int, Node]]) -> None:
        plain = {key: child for key, child in children if isinstance(child, ScalarNode) and not child.style}
        collection.spellings = {key: child.value for key, child in plain.items() if child.tag != _TAG + "str"}
        collection.cut = [key for key, child in plain.items() if _CUT.match(self.text, child.end_mark.index)]

    def place(self, node: Node) -> Place:
        return Place(self.file, node.start_mark.line + 1)


def _merge(result: Map, base: Json) -> None:
    if not isinstance(base, Map):
        raise fault(result.place, "<< merges keys: give it an alias of a mapping")
    taken = [name for name in base if name not in result]
    for name in taken:
        result[name], result.places[name] = base[name], base.places[name]
    result.spellings = {**result.spellings, **{name: base.spellings[name] for name in taken if name in base.spellings}}


def _scalar(node: Node) -> Json:
    kind = str(node.tag).removeprefix(_TAG)
    if kind == "null":
        return None
    if kind == "bool" and node.value.lower() in ("true", "false"):
        return node.value.lower() == "true"
    if kind in ("int", "float") and _NUMBER.fullmatch(node.value) and math.isfinite(number := json.loads(node.value)):
        return number
    # JSON, which is YAML too, writes an emoji as two escapes.
    return node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
