"""The values that fit a field, and lie on each side of what its conditions compare it with."""

import copy
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import islice, product
from typing import NamedTuple

from heelwork.actions import Refuse
from heelwork.authoring.explorer.atoms import Atom, slot_of
from heelwork.authoring.explorer.samples import COMMON_TEXTS, around, ordinary, others, within
from heelwork.authoring.explorer.sketches import Sketches
from heelwork.flow.choices import offered
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import Field, Part, Rules
from heelwork.flow.paths import dig
from heelwork.flow.scope import TODAY
from heelwork.flow.syntax import parsed, path_of
from heelwork.payloads import Json, canonical
from heelwork.values.context import Context, Unreadable
from heelwork.values.reading import read

MAX_OBJECTS = 256

Keys = tuple[str, ...]


class Feed(NamedTuple):
    """A field, or a part of it, that is another's default, its choices or its passed value."""

    keys: Keys
    target: Field
    is_choices: bool


class Pools:
    def __init__(
        self, flow: Flow, today: date, atoms: Mapping[str, list[Atom]], seeds: Mapping[str, list[Json]]
    ) -> None:
        self._flow, self._today, self._atoms, self._seeds = flow, today, atoms, seeds
        self._sketches = Sketches(flow)
        self._triggers = {flow.source_of(flow.fields[path]).path for path in flow.triggers}
        self.incomplete: set[str] = set()
        """Fields for which no value was found, or too many."""
        self.feeds: dict[str, list[Feed]] = {}
        for field in flow.fields.values():
            for rules in (field.rules, *field.cases):
                for source in filter(None, (rules.choices, rules.default_from)):
                    path = path_of(parsed(source.source))
                    if slot := path and slot_of(field.namespace.qualified(path), atoms):
                        self.feeds.setdefault(slot[0], []).append(Feed(slot[1], field, source is rules.choices))
        # From the last, so that it is known by then whether anything depends on what a step passes on.
        for step in reversed([step for step in flow.passings if not step.is_implied]):
            for part in step.passes:
                self._add_passed(flow.fields[part.name], part)

    def _add_passed(self, target: Field, part: Part) -> None:
        if not ((self._atoms[target.name] or target.name in self.feeds) and part.expression.reads):
            return
        source = self._flow.fields[part.path].name if part.path else None
        if source and not self._leads_to(target.name, source):
            self.feeds.setdefault(source, []).append(Feed((), target, False))
        else:
            self.incomplete.add(target.name)

    def _leads_to(self, name: str, other: str) -> bool:
        return name == other or any(self._leads_to(feed.target.name, other) for feed in self.feeds.get(name, ()))

    def of(self, field: Field, rules: Rules, near: Sequence[Json] = (), items: Json = None) -> list[Json]:
        """`near` are further constants. `items` are the choices of a multi-select."""
        schema = rules.schema if items is None else rules.schema | {"items": {"enum": items}}
        context = Context(self._flow.language("en"), zone=self._flow.zone)
        seeds = [read(each, schema, context) for each in self._seeds.get(field.name, ())]
        seeds = [each for each in seeds if not isinstance(each, Unreadable)]
        name = field.name.rpartition(".")[2]
        sketched, plain = (ordinary(each, self._today, name) for each in (self._sketches.filled(field, schema), schema))
        usual = _fitting(field, rules, [*(seeds if items is None else ()), sketched, plain])[:1]
        usual = usual or _fitting(field, rules, COMMON_TEXTS)[:1]
        varied = _fitting(field, rules, self._varied(field, schema, [*usual, plain][0], near))
        pool = distinct(varied + usual if self._offers_a_trigger(field) else usual + varied)
        if not pool:
            self.incomplete.add(field.name)
        return pool

    def _offers_a_trigger(self, field: Field) -> bool:
        """Then the rows with two choices go first."""
        return any(feed.is_choices and feed.target.path in self._triggers for feed in self.feeds.get(field.name, ()))

    def spare(self, field: Field, rules: Rules) -> list[Json]:
        """Other values, for a question that is asked again."""
        return _fitting(field, rules, [*self._seeds.get(field.name, ()), *others(rules.schema, self._today)])

    def _varied(self, field: Field, schema: Json, usual: Json, near: Sequence[Json]) -> Iterator[Json]:
        compared = {keys for atom in self._atoms[field.name] for name, keys in atom.slots if name == field.name}
        fed = {feed.keys for feed in self.feeds.get(field.name, ())}
        parts = {keys: self._for_part(field, keys, schema, usual, near) for keys in sorted(compared | fed)}
        yield from parts.pop((), ())
        if parts:
            every = product(*(self._kinds_of_part(field, keys, usual, values) for keys, values in parts.items()))
            yield from (_with(usual, zip(parts, values, strict=True)) for values in islice(every, MAX_OBJECTS))
            self.incomplete.update([field.name] if next(every, None) else [])

    def _for_part(self, field: Field, keys: Keys, schema: Json, usual: Json, near: Sequence[Json]) -> list[Json]:
        schema, usual = within(schema, keys), dig(usual, keys)
        feeds = [feed for feed in self.feeds.get(field.name, ()) if feed.keys == keys]
        values = [value for feed in feeds for value in self._feeding(feed, schema, usual)]
        if atoms := self._comparing(field, keys):
            constants = [constant for atom in atoms for constant in atom.constants]
            values += around(schema, [*constants, *near], self._today, usual or "text")
        return values

    def _kinds_of_part(self, field: Field, keys: Keys, usual: Json, values: list[Json]) -> list[Json]:
        is_fed = any(feed.keys == keys for feed in self.feeds.get(field.name, ()))

        def kind(value: Json) -> Hashable:
            whole = _with(usual, [(keys, value)])
            truths = self._truths(field, whole, self._comparing(field, keys))
            is_apart = is_fed or UNDECIDED in truths or value is None
            return canonical([value]) if is_apart else (truths, field.rules.validator.is_valid(whole))

        return distinct([*filter(None, [dig(usual, keys)]), *values, None], kind)

    def _feeding(self, feed: Feed, schema: Json, usual: Json) -> list[Json]:
        """What a source may hold, so that its target can be each of its own kinds."""
        target = feed.target
        pool = [value for rules in (*target.cases, target.rules) for value in self.of(target, rules)]
        if target.name not in self.feeds:
            pool = distinct(pool, lambda value: self._truths(target, value, self._atoms[target.name]))
        return self._offering(target, pool, usual) if feed.is_choices else pool

    def _offering(self, target: Field, pool: list[Json], usual: Json) -> list[Json]:
        """The rows that offer these values, unless the usual rows will do."""
        if target.rules.schema.get("type") == "array":
            pool = distinct(item for items in pool for item in items)
        if target.path in self._triggers:
            # With a second choice, a correction can show what it resets.
            pool = distinct([*pool, *self.spare(target, target.rules)])[: max(len(pool), 2)]
        if isinstance(item := dig(usual, ["0"]), dict):
            pool = [item | {"value": value} for value in pool]
        is_needed = self._atoms[target.name] or target.path in self._triggers or not offered(usual)
        can_be_empty = any("empty" in step.edges and target in step.asks for step in self._flow.steps)
        return [*([pool] if is_needed else []), *([[]] if can_be_empty else [])]

    def _comparing(self, field: Field, keys: Keys) -> list[Atom]:
        return [atom for atom in self._atoms[field.name] if (field.name, keys) in atom.slots]

    def _truths(self, field: Field, value: Json, atoms: list[Atom]) -> tuple[Json, ...]:
        return tuple(atom.expression.evaluate({TODAY: self._today.isoformat(), field.name: value}) for atom in atoms)


def distinct(values: Iterable[Json], kind: Callable[[Json], Hashable] = canonical) -> list[Json]:
    """The first of each kind."""
    firsts: dict[Hashable, Json] = {}
    for value in values:
        firsts.setdefault(kind(value), value)
    return list(firsts.values())


def _fitting(field: Field, rules: Rules, values: Iterable[Json]) -> list[Json]:
    """Conditions see what `parse` makes of a value, so that is the sample, provided that it can be sent as it is."""
    fitting = [value for value in values if verdict(field, rules, value)]
    if not (parse := field.parse):
        return fitting
    made = [(value, parse(copy.deepcopy(value))) for value in fitting]
    return [new if verdict(field, rules, new) and parse(copy.deepcopy(new)) == new else old for old, new in made]


def verdict(field: Field, rules: Rules, value: Json) -> bool | None:
    """Whether the field takes this value. None if its `parse` function cannot cope with it."""
    try:
        value = field.parse(copy.deepcopy(value)) if field.parse else value
    except Refuse:
        return False
    except Exception:
        return None
    return value not in (None, "") and rules.validator.is_valid(value)


def _with(whole: Json, parts: Iterable[tuple[Keys, Json]]) -> Json:
    """A copy of an object, with these parts. None leaves one out."""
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
