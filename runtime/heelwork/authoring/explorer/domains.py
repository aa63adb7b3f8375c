"""The values to try for a field: one for each way in which the flow's conditions can come out."""

import ast
import copy
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import islice, product

from heelwork.actions import Refuse
from heelwork.authoring.dialogues import Dialogue
from heelwork.authoring.explorer.atoms import Atom, Slot, atoms_of, parsed, slot_of
from heelwork.authoring.explorer.samples import MAX_MEMBERS, around, finite_values, ordinary
from heelwork.authoring.stubs import name_of, sequence
from heelwork.engine.session import canonical
from heelwork.engine.updates import Updates
from heelwork.engine.values import read
from heelwork.flow.expressions import UNDECIDED, Expression, Values, path_of
from heelwork.flow.model import End, Field, Flow, Goto, Person, Receiving, Rules, Widget
from heelwork.flow.scope import TODAY
from heelwork.paths import Json, dig

MAX_OBJECTS = 256


class Domains:
    def __init__(self, flow: Flow, today: date, dialogues: Sequence[Dialogue]) -> None:
        self.flow, self.today = flow, today
        self.fields = {field.name: field for field in flow.fields.values()}
        self.atoms: dict[str, list[Atom]] = {name: [] for name in self.fields}
        self.opaque: list[Atom] = []
        """Those that the samples may not show every side of."""
        self.inexact = {name for name, field in self.fields.items() if field.parse and not self._is_finite((name, ()))}
        """Fields whose samples prove nothing about their other values."""
        self._seeds = _values_in(dialogues, flow)
        self._feeds: dict[str, list[tuple[tuple[str, ...], Field, bool]]] = {}
        """For each field, the keys in it that are another's choices (True) or default (False)."""
        self._pools: dict[tuple[str, int], list[Json]] = {}
        for atom in atoms_of(flow):
            for name in atom.names:
                self.atoms[name].append(atom)
            if not self._is_exact(atom):
                self.opaque.append(atom)
                self.inexact |= atom.names
        for field in self.fields.values():
            self._note_sources(field)

    def is_decisive(self, name: str) -> bool:
        """Whether more matters about the field than that it is set."""
        return bool(self.atoms[name]) or name in self._feeds or self.fields[name].origin == "list"

    def has_peers(self, name: str) -> bool:
        """Whether its candidates depend on the values of other fields."""
        return any(len(atom.names) > 1 for atom in self.atoms[name])

    def candidates(self, field: Field, rules: Sequence[Rules], values: Values, offered: Json = None) -> list[Json]:
        """First comes a value that lets the flow go on. `offered` are the field's choices, where it has them."""
        view = self._by_name(field, values)
        peers = [(name, keys) for atom in self.atoms[field.name] for name, keys in atom.slots if name != field.name]
        known = [dig(view[name], keys) for name, keys in sorted(peers)]
        near = [value for value in known if isinstance(value, str | int | float)]
        if offered is None:
            pool = [value for each in rules for value in self._pool(field, each, near)]
        elif rules[0].schema.get("type") == "array":
            pool = self._pool(field, rules[0], near, {"items": {"enum": offered}})
        else:
            pool = offered
        kinds: dict[bytes, Json] = {}
        for value in pool if self.is_decisive(field.name) else pool[:1]:
            kinds.setdefault(self._kind(field, value, view), value)
        return sorted(kinds.values(), key=lambda value: _obstacles(self.flow, field, rules, values, value))

    def lengths(self, field: Field) -> list[int]:
        """Of a list: from the least to two, and around those that conditions name."""
        least, most = field.rules.default, field.rules.schema["maximum"]
        named = [int(each) for atom in self.atoms[field.name] for each in atom.constants if type(each) in (int, float)]
        lengths = {least, 1, 2, *named, *(each + 1 for each in named)}
        return sorted(length for length in lengths if least <= length <= most)

    def _kind(self, field: Field, value: Json, view: Values) -> bytes:
        atoms = self.atoms[field.name]
        truths = [atom.expression.evaluate({**view, field.name: value}) for atom in atoms]
        # Where another field's conditions see the value too, only that field can tell which values are alike.
        is_passed_on = field.name in self._feeds or (UNDECIDED in truths and self._is_finite((field.name, ())))
        return canonical([value] if is_passed_on else [repr(truth) for truth in truths])

    def _by_name(self, field: Field, values: Values) -> dict[str, Json]:
        item = (
            field.path[: len(field.owner) + 1] + field.path[len(field.owner) + 1 :].split(".")[0] if field.owner else ""
        )
        view = {TODAY: self.today.isoformat()}
        for name in {name for atom in self.atoms[field.name] for name in atom.names}:
            is_sibling = field.owner and self.fields[name].owner == field.owner
            view[name] = values.get(item + name[len(field.owner or "") :] if is_sibling else name, UNDECIDED)
        return view

    def _pool(self, field: Field, rules: Rules, near: Sequence[Json] = (), more: Json = None) -> list[Json]:
        key = field.name, (field.rules, *field.cases).index(rules) if rules is not field.loose else 0
        if not near and not more and key in self._pools:
            return self._pools[key]
        schema, english = rules.schema | (more or {}), self.flow.language("en")
        usual = [read(each, schema, english) for each in self._seeds.get(field.name, ()) if not more]
        usual = self._fitting(field, rules, [*usual, ordinary(schema, self.today, field.name.rpartition(".")[2])])
        pool = self._fitting(field, rules, self._varied(field, schema, usual[0] if usual else "text", near))
        pool = usual[:1] + pool
        pool = list({canonical(value): value for value in pool}.values())
        if not pool:
            self.inexact.add(field.name)
        if not near and not more:
            self._pools[key] = pool
        return pool

    def _varied(self, field: Field, schema: Json, usual: Json, near: Sequence[Json]) -> Iterator[Json]:
        atoms, feeds = self.atoms[field.name], self._feeds.get(field.name, [])
        inner = {keys for atom in atoms for name, keys in atom.slots if name == field.name} | {
            each[0] for each in feeds
        }
        options = {}
        for keys in sorted(inner):
            part, constants = (
                _within(schema, keys),
                [each for atom in atoms if (field.name, keys) in atom.slots for each in atom.constants],
            )
            fed = [
                value
                for at, target, is_choices in feeds
                if at == keys
                for value in self._fed(target, is_choices, part, dig(usual, keys))
            ]
            is_compared = any((field.name, keys) in atom.slots for atom in atoms)
            sides = (
                list(around(part, [*constants, *near], self.today, dig(usual, keys) or "text")) if is_compared else []
            )
            options[keys] = fed + sides
        yield from options.pop((), ())
        if options:
            options = {
                keys: self._distinct(
                    field, keys, usual, [dig(usual, keys)] * (dig(usual, keys) is not None) + values + [None]
                )
                for keys, values in options.items()
            }
            every = product(*options.values())
            yield from (_with(usual, zip(options, values, strict=True)) for values in islice(every, MAX_OBJECTS))
            if next(every, None):
                self.inexact.add(field.name)

    def _distinct(self, field: Field, keys: tuple[str, ...], usual: Json, values: list[Json]) -> list[Json]:
        """One of each kind, for a part of an object."""
        is_fed = any(at == keys for at, _, _ in self._feeds.get(field.name, ()))
        atoms = [atom for atom in self.atoms[field.name] if (field.name, keys) in atom.slots]
        kinds: dict[bytes, Json] = {}
        for value in values:
            view = {TODAY: self.today.isoformat(), field.name: _with(usual, [(keys, value)])}
            truths = [atom.expression.evaluate(view) for atom in atoms]
            is_valid = field.rules.validator.is_valid(view[field.name])
            kinds.setdefault(
                canonical([value] if is_fed or UNDECIDED in truths else [truths, is_valid, value is None]), value
            )
        return list(kinds.values())

    def _fed(self, target: Field, is_choices: bool, schema: Json, usual: Json) -> list[Json]:
        """What a source may hold, so that the field which it feeds gets each of its own candidates."""
        wanted = self.candidates(target, (*target.cases, target.rules), {})
        if not is_choices:
            return wanted
        if target.rules.schema.get("type") == "array":
            wanted = list({canonical(item): item for items in wanted for item in items}.values())
        if schema.get("items", {}).get("type") == "object" or "properties" in schema.get("items", {}):
            item = usual[0] if usual else {}
            wanted = [item | {"value": value} for value in wanted]
        can_be_empty = any("empty" in step.edges and target in step.asks for step in self.flow.steps)
        return [wanted, *([[]] if can_be_empty else [])]

    def _fitting(self, field: Field, rules: Rules, values: Iterable[Json]) -> list[Json]:
        return [value for value in values if rules.validator.is_valid(value) and value != "" and _parses(field, value)]

    def _note_sources(self, field: Field) -> None:
        for rules in (field.rules, *field.cases):
            for source in filter(None, (rules.choices, rules.default_from)):
                slot = slot_of(path_of(parsed(source.source)) or "", self.fields)
                if slot:
                    self._feeds.setdefault(slot[0], []).append((slot[1], field, source is rules.choices))
                elif source is rules.default_from or not _is_literal(parsed(source.source)):
                    self.inexact.add(field.name)

    def _is_finite(self, slot: Slot) -> bool:
        field = self.fields[slot[0]]
        return finite_values(_within(field.rules.schema, slot[1])) is not None or (
            not slot[1] and field.values is not None and field.rules.schema.get("type") != "array"
        )

    def _is_exact(self, atom: Atom) -> bool:
        reads = atom.expression.reads
        if reads <= self.fields.keys() and all(map(self._is_finite, atom.slots)):
            return True
        if not atom.is_plain:
            return False
        ((name, keys),) = atom.slots
        schema, has_text = (
            _within(self.fields[name].rules.schema, keys),
            any(isinstance(each, str) for each in atom.constants),
        )
        if schema.get("type") == "array":
            members = {each for other in self.atoms[name] for each in other.constants if isinstance(each, str)}
            return len(members) <= MAX_MEMBERS
        if schema.get("format") == "date":
            # Against a fixed day, what can happen depends on the clock.
            return not has_text
        node = parsed(atom.source)
        is_whole = not isinstance(node, ast.Compare) or isinstance(node.ops[0], ast.Eq | ast.NotEq | ast.Is | ast.IsNot)
        is_listed = isinstance(node, ast.Compare) and isinstance(node.comparators[0], ast.List | ast.Tuple)
        is_measured = "len(" in atom.source and bool({"pattern", "format"} & schema.keys())
        return (is_whole or is_listed or not has_text) and not is_measured


def _obstacles(flow: Flow, field: Field, rules: Sequence[Rules], values: Values, value: Json) -> tuple[bool, int]:
    given = _Undecided({**values, field.path: value})
    gates: list[Expression] = [check.that for each in rules for check in each.checks]
    gates += [step.until for step in field.setters if isinstance(step, Widget) and step.until]
    exits = [
        step.when for step in flow.steps if isinstance(step, End | Goto) and step.when and field.path in step.when.reads
    ]
    return any(gate.evaluate(given) is False for gate in gates), sum(each.evaluate(given) is True for each in exits)


class _Undecided(dict[str, Json]):
    def __missing__(self, path: str) -> Json:
        return UNDECIDED


def _parses(field: Field, value: Json) -> bool:
    try:
        return not field.parse or field.parse(copy.deepcopy(value)) is not None
    except Refuse:
        return False


def _is_literal(node: ast.expr) -> bool:
    if isinstance(node, ast.IfExp):
        return _is_literal(node.body) and _is_literal(node.orelse)
    return isinstance(node, ast.List | ast.Tuple) and all(isinstance(item, ast.Constant) for item in node.elts)


def _within(schema: Json, keys: Iterable[str]) -> Json:
    for key in keys:
        schema = dig(schema, ("properties", key))
    return schema if isinstance(schema, dict) else {}


def _with(whole: Json, parts: Iterable[tuple[tuple[str, ...], Json]]) -> Json:
    whole = copy.deepcopy(whole) if isinstance(whole, dict) else {}
    for (*parents, key), value in parts:
        node = whole
        for parent in parents:
            if not isinstance(node.get(parent), dict):
                node[parent] = {}
            node = node[parent]
        node.pop(key, None)
        node.update({} if value is None else {key: value})
    return whole


def _values_in(dialogues: Sequence[Dialogue], flow: Flow) -> dict[str, list[Json]]:
    """The author's own answers and stubs make the most natural samples, and pass the strictest patterns."""
    found: list[tuple[Field | None, Json]] = []
    for dialogue in dialogues:
        turns = [turn for turn in dialogue.turns if not turn.rejected and not turn.error]
        for given in [dialogue.host, *(turn.start or turn.continue_ or turn.reset or {} for turn in turns)]:
            updates = Updates(flow, lambda *_, **__: None)
            updates.add_all(given.items())
            found += [
                (updates.field(path), value)
                for path, pieces in updates.pieces.items()
                for keys, value in pieces
                if not keys
            ]
        for step in flow.steps:
            if isinstance(step, Receiving):
                answers = [*sequence(dialogue.stubs.get(name_of(step))), *(turn.payload for turn in turns)]
                found += [(field, dig(answer, step.picks[field.path])) for field in step.sets for answer in answers]
            elif isinstance(step, Person):
                found += [(field, turn.record) for field in step.sets[1:] for turn in turns]
    values: dict[str, list[Json]] = {}
    for field, value in found:
        if field and value not in (None, [], *values.get(field.name, ())):
            values.setdefault(field.name, []).append(value)
    return values
