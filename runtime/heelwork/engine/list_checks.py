"""A `check` on a list of objects. Nobody knows which item is wrong, so all stay, and the flow asks what to change."""

from heelwork.engine.walk import Walk
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import Check, Field, Step


def broken(walked: Walk, field: Field) -> Check | None:
    """The first of the list's checks that fails, once the list is complete."""
    if not (field.rules.checks and is_complete(walked, field)):
        return None
    return walked.state.broken_check(field)


def is_complete(walked: Walk, field: Field) -> bool:
    """An `each` has been through it. Or a step is about to rely on a list to which no question will add."""
    stop, flow, values = walked.step, walked.flow, walked.state.values
    if stop is None or any(values[path] is UNDECIDED for path, grown in flow.another.items() if grown == field.path):
        return False
    begun = [each for each in flow.steps[: stop.index] if field in each.asks and _was_entered(walked, each)]
    if any(each.after <= stop.index for each in begun):
        return True
    # An exit's steps get the list as it stood.
    return bool(begun or not (field.askers or _has_left(walked))) and _relies_on(walked, stop, field)


def _was_entered(walked: Walk, each: Step) -> bool:
    """An edge or an exit may have led past it. A walk that begins within it has it on no trail."""
    return (each, True) in walked.trail or each.index < walked.start < each.after


def _has_left(walked: Walk) -> bool:
    """By an exit of the outermost flow. After a sub-flow's, the flow goes on."""
    exit = walked.session.exit and walked.flow.exits.get(walked.session.exit.name)
    return bool(exit and not exit.caller)


def _relies_on(walked: Walk, stop: Step, field: Field) -> bool:
    """A step that reads the list does. If that has items, so does one that acts, or that ends the flow as usual."""
    if not stop.reads.isdisjoint(walked.flow.reach(field)):
        return True
    return bool(walked.state.values[field.path]) and (stop.has_effect or (stop.ends and not stop.when))
