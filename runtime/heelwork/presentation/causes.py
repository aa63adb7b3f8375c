"""Why a turn cleared a value, from what the engine erased and from its walks before and after."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from heelwork.engine.output.cleared import REMOVED
from heelwork.engine.output.result import TurnResult
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import Edge, Field, Step
from heelwork.payloads import same

Cause = Literal["correction", "result", "rule", "refusal", "removal", "edge", "version"]
"""What set it off:
- `correction`: the call changed or forgot this answer, or one that it rested on;
- `result`: a step's result that it rested on expired, or came back different;
- `rule`: its rules gave another verdict on the same values, as on a new day;
- `refusal`: a step refused it;
- `removal`: its item was removed;
- `edge`: an edge forgot it, or what it rested on;
- `version`: a new version of the flow has no room for it.
"""

Link = Literal["itself", "reset", "condition", "invalid", "step", "passed", "skipped", "undecided"]
"""How the cause reached it:
- `itself`: directly;
- `reset`, `condition`, `invalid`: through its `resets_with`, its `when`, or its other rules;
- `step`: the step that set it used a value that has changed;
- `passed`: the flow is no longer past the step that set it;
- `skipped`: only skipped steps ask for it;
- `undecided`: its rules wait for another value.
"""


class Cleared(NamedTuple):
    path: str
    cause: Cause
    link: Link = "itself"
    changed: tuple[str, ...] = ()
    """The paths that it rested on directly, and that have changed."""
    step: Step | None = None
    """The step that had set it."""
    edge: Edge | None = None


def explain(result: TurnResult, path: str) -> Cleared:
    field = result.walk.flow.fields.get(path)
    if field is None or result.cleared[path] == REMOVED:
        return Cleared(path, "removal")
    if edge := _edge_forgetting(result, field):
        return Cleared(path, "edge", edge=edge)
    link, paths, step = _link(result, field)
    if link == "itself":
        return Cleared(path, "refusal" if any(each.field == path for each in result.refused) else "correction")
    return Cleared(path, _cause(result, field), link, _changed(result, paths), step)


def _edge_forgetting(result: TurnResult, field: Field) -> Edge | None:
    for edge in (walk.edge for walk in result.walks if walk.edge):
        if field.path in edge.paths or any(step.id in edge.steps for step in field.setters):
            return edge
    return None


def _link(result: TurnResult, field: Field) -> tuple[Link, Iterable[str], Step | None]:
    path, state, rule = field.path, result.walk.state, result.cleared[field.path]
    if rule == "reset":
        return "reset", field.triggers, None
    if field.when and field.when.evaluate(state.values) is not True:
        return "condition", field.when.reads, None
    if rule == "invalid":
        return "invalid", set(_sources(state.flow, field)), None
    for step in field.setters:
        if _changed(result, step.uses.reads):
            return "step", step.uses.reads, step
    if field.setters:
        return "passed", (), field.setters[0]
    if path in state.skipped:
        return "skipped", (), None
    if path in result.before.state.answers and path not in state.answers:
        return "itself", (), None
    return "undecided", field.needs, None


def _cause(result: TurnResult, field: Field) -> Cause:
    """The first change on the way to the field. A correction comes first, since results follow from it."""
    before, after = result.before.state, result.walk.state
    if result.is_new_version and field.path in before.unfit:
        return "version"
    behind = _behind(after.flow, field)
    forgotten = [each for each in behind if _edge_forgetting(result, each)]
    if any(_is_corrected(result, each) for each in behind if each not in forgotten):
        return "correction"
    if forgotten:
        return "edge"
    results = [each.path for each in behind if each.origin == "result"]
    if _changed(result, results):
        return "result"
    return "version" if result.is_new_version else "rule"


def _is_corrected(result: TurnResult, field: Field) -> bool:
    """Whether the call gave, changed or forgot the field's answer. What a rule erased is not the call's doing."""
    before, after, path = result.before.state, result.walk.state, field.path
    if field.origin == "widget":
        return path not in result.cleared and bool(_changed(result, [path]))
    if result.cleared.get(path) in ("reset", "invalid", "not_applicable"):
        return False
    return not same(before.answers.get(path), after.answers.get(path))


def _behind(flow: Flow, field: Field) -> set[Field]:
    """The field, and all that its value rests on."""
    found, todo = {field}, [field]
    while todo:
        new = {flow.fields[path] for path in _sources(flow, todo.pop()) if path in flow.fields} - found
        found |= new
        todo += new
    return found


def _sources(flow: Flow, field: Field) -> Iterator[str]:
    """What the field's rules read, what its steps use, and what decides whether those steps are reached."""
    yield from field.needs
    for rules in (field.rules, *field.cases):
        for check in rules.checks:
            yield from check.that.reads - {field.path}
    own = [step for step in flow.steps if field in step.asks or field in step.sets]
    for step in own:
        yield from step.uses.reads
    for step in flow.steps[: own[-1].index + 1] if own else ():
        if step.guard and (step.after > own[0].index or step.edges or not step.falls_through):
            yield from step.guard.reads


def _changed(result: TurnResult, paths: Iterable[str]) -> tuple[str, ...]:
    """Those of the paths that have a new value, or else those that have lost theirs."""
    before, after, paths = result.before.state.values, result.walk.state.values, set(paths)
    changed = [path for path in result.walk.flow.fields if path in paths and not same(before.get(path), after[path])]
    return tuple([path for path in changed if after[path] not in (None, UNDECIDED)] or changed)
