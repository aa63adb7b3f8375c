"""Turns for what no branch shows: a field's limits and `when`, what a correction clears, and what `once` locks."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import date
from functools import partial
from typing import NamedTuple

from heelwork.authoring.dialogues import USUAL_TIME, Dialogue
from heelwork.authoring.explorer.pools import verdict
from heelwork.authoring.explorer.samples import at_the_limits, ordinary, others
from heelwork.authoring.explorer.seeds import values_in
from heelwork.authoring.recording import Recording, Script, record, recording
from heelwork.authoring.script import TurnSpec
from heelwork.authoring.stubs import outcome_of, sequence
from heelwork.authoring.transcript import one_line
from heelwork.engine.effects import Done
from heelwork.engine.walk import Walk
from heelwork.flow.compiled import Flow
from heelwork.flow.model import Field, Rules, Step
from heelwork.flow.paths import nest, without_indexes
from heelwork.flow.step_kinds import Receiving, Wait
from heelwork.payloads import Json, canonical, same

_TODAY = date.fromisoformat(USUAL_TIME[:10])

Turn = dict[str, Json]


class Probe(NamedTuple):
    key: Hashable
    """What an existing dialogue would have to hold for this to be needless."""
    subject: str
    turn: Callable[[Walk], Turn | None]
    """None where the session is not in a state for it."""


class Probed(NamedTuple):
    name: str
    recorded: Recording
    preamble: int


def probed(flow: Flow, bases: Sequence[Recording], dialogues: Sequence[Dialogue]) -> Iterator[Probed]:
    """Each sets out along one of the `bases`. What the `dialogues` try already is left out."""
    tried = {key for dialogue in dialogues for key in _tried_by(dialogue)}
    yield from _from_outside(flow, bases, tried)
    lacking = [probe for probe in _probes(flow) if probe.key not in tried]
    # The further a conversation has come, the more of its answers can be corrected.
    stops = [(base, count, walked) for base in bases for count, walked in enumerate(base.stops, 1)]
    for base, count, walked in sorted(stops, key=lambda stop: -len(stop[2].state.answers)):
        while any(probe.turn(walked) for probe in lacking):
            with recording(flow, base.script._replace(turns=base.script.turns[:count])) as recorded:
                subjects = _go_on(recorded, lacking)
            if not subjects:
                break
            yield Probed(f"The rules of {', '.join(subjects)} hold", recorded, count)


def _go_on(recorded: Recording, lacking: list[Probe]) -> list[str]:
    subjects = []
    for probe in list(lacking):
        if turn := probe.turn(recorded.stops[-1]):
            lacking.remove(probe)
            if not recorded.add(turn):
                break
            subjects.append(probe.subject)
    return list(dict.fromkeys(subjects))


def _tried_by(dialogue: Dialogue) -> Iterator[Hashable]:
    yield from ((field.name, canonical(value)) for field, value in values_in(dialogue, dialogue.turns) if field)
    for turn in dialogue.turns:
        yield from _tried_in(turn)


def _tried_in(turn: TurnSpec) -> Iterator[Hashable]:
    yield from ((path, canonical(value)) for path, value in (turn.reset or {}).items())
    yield from (("skip", without_indexes(path)) for path in turn.skip)
    changed = [without_indexes(path) for path in turn.reset or turn.continue_ or ()]
    yield from (("reset", without_indexes(path), each) for path in turn.cleared or () for each in changed)
    yield from ((code, without_indexes(path)) for path, code in (turn.rejected or {}).items())
    yield from ["locked"] if "locked" in (turn.rejected or {}).values() else []


def _probes(flow: Flow) -> Iterator[Probe]:
    """Those that clear answers come last, since they leave less to correct."""
    answers = [field for field in flow.fields.values() if field.origin == "answer" and field.path not in flow.another]
    for field in answers:
        for rules, value in _limits(field):
            yield Probe((field.name, canonical(value)), field.name, partial(_sending, field, rules, value))
        if field.when:
            yield Probe(("not_applicable", field.name), field.name, partial(_misplacing, field))
        if field.spec.optional:
            yield Probe(("skip", field.name), field.name, partial(_skipping, field))
    for field in flow.lists:
        for items in _longest(flow, field):
            yield Probe((field.name, canonical(items)), field.name, partial(_sending, field, field.rules, items))
    for field in answers:
        for trigger in (flow.source_of(flow.fields[path]).path for path in field.resets_with):
            yield Probe(
                ("reset", field.name, without_indexes(trigger)), field.name, partial(_resetting, field, trigger)
            )
    yield from (Probe("locked", step.name, partial(_unlocking, step)) for step in flow.actions if step.once)


def _limits(field: Field) -> Iterator[tuple[Rules, Json]]:
    for rules in field.variants:
        # A question expects the values that it offers.
        is_offered = field.askers and rules.default is None and not rules.default_from
        for value in at_the_limits(rules.schema, _TODAY, with_options=not (is_offered or rules.choices)):
            yield rules, value


def _longest(flow: Flow, field: Field) -> Iterator[list[Json]]:
    """As many items as the list takes, and one more. One value of an item opens it."""
    leaves = [each for each in flow.fields.values() if each.owner == field.path and each.origin == "answer"]
    if leaves and (most := field.spec.maxItems):
        item = nest({leaves[0].name.removeprefix(f"{field.name}."): ordinary(leaves[0].variants[0].schema, _TODAY)})
        yield from ([item] * (most + 1), [item] * most)


def _is_open(walked: Walk, path: str) -> bool:
    return path in walked.state.rules and path not in walked.state.locked and not walked.session.ending


def _sending(field: Field, rules: Rules, value: Json, walked: Walk) -> Turn | None:
    applies = _is_open(walked, field.path) and walked.state.rules[field.path].place == rules.place
    return {"reset": {field.path: value}} if applies else None


def _misplacing(field: Field, walked: Walk) -> Turn | None:
    """An answer where the field does not apply."""
    own = walked.flow.fields.get(field.path)
    is_off = own and own.when and own.when.evaluate(walked.state.values) is False
    is_open = field.path not in walked.state.locked and not walked.session.ending
    return {"reset": {field.path: ordinary(field.variants[0].schema, _TODAY)}} if is_off and is_open else None


def _skipping(field: Field, walked: Walk) -> Turn | None:
    return {"reset": {}, "skip": [field.path]} if _is_open(walked, field.path) else None


def _resetting(field: Field, trigger: str, walked: Walk) -> Turn | None:
    """By choice with a value under which the field still applies, so that only `resets_with` can clear it."""
    if walked.state.answers.get(field.path) is None or not _is_open(walked, trigger):
        return None
    values, when = _other_values(walked, trigger), field.when
    values.sort(key=lambda value: bool(when and when.evaluate(walked.state.values | {trigger: value}) is not True))
    return {"reset": {trigger: values[0]}} if values else None


def _unlocking(step: Step, walked: Walk) -> Turn | None:
    run = walked.sent.get(step.id)
    paths = [path for path in (run and run.locks) or () if path in walked.state.answers]
    changes = ({path: value} for path in paths for value in _other_values(walked, path))
    return next(({"reset": change} for change in changes), None)


def _other_values(walked: Walk, path: str) -> list[Json]:
    field = walked.flow.fields[path]
    rules = walked.state.rules.get(path, field.rules)
    options = walked.state.wording.options(field, rules)
    values = list(others(rules.schema, _TODAY)) if options is None else [option.value for option in options]
    fitting = [value for value in values if field.origin == "answer" and verdict(field, rules, value)]
    return [value for value in fitting if not same(value, walked.state.values[path])]


def _from_outside(flow: Flow, bases: Sequence[Recording], tried: set[Hashable]) -> Iterator[Probed]:
    """The limits of what the host, a step or an event gives. Each needs a conversation of its own."""
    for field in (field for field in flow.fields.values() if field.origin in ("host", "result")):
        source, may_lack = flow.source_of(field), field.spec.optional or field.rules.default is not None
        for value in [*(value for _, value in _limits(field)), *[None] * may_lack]:
            scripts = (script for base in bases for script in _giving(base, source, value))
            if (source.name, canonical(value)) not in tried and (script := next(scripts, None)):
                tried.add((source.name, canonical(value)))
                recorded = record(flow, script)
                if len(recorded.exchanges) == len(script.turns):
                    yield Probed(f"{field.name} is given as {one_line(value)[:20]}", recorded, len(script.turns) - 1)


def _giving(base: Recording, field: Field, value: Json) -> Iterator[Script]:
    """The base's turns up to one in which the field is given, with this value in its place."""
    script = base.script
    if field.origin == "host":
        yield script._replace(host=script.host | {field.path: value}, turns=script.turns[:1])
    for step in (step for step in field.setters if isinstance(step, Receiving) and field.path in step.picks):
        change = {".".join(step.picks[field.path]): value}
        answer = outcome_of(sequence(script.stubs.get(step.name))[0])
        for count, (turn, exchange) in enumerate(zip(script.turns, base.exchanges, strict=False)):
            if isinstance(step, Wait) and turn.get("event") == step.event:
                yield script._replace(turns=[*script.turns[:count], turn | {"with": turn["with"] | change}])
            elif isinstance(answer, Done) and step.name in exchange.seen().get("ran", ()):
                stubs = script.stubs | {step.name: answer.answer | change}
                yield Script(script.host, stubs, script.turns[: count + 1], script.real - {step.name})
