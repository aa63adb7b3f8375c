"""Reads what a back end, an event or a person hands in for a step's fields."""

from heelwork.engine.rules import State
from heelwork.flow.expressions import Values
from heelwork.flow.model import Field, Receiving
from heelwork.flow.paths import dig
from heelwork.payloads import Json, finite, unstated
from heelwork.values.fields import Unreadable, read_result


class UnfitResult(Exception):
    """Its message names the field and the rule, never the value."""


def read_results(step: Receiving, answer: Json, state: State) -> dict[str, Json]:
    """A step's answer by path. A function with one output may return it bare."""
    bare = len(step.sets) == 1 and not isinstance(answer, dict) and step.picks[step.sets[0].path] == _own(step.sets[0])
    found = {}
    for field in step.sets:
        keys = step.picks[field.path]
        dotted = dig(answer, [".".join(keys)])
        found[field] = answer if bare else dig(answer, keys) if dotted is None else dotted
    return checked(found, state, {})


def _own(field: Field) -> tuple[str, ...]:
    return tuple(field.name.split("."))


def checked(found: dict[Field, Json], state: State, beside: Values) -> dict[str, Json]:
    """`beside` holds the step's other results, for the fields' checks to read."""
    results = {}
    for field, value in found.items():
        rules = state.rules.get(field.path, field.loose)
        if unstated(value):
            if not (field.spec.optional or field.when or rules.default is not None or rules.default_from):
                raise UnfitResult(f"'{field.name}' is missing.")
            continue
        if not finite(value):
            raise UnfitResult(f"'{field.name}' is not finite.")
        results[field.path] = reading = read_result(state.wording, field, rules, value)
        if isinstance(reading, Unreadable):
            raise UnfitResult(f"'{field.name}' does not fit. {reading.message}")
    values = {**state.values, **beside, **results}
    for field in found:
        rules = state.rules.get(field.path, field.rules)
        if field.path in results and (message := state.failed_check(rules, values)):
            raise UnfitResult(f"'{field.name}' does not fit. {message}")
    return results
