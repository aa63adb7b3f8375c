"""What an expression's operators and functions do with values. One that has no answer raises one of NO_ANSWER.

Arithmetic is exact: a float counts as the decimal that it is written as, and a result may be a Fraction.
"""

import ast
import operator
from collections.abc import Callable
from datetime import date, datetime, timedelta
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from heelwork.flow.temporal import comparable, instant, quantity
from heelwork.payloads import Json

NO_ANSWER = (TypeError, ValueError, ArithmeticError, LookupError)
_MOST_DIGITS = 308
_LARGEST = 10**_MOST_DIGITS

Operator = Callable[[Json, Json], Json]


def rounded(result: Json) -> Json:
    return float(result) if type(result) is Fraction else result


def key_text(key: Json) -> str:
    """A table's key as JSON has it, so that `{2: 'a'}` and a back end's `{"2": "a"}` are one table."""
    if isinstance(key, str):
        return key
    if isinstance(key, bool):
        return str(key).lower()
    return str(int(key) if key == int(key) else key)


def item(whole: Json, key: Json) -> Json:
    if isinstance(whole, dict):
        return whole[key_text(key)]
    return whole[_whole(key)]


def part(whole: Json, start: Json, end: Json) -> Json:
    return whole[_whole(start) : _whole(end)]


def items(whole: Json) -> list[Json]:
    """An unset list has none."""
    return [] if whole is None else list(whole)


def in_time(compare: Operator) -> Operator:
    return lambda a, b: compare(*comparable(a, b)) if type(a) is str else compare(a, b)


def _whole(number: Json) -> Json:
    return int(number) if type(number) is float and number.is_integer() else number


def _exact(number: Json) -> Json:
    return Fraction(repr(number)) if type(number) is float else number


def _exactly(operate: Operator) -> Operator:
    """No number grows past a float's range, or its precision past as many digits: each step takes a bounded time."""

    def calculate(a: Json, b: Json) -> Json:
        result = operate(_exact(a), _exact(b))
        if type(result) is int and abs(result) > _LARGEST:
            raise OverflowError
        is_unwieldy = type(result) is Fraction and max(abs(result.numerator), result.denominator) > _LARGEST
        return float(result) if is_unwieldy else result

    return calculate


def _add(a: Json, b: Json) -> Json:
    if not isinstance(a, str) or isinstance(b, str):
        return a + b
    if moment := instant(a):
        return (moment + timedelta(seconds=rounded(b))).isoformat()
    return (date.fromisoformat(a) + timedelta(operator.index(_whole(rounded(b))))).isoformat()


def _subtract(a: Json, b: Json) -> Json:
    if not isinstance(a, str):
        return a - b
    if not isinstance(b, str):
        return _add(a, -b)
    later, earlier = instant(a), instant(b)
    if later and earlier:
        return _seconds(later, earlier)
    return (date.fromisoformat(a) - date.fromisoformat(b)).days


def _seconds(later: datetime, earlier: datetime) -> Json:
    return _whole((later - earlier).total_seconds())


def _divide(a: Json, b: Json) -> Json:
    return Fraction(a) / b if type(a) is int else a / b


def _contained(member: Json, whole: Json) -> bool:
    if isinstance(whole, list) and quantity(member) is not None:
        return any(operator.eq(*comparable(member, each)) for each in whole)
    if isinstance(whole, dict):
        return member is not None and key_text(member) in whole
    return whole is not None and member in whole


# A unary plus raises for text and lists, which keeps * and % to numbers.
BINARY_OPERATORS: dict[type[ast.AST], Operator] = {
    ast.Add: _add,
    ast.Sub: _subtract,
    ast.Mult: lambda a, b: +a * +b,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: lambda a, b: +a % b,
}
OPERATORS = {kind: _exactly(operate) for kind, operate in (BINARY_OPERATORS | {ast.Div: _divide}).items()}
COMPARISONS: dict[type[ast.AST], Operator] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: _contained,
    ast.NotIn: lambda member, whole: not _contained(member, whole),
}


def _years(earlier: str, later: str) -> int:
    return int(later[:4]) - int(earlier[:4]) - (later[4:] < earlier[4:])


def _sum(numbers: Json, start: Json = 0) -> Json:
    return reduce(OPERATORS[ast.Add], items(numbers), +start)


def _round(number: Json, digits: Json = None) -> Json:
    if digits is not None and abs(digits) > _MOST_DIGITS:
        raise OverflowError
    return round(_exact(number), _whole(rounded(digits)))


def _extreme(beats: Operator) -> Callable[..., Json]:
    def better(best: Json, other: Json) -> Json:
        return other if in_time(beats)(_exact(other), _exact(best)) else best

    def extreme(*values: Json, default: Json = None) -> Json:
        among = list(values) if len(values) > 1 else items(values[0])
        return reduce(better, among) if among else default

    return extreme


class Function(NamedTuple):
    apply: Callable[..., Json]
    arguments: range
    keywords: tuple[str, ...] = ()


FUNCTIONS = {
    "len": Function(lambda value: 0 if value is None else len(value), range(1, 2)),
    "sum": Function(_sum, range(1, 3)),
    "min": Function(_extreme(operator.lt), range(1, 100), ("default",)),
    "max": Function(_extreme(operator.gt), range(1, 100), ("default",)),
    "any": Function(lambda values: any(items(values)), range(1, 2)),
    "all": Function(lambda values: all(items(values)), range(1, 2)),
    "round": Function(_round, range(1, 3)),
    "abs": Function(abs, range(1, 2)),
    "zip": Function(lambda *lists: list(map(list, zip(*map(items, lists), strict=False))), range(2, 100)),
    "years": Function(_years, range(2, 3)),
}
