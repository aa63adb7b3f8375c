"""Dot-paths, and the nested JSON that they address."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import TypeVar

from rapidfuzz import fuzz, process

from heelwork.payloads import Json

T = TypeVar("T")


def without_item(step_id: str) -> str:
    """A step's name, from an id such as `quote@pets.1`."""
    return step_id.partition("@")[0]


def nest(flat: Mapping[str, Json]) -> dict[str, Json]:
    """Turns {"a.b": 1} into {"a": {"b": 1}}. A list must come before the paths of its items."""
    tree: dict[str, Json] = {}
    for path, value in flat.items():
        if "." not in path:
            tree[path] = value
            continue
        *parents, name = path.split(".")
        node = tree
        for parent in parents:
            node = node[int(parent)] if isinstance(node, list) else node.setdefault(parent, {})
        node[name] = value
    return tree


def dig(tree: Json, names: Iterable[str]) -> Json:
    """What is at these keys and indexes, or None."""
    for name in names:
        if isinstance(tree, dict):
            tree = tree.get(name)
        elif isinstance(tree, list) and name.isdecimal() and len(name) < 10 and int(name) < len(tree):
            tree = tree[int(name)]
        else:
            return None
    return tree


def find(tree: Json, names: Sequence[str]) -> Json:
    """As `dig`, in someone else's JSON, where a key at any depth may have dots of its own. The longest key wins."""
    if not names:
        return tree
    for length in range(len(names), 0, -1):
        child = dig(tree, [".".join(names[:length])])
        if child is not None and (found := find(child, names[length:])) is not None:
            return found
    return None


def of_first_item(path: str) -> str:
    """The path as a loaded flow has it, where each list has one item."""
    return re.sub(r"\.[0-9]+(?=\.|$)", ".0", path)


def without(facts: Mapping[str, T], names: Container[str]) -> dict[str, T]:
    return {name: fact for name, fact in facts.items() if name not in names}


def nearest(name: str, known: Iterable[str], cutoff: int = 0) -> str | None:
    match = process.extractOne(name[:100], list(known), scorer=_likeness, processor=str.lower, score_cutoff=cutoff)
    return match[0] if match else None


def _likeness(name: str, path: str, **_: object) -> float:
    return max(fuzz.ratio(name, path), fuzz.ratio(name, path.rpartition(".")[2]) - 1)


def without_indexes(path: str) -> str:
    """The path as its author wrote it: `pets.name` for `pets.1.name`."""
    return ".".join(name for name in path.split(".") if not name.isdecimal())


def is_within(path: str, holder: str) -> bool:
    return path == holder or path.startswith(f"{holder}.")
