"""Values near those of a walk, under which an expression comes out in new ways.

Samples cannot hit a total, a table's cell or a limit on what is worked out from a back end's rows. So this changes
one part of one answer or result at a time, and builds on each change that is new in kind. It plays no turn.
"""

import ast
import copy
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from heelwork.authoring.explorer.samples import finite_values, within
from heelwork.engine.rules import State
from heelwork.engine.walk import Walk
from heelwork.flow.expressions import UNDECIDED, Expression, Values
from heelwork.flow.model import Field, Part
from heelwork.flow.operations import NO_ANSWER, OPERATORS
from heelwork.flow.paths import dig
from heelwork.flow.syntax import ExpressionError, parsed
from heelwork.flow.temporal import instant, is_date
from heelwork.payloads import Json, canonical, same

MAX_TRIES = 2000
"""In one search."""
_MOST_ITEMS = 3
_FAR, _FAR_IN_DAYS = 2**25, 2**16

Changes = dict[str, Json]
"""New values by path."""
Keys = tuple[str, ...]


class Nearby:
    def __init__(self, walked: Walk, expressions: Sequence[Expression], may_change: Callable[[Field], bool]) -> None:
        self._state = walked.state.copy(walked.session)
        self._state.locked -= {each.path for each in walked.flow.order if each.value}
        self._expressions, self._passed, self._tries = expressions, _passed(walked), 0
        fields = _behind(walked, expressions, self._passed)
        self._sources = list(filter(may_change, fields))
        written = _written(expressions, fields)
        self._gaps = [gap for each in written for gap in _gaps_of(each)]
        self._words = [word for each in written for word in _words_in(parsed(each.source))]

    def search(self) -> Iterator[tuple[Changes, Values]]:
        """Changes that the flow would take, the fewest first, each with the values that follow."""
        queue: deque[tuple[Changes, State]] = deque([({}, self._state)])
        seen = set(self._marks({}, self._state))
        while queue and self._tries < MAX_TRIES:
            for changes in self._one_more(*queue.popleft()):
                if self._is_possible(state := self._suppose(changes), changes):
                    yield changes, state.values
                    if new := set(self._marks(changes, state)) - seen:
                        seen |= new
                        queue.append((changes, state))

    def _suppose(self, changes: Changes) -> State:
        self._tries += 1
        state = self._state.copy(self._state.session)
        for path, value in changes.items():
            _fix(state, path, value)
        for part in self._passed:
            if (value := part.expression.evaluate(state.values)) != state.values[part.name]:
                _fix(state, part.name, value)
        return state

    def _is_possible(self, state: State, changes: Changes) -> bool:
        """Whether the flow would take these values, but for the expressions that are looked at."""
        for path in (*changes, *(part.name for part in self._passed)):
            value, rules = state.values[path], state.rules.get(path, state.flow.fields[path].loose)
            if value is not self._state.values[path] and (value is UNDECIDED or not rules.validator.is_valid(value)):
                return False
        broken = filter(None, map(state.broken_check, state.flow.checked))
        return state.unfit.keys() <= self._state.unfit.keys() and all(e.that in self._expressions for e in broken)

    def _marks(self, changes: Changes, state: State) -> Iterator[Hashable]:
        """A change is built on if it is the first to take an option, add an item, or bring two sides this close."""
        for path, value in changes.items():
            if isinstance(value, list):
                yield path, min(len(value), _MOST_ITEMS)
            elif _options(state, state.flow.fields[path], ()):
                yield path, repr(value)
        for number, gap in enumerate(self._gaps):
            sizes = [each for each in _sizes(gap, state.values) if each is not None]
            yield from ((number, each > 0, _magnitude(each)) for each in sizes)

    def _one_more(self, changes: Changes, state: State) -> Iterator[Changes]:
        for field in self._sources:
            for keys, part in _parts(state.values[field.path]):

                def changed(new: Json, path: str = field.path, keys: Keys = keys) -> Changes:
                    return changes | {path: _with(state.values[path], keys, new)}

                others = _options(state, field, keys) or [*self._others(part, changed), *_bounds(field, keys)]
                yield from (changed(new) for new in others if not same(new, part))

    def _others(self, part: Json, changed: Callable[[Json], Changes]) -> list[Json]:
        if isinstance(part, list):
            return [part + part[:1], part[:-1], []]
        if isinstance(part, bool):
            return [not part]
        if _moved(part, 1) is None:
            return [*self._words, f"{part}x"] if isinstance(part, str) else []
        limits = self._limits(part, changed)
        steps = dict.fromkeys(limit + step for limit in (0, *limits) for step in (0, 1, -1))
        return [new for step in steps if (new := _moved(part, step)) is not None]

    def _limits(self, part: Json, changed: Callable[[Json], Changes]) -> Iterator[int]:
        """How far a number or a time can move, either way, before a comparison comes out otherwise."""

        def sides(step: int) -> list[bool | None]:
            values = self._suppose(changed(_moved(part, step))).values
            sizes = (each for gap in self._gaps for each in _sizes(gap, values))
            return [side for each in sizes for side in ((None, None) if each is None else (each > 0, each < 0))]

        here, far = sides(0), _FAR_IN_DAYS if isinstance(part, str) and is_date(part) else _FAR

        def is_as_here(index: int, step: int) -> bool:
            return sides(step)[index : index + 1] == [here[index]]

        for end in (far, -far) if here else ():
            for index, (near, there) in enumerate(zip(here, sides(end), strict=False)):
                if {near, there} == {True, False}:
                    yield _last(partial(is_as_here, index), end)


def _magnitude(size: float) -> int:
    """Small ones all differ, so that a count can be brought to its limit one item at a time."""
    whole = round(abs(size))
    return min(whole, 2 + whole.bit_length())


def _last(holds: Callable[[int], bool], end: int) -> int:
    """The last number from 0 towards `end` for which it holds."""
    start = 0
    while abs(end - start) > 1:
        middle = (start + end) // 2
        start, end = (middle, end) if holds(middle) else (start, middle)
    return start


def _passed(walked: Walk) -> list[Part]:
    """The values that have passed into a sub-flow or out of it."""
    values, parts = walked.state.values, (part for step in walked.flow.passings for part in step.passes)
    have = (part for part in parts if values[part.name] is not None and values[part.name] is not UNDECIDED)
    return [part for part in have if canonical(values[part.name]) == _spelled(part.expression.evaluate(values))]


def _behind(walked: Walk, expressions: Sequence[Expression], passed: list[Part]) -> list[Field]:
    """The fields that have a value which the expressions depend on, and that are no copies."""
    flow = walked.flow
    read = flow.behind(path for each in expressions for path in each.reads)
    for part in reversed(passed):
        read |= flow.behind(part.expression.reads if part.name in read else ())
    read -= {part.name for part in passed}
    return [each for each in flow.order if each.path in read and walked.state.values[each.path] is not None]


def _written(expressions: Sequence[Expression], fields: list[Field]) -> list[Expression]:
    """The expressions as their author wrote them, with those of the named values among the fields."""
    parts = [part for each in expressions for part in each.joined or [each]]
    return [each for each in (*parts, *(field.value for field in fields)) if each and each.restate]


def _spelled(value: Json) -> Hashable:
    return None if value is UNDECIDED else canonical(value)


def _fix(state: State, path: str, value: Json) -> None:
    state.values[path] = value
    state.locked.add(path)
    state.settle(state.flow.fields[path].affects)


def _options(state: State, field: Field, keys: Keys) -> list[Json]:
    rules = state.rules.get(field.path, field.rules)
    if rules.choices and not keys and rules.schema.get("type") != "array":
        return [each.value for each in state.wording.options(field, rules) or ()]
    return finite_values(within(rules.schema, keys)) or []


def _bounds(field: Field, keys: Keys) -> list[Json]:
    schema = within(field.rules.schema, keys)
    return [schema[key] for key in ("minimum", "maximum") if key in schema]


def _parts(value: Json, keys: Keys = ()) -> Iterator[tuple[Keys, Json]]:
    yield keys, value
    if isinstance(value, dict):
        yield from (part for key, each in value.items() for part in _parts(each, (*keys, key)))
    elif isinstance(value, list):
        yield from (part for n, each in enumerate(value[:_MOST_ITEMS]) for part in _parts(each, (*keys, str(n))))


def _with(whole: Json, keys: Keys, part: Json) -> Json:
    if not keys:
        return part
    whole = copy.copy(whole)
    whole[int(keys[0]) if isinstance(whole, list) else keys[0]] = _with(dig(whole, keys[:1]), keys[1:], part)
    return whole


def _moved(value: Json, step: int) -> Json:
    """A number, a date or a date-time, by so many of its units. None for anything else."""
    if type(value) in (int, float) or (isinstance(value, str) and (is_date(value) or instant(value))):
        with suppress(*NO_ANSWER):
            return value + step if not isinstance(value, str) else OPERATORS[ast.Add](value, step)
    return None


def _sizes(gap: Expression, values: Values) -> list[float | None]:
    todo, sizes = [gap.evaluate(values)], []
    for each in todo:
        if isinstance(each, list):
            todo += each
        else:
            sizes.append(each if type(each) in (int, float) else None)
    return sizes


def _gaps_of(expression: Expression) -> Iterator[Expression]:
    if restate := expression.restate:
        for gap in _gaps_in(parsed(expression.source)):
            with suppress(ExpressionError):
                yield restate(ast.unparse(gap), condition=False)


def _gaps_in(node: ast.AST) -> Iterator[ast.expr]:
    """For each comparison, the difference of its sides: within a comprehension, a list of them."""
    gaps = [gap for child in ast.iter_child_nodes(node) for gap in _gaps_in(child)]
    match node:
        case ast.Compare(left, _, rights):
            gaps += [ast.BinOp(a, ast.Sub(), b) for a, b in zip([left, *rights], rights, strict=False)]
        case ast.Call(ast.Name("min" | "max"), [first, second]):
            gaps.append(ast.BinOp(first, ast.Sub(), second))
        case ast.ListComp(_, loops) | ast.GeneratorExp(_, loops):
            gaps = [ast.ListComp(gap, [ast.comprehension(e.target, e.iter, [], 0) for e in loops]) for gap in gaps]
    yield from gaps


def _words_in(tree: ast.expr) -> list[str]:
    return [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
