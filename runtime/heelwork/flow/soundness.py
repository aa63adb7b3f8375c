"""Faults that show only in the compiled flow."""

import inspect
import re
from collections.abc import Callable, Iterable

from heelwork.flow.expressions import NUMBER, Expression
from heelwork.flow.faults import Faults, Place
from heelwork.flow.model import Field, Flow, Selection, Step
from heelwork.flow.paths import nearest
from heelwork.flow.scope import TODAY
from heelwork.flow.spec import CallSpec
from heelwork.payloads import Json, same

_KINDS: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "date": (str,),
    "number": (int, float),
    "integer": (int, float),
    "boolean": (bool,),
}


def check_comparisons(flow: Flow, comparisons: list[tuple[Place, str, Json, bool]], faults: Faults) -> None:
    for place, path, literal, exact in comparisons:
        if literal is not None and not isinstance(literal, list) and (problem := _mismatch(flow, path, literal, exact)):
            faults.add(place, problem)


def _mismatch(flow: Flow, path: str, other: Json, exact: bool) -> str | None:
    field, kind = flow.fields.get(path), _kind(flow, path)
    name, types = field.name if field else path, _KINDS.get(kind)
    if isinstance(other, Expression):
        return _differing(flow, name, kind, other)
    if other is NUMBER:
        return f"{name} is text, and cannot be calculated with: write `type: number`" if types == (str,) else None
    if field and exact and (problem := _never(field, other)):
        return problem
    if kind == "date" and not exact and not re.fullmatch("[0-9]{4}-[0-9]{2}-[0-9]{2}", str(other)):
        return f"{name} is a date, and {other!r} is not: write one as '2026-01-31', or as today - 30"
    if types and type(other) not in types:
        return f"{name} is of type {kind}, and {other!r} is not: change one of them"
    return None


def _differing(flow: Flow, name: str, kind: str, other: Expression) -> str | None:
    # A path into an object reads that object, whose kind says nothing.
    its = _kind(flow, next(iter(other.reads), other.source))
    if kind in _KINDS and its in _KINDS and _KINDS[its] != _KINDS[kind]:
        return f"{name} is of type {kind}, and {other.source} of type {its}: change one of them"
    return None


def _never(field: Field, other: Json) -> str | None:
    values = field.values
    if values is None or any(same(other, value) for value in values):
        return None
    likely = nearest(str(other), [value for value in values if isinstance(value, str)], cutoff=60)
    fix = f"did you mean '{likely}'?" if likely else f"it is one of {', '.join(map(repr, values))}"
    return f"{field.name} is never {other!r}: {fix}"


def _kind(flow: Flow, path: str) -> str:
    field = flow.fields.get(path)
    if field is None or field.origin == "list":
        return "date" if path == TODAY else ""
    return "date" if field.rules.schema.get("format") == "date" else str(field.rules.schema.get("type", ""))


def check_renames(flow: Flow, faults: Faults) -> None:
    """A `was` that two claim, or whose name is still in use, would carry nothing over."""
    ids = [(step.name, step) for step in flow.steps]
    _check_was([(field.name, field.was, field.spec.at("was")) for field in flow.fields.values()], faults)
    _check_was([(id, [old], step.spec.at("was")) for id, step in ids for old in step.was], faults, dict(ids))


def _check_was(claims: list[tuple[str, Iterable[str], Place]], faults: Faults, others: Iterable[str] = ()) -> None:
    in_use, heirs = {*others, *(name for name, _, _ in claims)}, dict[tuple[str, ...], str]()
    for name, earlier, place in claims:
        if not (olds := tuple(earlier)):
            continue
        if in_use.issuperset(olds):
            faults.add(place, f"'{olds[0]}' is still in use, so `was` cannot take it over: remove one of the two")
        elif heirs.setdefault(olds, name) != name:
            faults.add(place, f"'{heirs[olds]}' also was '{olds[0]}': keep one `was`")


def check_parameters(spec: CallSpec, function: Callable[..., Json], inputs: Selection, faults: Faults) -> None:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        faults.add(spec.at("call"), f"{spec.call}() is built into Python: wrap it in a function of your own")
        return
    given = {part.name.partition(".")[0] for part in inputs}
    named = {each.name: each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)}
    if not any(each.kind is each.VAR_KEYWORD for each in parameters):
        for name in given - named.keys():
            faults.add(spec.at("with"), f"{spec.call}() has no parameter '{name}': add it")
    for name in named.keys() - given - {"context"}:
        if named[name].default is inspect.Parameter.empty:
            faults.add(spec.at("call"), f"{spec.call}() needs '{name}': add it to `with`")


def check_steps(flow: Flow, faults: Faults) -> None:
    if not any(step.ends for step in flow.steps) and not faults:
        faults.add(flow.spec.at("steps"), "the flow never ends: add a last step, such as `- end: done`")
    for step in flow.steps:
        for field in step.asks if step.pauses else ():
            _check_asked(step, field, faults)
        if step.when:
            _check_condition(flow, step, step.when.reads, faults)


def _check_asked(step: Step, field: Field, faults: Faults) -> None:
    if field.origin not in ("answer", "list"):
        fix = "ask a field with `default_from` instead" if field.origin == "result" else "remove it here"
        faults.add(step.spec.at("ask"), f"'{field.name}' comes from a {field.origin} and cannot be asked: {fix}")
    if field.spec.attempts and "attempts" not in step.edges:
        faults.add(step.place, f"'{field.name}' has `attempts`: say where to go then, with `on: {{attempts: STEP}}`")


def _check_condition(flow: Flow, step: Step, reads: frozenset[str], faults: Faults) -> None:
    asked_within = [field for inner in flow.steps[step.index : step.after] for field in inner.asks]
    for path in flow.behind(reads) if asked_within else ():
        field = flow.fields[path]
        if field.origin == "answer" and 0 < field.askers == asked_within.count(field):
            fix = "ask for it earlier (an `ask` skips what is filled by itself)"
            faults.add(step.spec.at("when"), f"a cycle, this `when` depends on '{field.name}', which it guards: {fix}")
