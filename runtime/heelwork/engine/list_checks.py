"""A `check` on a list of objects. Nobody knows which item is wrong, so all stay, and the flow asks what to change."""

from heelwork.engine.walk import Walk
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import Action, Ask, Check, Field


def broken(walked: Walk, field: Field) -> Check | None:
    """The first of the list's checks that fails, once the list is complete."""
    if not (field.rules.checks and _is_complete(walked, field)):
        return None
    return walked.state.broken_check(field)


def _is_complete(walked: Walk, field: Field) -> bool:
    """An `each` has been through it. Or a step is about to use a list to which no question will add."""
    stop, flow, values = walked.step, walked.flow, walked.state.values
    if stop is None or any(values[path] is UNDECIDED for path, grown in flow.another.items() if grown == field.path):
        return False
    begun = [each for each in flow.steps[: stop.index] if field in each.asks and (each, None) not in walked.trail]
    if any(each.after <= stop.index for each in begun):
        return True
    is_used = stop.has_effect or not isinstance(stop, Ask | Action)
    return is_used and bool(begun or not field.askers)
