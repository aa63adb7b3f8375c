"""Faults that show only in the compiled flow."""

import inspect
import math
from collections.abc import Callable, Iterable

from heelwork.flow.compiled import Flow
from heelwork.flow.faults import Faults, Place
from heelwork.flow.model import Field, Selection, Step, lists_around
from heelwork.flow.spec import CallSpec
from heelwork.payloads import Json

MAX_NESTED_ITEMS = 2000


def check_nesting(flow: Flow, faults: Faults) -> None:
    """A list is unrolled to its items, so their number is bounded."""
    for field in flow.lists:
        lists = [field, *lists_around(field, flow.fields)]
        if (most := math.prod(each.rules.schema["maximum"] for each in lists)) > MAX_NESTED_ITEMS:
            problem = f"with the lists around it, '{field.name}' could hold {most:,} items"
            faults.add(field.spec.at(), f"{problem}: lower a `maxItems`, to at most {MAX_NESTED_ITEMS:,} in all")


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
