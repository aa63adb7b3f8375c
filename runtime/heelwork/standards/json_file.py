"""Reads JSON that someone else wrote, so that each fault in it can be given with its line."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path

from heelwork.flow.document import Map, Seq
from heelwork.flow.faults import Place, fault
from heelwork.flow.text_file import read_text
from heelwork.payloads import Json

MAX_DEPTH = 32
_TOO_DEEP = f"nested deeper than {MAX_DEPTH} levels"
_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[][{}\n]|[^][{}\s,:"]+')

Token = tuple[str, Place]


def read_json(file: Path, max_bytes: int) -> Json:
    """Strict JSON, whose objects and arrays remember their lines."""
    text = read_text(file, max_bytes)
    try:
        # The library judges the syntax, but tells no lines: those come from a second pass over what it has accepted.
        json.loads(text)
    except json.JSONDecodeError as error:
        raise fault(Place(file, error.lineno), f"not valid JSON: {_cause(error)}") from None
    except ValueError:
        raise fault(Place(file), "not valid JSON: a number is too long") from None
    except RecursionError:
        raise fault(Place(file), _TOO_DEEP) from None
    tokens = _tokens(file, text)
    return _value(next(tokens), tokens, 0)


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


def _tokens(file: Path, text: str) -> Iterator[Token]:
    """The brackets, keys and plain values of valid JSON."""
    place = Place(file, 1)
    for token in _TOKEN.finditer(text):
        if token[0] == "\n":
            place = Place(file, place.line + 1)
        else:
            yield token[0], place


def _value(first: Token, rest: Iterator[Token], depth: int) -> Json:
    text, place = first
    if depth > MAX_DEPTH:
        raise fault(place, _TOO_DEEP)
    if text not in ("{", "["):
        return _plain(first)
    node: Json = Map() if text == "{" else Seq()
    node.place, node.places = place, {}
    while (token := next(rest))[0] not in ("}", "]"):
        if isinstance(node, Seq):
            node.places[len(node)] = token[1]
            node.append(_value(token, rest, depth + 1))
            continue
        key, token = _plain(token), next(rest)
        if key in node:
            raise fault(token[1], f"{key!r} is already on line {node.places[key].line}: keep one")
        node[key], node.places[key] = _value(token, rest, depth + 1), token[1]
    return node


def _plain(token: Token) -> Json:
    value, place = json.loads(token[0]), token[1]
    if isinstance(value, float) and not math.isfinite(value):
        raise fault(place, "not valid JSON: a number must be finite")
    if isinstance(value, str) and value.encode("utf-8", "replace").decode() != value:
        raise fault(place, "not valid Unicode: a \\u escape is half of a pair")
    return value
