"""Dot-paths, and the nested JSON that they address."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from rapidfuzz import fuzz, process

from heelwork.payloads import Json

T = TypeVar("T")


class Namespace(NamedTuple):
    """What a sub-flow's own names stand for in the flow that runs it. The outermost flow's has no prefixes."""

    flow: str = ""
    fields: str = ""
    """The prefix of its fields' names, such as `pets.vet.` for a step `vet` within `each: pets`."""
    steps: str = ""
    """The prefix of its steps' names, such as `vet.`."""
    were: tuple[str, ...] = ()
    """The prefixes that its steps had in earlier versions."""
    shared: frozenset[str] = frozenset()
    """The names that mean the same in every flow of a session."""

    def within(self, flow: str, field: str, step: str, was: Sequence[str]) -> "Namespace":
        were = tuple(f"{name}." for name in self.earlier(step, was))
        return Namespace(flow, f"{self.fields}{field}.", f"{self.steps}{step}.", were)

    def earlier(self, step: str, was: Sequence[str]) -> tuple[str, ...]:
        """The names that one of its steps had in earlier versions."""
        return tuple(prefix + name for prefix in (self.steps, *self.were) for name in (step, *was))[1:100]

    def qualified(self, name: str) -> str:
        return name if name.partition(".")[0] in self.shared else self.fields + name

    def own_field(self, name: str) -> str:
        return name.removeprefix(self.fields)

    def own_step(self, name: str) -> str:
        return name.removeprefix(self.steps)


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
