"""Finds the field that each of a call's keys means, however it is nested or dotted."""

import copy
import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from heelwork.flow.compiled import Flow
from heelwork.flow.model import Field
from heelwork.flow.paths import dig, nearest, without_indexes
from heelwork.payloads import Json, same, unpacked, unstated

Keys = tuple[str, ...]
Refuse = Callable[..., None]
_MAX_UNKNOWN = 50


class Updates:
    """A call's values by leaf path. `flow` is as loaded, so each list's item 0 stands for all."""

    def __init__(self, flow: Flow, refuse: Refuse) -> None:
        self.flow, self.refuse = flow, refuse
        self.pieces: dict[str, list[tuple[Keys, Json]]] = {}
        """Each spelling of a field's value, or of a part of it."""
        self.sizes: dict[str, int] = {}
        """Of the lists that were given as arrays."""
        self.strays: list[str] = []
        """The paths whose values found no field."""
        self._unknown = 0

    def add_all(self, updates: Iterable[tuple[str, Json]]) -> None:
        for key, value in updates:
            if (field := self.flow.fields.get(key)) and field.origin != "list":
                self.pieces.setdefault(key, []).append(((), value))
            else:
                self._add(split(key), value)

    def field(self, path: str) -> Field | None:
        return self.flow.fields.get(self.shape(path))

    def shape(self, path: str) -> str:
        """The path as the loaded flow has it. An index that is absurdly long is left to be unknown."""
        if not self.flow.lists:
            return path
        return ".".join(
            "0" if name.isascii() and name.isdecimal() and len(name) < 5 else name for name in path.split(".")
        )

    def current(self, names: Keys) -> Keys:
        """A path that a `was` names, as the flow names it now. A caller may hold an older tool definition."""
        for length in range(min(len(names), 50), 0, -1) if (earlier := _earlier_paths(self.flow)) else ():
            if new := earlier.get(without_indexes(".".join(names[:length]))):
                indexes = (name for name in names[:length] if name.isdecimal())
                return (*(next(indexes, name) if name.isdecimal() else name for name in new), *names[length:])
        return names

    def unknown(self, path: str) -> None:
        self._unknown += 1
        if self._unknown > _MAX_UNKNOWN:
            return
        known = [each.path for each in self.flow.fields.values() if each.writable]
        name = path[:80] if self.flow.spec.keep_intent else "?"
        self.refuse(name, "unknown_field", "There is no such field. The nearest is {name}.", name=nearest(path, known))

    def _was_nested(self, path: str) -> bool:
        return any(old.startswith(f"{without_indexes(path)}.") for old in _earlier_paths(self.flow))

    def _add(self, names: Keys, value: Json) -> None:
        if unstated(value):
            return
        names = self.current(names)
        for length in range(1, min(len(names), 50) + 1):
            path = ".".join(names[:length])
            if (field := self.field(path)) and field.origin != "list":
                self.pieces.setdefault(path, []).append((names[length:], value))
                return
        self._add_parts(names, unpacked(value))

    def _add_parts(self, names: Keys, value: Json) -> None:
        path = ".".join(names)
        is_group = self.shape(path) in self.flow.groups
        if isinstance(value, dict) and (is_group or self._was_nested(path)):
            for key, item in sorted(value.items()):
                self._add(names + split(key), item)
        elif not is_group:
            self.strays.append(path)
            self.unknown(path)
        elif isinstance(value, list) and self.field(path):
            self.sizes[path] = len(value)
            for index, item in enumerate(value):
                self._add((*names, str(index)), item)
        else:
            self.strays.append(path)
            leaves = [self.flow.fields[leaf] for leaf in self.flow.groups[self.shape(path)]]
            names_within = ", ".join(leaf.path.rpartition(".")[2] for leaf in leaves if leaf.writable)
            self.refuse(path, "invalid", "Give its parts by name: {names}.", names=names_within)


@lru_cache(256)
def _earlier_paths(flow: Flow) -> dict[str, Keys]:
    """Each earlier name of a field or a list that is no longer in use, with its path."""
    in_use = {without_indexes(path) for path in (*flow.fields, *flow.groups)}
    paths: dict[str, Keys] = {}
    for field in flow.fields.values():
        for old in field.was:
            paths[old] = tuple(field.path.split("."))
    return {old: new for old, new in paths.items() if old not in in_use}


def split(key: str) -> Keys:
    names = re.sub(r"\[([0-9]+)\]", r".\1", key.strip()).split(".")
    return tuple((name.lstrip("0") or "0") if name.isdecimal() else name for name in names)


def merged(current: Json, pieces: list[tuple[Keys, Json]]) -> Json:
    """An object or array with these parts changed. Raises ValueError if two disagree, IndexError if one is nowhere."""
    leaves = sorted(((*leaf, len(keys)) for keys, value in pieces for leaf in _leaves(keys, value)), key=_position)
    root = {"": copy.deepcopy(current)}
    for keys, value, dotted in leaves:
        _put(root, ("", *keys), copy.deepcopy(value), dotted)
    if not all(same(dig(root[""], keys), value) for keys, value, _ in leaves):
        raise ValueError
    return root[""]


def _position(leaf: tuple[Keys, Json, int]) -> list[tuple[int, str]]:
    return [(len(key), key) for key in leaf[0]]


def _leaves(keys: Keys, value: Json) -> Iterable[tuple[Keys, Json]]:
    if isinstance(value, dict):
        return [leaf for key, item in value.items() if not unstated(item) for leaf in _leaves((*keys, key), item)]
    return [(keys, value)]


def _put(node: Json, keys: Keys, value: Json, dotted: int) -> None:
    """A number makes a list only in the `dotted` keys after the first: beyond them it is an object's own key."""
    key: Json = keys[0]
    if isinstance(node, list):
        if not key.isdecimal() or len(key) > 6 or (key := int(key)) > len(node):
            raise IndexError
        node.extend([None] * (key == len(node)))
    if len(keys) == 1:
        node[key] = value
        return
    if not isinstance(child := node[key] if isinstance(node, list) else node.get(key), dict | list):
        child = node[key] = [] if dotted > 0 and keys[1].isdecimal() else {}
    _put(child, keys[1:], value, dotted - 1)
