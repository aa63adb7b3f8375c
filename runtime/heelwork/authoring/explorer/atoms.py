"""A flow's conditions, split at `and`, `or` and `not`: what each part reads, and what it compares that with."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from heelwork.authoring.branches import lineage
from heelwork.flow.expressions import UNDECIDED, Expression, Keys, Values, compile_expression
from heelwork.flow.faults import Place
from heelwork.flow.model import Ask, Field, Flow, Rules
from heelwork.flow.paths import Namespace, dig
from heelwork.flow.scope import TODAY
from heelwork.flow.spec import EachSpec
from heelwork.flow.syntax import parsed, path_of, paths_in
from heelwork.payloads import Json

Slot = tuple[str, tuple[str, ...]]
"""A field's name, and the keys that lead into its value."""


@dataclass(frozen=True)
class Atom:
    source: str
    place: Place
    expression: Expression
    """Over values by field name, so that it serves every item of a list."""
    slots: frozenset[Slot]
    constants: tuple[Json, ...]
    is_plain: bool
    """It compares one value, its length or its age with constants, so a few samples show all that it can do."""

    @property
    def names(self) -> set[str]:
        return {name for name, _ in self.slots}


def atoms_of(flow: Flow) -> list[Atom]:
    fields, first = {field.name: field for field in flow.fields.values()}, dict[tuple[str, Namespace], Place]()
    for source, namespace, place in _conditions(flow):
        first.setdefault((source, namespace), place)
    return [
        _atom(node, place, _Names(fields, namespace))
        for (source, namespace), place in reversed(first.items())
        for node in _split(parsed(source))
    ]


def slot_of(path: str, names: Iterable[str]) -> Slot | None:
    name = max((name for name in names if f"{path}.".startswith(f"{name}.")), key=len, default=None)
    return None if name is None else (name, tuple(path.split(".")[name.count(".") + 1 :]))


def _conditions(flow: Flow) -> Iterator[tuple[str, Namespace, Place]]:
    for step in flow.steps:
        if step.when and not (isinstance(step, Ask) and isinstance(step.spec, EachSpec)):
            yield step.when.source, step.namespace, step.spec.at("when")
        if step.until:
            yield step.until.source, step.namespace, step.spec.at("until")
    for field in flow.fields.values():
        namespace = Namespace()
        for spec in lineage(flow, field.name):
            if spec.when is not None:
                yield spec.when, namespace, spec.at("when")
            namespace = spec._namespace or namespace
        for rules in (field.rules, *field.cases):
            yield from ((source, namespace, place) for source, place in _conditions_in(rules))


def _conditions_in(rules: Rules) -> Iterator[tuple[str, Place]]:
    yield from ((check.that.source, check.message.place) for check in rules.checks)
    if rules.when:
        yield rules.when.source, rules.place
    for expression in filter(None, (rules.default_from, rules.choices)):
        tests = [node.test for node in ast.walk(parsed(expression.source)) if isinstance(node, ast.IfExp)]
        yield from ((ast.unparse(test), rules.place) for test in tests)


def _split(node: ast.expr) -> Iterator[ast.expr]:
    match node:
        case ast.BoolOp(_, parts):
            yield from (atom for part in parts for atom in _split(part))
        case ast.UnaryOp(ast.Not(), operand):
            yield from _split(operand)
        case ast.Compare(left, ops, rights) if len(ops) > 1:
            yield from (ast.Compare(a, [op], [b]) for a, op, b in zip([left, *rights], ops, rights, strict=False))
        case _:
            yield node


def _atom(node: ast.expr, place: Place, names: "_Names") -> Atom:
    source, paths = ast.unparse(node), set(paths_in(node)) - {TODAY}
    slots = {slot_of(names.namespace.qualified(path), names.fields) for path in paths}
    sides = [node.left, *node.comparators] if isinstance(node, ast.Compare) else [node]
    is_plain = None not in slots and sum(map(_is_subject, sides)) == 1 == sum(not _is_fixed(side) for side in sides)
    expression = compile_expression(source, names, condition=True)
    constants = tuple(dict.fromkeys(_constants(node)))
    return Atom(source, place, expression, frozenset(filter(None, slots)), constants, is_plain)


def _constants(node: ast.AST) -> Iterator[Json]:
    match node:
        case ast.Constant(str() | int() | float() as value):
            yield value
        case ast.Name("true" | "false" as word):
            yield word == "true"
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
            yield -value
        case _:
            yield from (value for child in ast.iter_child_nodes(node) for value in _constants(child))


def _is_fixed(node: ast.expr) -> bool:
    """A literal, or a day counted from today."""
    match node:
        case ast.BinOp(ast.Name("today"), ast.Add() | ast.Sub(), ast.Constant(int())) | ast.Name("today"):
            return True
    return not any(isinstance(each, ast.BinOp) for each in ast.walk(node)) and not any(paths_in(node))


def _is_subject(node: ast.expr) -> bool:
    match node:
        case (
            ast.Call(ast.Name("len"), [inner])
            | ast.Call(ast.Name("years"), [inner, ast.Name("today")])
            | ast.BinOp(ast.Name("today"), ast.Sub(), inner)
            | ast.BinOp(inner, ast.Sub(), ast.Name("today"))
        ):
            return path_of(inner) not in (None, TODAY)
    return path_of(node) not in (None, TODAY)


class _Names:
    def __init__(self, fields: dict[str, Field], namespace: Namespace) -> None:
        self.fields, self.namespace = fields, namespace

    def resolve(self, path: str, keys: Keys = None) -> Expression:
        name, within = slot_of(self.namespace.qualified(path), self.fields) or (path, ())

        def read(values: Values) -> Json:
            value = values.get(name, UNDECIDED)
            if value is not UNDECIDED and value is not None and name in self.fields:
                value = [{}] * value if self.fields[name].origin == "list" else dig(value, within)
            return value

        return Expression(path, read, frozenset([name]))
