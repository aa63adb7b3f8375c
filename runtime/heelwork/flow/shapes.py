"""What an expression gives, as far as the fields' declarations tell, and which of its parts cannot fit together.

What is not known fits everything, so only a certain mismatch is a fault.
"""

import ast
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from heelwork.flow.operations import key_text
from heelwork.flow.paths import nearest
from heelwork.flow.syntax import NOT_LITERAL, ExpressionError, literal, path_of, variables_of
from heelwork.flow.temporal import instant, is_date, quantity
from heelwork.payloads import Json, same

MOMENTS = ("date", "date-time")
_KINDS = {bool: "boolean", int: "integer", float: "number", str: "string"}
_FAMILIES = {"integer": "number", "date": "string", "date-time": "string"}
_NOES = {"no", "n", "false", "none", "nej", "non", "nein"}


@dataclass(frozen=True)
class Shape:
    kind: str = ""
    """A JSON type, or one of MOMENTS. Empty if it is not known."""
    values: tuple[Json, ...] = ()
    """All that it can be, if they are few."""
    item: "Shape | None" = None
    keys: "Mapping[str, Shape]" = field(default_factory=dict)
    """Of an object, or the places of a pair."""
    is_closed: bool = False
    """It has no other keys."""
    currencies: frozenset[Any] = frozenset()
    """If it is an amount: the Expressions that give its currency."""

    @property
    def family(self) -> str:
        return _FAMILIES.get(self.kind, self.kind)

    def fits(self, other: "Shape") -> bool:
        return not (self.kind and other.kind) or self.family == other.family


UNKNOWN, BOOLEAN, NUMBER = Shape(), Shape("boolean"), Shape("number")


def of_schema(schema: Json, currencies: frozenset[Any] = frozenset()) -> Shape:
    if not isinstance(schema, dict):
        return UNKNOWN
    kind = schema["format"] if schema.get("format") in MOMENTS else schema.get("type")
    if kind == "array":
        return Shape(kind, item=of_schema(schema.get("items"), currencies))
    keys = {key: of_schema(each) for key, each in schema.get("properties", {}).items()}
    is_closed = schema.get("additionalProperties") is False and "patternProperties" not in schema
    return Shape(
        kind if isinstance(kind, str) else "", tuple(schema.get("enum", ())), None, keys, is_closed, currencies
    )


def either(shapes: Iterable[Shape]) -> Shape:
    """What is true of each of these."""
    first, *others = list(shapes) or [UNKNOWN]
    if not others:
        return first
    every = [first, *others]
    kinds, families = {each.kind for each in every}, {each.family for each in every}
    items = [each.item for each in every if each.item]
    return Shape(
        first.kind if len(kinds) == 1 else first.family * (len(families) == 1),
        tuple(value for each in every for value in each.values) if all(each.values for each in every) else (),
        either(items) if len(items) == len(every) else None,
        _either_keys(every),
        all(each.is_closed for each in every),
        frozenset().union(*(each.currencies for each in every)),
    )


def _either_keys(shapes: list[Shape]) -> dict[str, Shape]:
    names = dict.fromkeys(key for each in shapes for key in each.keys)
    return {key: either(each.keys.get(key, UNKNOWN) for each in shapes) for key in names}


def within(shape: Shape, name: str, keys: Iterable[str]) -> Shape:
    """The shape of `name.key.key`."""
    for key in keys:
        if shape.kind not in ("", "object"):
            raise ExpressionError(f"{name} is of type {shape.kind}, and has no '{key}': only an object has keys")
        if shape.is_closed and key not in shape.keys:
            raise ExpressionError(f"{name} has no '{key}': {_suggestion(key, list(shape.keys))}")
        shape, name = shape.keys.get(key, UNKNOWN), f"{name}.{key}"
    return shape


def _suggestion(value: Json, known: Iterable[Json]) -> str:
    likely = nearest(str(value), [each for each in known if isinstance(each, str)], cutoff=60)
    return f"did you mean '{likely}'?" if likely else f"it is one of {', '.join(dict.fromkeys(map(repr, known)))}"


@dataclass(frozen=True)
class _Part:
    """A part of an expression, with what is known of it."""

    node: ast.expr
    shape: Shape

    def __str__(self) -> str:
        return ast.unparse(self.node)

    def must_be(self, families: tuple[str, ...], fix: str) -> None:
        if self.shape.kind and self.shape.family not in families:
            raise ExpressionError(f"{self} is of type {self.shape.kind}: {fix}")

    def number(self) -> Shape:
        if self.shape.kind == "string":
            raise ExpressionError(f"{self} is text, and cannot be calculated with: write `type: number`")
        self.must_be(("number", "boolean"), "only a number can be calculated with")
        return replace(NUMBER, currencies=self.shape.currencies)

    def item(self) -> "_Part":
        self.must_be(("array", "string", "object"), "name a list here")
        return _Part(ast.Name(f"an item of {self}"), self.shape.item or UNKNOWN)

    def moment(self) -> str:
        """`date` or `date-time` if it is one, be it a field or quoted text."""
        if isinstance(text := literal(self.node), str):
            return "date-time" if instant(text) else "date" * is_date(text)
        return self.shape.kind * (self.shape.kind in MOMENTS)


class Inference:
    """Each method raises ExpressionError for a mismatch."""

    def __init__(self, of_path: Callable[[str], Shape], variables: Mapping[str, Shape] | None = None) -> None:
        self._of_path, self._variables = of_path, variables or {}

    def truth(self, node: ast.expr) -> Shape:
        _check_condition(self._part(node))
        return BOOLEAN

    def shape(self, node: ast.expr) -> Shape:
        if path := path_of(node):
            name, *keys = path.split(".")
            return within(self._variables[name], name, keys) if name in self._variables else self._of_path(path)
        if type(constant := literal(node)) in _KINDS:
            return Shape(_KINDS[type(constant)], (constant,))
        match node:
            case ast.BoolOp(_, parts):
                return either(map(self.truth, parts))
            case ast.UnaryOp(ast.Not(), operand):
                return self.truth(operand)
            case ast.UnaryOp(_, operand):
                return self._part(operand).number()
            case ast.Compare(left, ops, rights):
                sides = list(map(self._part, [left, *rights]))
                return either(map(_compared, sides, ops, sides[1:]))
            case ast.BinOp(left, op, right):
                return _calculated(self._part(left), op, self._part(right))
            case ast.IfExp(test, then, otherwise):
                self.truth(test)
                return self._either([then, otherwise])
            case ast.Call(ast.Name(name), arguments, keywords):
                default = [self.shape(each.value) for each in keywords]
                return either([_called(name, list(map(self._part, arguments))), *default])
        return self._structure(node)

    def _structure(self, node: ast.expr) -> Shape:
        match node:
            case ast.List(items) | ast.Tuple(items):
                return Shape("array", item=self._either(items))
            case ast.Dict(keys, items):
                names = [key_text(literal(key)) for key in keys if key]
                return Shape("object", keys=dict(zip(names, map(self.shape, items), strict=True)), is_closed=True)
            case ast.ListComp(element, loops) | ast.GeneratorExp(element, loops):
                return Shape("array", item=self._inside(loops).shape(element))
            case ast.Attribute(whole, key):
                return within(self.shape(whole), ast.unparse(whole), [key])
            case ast.Subscript(whole, ast.Slice(start, end)):
                for bound in filter(None, (start, end)):
                    self._part(bound).number()
                sliced = self._part(whole)
                sliced.must_be(("array", "string"), "only a list or a text has a part")
                return Shape(sliced.shape.family, item=sliced.shape.item)
            case ast.Subscript(whole, index):
                return _indexed(self._part(whole), self._part(index))
        return UNKNOWN

    def _inside(self, loops: list[ast.comprehension]) -> "Inference":
        inner = self
        for loop in loops:
            over, names = inner._part(loop.iter), variables_of(loop)
            item = over.item().shape
            shapes = [item.keys.get(str(place), UNKNOWN) for place in range(len(names))]
            bound = zip(names, shapes if isinstance(loop.target, ast.Tuple) else [item], strict=True)
            inner = Inference(self._of_path, {**inner._variables, **dict(bound)})
            for test in loop.ifs:
                inner.truth(test)
        return inner

    def _either(self, nodes: list[ast.expr]) -> Shape:
        return either(self.shape(node) for node in nodes if literal(node) is not None)

    def _part(self, node: ast.expr) -> _Part:
        return _Part(node, self.shape(node))


def _check_condition(part: _Part) -> None:
    for value in part.shape.values:
        if isinstance(value, str) and value.lower() in _NOES:
            fix = f"write {part} != '{value}', or give it `type: boolean`"
            raise ExpressionError(f"{part} is text, so it holds even when it is '{value}': {fix}")


def _compared(left: _Part, op: ast.cmpop, right: _Part) -> Shape:
    if not isinstance(op, ast.In | ast.NotIn):
        _check_pair(left, right, is_order=isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE))
    elif isinstance(options := literal(right.node), list):
        for option in (each for each in options if type(each) in _KINDS):
            _check_pair(left, _Part(ast.Constant(option), Shape(_KINDS[type(option)], (option,))))
    elif right.shape.family == "string":
        left.must_be(("string",), f"only a text can be in the text {right}")
    else:
        _check_pair(left, right.item())
    return BOOLEAN


def _check_pair(left: _Part, right: _Part, *, is_order: bool = False) -> None:
    if literal(left.node) is not NOT_LITERAL:
        left, right = right, left
    a, b, constant = left.shape, right.shape, literal(right.node)
    is_constant = type(constant) in _KINDS
    if is_constant and not is_order and _is_never(left, constant):
        raise ExpressionError(f"{left} is never {right}: {_suggestion(constant, a.values)}")
    if is_constant and is_order and a.kind == "date" and not right.moment():
        raise ExpressionError(f"{left} is a date, and {right} is not: write one as '2026-01-31', or as today - 30")
    if not a.fits(b):
        other = "is not" if is_constant else f"of type {b.kind}"
        fix = f"write {right} in {left}, or `not in`" if a.kind == "array" else "change one of them"
        raise ExpressionError(f"{left} is of type {a.kind}, and {right} {other}: {fix}")


def _is_never(part: _Part, constant: Json) -> bool:
    """A time has several spellings, so only the same one would be found."""
    is_listed = part.shape.values and literal(part.node) is NOT_LITERAL and quantity(constant) is None
    return bool(is_listed) and not any(same(constant, each) for each in part.shape.values)


def _calculated(left: _Part, op: ast.operator, right: _Part) -> Shape:
    if isinstance(op, ast.Add | ast.Sub):
        return _added(left, right, subtracts=isinstance(op, ast.Sub))
    first, second = left.number(), right.number()
    if isinstance(op, ast.Mod) or not second.currencies:
        return either([first, second])
    # A multiple or a part of an amount is an amount. The ratio of two is not.
    return second if isinstance(op, ast.Mult) and not first.currencies else NUMBER


def _added(left: _Part, right: _Part, *, subtracts: bool) -> Shape:
    a, b = left.shape, right.shape
    if moment := left.moment():
        if b.family == "number":
            return Shape(moment)
        if subtracts and b.kind and b.kind != "string" and right.moment() != moment:
            raise ExpressionError(f"{left} is a {moment}, and {right} is not: subtract a {moment} or a number")
    if not (a.kind and b.kind):
        return Shape(currencies=a.currencies | b.currencies)
    if subtracts and (moment or right.moment()) and a.fits(b):
        return NUMBER
    if not subtracts and a.family == b.family in ("string", "array"):
        return Shape(a.family, item=either([a, b]).item)
    return either([left.number(), right.number()])


def _indexed(whole: _Part, index: _Part) -> Shape:
    table, key = whole.shape, literal(index.node)
    if table.kind != "object":
        if table.kind:
            index.must_be(("number",), f"an item of {whole} is found by its number")
        return whole.item().shape
    if isinstance(key, str | int | float):
        return table.keys.get(key_text(key), UNKNOWN)
    index.must_be(("string", "number", "boolean"), "a table's key is a single value")
    known = [key_text(value) for value in index.shape.values if isinstance(value, str | int | float)]
    # A key that is never used, beside a value that has none, is a slip of the pen.
    if (missing := [each for each in known if each not in table.keys]) and table.is_closed:
        for name in (name for name in table.keys if name not in known):
            raise ExpressionError(f"{index} is never '{name}': {_suggestion(name, missing)}")
    found = either(table.keys.values()) if table.is_closed else UNKNOWN
    return found if found.kind == "string" else replace(found, values=())  # A table's numbers are there to be changed.


def _called(name: str, arguments: list[_Part]) -> Shape:
    first = arguments[0]
    match name:
        case "len":
            first.item()
        case "sum":
            return either(each.number() for each in (first.item(), *arguments[1:]))
        case "round" | "abs":
            return next(iter([each.number() for each in arguments]))
        case "any" | "all":
            _check_condition(first.item())
            return BOOLEAN
        case "zip":
            places = {str(place): each.item().shape for place, each in enumerate(arguments)}
            return Shape("array", item=Shape("array", keys=places))
        case "min" | "max":
            for other in arguments[1:]:
                _check_pair(first, other, is_order=True)
            return either(each.shape for each in arguments) if arguments[1:] else first.item().shape
        case "years":
            for each in arguments:
                each.must_be(("string",), "years() takes two dates")
    return Shape("integer")
