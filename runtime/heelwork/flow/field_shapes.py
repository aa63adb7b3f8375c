"""The shapes of a flow's fields: what their declarations say, and what a `value` follows from."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from heelwork.flow.expressions import Expression
from heelwork.flow.faults import Faults, Place
from heelwork.flow.model import Field
from heelwork.flow.paths import of_first_item
from heelwork.flow.shapes import MOMENTS, UNKNOWN, Shape, either, of_schema
from heelwork.flow.syntax import ExpressionError


class Shapes:
    def __init__(self, loaded: "Shapes | None" = None) -> None:
        """`loaded` are those of the flow with one item in each list, which stands in for the items of an empty one."""
        self._loaded = loaded
        self._fields: Mapping[str, Field] = {}
        self._groups: Mapping[str, Sequence[str]] = {}
        self._inferred: dict[str, Shape] = {}

    def of(self, path: str) -> Shape:
        own = self._fields.get(path)
        if own and own.origin != "list":
            return self._inferred.get(path) or _declared(own)
        names = dict.fromkeys(leaf[len(path) + 1 :].partition(".")[0] for leaf in self._groups[path])
        within = {name: self.of(f"{path}.{name}") for name in names}
        if not (own or "0" in within):
            return Shape("object", keys=within, is_closed=True)
        if self._loaded and not within:
            return self._loaded.of(of_first_item(path))
        return Shape("array", item=either(within.values()))

    def infer(self, fields: Mapping[str, Field], groups: Mapping[str, Sequence[str]], faults: Faults) -> None:
        """Gives each `value` the type and the currency that it does not declare."""
        self._fields, self._groups = fields, groups
        reads = {path: each.value.reads for path, each in fields.items() if each.value}
        with suppress(CycleError):  # It is reported with the other cycles.
            for each in (fields[path] for path in TopologicalSorter(reads).static_order()):
                if each.value:
                    self._inferred[each.path] = _of_value(each, each.value, faults)


def check_types(expressions: Iterable[tuple[Place, Expression]], faults: Faults) -> None:
    for place, expression in expressions:
        try:
            expression.shape()
        except ExpressionError as error:
            faults.add(place, str(error))


def check_rows(fields: Iterable[Field], faults: Faults) -> None:
    for each in fields:
        with suppress(ExpressionError):
            given = each.rows.shape() if each.rows else UNKNOWN
            if given.kind not in ("", "array") or (given.item and given.item.kind not in ("", "object")):
                fix = "name a list of objects, or make one, as in [{'name': x} for x in names]"
                faults.add(each.spec.at("default_from"), f"{each.name} takes its items' values by name: {fix}")


def _declared(own: Field) -> Shape:
    currencies = frozenset(filter(None, [own.currency]))
    return either(of_schema(rules.schema, currencies) for rules in own.variants)


def _of_value(own: Field, value: Expression, faults: Faults) -> Shape:
    try:
        given = value.shape()
    except ExpressionError:
        given = UNKNOWN  # `check_types` reports it.
    if not own.currency and len({each.source for each in given.currencies}) == 1:
        own.currency = _common(given.currencies)
    declared = _declared(own)
    if problem := _misfit(declared, given):
        faults.add(own.spec.at("value"), f"{own.name} {problem}: change one of them")
    if not declared.kind and given.kind:
        own.rules.schema |= {"type": "string", "format": given.kind} if given.kind in MOMENTS else {"type": given.kind}
    return _combined(declared, given)


def _combined(declared: Shape, given: Shape) -> Shape:
    kind = declared.kind if declared.kind in MOMENTS else given.kind or declared.kind
    if declared.keys or (declared.item and declared.item.kind and not given.kind):
        return declared
    # A lone value is a setting, which its author may compare with the other values that it could be given.
    values = declared.values or (given.values if given.values[1:] else ())
    return replace(given, kind=kind, values=values, currencies=declared.currencies)


def _misfit(declared: Shape, given: Shape) -> str:
    if not declared.fits(given) or {declared.kind, given.kind} == set(MOMENTS):
        return f"is of type {declared.kind}, and its value of type {given.kind}"
    strays = [each for each in given.values if declared.values and each not in declared.values]
    return f"is never {strays[0]!r}, and its value can be" if strays else ""


def _common(currencies: frozenset[Expression]) -> Expression:
    """Each item of a list may have a currency of its own. Their sum has one only while they agree."""

    def evaluate(values: Mapping[str, object]) -> object:
        first, *others = (each.evaluate(values) for each in currencies)
        return first if all(first == other for other in others) else None

    reads = frozenset().union(*(each.reads for each in currencies))
    return Expression(next(iter(currencies)).source, evaluate, reads)
