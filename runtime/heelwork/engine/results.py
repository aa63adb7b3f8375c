"""Reads what a back end, an event or a person hands in for a step's fields."""

from collections.abc import Iterable

from heelwork.engine.rules import State
from heelwork.flow.choices import has_nameless_row
from heelwork.flow.expressions import Values
from heelwork.flow.model import Field
from heelwork.flow.paths import find
from heelwork.flow.step_kinds import Receiving
from heelwork.payloads import Json, finite, unstated
from heelwork.values.fields import Unreadable, read_result
from heelwork.values.wording import Wording


class UnfitResult(Exception):
    """Its message names the field and the rule, never the value."""


def read_results(step: Receiving, answer: Json, state: State) -> dict[str, Json]:
    """A step's answer by path. A function with one output may return it bare."""
    bare = len(step.sets) == 1 and not isinstance(answer, dict) and step.picks[step.sets[0].path] == _own(step.sets[0])
    found = {}
    for field in step.sets:
        found[field] = answer if bare else find(answer, step.picks[field.path])
    return checked(found, state, {})


def _own(field: Field) -> tuple[str, ...]:
    return tuple(field.own_name.split("."))


def checked(found: dict[Field, Json], state: State, beside: Values) -> dict[str, Json]:
    """`beside` holds the step's other results, for the fields' checks to read."""
    results, values = {}, {**state.values, **beside}
    wording = Wording(state.flow, values, state.wording.language)
    # An amount's currency may be among the results.
    for field in sorted(found, key=lambda field: field.currency is not None):
        rules, value = state.rules.get(field.path, field.loose), found[field]
        if unstated(value):
            if not (field.spec.optional or field.when or rules.default is not None or rules.default_from):
                raise UnfitResult(f"'{field.name}' is missing.")
            continue
        if not finite(value):
            raise UnfitResult(f"'{field.name}' is not finite.")
        results[field.path] = values[field.path] = reading = read_result(wording, field, rules, value)
        if isinstance(reading, Unreadable):
            raise UnfitResult(f"'{field.name}' does not fit. {reading.message}")
    for field in found:
        _check_choices(field, values)
    if state.flow.checked_inputs:
        _check(found, {**beside, **results}, state)
    return results


def _check_choices(field: Field, values: Values) -> None:
    for chosen in field.affects:
        if any(rules.choices and has_nameless_row(rules.choices.evaluate(values)) for rules in chosen.choosing):
            raise UnfitResult(f"'{field.name}' has a choice for '{chosen.name}' with neither a `value` nor an `id`.")


def _check(found: Iterable[Field], results: Values, state: State) -> None:
    """The checks see the results in force, with the named values and defaults that follow from them."""
    after = state.copy(state.session)
    for path, value in results.items():
        after.produce(state.flow.fields[path], value)
    for field in found:
        after.close(field)
    for field in state.flow.checked_inputs:
        if field.path in results:
            check = after.rules.get(field.path, field.rules).broken_by({**after.values, **results})
        else:
            check = None if state.broken_check(field) else after.broken_check(field)
        if check:
            raise UnfitResult(f"'{field.name}' does not fit. {state.wording.say(check.message)}")


def host_fault(state: State) -> str:
    """Why the flow cannot go on with the host's values. Nobody can correct them."""
    if missing := state.flow.lacks(state.locked.union(state.answers)):
        return f"The flow now needs '{missing}' from the host: send it with the next call."
    for field in state.flow.hosted:
        if (field.path in state.unfit and not field.needs) or state.broken_check(field):
            return f"The host's value for '{field.name}' does not fit that field."
    return ""
