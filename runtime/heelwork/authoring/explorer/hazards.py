"""What is wrong with one walk: values that it reads unset, and jumps that miss their end."""

import ast
import inspect
import re
from collections.abc import Iterator
from itertools import pairwise

from heelwork.engine.walk import Walk
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.faults import Fault, Place
from heelwork.flow.model import Edge, Part, Step, Text
from heelwork.flow.step_kinds import Action, Ask, Function, Goto, Http, Showing, Widget
from heelwork.flow.syntax import parsed


def hazards(walked: Walk) -> Iterator[Fault]:
    for (_, edge), (landing, move) in pairwise(walked.trail):
        if isinstance(edge, Edge) and edge.name and landing.ends and landing.when and move is None:
            problem = f"this jump can reach '{landing.name}' while `{landing.when.source}` does not hold"
            yield Fault(edge.place, f"{problem}, and the flow then goes on below it: jump to an end without a `when`")
    for _, edge in walked.trail:
        if isinstance(edge, Edge) and edge.text:
            yield from _gaps(walked, edge.text, "the text")
    yield from filter(None, [endless_loop(walked)])
    if walked.step and not (walked.edge or walked.fault or walked.step.is_implied):
        yield from _in_words(walked, walked.step)
        yield from _in_values(walked, walked.step)


def endless_loop(walked: Walk) -> Fault | None:
    """A `goto` that leads back, where nothing that it forgets can send the next round another way."""
    edge, flow = walked.edge, walked.flow
    if not (edge and edge.back and not edge.max and isinstance(jump := walked.step, Goto)):
        return None
    steps, within = flow.steps[: jump.index + 1], flow.steps[edge.target : jump.index]
    deciding = flow.behind(path for step in steps if step.guard for path in step.guard.reads)
    if _has_way_out(flow, within) or deciding & _changing(flow, edge, steps):
        return None
    why = f"nothing that it asks again can change `{jump.when.source}`" if jump.when else "it has no `when`"
    fix = "forget what decides it, or give it a `max`"
    return Fault(edge.place, f"the user can never leave this loop, since {why}: {fix}")


def _changing(flow: Flow, edge: Edge, steps: list[Step]) -> set[str]:
    """The paths that can have another value in the next round."""
    paths = {each.path for path in edge.paths for each in flow.fields[path].affects}
    for step in steps:
        if step.id in edge.steps or step.expires or step.patience or step.reads & paths:
            paths.update(each.path for field in step.sets for each in field.affects)
        paths.update(each.path for field in step.asks if set(field.resets_with) & paths for each in field.affects)
    return paths


def _has_way_out(flow: Flow, loop: list[Step]) -> bool:
    """By an edge, a person's refusal or the passing of time. A loop without a pause fails the flow instead."""
    is_timed = flow.reads_today or flow.reads_now
    return is_timed or any(step.edges or step.role for step in loop) or not any(step.pauses for step in loop)


def _in_words(walked: Walk, step: Step) -> Iterator[Fault]:
    for field in step.sets if isinstance(step, Widget) else walked.open_fields(step):
        if question := walked.state.rules.get(field.path, field.rules).question:
            yield from _gaps(walked, question, "the question")
        elif isinstance(step, Ask):
            yield Fault(field.spec.at(), f"{field.name} is asked, and has no `question`: add one")
    if step.text:
        yield from _gaps(walked, step.text, "the text")


def _gaps(walked: Walk, text: Text, where: str) -> Iterator[Fault]:
    """A whole sentence that a step may leave out, such as a hint from a back end, leaves no gap."""
    filled, fields = text.slots.pick(walked.state.values), walked.flow.fields
    for slot in text.slots:
        stands_alone = re.search(rf"(^|[.?!]\s+){{{re.escape(slot.name)}}}\s*$", text.source)
        is_excused = slot.path and (
            _is_looked_up(walked, slot.path) or (stands_alone and fields[slot.path].spec.optional)
        )
        if slot.name not in filled and not is_excused:
            fix = "ask for it first, or give it a default"
            yield Fault(text.place, f"{{{slot.name}}} can be unset here, which leaves a gap in {where}: {fix}")


def _is_looked_up(walked: Walk, path: str) -> bool:
    """Whether it is a value from a back end's rows, which lacks only what a made-up row lacks."""
    field, fields = walked.flow.fields[path], walked.flow.fields
    if not (field.value or field.item) or walked.state.values[path] is UNDECIDED:
        return False
    sources = [fields[each] for each in walked.flow.behind([path]) - {path}]
    return any(each.origin == "result" and each.rules.schema.get("type") in ("array", "object") for each in sources)


def _in_values(walked: Walk, step: Step) -> Iterator[Fault]:
    if isinstance(step, Http):
        yield from _gaps(walked, step.url, "the address")
    if isinstance(step, Action):
        for key, parts in (("with", step.inputs), ("query", step.query if isinstance(step, Http) else ())):
            for part in parts:
                yield from _too_early(walked, step, part, step.spec.at(key))
                yield from _left_out(walked, step, part, step.spec.at(key))
        yield from _unset_keys(walked, step)
    if isinstance(step, Showing):
        key = "result" if step.ends else "show"
        # A nested field is shown with what it has so far, and a widget may show its own answer.
        named = set(getattr(step.spec, key)) - {field.name for field in step.sets}
        for part in (part for part in step.show if part.name in named):
            yield from _too_early(walked, step, part, step.spec.at(key))
    if step.ends or step.has_effect:
        yield from _undecided_conditions(walked, step)


def _unset_keys(walked: Walk, step: Action) -> Iterator[Fault]:
    if step.unique and not step.unique.pick(walked.state.values):
        problem = f"all that '{step.name}' is `unique` by can be unset, and all such sessions would be duplicates"
        yield Fault(step.spec.at("unique"), f"{problem}: name a value that is always there")


def _left_out(walked: Walk, step: Action, part: Part, place: Place) -> Iterator[Fault]:
    """An unset input is left out. That is sound if the function, or else the field, says that it may be."""
    if not part.path or walked.state.values[part.path] is not None or _is_looked_up(walked, part.path):
        return
    field = walked.flow.fields[part.path]
    problem = f"{field.name} can be unset when '{step.name}' runs"
    is_unasked = field.origin == "answer" and not field.askers and not field.rules.default_from
    if parameter := isinstance(step, Function) and inspect.signature(step.function).parameters.get(part.name):
        if parameter.default is parameter.empty and not re.search("None|Optional", str(parameter.annotation)):
            yield Fault(place, f"{problem}, and the function would get None: give '{part.name}' a default there")
    elif not (field.when or field.spec.optional or is_unasked or walked.session.exit):
        yield Fault(place, f"{problem}: if that is meant, give the field a `when`, a default or `optional: true`")


def _too_early(walked: Walk, step: Step, part: Part, place: Place) -> Iterator[Fault]:
    source, value = part.expression.source, part.expression.evaluate(walked.state.values)
    if value is None and not part.path and isinstance(parsed(source), ast.BinOp):
        yield Fault(place, f"`{source}` can have no value here, as a part of it is unset: give that part a default")
    elif value is UNDECIDED and not _is_in_loop(walked, step):
        fix = "ask or set it in an earlier step"
        yield Fault(place, f"{source} can still be unset when '{step.name}' reads it: {fix}")


def _is_in_loop(walked: Walk, step: Step) -> bool:
    """There, a step may well read what a later one gave in the last round."""
    return any(
        edge.target <= step.index for each in walked.flow.steps[step.index + 1 :] for edge in each.edges.values()
    )


def _undecided_conditions(walked: Walk, stop: Step) -> Iterator[Fault]:
    """The walk comes back to such a step once it can be judged. After a side effect or an end, that is too late."""
    values, fields = walked.state.values, walked.flow.fields
    for step in [step for step, move in walked.trail if move is None and not _is_in_loop(walked, step)]:
        if step.when and step.when.evaluate(values) is UNDECIDED:
            reads = walked.flow.with_sources(step.when.reads)
            for path in sorted(path for path in reads if values[path] is UNDECIDED and fields[path].askers):
                problem = f"{fields[path].name} can still be unset here, so the flow passes on to '{stop.name}'"
                yield Fault(step.spec.at("when"), f"{problem}: ask for it in an earlier step")
