"""The small changes that `heelwork test --mutate` makes to a flow. Its wording is left alone."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from heelwork.authoring.rewrites import near_miss, rewrites, without_operand, wrong_operator
from heelwork.authoring.transcript import one_line
from heelwork.flow.faults import Place
from heelwork.flow.keywords import with_options_as_written
from heelwork.flow.spec import FieldSpec, FlowSpec, Keywords, Spec, StepSpec, WaitSpec
from heelwork.flow.steps import default_id
from heelwork.flow.syntax import parsed
from heelwork.payloads import Json

_CONTEXT = 20
_CONDITIONS = ("when", "until", "that")
_PICKS = ("inputs", "query", "show", "result")
_DROPPED = ("when", "until", "default", "default_from", "pattern", "uniqueItems", "optional", "once")
_LISTS = ("steps", "cases", "check", "ask", "resets_with", "on", *_PICKS)
_NUMBERS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems"),
    *("attempts", "max", "default"),
)


class Mutation(NamedTuple):
    place: Place
    text: str
    spec: Spec
    changes: dict[str, Json]

    @contextmanager
    def made(self) -> Iterator[None]:
        """In place, and for as long as the mutant is played: a flow reads its spec again when a list grows."""
        spec, node = self.spec, self.spec._node
        before = {key: getattr(spec, key) for key in self.changes}
        vars(spec).update(self.changes)
        # Options and defaults are read as the file spells them, which must not bring the old ones back.
        spelled = {key: self.changes[key] for key in self.changes.keys() & {"enum", "items", "default"}}
        spec._node = copy(node)
        spec._node.update(spelled)
        spec._node.spellings = {key: text for key, text in node.spellings.items() if key not in spelled}
        try:
            yield
        finally:
            vars(spec).update(before)
            spec._node = node


def mutations(flow: FlowSpec) -> list[Mutation]:
    rules = (_of_expressions, _dropped_keys, _dropped_entries, _of_numbers, _of_options)
    found = [mutation for spec in _specs(flow) for rule in rules for mutation in rule(spec)]
    return sorted(found, key=lambda mutation: mutation.place)


def _specs(value: Json) -> Iterator[Spec]:
    """A sub-flow's are left to its own dialogues."""
    if isinstance(value, dict | list):
        yield from (spec for each in (value.values() if isinstance(value, dict) else value) for spec in _specs(each))
    elif isinstance(value, Spec) and not (isinstance(value, FieldSpec) and value._namespace):
        yield value
        yield from _specs(vars(value))


def _stated(spec: Spec, keys: Sequence[str]) -> Iterator[tuple[str, str, Json]]:
    """Each of these keys that has a value: its attribute, its name in the file, and the value."""
    for key in keys:
        if (value := vars(spec).get(key)) is not None and (
            name := type(spec).model_fields[key].alias or key
        ) in spec._node:
            yield key, name, value


def _of_expressions(spec: Spec) -> Iterator[Mutation]:
    for key, name, source in _stated(spec, (*_CONDITIONS, "value", "default_from", "choices")):
        for new in [f"not ({source})"] * (key in _CONDITIONS) + _slips(source):
            yield Mutation(spec.at(name), _change(source, new), spec, {key: new})
    for key, name, picks in _stated(spec, _PICKS):
        for part, source in picks.items() if isinstance(picks, dict) else ():
            for new in _slips(source):
                yield Mutation(spec.at(name, part), _change(source, new), spec, {key: picks | {part: new}})


def _change(old: str, new: str) -> str:
    """Of a long expression, such as a table, only the part around the change."""
    if len(old) <= 3 * _CONTEXT:
        return f"`{' '.join(old.split())}` becomes `{new}`"
    old, new = ast.unparse(parsed(old)), ast.unparse(parsed(new))
    start, tail = (max(affix.similarity(old, new) - _CONTEXT, 0) for affix in (Prefix, Postfix))
    old, new = ("…" * bool(start) + each[start : len(each) - tail] + "…" * bool(tail) for each in (old, new))
    return f"`{old}` becomes `{new}`"


def _slips(source: str) -> list[str]:
    try:
        found = [each for rule in (without_operand, near_miss, wrong_operator) for each in rewrites(source, rule)]
    except SyntaxError:
        return []  # A path such as `pick-up`, which is no expression.
    return list(dict.fromkeys(each.source for each in found))


def _dropped_keys(spec: Spec) -> Iterator[Mutation]:
    for key, name, value in _stated(spec, _DROPPED):
        if value is not (unset := type(spec).model_fields[key].default):
            yield Mutation(spec.at(name), f"`{name}` is dropped", spec, {key: unset})


def _dropped_entries(spec: Spec) -> Iterator[Mutation]:
    for key, name, entries in _stated(spec, _LISTS):
        if isinstance(entries, dict):
            for part in entries:
                rest = {other: value for other, value in entries.items() if other != part}
                yield Mutation(spec.at(name, part), f"`{name}` loses {part}", spec, {key: rest})
        elif key != "ask" or entries[1:]:
            for index, entry in enumerate(entries):
                place = entry.at() if isinstance(entry, Spec) else spec.at(name, index)
                yield Mutation(place, _loss(name, entry), spec, {key: entries[:index] + entries[index + 1 :]})


def _loss(name: str, entry: Json) -> str:
    """A step is named, since its line may hold others."""
    if isinstance(entry, StepSpec):
        return f"step '{entry.id or default_id(entry)}' is dropped"
    return f"this {name.removesuffix('s')} is dropped" if isinstance(entry, Spec) else f"`{name}` loses {entry}"


def _of_numbers(spec: Spec) -> Iterator[Mutation]:
    for key, name, value in _stated(spec, _NUMBERS):
        for new in _neighbours(value, _written(spec).get("enum") if key == "default" else None):
            yield Mutation(spec.at(name), f"`{name}` becomes {one_line(new)}", spec, {key: new})
    if isinstance(spec, WaitSpec):
        yield Mutation(spec.at("timeout"), "`timeout` is doubled", spec, {"timeout": spec.timeout * 2})


def _neighbours(value: Json, options: list[Json] | None) -> list[Json]:
    if options:
        return [option for option in options if option != value][:1]
    if isinstance(value, bool):
        return [not value]
    return [round(value + step, 9) for step in (1, -1)] if isinstance(value, int | float) else []


def _written(spec: Spec) -> Json:
    return with_options_as_written(spec.keywords(), spec._node) if isinstance(spec, Keywords) else {}


def _of_options(spec: Spec) -> Iterator[Mutation]:
    schema = _written(spec)
    key = "items" if "items" in schema else "enum"
    options = schema.get("items", schema).get("enum", [])
    for option in options if options[1:] else ():
        rest = [each for each in options if each != option]
        changes = {key: rest if key == "enum" else schema["items"] | {"enum": rest}}
        for names in vars(spec).keys() & {"labels", "synonyms"}:
            changes[names] = {name: text for name, text in vars(spec)[names].items() if name != str(option)}
        yield Mutation(spec.at(key), f"`enum` loses {option}", spec, changes)
