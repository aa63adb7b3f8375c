"""What is wrong at the place where a walk stands."""

import ast
import inspect
from collections.abc import Iterator

from heelwork.authoring.explorer.atoms import parsed
from heelwork.authoring.stubs import name_of
from heelwork.engine.walk import Walk
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.faults import Fault, Place
from heelwork.flow.model import Action, Ask, Call, End, Field, Http, Part, Showing, Step, Text, Widget


def hazards(walked: Walk) -> Iterator[Fault]:
    step = walked.step
    if step is None or walked.edge or walked.fault:
        return
    for field in walked.open_fields(step) if isinstance(step, Ask) else step.sets * isinstance(step, Widget):
        question = walked.state.rules.get(field.path, field.rules).question
        if question:
            yield from _gaps(walked, question, "its question")
        elif isinstance(step, Ask):
            yield Fault(field.spec.at(), f"{field.name} is asked, and has no `question`: add one")
    if step.text:
        yield from _gaps(walked, step.text, "the text")
    if isinstance(step, Action):
        yield from _missing_inputs(walked, step)
    if isinstance(step, Showing):
        key = "result" if isinstance(step, End) else "show"
        yield from (fault for part in step.show for fault in _too_early(walked, step, part, step.spec.at(key)))
    if isinstance(step, End) or (isinstance(step, Action) and not step.pure):
        yield from _undecided_conditions(walked, step)


def _gaps(walked: Walk, text: Text, where: str) -> Iterator[Fault]:
    for slot in text.slots:
        if slot.name not in text.slots.pick(walked.state.values):
            fix = "ask for it first, or give it a default"
            yield Fault(text.place, f"{{{slot.name}}} can be unset here, which leaves a gap in {where}: {fix}")


def _missing_inputs(walked: Walk, step: Action) -> Iterator[Fault]:
    if isinstance(step, Http):
        yield from _gaps(walked, step.url, "the address")
    for key, parts in (("with", step.inputs), ("query", step.query if isinstance(step, Http) else ())):
        for part in parts:
            place = step.spec.at(key)
            yield from _too_early(walked, step, part, place)
            if part.path and walked.state.values[part.path] is None:
                yield from _unexpectedly_unset(step, part, walked.flow.fields[part.path], place)


def _unexpectedly_unset(step: Action, part: Part, field: Field, place: Place) -> Iterator[Fault]:
    """An input is left out when it is unset. That is sound if the function, or else the field, says that it may be."""
    parameter = inspect.signature(step.function).parameters.get(part.name) if isinstance(step, Call) else None
    said = f"{field.name} can be unset when '{name_of(step)}' runs"
    if parameter:
        allows_none = any(word in str(parameter.annotation) for word in ("None", "Optional"))
        if parameter.default is parameter.empty and not allows_none:
            yield Fault(place, f"{said}, and the function would get None: give '{part.name}' a default there")
    elif not (field.when or field.spec.optional or (field.origin == "answer" and not field.askers) or field.owner):
        yield Fault(place, f"{said}: if that is meant, give the field a `when`, a default or `optional: true`")


def _too_early(walked: Walk, step: Step, part: Part, place: Place) -> Iterator[Fault]:
    value = part.expression.evaluate(walked.state.values)
    if value is None and not part.path and isinstance(parsed(part.expression.source), ast.BinOp):
        fix = "give what it reads a default"
        yield Fault(place, f"`{part.expression.source}` can have no value here, since a part of it is unset: {fix}")
    # In a loop, a step may well read what the last round left.
    is_in_loop = (
        any(edge.target <= step.index <= each.index for each in walked.flow.steps for edge in each.edges.values())
        if value is UNDECIDED
        else False
    )
    if value is UNDECIDED and not is_in_loop and not _is_never_due(walked, step, part):
        yield Fault(
            place,
            f"{part.expression.source} can still be unset when '{name_of(step)}' reads it: ask or set it in an earlier step",
        )


def _is_never_due(walked: Walk, step: Step, part: Part) -> bool:
    """A group is read for what it has so far, and a widget may show its own answer."""
    own = {field.path for field in step.sets}
    return part.path in own or (isinstance(step, Showing) and "." in part.name and part.name not in _named(step))


def _named(step: Showing) -> list[str]:
    return list(getattr(step.spec, "result" if isinstance(step, End) else "show"))


def _undecided_conditions(walked: Walk, stop: Step) -> Iterator[Fault]:
    values, fields = walked.state.values, walked.flow.fields
    for step, move in walked.trail:
        if move is None and step.when and step.when.evaluate(values) is UNDECIDED:
            for path in sorted(step.when.reads):
                if values[path] is UNDECIDED and fields[path].askers:
                    problem = f"{fields[path].name} can still be unset here, so the flow skips this step for '{name_of(stop)}'"
                    yield Fault(step.spec.at("when"), f"{problem}: ask for it in an earlier step")
