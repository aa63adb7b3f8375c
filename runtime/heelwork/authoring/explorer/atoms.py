"""A flow's conditions, split at `and`, `or` and `not`: what each part reads, and what it compares that with.

A named value stands for its expression. What a comprehension asks of a list's items counts as asked of their fields.
"""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from heelwork.authoring.dialogues import USUAL_TIME
from heelwork.authoring.variants import computed_parts, lineage
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import UNDECIDED, Expression, Keys, Values, compile_tree
from heelwork.flow.faults import Place
from heelwork.flow.model import Field, Rules
from heelwork.flow.paths import Namespace, dig
from heelwork.flow.scope import TODAY
from heelwork.flow.spec import EachSpec
from heelwork.flow.step_kinds import Ask
from heelwork.flow.syntax import NOT_LITERAL, literal, parsed, path_of, paths_in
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
    for source, namespace, place in (*_conditions(flow), *_within_values(flow)):
        first.setdefault((source, namespace), place)
    atoms = (
        atom
        for (source, namespace), place in reversed(first.items())
        for atom in _atoms(parsed(source), place, _Names(fields, namespace))
    )
    return list({(atom.source, atom.slots): atom for atom in atoms}.values())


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


def _within_values(flow: Flow) -> Iterator[tuple[str, Namespace, Place]]:
    """Each `and` and `or` in what a flow only works out and passes on."""
    values = [(part.expression, step.namespace, step.place) for step in flow.steps for part in computed_parts(step)]
    for field in flow.fields.values():
        own = [field.value, *(each for rules in field.variants for each in (rules.default_from, rules.choices))]
        values += [(each, field.namespace, field.spec.at()) for each in own if each]
    for expression, namespace, place in values:
        yield from ((ast.unparse(node), namespace, place) for node in _outermost(parsed(expression.source)))


def _outermost(node: ast.AST) -> Iterator[ast.expr]:
    """A comprehension that has one stands for it, since it alone knows its variables."""
    is_loop = isinstance(node, ast.ListComp | ast.GeneratorExp)
    if isinstance(node, ast.expr) and any(
        isinstance(each, ast.BoolOp) for each in (ast.walk(node) if is_loop else [node])
    ):
        yield ast.Call(ast.Name("len"), [node], []) if is_loop else node
    else:
        yield from (each for child in ast.iter_child_nodes(node) for each in _outermost(child))


def _conditions_in(rules: Rules) -> Iterator[tuple[str, Place]]:
    yield from ((check.that.source, check.message.place) for check in rules.checks)
    if rules.when:
        yield rules.when.source, rules.place
    for expression in filter(None, (rules.default_from, rules.choices)):
        yield from ((ast.unparse(test), rules.place) for test in _tests(parsed(expression.source)))


def _tests(node: ast.AST) -> Iterator[ast.expr]:
    """What decides between two values. Those in a comprehension read its variables, so they cannot stand alone."""
    if isinstance(node, ast.IfExp):
        yield node.test
    if not isinstance(node, ast.ListComp | ast.GeneratorExp):
        yield from (test for child in ast.iter_child_nodes(node) for test in _tests(child))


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


def _atoms(condition: ast.expr, place: Place, names: "_Names") -> Iterator[Atom]:
    for node in _split(condition):
        if named := names.definition(path_of(node)):
            yield from _atoms(named[0], place, named[1])
            continue
        yield _atom(node, place, names)
        for tree, its_names in names.expanded(node):
            tests = [(test, its_names) for test in _tests(tree)] + list(_on_items(tree, its_names))
            yield from (_atom(part, place, inner) for test, inner in tests for part in _split(test))


def _on_items(tree: ast.expr, names: "_Names") -> Iterator[tuple[ast.expr, "_Names"]]:
    """The conditions that a comprehension over a list of objects has on nothing but its item."""
    for node in ast.walk(tree):
        match node:
            case ast.ListComp(element, [loop]) | ast.GeneratorExp(element, [loop]):
                whole, variable = names.slot(path_of(loop.iter) or ""), path_of(loop.target)
                if whole and variable and names.fields[whole[0]].origin == "list":
                    tests = [*loop.ifs, *[element] * isinstance(element, ast.Compare | ast.BoolOp | ast.UnaryOp)]
                    inner = replace(names, item=(variable, whole[0]))
                    yield from ((test, inner) for test in tests if all(map(inner.is_known, paths_in(test))))


def _atom(node: ast.expr, place: Place, names: "_Names") -> Atom:
    source, trees = ast.unparse(node), names.expanded(node)
    paths = [(path, its) for tree, its in trees for path in paths_in(tree) if not its.definition(path)]
    slots = {its.slot(path) for path, its in paths if path != TODAY}
    sides = [node.left, *node.comparators] if isinstance(node, ast.Compare) else [node]
    open_sides = [side for side in sides if not _is_fixed(side, names)]
    is_plain = None not in slots and len(open_sides) == 1 and _is_subject(open_sides[0], names)
    expression = compile_tree(node, names, condition=True)
    constants = tuple(dict.fromkeys(constant for tree, _ in trees for constant in _constants(tree)))
    constants += tuple(_dated_numbers(open_sides, names))
    return Atom(source, place, expression, frozenset(filter(None, slots)), constants, is_plain)


def _dated_numbers(sides: list[ast.expr], names: "_Names") -> Iterator[Json]:
    """What the sides that read only `today` come to on the day of the exploration, such as this year."""
    for side in (side for side in sides if set(paths_in(side)) == {TODAY}):
        if type(number := compile_tree(side, names).evaluate({TODAY: USUAL_TIME[:10]})) in (int, float):
            yield number


def _constants(node: ast.AST) -> Iterator[Json]:
    match node:
        case ast.Constant(str() | int() | float() as value):
            yield value
        case ast.Name("true" | "false" as word):
            yield word == "true"
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
            yield -value
        case ast.BinOp(ast.Constant(int() as count), ast.Mult(), ast.Constant(int() as unit)):
            yield count * unit
        case _:
            yield from (value for child in ast.iter_child_nodes(node) for value in _constants(child))


def _is_fixed(node: ast.expr, names: "_Names") -> bool:
    """A literal, the name of one, or a day counted from today."""
    match node:
        case ast.BinOp(ast.Name("today"), ast.Add() | ast.Sub(), ast.Constant(int())) | ast.Name("today"):
            return True
    named = names.definition(path_of(node))
    return literal(named[0] if named else node) is not NOT_LITERAL


def _is_subject(node: ast.expr, names: "_Names") -> bool:
    match node:
        case (
            ast.Call(ast.Name("len"), [inner])
            | ast.Call(ast.Name("years"), [inner, ast.Name("today")])
            | ast.BinOp(ast.Name("today"), ast.Sub(), inner)
            | ast.BinOp(inner, ast.Sub(), ast.Name("today"))
        ):
            node = inner
    return path_of(node) not in (None, TODAY) and not names.definition(path_of(node))


@dataclass(frozen=True)
class _Names:
    fields: dict[str, Field]
    namespace: Namespace
    item: tuple[str, str] | None = None
    """A comprehension's variable, and the list whose item it stands for."""

    def slot(self, path: str) -> Slot | None:
        name, dot, rest = path.partition(".")
        is_item = self.item and name == self.item[0]
        return slot_of(
            self.item[1] + dot + rest if self.item and is_item else self.namespace.qualified(path), self.fields
        )

    def is_known(self, path: str) -> bool:
        return path in (TODAY, "now") or self.slot(path) is not None

    def definition(self, path: str | None) -> "tuple[ast.expr, _Names] | None":
        """If the path is, or leads into, a named value: the expression that gives it, and what names mean there."""
        if not (slot := self.slot(path or "")) or not (value := (field := self.fields[slot[0]]).value):
            return None
        tree = parsed(value.source)
        if field.spec.type == "integer" or field.spec.currency:
            tree = tree if type(literal(tree)) is int else ast.Call(ast.Name("round"), [tree], [])
        for key in slot[1]:
            tree = ast.Attribute(tree, key)
        if field.when:
            tree = ast.IfExp(parsed(field.when.source), tree, ast.Name("null"))
        return tree, _Names(self.fields, field.namespace)

    def expanded(self, node: ast.expr) -> "list[tuple[ast.expr, _Names]]":
        """An expression, and those of the named values that it reads, directly or not."""
        trees, seen = [(node, self)], set[Slot | None]()
        for tree, names in trees:
            for path in paths_in(tree):
                if (named := names.definition(path)) and names.slot(path) not in seen:
                    seen.add(names.slot(path))
                    trees.append(named)
        return trees

    def resolve(self, path: str, keys: Keys = None) -> Expression:
        if named := self.definition(path):
            return compile_tree(named[0], named[1])
        name, within = self.slot(path) or (path, ())

        def read(values: Values) -> Json:
            if name not in self.fields:
                return f"{values[TODAY]}T12:00:00Z" if name == "now" else values.get(name, UNDECIDED)
            if (value := values.get(name, UNDECIDED)) is UNDECIDED or value is None:
                return value
            if self.fields[name].origin == "list":
                return [{}] * value if keys is None else UNDECIDED
            return dig(value, within)

        return Expression(path, read, frozenset([name]))
