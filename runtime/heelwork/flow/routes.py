"""Faults in the ways that a session can take through a flow: past an approval, or back over a `once` step."""

import math
from collections.abc import Callable, Iterable
from itertools import product

from heelwork.flow.compiled import Exit, Flow
from heelwork.flow.expressions import UNDECIDED, Expression, all_of
from heelwork.flow.faults import Faults
from heelwork.flow.model import LOCALE, Edge, Field, Step
from heelwork.flow.scope import NOW, SESSION_ID, TODAY
from heelwork.flow.spec import SubflowSpec
from heelwork.flow.step_kinds import Group, Person, Return, Subflow
from heelwork.flow.syntax import conjuncts, parsed
from heelwork.payloads import Json

_MOST_COMBINATIONS = 1000


def check_routes(flow: Flow, faults: Faults) -> None:
    for step in flow.steps:
        _check_needs(flow, step, faults)
        if isinstance(step, Person):
            _check_approval(flow, step, faults)
            if "overdue" in step.edges and not step.deadline:
                faults.add(step.edges["overdue"].place, "without a time limit it is never overdue: add `deadline`")
        elif step.once:
            _check_loops(flow, step, faults)
        elif isinstance(step, Subflow):
            _check_returning(flow, step, faults)
    for exit in flow.exits.values():
        _check_leaving(flow, exit, faults)


def reachable(flow: Flow) -> set[int]:
    """The indexes of the steps that some way leads to, whatever the conditions."""
    found, todo = set[int](), [0, *(exit.target for exit in flow.exits.values())]
    while todo:
        new = _reached(flow, todo.pop(), _following) - found
        found |= new
        todo += [edge.target for index in new for edge in flow.steps[index].edges.values() if edge.back]
    return found


def _check_returning(flow: Flow, caller: Subflow, faults: Faults) -> None:
    """To run past a sub-flow's last step would look like its success."""
    assert isinstance(caller.spec, SubflowSpec)
    starts = [caller.index + 1, *(exit.target for exit in flow.exits.values() if exit.caller is caller)]
    if any(caller.after - bool(caller.spec.remember) in _until_returning(flow, caller, start) for start in starts):
        fix = "close it with an `end` that has no `when`"
        faults.add(caller.spec.at("flow"), f"'{caller.spec.flow}' could run past its last step: {fix}")


def _check_leaving(flow: Flow, exit: Exit, faults: Faults) -> None:
    """Without an edge, the flow would go on below a sub-flow that the user has asked to leave."""
    if not (caller := exit.caller):
        return
    for step in (flow.steps[index] for index in sorted(_until_returning(flow, caller, exit.target))):
        if isinstance(step, Return) and step.namespace is exit.namespace and step.outcome not in step.edges:
            problem = f"this flow would go on after '{exit.namespace.flow}' is left by its exit '{exit.name}'"
            fix = f"add `on: {{{step.outcome}: STEP}}`, or give this flow an exit '{exit.name}' of its own"
            faults.add(caller.spec.at("flow"), f"{problem}: {fix}")


def _until_returning(flow: Flow, caller: Step, start: int) -> set[int]:
    inner = flow.steps[caller.index + 1].namespace if caller.after > caller.index + 1 else None

    def following(step: Step) -> list[int]:
        if isinstance(step, Return) and step.namespace is inner:
            return [step.after] if step.guard else []
        return _following(step)

    return _reached(flow, start, following)


def _check_needs(flow: Flow, step: Step, faults: Faults) -> None:
    for needed, when in step.needs.items():
        person = flow.step[needed]
        if not person.role:
            faults.add(step.spec.at("needs"), f"'{needed}' is not a `person` step")
        elif _is_reached_without(flow, step, person, [when] if when else []):
            problem = f"a path reaches this step without '{needed}' agreeing"
            faults.add(step.spec.at("needs"), f"{problem}: {_way_to_need(flow, step, person)}")


def _way_to_need(flow: Flow, step: Step, person: Step) -> str:
    conditions = [each.when for each in _around(flow, person) if each.when and each.after <= step.index]
    if (when := all_of(conditions)) and not _is_reached_without(flow, step, person, conditions):
        name = person.namespace.own_step(person.name)
        return f'to need it only where it is asked, write `needs: {{{name}: "{when.source}"}}`'
    return "put it first, under the same `when`, and let no jump or exit pass it"


def _is_reached_without(flow: Flow, goal: Step, person: Step, given: list[Expression]) -> bool:
    """What is `given` holds on the way, as do the goal's own conditions, unless a jump enters its group."""
    guards = [goal] if any(_enters_group(flow, step, goal) for step in flow.steps) else _around(flow, goal)
    holding = {part for when in (*given, *(step.when for step in guards)) if when for part in _conjuncts(when)}

    def following(step: Step) -> list[int]:
        skipping = [step.after] if step.when and not _conjuncts(step.when) <= holding else []
        skipping += [exit.target for exit in flow.exits.values() if exit.caller is step]
        return _jumps(step) + skipping + ([step.index + 1] if step.falls_through and step is not person else [])

    entries = [0, *(exit.target for exit in flow.exits.values() if not exit.caller)]
    return any(goal.index in _reached(flow, entry, following) for entry in entries)


def _conjuncts(condition: Expression) -> set[str]:
    """One that no author wrote, or that is at fault, cannot be parsed."""
    return set(conjuncts(parsed(condition.source))) if condition.restate else {condition.source}


def _enters_group(flow: Flow, step: Step, goal: Step) -> bool:
    groups = [group for group in flow.steps[step.index + 1 : goal.index] if isinstance(group, Group)]
    return any(
        group.index < edge.target <= goal.index < group.after for edge in step.edges.values() for group in groups
    )


def _check_approval(flow: Flow, person: Person, faults: Faults) -> None:
    """While its condition is undecided the step is skipped, so the side effect would be sent with nobody asked."""
    effect = next((step for step in flow.steps[person.index :] if step.has_effect), None)
    if effect is None:
        return
    known = {field.path for step in flow.steps[: effect.index] for field in step.asks + step.sets}
    for step in _around(flow, person):
        for path in sorted(flow.behind(step.when.reads if step.when else ()) - known):
            field = flow.fields[path]
            if (field.askers or field.setters) and field.rules.default is None and not field.rules.default_from:
                problem = (
                    f"'{person.name}' depends on '{field.name}', which is known only after '{effect.name}' is sent"
                )
                faults.add(step.spec.at("when"), f"{problem}: get it before that step")


def _check_loops(flow: Flow, once: Step, faults: Faults) -> None:
    later = [flow.steps[index] for index in sorted(_reached(flow, once.index + 1, _following))]
    loops = [(step, edge) for step in later for edge in step.edges.values() if edge.back]
    for step, edge in loops:
        if (locked := _locked_by(flow, once, edge)) and not _exclude_each_other(flow, once, step):
            problem = f"this jump leads back to forget '{locked}', which the `once` step '{once.name}' has locked"
            faults.add(edge.place, f"{problem}: to send it for several values, make them a list and use `each`")


def _locked_by(flow: Flow, once: Step, edge: Edge) -> str | None:
    """One of the things that the edge forgets, and that sending this step has fixed."""
    way = [step for step in flow.steps[: once.index + 1] if once.index in _reached(flow, step.index, _following)]
    read = {field.path for step in way for field in step.asks + step.sets}
    read = flow.behind(read.union(*(step.reads for step in way), *(step.when.reads for step in way if step.when)))
    names = [flow.fields[path].name for path in edge.paths if path in read and path != LOCALE]
    return next(iter(names + [step.name for step in way if step.id in edge.steps]), None)


def _exclude_each_other(flow: Flow, *steps: Step) -> bool:
    """Whether the steps' conditions cannot all hold, judging by the fields that have few values."""
    conditions = [each.when for step in steps for each in _around(flow, step) if each.when]
    paths = sorted(frozenset().union(*(each.reads for each in conditions)))
    domains = [_domain(flow.fields[path]) for path in paths]
    if math.prod(map(len, domains)) > _MOST_COMBINATIONS:
        return False
    return not any(_may_hold(conditions, dict(zip(paths, values, strict=True))) for values in product(*domains))


def _may_hold(conditions: list[Expression], values: dict[str, Json]) -> bool:
    values |= {TODAY: UNDECIDED, NOW: UNDECIDED, SESSION_ID: UNDECIDED}
    return all(each.evaluate(values) is not False for each in conditions)


def _domain(field: Field) -> list[Json]:
    kind = field.rules.schema.get("type")
    values = [True, False] if kind == "boolean" else field.values
    return [*values, None] if values and kind != "array" else [UNDECIDED]


def _around(flow: Flow, step: Step) -> list[Step]:
    """The step, after the groups that it stands in."""
    return [each for each in flow.steps[: step.index + 1] if each.after > step.index]


def _jumps(step: Step) -> list[int]:
    return [edge.target for edge in step.edges.values() if not edge.back]


def _following(step: Step) -> list[int]:
    return _jumps(step) + ([step.after] if step.when else []) + ([step.index + 1] if step.falls_through else [])


def _reached(flow: Flow, start: int, following: Callable[[Step], Iterable[int]]) -> set[int]:
    """The indexes of the steps that can come from `start` on. Every move here leads forward, so one pass finds all."""
    reached = {start}
    for step in flow.steps[start:]:
        if step.index in reached:
            reached.update(following(step))
    return {index for index in reached if index < len(flow.steps)}
