"""The steps and branches of a flow, and those that a walk took. Coverage and the explorer count the same ones."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from heelwork.authoring.variants import Variant, deciding, given, lineage, variants
from heelwork.engine import list_checks
from heelwork.engine.walk import Walk
from heelwork.flow.compiled import Flow
from heelwork.flow.faults import Place
from heelwork.flow.model import Check, Edge, Field, Rules, Step
from heelwork.flow.paths import without_indexes
from heelwork.flow.routes import reachable
from heelwork.flow.spec import EachSpec
from heelwork.flow.step_kinds import Action, Ask, Goto

Kind = Literal[
    "step", "passed", "true", "false", "case", "edge", "max", "again", "check", "operand", "boundary", "uses"
]


class Branch(NamedTuple):
    """The items of a list share their branches."""

    kind: Kind
    owner: str
    """A step's id, or a field's name."""
    detail: str | int = ""
    of_field: bool = False


class Described(NamedTuple):
    place: Place
    text: str


def branches(flow: Flow, *, boundaries: bool = False) -> dict[Branch, Described]:
    """Generated dialogues also try `boundaries`: limits, each value that a step uses, and a success beside an edge."""
    # Some of a sub-flow's steps may lie behind an exit that this flow has replaced with its own.
    reached = reachable(flow)
    steps = [step for step in flow.steps if not step.is_implied and (step.index in reached or not step.namespace.flow)]
    found = {branch: each for step in steps for branch, each in (*_of_step(step), *_in_parts(flow, step, boundaries))}
    conditions = set()
    for field in flow.fields.values():
        for branch, described in (*_of_field(flow, field), *_in_parts(flow, field, boundaries)):
            # Nested fields inherit one `when`: the first stands for all.
            if described not in conditions:
                found[branch] = described
            conditions.add(described)
    return found


def taken(walked: Walk, *, boundaries: bool = True) -> Iterator[Branch]:
    """May give more than `branches` has."""
    yield from _taken_at_steps(walked)
    yield from _taken_at_fields(walked)
    kinds = ("operand", "boundary") if boundaries else ("operand",)
    yield from (of_variant(owner, variant) for owner, variant in deciding(walked, kinds))
    yield from _taken_beside(walked) if boundaries else ()


def _in_parts(flow: Flow, owner: Step | Field, boundaries: bool) -> Iterator[tuple[Branch, Described]]:
    if boundaries and isinstance(owner, Step):
        yield from _beside(owner)
    for variant in variants(flow).get(owner, ()):
        if boundaries or variant.kind == "operand":
            yield of_variant(owner, variant), Described(variant.place, variant.text)


def _beside(step: Step) -> Iterator[tuple[Branch, Described]]:
    name = step.name
    if isinstance(step, Action) and step.edges:
        yield Branch("passed", name), Described(step.place, f"'{name}' succeeds")
    for edge in (edge for edge in step.edges.values() if edge.max and not isinstance(step, Goto)):
        yield Branch("max", name, edge.name), Described(edge.place, f"'{name}' has used up its `{edge.name}` edge")
    for part in (part for part in step.uses if part.path or part.expression.restate):
        yield Branch("uses", name, without_indexes(part.name)), Described(step.place, f"'{name}' has its {part.name}")


def _taken_beside(walked: Walk) -> Iterator[Branch]:
    for step, move in walked.trail:
        spent = (name for name in step.edges if isinstance(move, Edge) and not walked.edge_from(step, name))
        yield from (Branch("max", step.name, name) for name in spent)
        used = step.uses.pick(walked.state.values) if move is not None else {}
        yield from (Branch("uses", step.name, without_indexes(name)) for name in used)


def of_variant(owner: Step | Field, variant: Variant) -> Branch:
    return Branch(variant.kind, owner.name, f"{variant.use}: {variant.text}", isinstance(owner, Field))


def _taken_at_steps(walked: Walk) -> Iterator[Branch]:
    for step, move in walked.trail:
        name = step.name
        if step.when:
            yield Branch("false" if move is None else "true", name)
        if move is not None:
            yield Branch("step", name)
        if isinstance(move, Edge):
            yield Branch("edge", name, move.name)
        elif move:
            yield Branch("max" if isinstance(step, Goto) else "passed", name)
    if walked.used_up:
        yield Branch("again", walked.used_up.name)


def _taken_at_fields(walked: Walk) -> Iterator[Branch]:
    state = walked.state
    for path, field in walked.flow.fields.items():
        if field.when and isinstance(holds := field.when.evaluate(state.values), bool):
            yield Branch("true" if holds else "false", field.name, of_field=True)
        if field.cases and (rules := state.rules.get(path)) in field.cases:
            yield Branch("case", field.name, field.cases.index(rules), of_field=True)
    for path in state.unfit:
        if check := _refusing(walked, path):
            yield Branch("check", walked.flow.fields[path].name, check.that.source, of_field=True)
    for field in walked.flow.lists:
        if check := list_checks.broken(walked, field):
            yield Branch("check", field.name, check.that.source, of_field=True)


def _refusing(walked: Walk, path: str) -> Check | None:
    state = walked.state
    rules = state.rules.get(path)
    if rules is None or path not in state.findings.failed_checks:
        return None
    values = {**state.values, **given(walked, [walked.flow.fields[path]])}
    return next((each for each in rules.checks if each.that.evaluate(values) is False), None)


def _of_step(step: Step) -> Iterator[tuple[Branch, Described]]:
    name, spec = step.name, step.spec
    if isinstance(step, Ask) and isinstance(spec, EachSpec):
        yield Branch("step", name), Described(spec.at("another"), f"step '{name}' is reached")
        return
    yield Branch("step", name), Described(step.place, f"step '{name}' is reached")
    if step.when:
        yield Branch("true", name), Described(spec.at("when"), f"`{step.when.source}` is true")
        yield Branch("false", name), Described(spec.at("when"), f"`{step.when.source}` is false")
    for label, edge in step.edges.items():
        if label and not isinstance(step, Goto):
            yield Branch("edge", name, label), Described(edge.place, f"'{name}' takes its `{label}` edge")
        elif edge.max:
            yield Branch("max", name), Described(spec.at("max"), "the jump's `max` is used up")
    if step.until and step.verb != "confirm":
        yield Branch("again", name), Described(spec.at("until"), f"`{step.until.source}` is false")


def _of_field(flow: Flow, field: Field) -> Iterator[tuple[Branch, Described]]:
    name = field.name
    if field.when:
        place = [spec for spec in lineage(flow, name) if spec.when is not None][-1].at("when")
        yield Branch("true", name, of_field=True), Described(place, f"`{field.when.source}` is true")
        yield Branch("false", name, of_field=True), Described(place, f"`{field.when.source}` is false")
    for index, case in enumerate(field.cases):
        yield Branch("case", name, index, of_field=True), Described(case.place, f"{_case(case)} of {name} applies")
    for check in (check for rules in (field.rules, *field.cases) for check in rules.checks if field.writable):
        source = check.that.source
        yield Branch("check", name, source, of_field=True), Described(check.message.place, f"`{source}` refuses {name}")


def _case(case: Rules) -> str:
    return f"the case `{case.when.source}`" if case.when else "the case without a `when`"
