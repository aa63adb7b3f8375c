"""The values to try for a field: one for each way in which the flow's conditions can come out."""

import ast
from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import date
from functools import cache

from heelwork.authoring.dialogues import Dialogue
from heelwork.authoring.explorer.atoms import Atom, Slot, atoms_of
from heelwork.authoring.explorer.pools import Pools, distinct
from heelwork.authoring.explorer.samples import MAX_MEMBERS, finite_values, within
from heelwork.authoring.explorer.seeds import seeds_of
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import UNDECIDED, Values
from heelwork.flow.model import Field, Rules
from heelwork.flow.paths import dig
from heelwork.flow.scope import TODAY
from heelwork.flow.syntax import parsed, path_of
from heelwork.payloads import Json, canonical


class Domains:
    def __init__(self, flow: Flow, today: date, dialogues: Sequence[Dialogue]) -> None:
        self._flow, self._today = flow, today
        self.fields = {field.name: field for field in flow.fields.values()}
        atoms = atoms_of(flow)
        self._atoms = {name: [atom for atom in atoms if name in atom.names] for name in self.fields}
        self._pools = Pools(flow, today, self._atoms, seeds_of(dialogues))
        self._usual_pool = cache(self._pools.of)
        self.opaque = [atom for atom in atoms if not self._is_exact(atom)]
        """Those that the samples may not show every side of."""
        self.inexact = self._pools.incomplete
        """Fields whose samples prove nothing about their other values."""
        self.inexact.update(*(atom.names for atom in self.opaque))
        self.inexact.update(name for name, field in self.fields.items() if self._is_computed(field))
        self.inexact.update(flow.fields[path].name for path in _made_into_rows(flow))

    def is_decisive(self, name: str) -> bool:
        """Whether more matters about the field than that it is set."""
        return bool(self._atoms[name]) or name in self._pools.feeds or self.fields[name].origin == "list"

    def has_peers(self, name: str) -> bool:
        """Whether its candidates depend on the values of other fields."""
        return any(len(atom.names) > 1 for atom in self._atoms[name])

    def candidates(
        self, field: Field, rules: Sequence[Rules], values: Values, offered: Json = None, used: Sequence[Json] = ()
    ) -> list[Json]:
        """First comes one that lets the flow go on. `offered` are its choices, and `used` its earlier answers."""
        view = self._by_name(field, values)
        pool = self._pool(field, rules, view, offered)
        if used:
            # The same answer again would only find the results that were recorded for it.
            is_free = offered is None and field.name not in self._pools.feeds
            pool = sorted(pool + (self._pools.spare(field, rules[0]) if is_free else []), key=used.__contains__)
        kinds = distinct(pool, lambda value: self._kind(field, value, view))
        return sorted(kinds, key=lambda value: self._obstacles(field, rules, values, value)) if kinds[1:] else kinds

    def lengths(self, field: Field) -> list[int]:
        """Of a list: up to two, and around those that conditions name."""
        least, most = field.rules.default, field.rules.schema["maximum"]
        named = [int(each) for atom in self._atoms[field.name] for each in atom.constants if type(each) in (int, float)]
        lengths = {least, 1, 2, *named, *(each + 1 for each in named)}
        return sorted(length for length in lengths if least <= length <= most)

    def _pool(self, field: Field, rules: Sequence[Rules], view: Values, offered: Json) -> list[Json]:
        if offered is not None and rules[0].schema.get("type") != "array":
            return list(offered)
        peers = {slot for atom in self._atoms[field.name] for slot in atom.slots if slot[0] != field.name}
        near = [value for name, keys in sorted(peers) if isinstance(value := dig(view[name], keys), str | int | float)]
        if near or offered is not None:
            return [value for each in rules for value in self._pools.of(field, each, near, offered)]
        return [value for each in rules for value in self._usual_pool(field, each)]

    def _kind(self, field: Field, value: Json, view: Values) -> Hashable:
        truths = tuple(atom.expression.evaluate({**view, field.name: value}) for atom in self._atoms[field.name])
        # Where the value matters only together with another, that one tells which values are alike.
        is_passed_on = field.name in self._pools.feeds or (UNDECIDED in truths and self._is_finite((field.name, ())))
        return canonical(value) if is_passed_on else truths

    def _by_name(self, field: Field, values: Values) -> dict[str, Json]:
        """What the field's conditions read. In a list, that is the field's own item."""
        view = {TODAY: self._today.isoformat()}
        for name in {name for atom in self._atoms[field.name] for name in atom.names}:
            view[name] = values.get(field.item.concrete(name) if field.item else name, UNDECIDED)
        return view

    def _obstacles(self, field: Field, rules: Sequence[Rules], values: Values, value: Json) -> tuple[bool, int]:
        """Whether the value would be turned down, and how many ways out of the flow it would open."""
        given = defaultdict(lambda: UNDECIDED, {TODAY: self._today.isoformat(), **values, field.path: value})
        gates = [check.that for each in rules for check in each.checks]
        gates += [step.until for step in field.setters if step.until]
        exits = [step.when for step in self._flow.steps if step.when and (step.ends or "goto" in step.edges)]
        opened = sum(field.path in each.reads and each.evaluate(given) is True for each in exits)
        return any(gate.evaluate(given) is False for gate in gates), opened

    def _is_computed(self, field: Field) -> bool:
        """Whether code, or an expression, decides which values its conditions get to see."""
        sources = [parsed(rules.choices.source) for rules in (field.rules, *field.cases) if rules.choices]
        is_derived = not all(path_of(source) or _is_literal(source) for source in sources)
        return self.is_decisive(field.name) and (is_derived or field.parse is not None)

    def _is_finite(self, slot: Slot) -> bool:
        field = self.fields[slot[0]]
        is_listed = not slot[1] and field.values is not None and field.rules.schema.get("type") != "array"
        return is_listed or finite_values(within(field.rules.schema, slot[1])) is not None

    def _is_exact(self, atom: Atom) -> bool:
        if atom.expression.reads <= self.fields.keys() and all(map(self._is_finite, atom.slots)):
            return True
        if not atom.is_plain:
            return False
        ((name, keys),) = atom.slots
        schema = within(self.fields[name].rules.schema, keys)
        has_text = any(isinstance(each, str) for each in atom.constants)
        if schema.get("type") == "array":
            members = {each for other in self._atoms[name] for each in other.constants}
            return len(members) <= MAX_MEMBERS and (not has_text or "items" not in schema or _is_of_words(schema))
        if schema.get("format") == "date":
            # Against a fixed day, what can happen depends on the clock.
            return not has_text
        is_constrained = bool({"pattern", "format"} & schema.keys())
        return _is_equality(parsed(atom.source)) if has_text else not (is_constrained and "len(" in atom.source)


def _made_into_rows(flow: Flow) -> set[str]:
    """The paths from which a list is filled, or from which choices are worked out. Other values give other rows."""
    fields = flow.fields.values()
    choices = [rules.choices for field in fields for rules in field.choosing if rules.choices]
    computed = [
        each for each in choices if _has_loop_or_index(each.source) or flow.with_sources(each.reads) != each.reads
    ]
    sources = [*computed, *(field.rows for field in fields if field.rows)]
    return flow.with_sources(path for each in sources for path in each.reads)


def _has_loop_or_index(source: str) -> bool:
    return any(isinstance(node, ast.comprehension | ast.Subscript) for node in ast.walk(parsed(source)))


def _is_of_words(schema: Json) -> bool:
    return "enum" in schema["items"] or schema["items"].keys() <= {"type"}


def _is_equality(node: ast.expr) -> bool:
    match node:
        case ast.Compare(_, [ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot()]):
            return True
        case ast.Compare(_, [ast.In() | ast.NotIn()], [ast.List() | ast.Tuple()]):
            return True
    return False


def _is_literal(node: ast.expr) -> bool:
    if isinstance(node, ast.IfExp):
        return _is_literal(node.body) and _is_literal(node.orelse)
    return isinstance(node, ast.List | ast.Tuple) and all(isinstance(item, ast.Constant) for item in node.elts)
