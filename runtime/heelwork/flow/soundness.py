"""Faults that show only in the compiled flow."""

from heelwork.flow.faults import Faults, Place
from heelwork.flow.model import Ask, End, Field, Flow, Goto, Group, Person, Step
from heelwork.paths import Json, nearest, same

_KINDS: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "number": (int, float),
    "integer": (int, float),
    "boolean": (bool,),
}


def check_comparisons(flow: Flow, comparisons: list[tuple[Place, str, Json, bool]], faults: Faults) -> None:
    for place, path, literal, exact in comparisons:
        field = flow.fields.get(path)
        if field is None or field.origin == "list" or literal is None or isinstance(literal, list):
            continue
        kind, values = field.rules.schema.get("type", ""), field.values
        if exact and values is not None and not any(same(literal, value) for value in values):
            likely = nearest(str(literal), [value for value in values if isinstance(value, str)], cutoff=60)
            fix = f"did you mean '{likely}'?" if likely else f"it is one of {', '.join(map(repr, values))}"
            faults.add(place, f"{field.name} is never {literal!r}: {fix}")
        elif kind in _KINDS and type(literal) not in _KINDS[kind]:
            faults.add(place, f"{field.name} is of type {kind}, and {literal!r} is not: change one of them")


def check_steps(flow: Flow, faults: Faults) -> None:
    if not any(isinstance(step, End) for step in flow.steps) and not faults:
        faults.add(flow.spec.at("steps"), "the flow never ends: add a last step, such as `- end: done`")
    for step in flow.steps:
        if isinstance(step, Ask):
            for field in step.asks:
                _check_asked(step, field, faults)
        if step.when:
            _check_condition(flow, step, step.when.reads, faults)
        for needed in filter(None, step.needs):
            if not isinstance(flow.step[needed], Person):
                faults.add(step.spec.at("needs"), f"'{needed}' is not a `person` step")
            elif _reached_without(flow, step, flow.step[needed]):
                fix = "put it first, under the same `when`, and let no jump pass it"
                faults.add(step.spec.at("needs"), f"a path reaches this step without '{needed}' agreeing: {fix}")


def _check_asked(step: Ask, field: Field, faults: Faults) -> None:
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


def _reached_without(flow: Flow, goal: Step, person: Step) -> bool:
    """Searches the graph. A condition that the goal itself stands under cannot be false on the way to it."""
    holding = {step.when.source for step in flow.steps[: goal.index + 1] if step.when and step.after > goal.index}
    if any(_enters_group(flow, step, goal) for step in flow.steps):
        holding = {goal.when.source} if goal.when else set()
    seen, todo = set(), [0]
    while todo:
        if (index := todo.pop()) in seen or index >= len(flow.steps):
            continue
        seen.add(index)
        step = flow.steps[index]
        todo += [edge.target for edge in step.edges.values() if not edge.back]
        if step.when and step.when.source not in holding:
            todo.append(step.after)
        if step is not person and not stops_here(step):
            todo.append(index + 1)
    return goal.index in seen


def _enters_group(flow: Flow, step: Step, goal: Step) -> bool:
    groups = [group for group in flow.steps[step.index + 1 : goal.index] if isinstance(group, Group)]
    return any(
        group.index < edge.target <= goal.index < group.after for edge in step.edges.values() for group in groups
    )


def stops_here(step: Step) -> bool:
    """Whether a step that is taken never leads to the one below it."""
    return isinstance(step, End) or (isinstance(step, Goto) and any(not edge.max for edge in step.edges.values()))
