"""Conditions and other expressions: a subset of Python, compiled to closures over a session's values.

Logic has three values. What reads a value that is still to come is UNDECIDED, unless the rest settles it.
An unset value is null, and so is arithmetic that has no answer; null is neither less nor more than anything.
Arithmetic is exact, and only its result is rounded to a float. Times, date-times and durations compare as such.
"""

import ast
import enum
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple, Protocol, TypeAlias

from heelwork.flow import operations
from heelwork.flow.operations import BINARY_OPERATORS, COMPARISONS, FUNCTIONS, NO_ANSWER, OPERATORS, rounded
from heelwork.flow.shapes import Inference, Shape
from heelwork.flow.syntax import NOT_LITERAL, ExpressionError, depth, literal, parsed, path_of, variables_of
from heelwork.flow.temporal import quantity
from heelwork.flow.work import Frame
from heelwork.payloads import Json


class _Undecided(enum.Enum):
    UNDECIDED = enum.auto()


UNDECIDED = _Undecided.UNDECIDED
MAX_LENGTH = 1000
MAX_DEPTH = 120
BINARY = "$binary"
"""Among a session's values if it calculates in binary floats, because what it has sent is bound to those results."""
_ALLOWED = f"paths, literals, comparisons, and, or, not, arithmetic, indexes, comprehensions and {', '.join(FUNCTIONS)}"

Values: TypeAlias = Mapping[str, Json]
Evaluate: TypeAlias = Callable[[Any], Json]
"""Takes a session's values."""
Keys: TypeAlias = frozenset[str] | None
"""The keys that are read of a list's items. None if the items are used whole."""


@dataclass(frozen=True, slots=True)
class Expression:
    source: str
    evaluate: Evaluate
    reads: frozenset[str]
    shape: Callable[[], Shape] = Shape
    """What it gives, once all fields are compiled. Raises ExpressionError if its parts do not fit together."""
    restate: "Callable[..., Expression] | None" = None
    """Compiles another text in its place, for the author's tools. It takes `condition` too."""
    joined: "tuple[Expression, ...]" = ()
    """The conditions that `all_of` made it from."""


class Names(Protocol):
    def resolve(self, path: str, keys: Keys = None) -> Expression:
        """Raises ExpressionError for an unknown path. A list's items need hold no more than `keys`."""


def compile_expression(source: str, names: Names, *, condition: bool = False) -> Expression:
    """A condition gives exactly True, False or UNDECIDED."""
    if len(source) > MAX_LENGTH:
        raise ExpressionError(f"an expression is at most {MAX_LENGTH} characters: shorten it")
    if day := re.search(r"\b[0-9]{4}-[0-9]{2}-[0-9]{2}\b", re.sub(r"'[^']*'|\"[^\"]*\"", "", source)):
        raise ExpressionError(f"without quotes {day[0]} is a subtraction: write '{day[0]}'")
    try:
        if depth(tree := parsed(source)) > MAX_DEPTH:
            raise ExpressionError(f"an expression nests at most {MAX_DEPTH} levels deep: give a part of it a name")
        return compile_tree(tree, names, source, condition=condition)
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        fix = "compare with ==, join with and, or, not, and quote text"
        raise ExpressionError(f"'{source}' is not an expression: {fix}") from None


def compile_tree(tree: ast.expr, names: Names, source: str = "", *, condition: bool = False) -> Expression:
    compiler = _Compiler(names)
    inner = compiler.truth(tree) if condition else compiler.value(tree)
    evaluate = (lambda values: inner(Frame(values, source))) if compiler.has_loops else inner

    def shape() -> Shape:
        inference = Inference(lambda path: compiler.named[path].shape())
        return inference.truth(tree) if condition else inference.shape(tree)

    restate = partial(compile_expression, names=names, condition=condition)
    return Expression(source, evaluate, frozenset(compiler.reads), cache(shape), restate)


def all_of(conditions: Sequence[Expression]) -> Expression | None:
    if len(conditions) < 2:
        return conditions[0] if conditions else None
    source = " and ".join(f"({each.source})" if " or " in each.source else each.source for each in conditions)
    evaluate = _junction([each.evaluate for each in conditions], decisive=False)
    return Expression(
        source, evaluate, frozenset().union(*(each.reads for each in conditions)), joined=tuple(conditions)
    )


class _Variable:
    """A comprehension's variable. It is its own key in a frame."""

    def __init__(self) -> None:
        self.keys: Keys = frozenset()


class _Loop(NamedTuple):
    over: Evaluate
    variables: list[_Variable]
    unpacks: bool
    holds: Evaluate
    steps: int
    """What one round costs."""


class _Compiler:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.reads: set[str] = set()
        self.named: dict[str, Expression] = {}
        self.has_loops = False
        self._variables: dict[str, _Variable] = {}

    def truth(self, node: ast.expr) -> Evaluate:
        match node:
            case ast.BoolOp(op, parts):
                return _junction([self.truth(part) for part in parts], decisive=isinstance(op, ast.Or))
            case ast.Compare(left, ops, rights):
                links = list(map(self._comparison, [left, *rights], ops, rights))
                return links[0] if len(links) == 1 else _junction(links, decisive=False)
            case ast.UnaryOp(ast.Not(), operand):
                inner = self.value(operand)
                return lambda values: result if (result := inner(values)) is UNDECIDED else not result
            case ast.Constant(str()) | ast.List() | ast.Tuple() | ast.Dict():
                fix = "write x in ['a', 'b'] for one of several, and a number without commas"
                raise ExpressionError(f"{ast.unparse(node)} is a value, not a condition: {fix}")
        inner = self.value(node)
        return lambda values: result if (result := inner(values)) is UNDECIDED else bool(result)

    def value(self, node: ast.expr, keys: Keys = None) -> Evaluate:
        if path := path_of(node):
            return self._path(path, keys)
        if (constant := literal(node)) is not NOT_LITERAL:
            return lambda _: constant
        match node:
            case ast.BoolOp() | ast.Compare() | ast.UnaryOp(ast.Not()):
                return self.truth(node)
            case ast.BinOp() | ast.UnaryOp() | ast.Call():
                return _applied(rounded, [self._term(node, keys)])
            case ast.IfExp(test, then, otherwise):
                holds, yes, no = self.truth(test), self.value(then), self.value(otherwise)
                return lambda values: way if (way := holds(values)) is UNDECIDED else (yes if way else no)(values)
            case ast.Attribute() | ast.Subscript():
                return self._lookup(node, keys)
        return self._collection(node, self.value)

    def _path(self, path: str, keys: Keys) -> Evaluate:
        name, *within = path.split(".")
        if variable := self._variables.get(name):
            variable.keys = variable.keys | {within[0]} if within and variable.keys is not None else None
            return _within(operator.itemgetter(variable), within)
        named = self.named[path] = self.names.resolve(path, keys)
        self.reads |= named.reads
        return (lambda frame: frame.read(named.evaluate)) if self._variables else named.evaluate

    def _lookup(self, node: ast.expr, keys: Keys) -> Evaluate:
        match node:
            case ast.Subscript(whole, ast.Slice(start, end, None)):
                bounds = [self.value(bound or ast.Constant(None)) for bound in (start, end)]
                return self._weighed(_applied(operations.part, [self.value(whole, keys), *bounds]))
            case ast.Subscript(whole, index):
                return _binary(operations.item, self.value(whole), self.value(index), None)
            case ast.Attribute(ast.Subscript(whole, index), key) if not isinstance(index, ast.Slice):
                row = _binary(operations.item, self.value(whole, frozenset([key])), self.value(index), None)
                return _within(row, [key])
        assert isinstance(node, ast.Attribute)
        return _within(self.value(node.value), [node.attr])

    def _collection(self, node: ast.expr, element: Callable[[ast.expr], Evaluate]) -> Evaluate:
        match node:
            case ast.List(items) | ast.Tuple(items):
                return _applied(lambda *values: list(values), list(map(element, items)))
            case ast.Dict(keys, items) if all(keys):
                names = [_key(key) for key in keys if key]
                return _applied(lambda *values: dict(zip(names, values, strict=True)), list(map(self.value, items)))
            case ast.ListComp() | ast.GeneratorExp():
                rounds = self._rounds(node, element)
                return lambda frame: UNDECIDED if UNDECIDED in (found := list(rounds(frame))) else found
        raise _not_allowed(node)

    def _term(self, node: ast.expr, keys: Keys = None) -> Evaluate:
        """Part of a calculation. It may give a Fraction, so that `1 / 3 * 3` is 1."""
        match node:
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                a, b = self._weighed(self._term(left)), self._weighed(self._term(right))
                exact, binary = (_binary(each[type(op)], a, b, None) for each in (OPERATORS, BINARY_OPERATORS))
                return lambda values: binary(values) if BINARY in values else exact(values)
            case ast.UnaryOp(ast.USub(), operand):
                return _applied(operator.neg, [self._term(operand)])
            case ast.Call(ast.Name(name)) if name in FUNCTIONS:
                return self._call(node, name, keys)
            case ast.BinOp() | ast.UnaryOp(ast.UAdd() | ast.Invert()) | ast.Call():
                raise _not_allowed(node)
        return self.value(node, keys)

    def _call(self, node: ast.Call, name: str, keys: Keys) -> Evaluate:
        function = FUNCTIONS[name]
        if len(node.args) not in function.arguments or any(each.arg not in function.keywords for each in node.keywords):
            raise _not_allowed(node)
        match name, node.args:
            case "any" | "all", [ast.ListComp() | ast.GeneratorExp() as tests]:
                rounds, decisive = self._rounds(tests, self.truth), name == "any"
                return lambda frame: _verdict(rounds(frame), decisive)
            case "len", [whole]:
                return _applied(function.apply, [self.value(whole)])
            case "zip", lists:
                parts = [self.value(each, keys) for each in lists]
            case "sum" | "min" | "max", [ast.ListComp() | ast.GeneratorExp() | ast.List() as terms]:
                parts = [self._collection(terms, self._term)]
            case _:
                parts = [self._term(each) for each in node.args]
        parts = [self._weighed(each) for each in parts]
        if node.keywords:
            parts.insert(0, self.value(node.keywords[0].value))
            return _applied(lambda default, *values: function.apply(*values, default=default), parts)
        return _applied(function.apply, parts)

    def _rounds(
        self, node: ast.ListComp | ast.GeneratorExp, element: Callable[[ast.expr], Evaluate]
    ) -> Callable[[Frame], Iterator[Json]]:
        """A loop's body is compiled before its list, so that only the keys which the body reads are waited for."""
        self.has_loops = True
        scopes = [self._variables]
        for loop in node.generators:
            scopes.append(scopes[-1] | {name: _Variable() for name in variables_of(loop)})
        self._variables = scopes[-1]
        give, loops = self._weighed(element(node.elt)), list[_Loop]()
        steps = sum(isinstance(each, ast.expr) for each in ast.walk(node))
        for loop in reversed(node.generators):
            holds = _junction([self.truth(test) for test in loop.ifs], decisive=False)
            variables = [self._variables[name] for name in variables_of(loop)]
            scopes.pop()
            self._variables, unpacks = scopes[-1], isinstance(loop.target, ast.Tuple)
            over = self.value(loop.iter, _keys_read(variables, unpacks, loop.iter))
            loops.insert(0, _Loop(over, variables, unpacks, holds, steps))
        return lambda frame: _go_through(loops, give, frame)

    def _weighed(self, evaluate: Evaluate) -> Evaluate:
        return (lambda frame: frame.weigh(evaluate(frame))) if self._variables else evaluate

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Evaluate:
        first, compare = self._weighed(self.value(left)), COMPARISONS[type(op)]
        if not isinstance(op, ast.In | ast.NotIn) and all(map(_may_be_temporal, (left, right))):
            compare = operations.in_time(compare)
        try:
            return _binary(compare, first, self._weighed(self.value(right)), False)
        except ExpressionError as error:
            is_order = isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE)
            if not is_order and isinstance(right, ast.Name | ast.List | ast.Tuple):
                raise ExpressionError(f"{error} (text needs quotes)") from None
            raise


def _not_allowed(node: ast.expr) -> ExpressionError:
    return ExpressionError(f"'{ast.unparse(node)}' is not allowed: an expression has {_ALLOWED}")


def _key(node: ast.expr) -> str:
    if not isinstance(key := literal(node), str | int | float):
        raise ExpressionError(f"'{ast.unparse(node)}' cannot be a table's key: write text in quotes, or a number")
    return operations.key_text(key)


def _keys_read(variables: list[_Variable], unpacks: bool, over: ast.expr) -> Keys:
    is_zip = isinstance(over, ast.Call) and path_of(over.func) == "zip"
    if unpacks != is_zip or any(each.keys is None for each in variables):
        return None
    return frozenset(key for each in variables for key in each.keys or ())


def _may_be_temporal(node: ast.expr) -> bool:
    constant = literal(node)
    return constant is NOT_LITERAL or quantity(constant) is not None


def _go_through(loops: list[_Loop], give: Evaluate, frame: Frame) -> Iterator[Json]:
    """Each element, and UNDECIDED wherever there may be some. What is no list has none."""
    loop, *inner = loops
    whole = loop.over(frame)
    if whole is UNDECIDED:
        yield whole
    for item in whole if isinstance(whole, list | dict | str) else ():
        frame.spend(loop.steps)
        for place, variable in enumerate(loop.variables):
            frame[variable] = _at(item, place) if loop.unpacks else item
        if (holds := loop.holds(frame)) is UNDECIDED:
            yield holds
        elif holds and inner:
            yield from _go_through(inner, give, frame)
        elif holds:
            yield give(frame)


def _at(row: Json, place: int) -> Json:
    return row[place] if isinstance(row, list) and place < len(row) else None


def _within(whole: Evaluate, keys: list[str]) -> Evaluate:
    if hidden := [key for key in keys if key.startswith("__")]:
        raise ExpressionError(f"'.{hidden[0]}' is not allowed: read such a key as x['{hidden[0]}']")

    def evaluate(values: Values) -> Json:
        value = whole(values)
        for key in keys if value is not UNDECIDED else ():
            value = value.get(key) if isinstance(value, dict) else None
        return value

    return evaluate


def _verdict(results: Iterable[Json], decisive: bool) -> Json:
    """Of `any` or `all`. It stops at the first result that settles it."""
    is_open = False
    for result in results:
        if result is decisive:
            return decisive
        is_open |= result is UNDECIDED
    return UNDECIDED if is_open else not decisive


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
        except NO_ANSWER:
            return no_answer

    return evaluate


def _applied(function: Callable[..., Json], parts: list[Evaluate]) -> Evaluate:
    def evaluate(values: Values) -> Json:
        arguments = [part(values) for part in parts]
        try:
            return UNDECIDED if UNDECIDED in arguments else function(*arguments)
        except NO_ANSWER:
            return None

    return evaluate
