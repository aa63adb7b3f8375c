"""Conditions and other expressions: a subset of Python, compiled to closures over a session's values.

Logic has three values. What reads a value that is still to come is UNDECIDED, unless the rest settles it.
An unset value is null, and so is arithmetic that has no answer; null is neither less nor more than anything.
Arithmetic is exact, and only its result is rounded to a float. Times, date-times and durations compare as such.
"""

import ast
import enum
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from fractions import Fraction
from typing import Protocol, TypeAlias

from heelwork.flow.temporal import comparable, quantity
from heelwork.payloads import Json


class _Undecided(enum.Enum):
    UNDECIDED = enum.auto()


UNDECIDED = _Undecided.UNDECIDED
MAX_LENGTH = 1000
NUMBER = object()
"""What a path is compared with when it is multiplied or divided."""
BINARY = "$binary"
"""Among a session's values if it calculates in binary floats, because what it has sent is bound to those results."""

Values: TypeAlias = Mapping[str, Json]
Evaluate: TypeAlias = Callable[[Values], Json]


@dataclass(frozen=True, slots=True)
class Expression:
    source: str
    evaluate: Evaluate
    reads: frozenset[str]
    amounts: frozenset[str] = frozenset()
    """If it gives an amount: the money fields whose currency that is in."""


class ExpressionError(Exception):
    pass


class Names(Protocol):
    def resolve(self, path: str) -> Expression:
        """Raises ExpressionError for an unknown path."""

    def compared(self, path: str, literal: Json, exact: bool) -> None:
        """Notes that a path meets a value, or the Expression of another path. If `exact`, the two can be equal."""


def compile_expression(source: str, names: Names, *, condition: bool = False) -> Expression:
    """A condition gives exactly True, False or UNDECIDED."""
    if len(source) > MAX_LENGTH:
        raise ExpressionError(f"an expression is at most {MAX_LENGTH} characters: shorten it")
    if day := re.search(r"\b[0-9]{4}-[0-9]{2}-[0-9]{2}\b", re.sub(r"'[^']*'|\"[^\"]*\"", "", source)):
        raise ExpressionError(f"without quotes {day[0]} is a subtraction: write '{day[0]}'")
    compiler = _Compiler(names)
    try:
        tree = ast.parse(" ".join(source.strip().splitlines()), mode="eval").body
        evaluate = compiler.truth(tree) if condition else compiler.value(tree)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        fix = "compare with ==, join with and, or, not, and quote text"
        raise ExpressionError(f"'{source}' is not an expression: {fix}") from None
    return Expression(source, evaluate, frozenset(compiler.reads), compiler.amounts(tree))


def all_of(conditions: Sequence[Expression]) -> Expression | None:
    if len(conditions) < 2:
        return conditions[0] if conditions else None
    source = " and ".join(f"({each.source})" if " or " in each.source else each.source for each in conditions)
    evaluate = _junction([each.evaluate for each in conditions], decisive=False)
    return Expression(source, evaluate, frozenset().union(*(each.reads for each in conditions)))


def path_of(node: ast.expr) -> str | None:
    if isinstance(node, ast.Name):
        return None if node.id in _CONSTANTS else node.id
    if isinstance(node, ast.Attribute) and (parent := path_of(node.value)):
        return f"{parent}.{node.attr}"
    return None


def _add(a: Json, b: Json) -> Json:
    if isinstance(a, str) and isinstance(b, int):
        return (date.fromisoformat(a) + timedelta(b)).isoformat()
    return a + b


def _subtract(a: Json, b: Json) -> Json:
    if isinstance(a, str):
        return (date.fromisoformat(a) - date.fromisoformat(b)).days if isinstance(b, str) else _add(a, -b)
    return a - b


def _years(earlier: str, later: str) -> int:
    return int(later[:4]) - int(earlier[:4]) - (later[4:] < earlier[4:])


def _contained(item: Json, whole: Json) -> bool:
    if isinstance(whole, list) and quantity(item) is not None:
        return any(operator.eq(*comparable(item, each)) for each in whole)
    return whole is not None and item in whole


def _in_time(compare: Callable[[Json, Json], bool]) -> Callable[[Json, Json], bool]:
    return lambda a, b: compare(*comparable(a, b)) if type(a) is str else compare(a, b)


def _exact(number: Json) -> Json:
    """A float as the decimal that it is written as."""
    return Fraction(repr(number)) if type(number) is float else number


def _divide(a: Json, b: Json) -> Json:
    return Fraction(a) / b if type(a) is int else a / b


_CONSTANTS = {"true": True, "false": False, "null": None}
_FUNCTIONS: dict[tuple[str, int], Callable[..., Json]] = {
    ("len", 1): lambda value: 0 if value is None else len(value),
    ("years", 2): _years,
}
# A unary plus raises for text and lists, which keeps * and % to numbers.
_OPERATORS: dict[type[ast.AST], Callable[[Json, Json], Json]] = {
    ast.Add: _add,
    ast.Sub: _subtract,
    ast.Mult: lambda a, b: +a * +b,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: lambda a, b: +a % b,
}
_EXACT_OPERATORS = _OPERATORS | {ast.Div: _divide}
_COMPARISONS: dict[type[ast.AST], Callable[[Json, Json], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: _contained,
    ast.NotIn: lambda item, whole: not _contained(item, whole),
}
_NO_ANSWER = (TypeError, ValueError, ArithmeticError)


class _Compiler:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.reads: set[str] = set()

    def truth(self, node: ast.expr) -> Evaluate:
        match node:
            case ast.BoolOp(op, parts):
                return _junction([self.truth(part) for part in parts], decisive=isinstance(op, ast.Or))
            case ast.Compare(left, ops, rights):
                links = list(map(self.comparison, [left, *rights], ops, rights))
                return links[0] if len(links) == 1 else _junction(links, decisive=False)
            case ast.UnaryOp(ast.Not(), operand):
                inner = self.value(operand)
                return lambda values: result if (result := inner(values)) is UNDECIDED else not result
            case ast.Constant(str()) | ast.List() | ast.Tuple():
                fix = "write x in ['a', 'b'] for one of several, and a number without commas"
                raise ExpressionError(f"{ast.unparse(node)} is a value, not a condition: {fix}")
        inner = self.value(node)
        return lambda values: result if (result := inner(values)) is UNDECIDED else bool(result)

    def value(self, node: ast.expr) -> Evaluate:
        if path := path_of(node):
            named = self.names.resolve(path)
            self.reads |= named.reads
            return named.evaluate
        if (constant := _literal(node)) is not UNDECIDED:
            return lambda _: constant
        match node:
            case ast.BoolOp() | ast.Compare() | ast.UnaryOp(ast.Not()):
                return self.truth(node)
            case ast.BinOp(_, op, _) if type(op) in _OPERATORS:
                return _applied(_rounded, [self.term(node)])
            case ast.UnaryOp(ast.USub(), operand):
                return _applied(operator.neg, [self.value(operand)])
            case ast.List(items) | ast.Tuple(items):
                return _applied(lambda *values: list(values), list(map(self.value, items)))
            case ast.Call(ast.Name(name), arguments, []) if (name, len(arguments)) in _FUNCTIONS:
                return _applied(_FUNCTIONS[name, len(arguments)], list(map(self.value, arguments)))
            case ast.IfExp(test, then, otherwise):
                holds, yes, no = self.truth(test), self.value(then), self.value(otherwise)
                return lambda values: way if (way := holds(values)) is UNDECIDED else (yes if way else no)(values)
        allowed = "paths, literals, comparisons, and, or, not, arithmetic, len(x) and years(from, to)"
        raise ExpressionError(f"'{ast.unparse(node)}' is not allowed: an expression has {allowed}")

    def term(self, node: ast.expr) -> Evaluate:
        """Part of a calculation. It may give a Fraction, so that `1 / 3 * 3` is 1."""
        if not (isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS):
            return self.value(node)
        if not isinstance(node.op, ast.Add | ast.Sub):
            for path in filter(None, map(path_of, (node.left, node.right))):
                self.names.compared(path, NUMBER, False)
        left, right, operate = self.term(node.left), self.term(node.right), _EXACT_OPERATORS[type(node.op)]
        exact = _binary(lambda a, b: operate(_exact(a), _exact(b)), left, right, None)
        binary = _binary(_OPERATORS[type(node.op)], left, right, None)
        return lambda values: binary(values) if BINARY in values else exact(values)

    def amounts(self, node: ast.expr) -> frozenset[str]:
        """A sum of amounts is an amount, and so is a multiple or a part of one. The ratio of two is not."""
        if path := path_of(node):
            return self.names.resolve(path).amounts
        match node:
            case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mod(), right) | ast.IfExp(_, left, right):
                return self.amounts(left) | self.amounts(right)
            case ast.BinOp(left, op, right):
                first, second = self.amounts(left), self.amounts(right)
                if not second:
                    return first
                return second if isinstance(op, ast.Mult) and not first else frozenset()
            case ast.UnaryOp(ast.USub(), operand):
                return self.amounts(operand)
        return frozenset()

    def comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Evaluate:
        membership = isinstance(op, ast.In | ast.NotIn)
        exact = not isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE)
        first, compare = self.value(left), _COMPARISONS[type(op)]
        if not membership and all(map(_may_be_temporal, (left, right))):
            compare = _in_time(compare)
        try:
            evaluate = _binary(compare, first, self.value(right), False)
        except ExpressionError as error:
            if exact and isinstance(right, ast.Name | ast.List | ast.Tuple):
                raise ExpressionError(f"{error} (text needs quotes)") from None
            raise
        self._note(left, right, membership=membership, exact=exact)
        return evaluate

    def _note(self, left: ast.expr, right: ast.expr, *, membership: bool, exact: bool) -> None:
        if not membership and (path := path_of(left)) and (other_path := path_of(right)):
            self.names.compared(path, self.names.resolve(other_path), exact)
        for subject, other in ((left, right), (right, left)):
            if (path := path_of(subject)) and (literal := _literal(other)) is not UNDECIDED:
                for value in literal if membership and isinstance(literal, list) else [literal]:
                    self.names.compared(path, value, exact)


def _may_be_temporal(node: ast.expr) -> bool:
    literal = _literal(node)
    return literal is UNDECIDED or quantity(literal) is not None


def _rounded(result: Json) -> Json:
    return float(result) if type(result) is Fraction else result


def _literal(node: ast.expr) -> Json:
    match node:
        case ast.Constant(None | str() | int() | float() as value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
        case ast.Name(name) if name in _CONSTANTS:
            return _CONSTANTS[name]
        case ast.List(items) | ast.Tuple(items) if UNDECIDED not in (values := list(map(_literal, items))):
            return values
    return UNDECIDED


def _junction(parts: list[Evaluate], decisive: bool) -> Evaluate:
    def evaluate(values: Values) -> Json:
        verdict: Json = not decisive
        for part in parts:
            result = part(values)
            if result is decisive:
                return decisive
            if result is UNDECIDED:
                verdict = UNDECIDED
        return verdict

    return evaluate


def _binary(function: Callable[[Json, Json], Json], left: Evaluate, right: Evaluate, no_answer: Json) -> Evaluate:
    def evaluate(values: Values) -> Json:
        a, b = left(values), right(values)
        if a is UNDECIDED or b is UNDECIDED:
            return UNDECIDED
        try:
            return function(a, b)
        except _NO_ANSWER:
            return no_answer

    return evaluate


def _applied(function: Callable[..., Json], parts: list[Evaluate]) -> Evaluate:
    def evaluate(values: Values) -> Json:
        arguments = [part(values) for part in parts]
        try:
            return UNDECIDED if UNDECIDED in arguments else function(*arguments)
        except _NO_ANSWER:
            return None

    return evaluate
