"""What names mean at one point of a flow.

Scopes chain. Within a sub-flow, `email` is `sign_in.email`; within a list's item, `drivers.name` is `drivers.1.name`.
"""

import keyword
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from operator import itemgetter

from heelwork.flow.expressions import UNDECIDED, Expression, Keys, Values, compile_expression
from heelwork.flow.faults import Faults, Place, unknown
from heelwork.flow.field_shapes import Shapes
from heelwork.flow.language import PLACEHOLDER
from heelwork.flow.model import MEMORY, Item, Part, Selection, Step, Text
from heelwork.flow.paths import Namespace, dig, nest
from heelwork.flow.shapes import Shape, within
from heelwork.flow.spec import FieldSpec, Spec
from heelwork.flow.syntax import ExpressionError
from heelwork.payloads import Json

TODAY, SESSION_ID = "today", "sessionId"
NOW = "$now"
"""Where a session's values have `now`. A field may have that name too, and is then what the name means."""
RESERVED = (TODAY, SESSION_ID, "true", "false", "null")
_BUILT_IN = {TODAY: (TODAY, "date"), "now": (NOW, "date-time"), SESSION_ID: (SESSION_ID, "string")}
_BROKEN = Expression("", lambda _: UNDECIDED, frozenset())


@dataclass
class Declared:
    """A leaf or a list, before it is compiled."""

    name: str
    lineage: "list[tuple[FieldSpec, Scope]]"
    """From the outermost field that holds it, to itself."""

    @property
    def spec(self) -> FieldSpec:
        return self.lineage[-1][0]

    @property
    def scope(self) -> "Scope":
        return self.lineage[-1][1]

    @property
    def is_list(self) -> bool:
        return self.spec.fields is not None


@dataclass
class Scope:
    faults: Faults
    find_function: Callable[[str, Place], Callable[..., Json] | None]
    declared: dict[str, Declared] = field(default_factory=dict)
    groups: dict[str, list[str]] = field(default_factory=dict)
    shapes: Shapes = field(default_factory=Shapes)
    compiled: list[tuple[Place, Expression]] = field(default_factory=list)
    """Their types are judged once all fields are compiled."""
    built_ins: set[str] = field(default_factory=set)
    """Which of TODAY, NOW and SESSION_ID the flow reads."""
    anothers: frozenset[str] = frozenset()
    """The names of the fields that ask for one more item."""
    item: Item | None = None
    namespace: Namespace = Namespace()  # noqa: RUF009
    caller: "tuple[Step, Scope] | None" = None
    """Among a sub-flow's steps: the step that runs it, and that step's scope."""

    def inside(self, list_path: str, index: int) -> "Scope":
        return replace(self, item=Item(list_path, index, self.item))

    def entering(self, namespace: Namespace, caller: Step | None = None) -> "Scope":
        return replace(self, namespace=namespace, caller=(caller, self) if caller else None)

    def declare(self, fields: Mapping[str, FieldSpec | None], sizes: Mapping[str, int], above: Declared | None) -> None:
        prefix, lineage = (f"{above.name}.", above.lineage) if above else ("", [])
        for key, spec in fields.items():
            if spec is None:
                continue
            if prefix == self.namespace.fields and key in RESERVED:
                self.faults.add(spec.at(), f"'{key}' has a meaning of its own in expressions: rename the field")
                continue
            if not re.fullmatch(r"[^\W\d][\w-]*", key):
                self.faults.add(
                    spec.at(), f"'{key}' cannot name a field: use letters, digits and _, and nest with `fields`"
                )
                continue
            self._declare(Declared(prefix + key, [*lineage, (spec, self)]), sizes)

    def _declare(self, declared: Declared, sizes: Mapping[str, int]) -> None:
        spec, path = declared.lineage[-1][0], self._of_item(declared.name)
        if spec._namespace:
            self.entering(spec._namespace).declare(spec.fields or {}, sizes, declared)
            return
        if spec.fields is None or spec.type == "array":
            self.declared[path] = declared
            for dot in re.finditer(r"\.", path):
                self.groups.setdefault(path[: dot.start()], []).append(path)
        if spec.fields is None:
            return
        if not spec.fields:
            self.faults.add(spec.at("fields"), "'fields' is empty: declare some, or remove the key")
        if spec.type not in (None, "object", "array") or (spec.type != "array" and (spec.minItems or spec.maxItems)):
            self.faults.add(spec.at("type"), "with `fields`, write `type: array` for a list, and otherwise no type")
        if spec.type != "array":
            self.declare(spec.fields, sizes, declared)
        else:
            self.groups.setdefault(path, [])
            for index in range(sizes.get(path, 1)):
                self.inside(path, index).declare(spec.fields, sizes, declared)

    def concrete(self, name: str) -> str:
        """The path that an author's name means here."""
        return self._of_item(self.namespace.qualified(name))

    def _of_item(self, name: str) -> str:
        return self.item.concrete(name) if self.item else name

    def leaves(self, name: str) -> dict[str, str]:
        """The fields at or under a name, each by its path as seen from here. Raises ExpressionError if none.

        A sub-flow's fields are no part of the list's item that it runs for, and neither is the question that adds to
        a list within the item: they count only under their own name.
        """
        whole = f"{self.namespace.qualified(name)}."
        return {
            seen: path
            for seen, path in self.under(name).items()
            if whole.startswith(self.declared[path].scope.namespace.fields)
            and not (path.endswith(MEMORY) or (seen != name and self._adds_to_an_item(self.declared[path])))
        }

    def _adds_to_an_item(self, declared: Declared) -> bool:
        return declared.name in self.anothers and declared.scope.item is not None

    def under(self, name: str) -> dict[str, str]:
        path = self._meant(name)
        if not self.is_path(name) or re.search(r"\.\d", name):
            raise ExpressionError(self._unknown(name))
        paths = [path] * (path in self.declared) + self.groups.get(path, [])
        return {name + leaf[len(path) :]: leaf for leaf in paths}

    def _meant(self, name: str) -> str:
        """Within an item, the name of its list means that item."""
        path = self.concrete(name)
        items = self.item.chain if self.item else ()
        return next((item.path for item in items if item.list_path == path), path)

    def _unknown(self, name: str) -> str:
        every = (each.name for each in self.declared.values())
        names = {self.namespace.own_field(each) for each in every if each.startswith(self.namespace.fields)}
        if name in names:
            return f"'{name}' belongs to a list's item: use it inside `each`"
        if "," in name:
            return f"'{name}' is not a path: write a list as [{name}]"
        return unknown("path", name, sorted(names | {name.rpartition(".")[0] for name in names} - {""}))

    def paths(self, names: list[str], spec: Spec, *keys: str) -> dict[str, str]:
        found: dict[str, str] = {}
        for index, name in enumerate(names):
            try:
                found |= self.leaves(name)
            except ExpressionError as error:
                self.faults.add(spec.at(*keys, index), str(error))
        return found

    def resolve(self, path: str, keys: Keys = None) -> Expression:
        if path in _BUILT_IN and not self.is_path(path):
            name, kind = _BUILT_IN[path]
            self.built_ins.add(name)
            return Expression(path, itemgetter(name), frozenset(), lambda: Shape(kind))
        holder, *inner = self._holder(path)
        parts = Selection(part for part in self._parts(holder) if _is_wanted(part.name[len(holder) :], keys))
        shape = partial(self._shape, holder, inner)
        if inner:
            whole = parts[0].expression.evaluate
            return Expression(path, lambda values: _within(whole(values), inner), parts.reads, shape)
        if len(parts) == 1 and parts[0].name == path:
            return parts[0].expression
        return Expression(path, lambda values: _assembled(parts, values, path), parts.reads, shape)

    def _shape(self, name: str, keys: list[str]) -> Shape:
        return within(self.shapes.of(self._meant(name)), name, keys)

    def _holder(self, path: str) -> list[str]:
        """Splits a path that leads into a field of type object: the field, then the keys."""
        names = path.split(".")
        for length in range(1, len(names)):
            holder = self.declared.get(self.concrete(name := ".".join(names[:length])))
            if holder and (holder.spec.type == "object" or holder.spec.value is not None):
                return [name, *names[length:]]
        return [path]

    def _parts(self, name: str) -> Selection:
        return Selection(self.part(seen, path) for seen, path in self.leaves(name).items())

    def part(self, name: str, path: str) -> Part:
        read = (lambda values: _empty_items(values[path])) if self.declared[path].is_list else itemgetter(path)
        return Part(name, Expression(name, read, frozenset([path]), partial(self.shapes.of, path)), path)

    def expression(self, source: str, place: Place, *, condition: bool = False) -> Expression:
        try:
            expression = compile_expression(source, self, condition=condition)
        except ExpressionError as error:
            self.faults.add(place, self._unspeakable(source) or str(error))
            return _BROKEN
        self.compiled.append((place, expression))
        return expression

    def _unspeakable(self, source: str) -> str | None:
        for path in re.findall(r"[\w.-]+", source):
            if self.is_path(path) and ("-" in path or any(map(keyword.iskeyword, path.split(".")))):
                return f"an expression cannot name '{path}', which has a hyphen or a reserved word: rename the field"
        return None

    def is_path(self, name: str) -> bool:
        return self.concrete(name) in self.declared or self.concrete(name) in self.groups

    def condition(self, source: str | None, place: Place) -> Expression | None:
        return None if source is None else self.expression(source, place, condition=True)

    def selection(self, picks: list[str] | dict[str, str], spec: Spec, key: str) -> Selection:
        for index, name in enumerate(picks):
            if isinstance(picks, list) and not re.fullmatch(r"[\w.-]+", name):
                fix = "write paths as [a, b], and expressions as {name: a + b}"
                self.faults.add(spec.at(key, index), f"'{name}' is not a path: {fix}")
                return Selection()
            if isinstance(picks, dict) and any(name.startswith(f"{other}.") for other in picks):
                self.faults.add(spec.at(key, name), f"'{name}' lies within another of these names: rename one")
        if isinstance(picks, dict):
            return Selection(part for name in picks for part in self._named(name, picks[name], spec.at(key, name)))
        return Selection(
            part for index, name in enumerate(picks) for part in self._named(name, name, spec.at(key, index))
        )

    def _named(self, name: str, source: str, place: Place) -> list[Part]:
        if self.is_path(source):
            return [part._replace(name=name + part.name[len(source) :]) for part in self._parts(source)]
        return [Part(name, self.expression(source, place), None)]

    def text(self, source: str | None, place: Place) -> Text | None:
        if source is None:
            return None
        names = dict.fromkeys(PLACEHOLDER.findall(source))
        for name in [name for name in names if "{{" + name + "}}" in source]:
            self.faults.add(place, f"a placeholder has single braces: write {{{name}}}")
        return Text(source, Selection(self._slot(name, place) for name in names), place, self.namespace.flow)

    def _slot(self, name: str, place: Place) -> Part:
        try:
            expression = self.resolve(name)
        except ExpressionError as error:
            self.faults.add(place, str(error))
            expression = _BROKEN
        return Part(name, expression, path if (path := self.concrete(name)) in self.declared else None)


def _is_wanted(within: str, keys: Keys) -> bool:
    """Whether a part of a list, such as `.0.name`, lies under one of these keys of its items."""
    names = within.split(".")[1:]
    return keys is None or len(names) < 2 or not names[0].isdecimal() or names[1] in keys


def _empty_items(count: Json) -> Json:
    return [{} for _ in range(count)] if isinstance(count, int) else count


def _within(value: Json, keys: list[str]) -> Json:
    return value if value is UNDECIDED else dig(value, keys)


def _assembled(parts: Selection, values: Values, path: str) -> Json:
    if any(part.expression.evaluate(values) is UNDECIDED for part in parts):
        return UNDECIDED
    return dig(nest(parts.pick(values)), path.split("."))
