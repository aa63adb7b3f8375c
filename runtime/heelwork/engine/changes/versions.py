"""A session under another version of its flow: facts and runs move to the names that this version gives them."""

from functools import lru_cache
from typing import Any, TypeVar

from msgspec.structs import replace

from heelwork.engine import digests
from heelwork.engine.facts import Facts
from heelwork.engine.session import Change, Checkpoint, Run, Session, TakenExit
from heelwork.engine.walk import Walk, sized, walk
from heelwork.flow.compiled import Flow
from heelwork.flow.paths import without, without_indexes
from heelwork.flow.step_kinds import Action

T = TypeVar("T")
_STEP = "step "


def adopt(flow: Flow, session: Session) -> Session:
    """The session as this version of its flow names things.

    The session remembers every rename that it has met, so a worker on the older version can take it back.
    Facts that the flow does not know stay as they are, for the same reason.
    """
    if session.version == flow.version:
        return session
    aliases, known = _aliases(flow, session), _names(flow)
    current = {first: known[name] for name, first in aliases.items() if name in known}
    moves = {name: current[first] for name, first in aliases.items() if name not in known and first in current}
    session = _Renaming(moves).session(session) if moves else session
    # What a model could write is not the host's word, even if this version takes the field from the host.
    hosted = tuple(name for name in session.hosted if name not in flow.fields or flow.fields[name].origin == "host")
    unusable = {field.path for field in flow.hosted}.difference(hosted) | _reshaped(flow, session)
    facts = replace(session.facts, answers=without(session.facts.answers, unusable))
    new_effects = _new_effects(flow, session)
    session = replace(
        session, version=flow.version, aliases=aliases, hosted=hosted, facts=facts, new_effects=new_effects
    )
    return _with_locks(flow, session)


def _with_locks(flow: Flow, session: Session) -> Session:
    """A step that this version has made `once` locks the values that it was sent with."""
    for step in sized(flow, session).actions:
        run = session.runs.get(key := session.facts.step_key(step))
        if step.once and run and run.serial and run.locks is None:
            walked = walk(flow, replace(session, runs=without(session.runs, {key})))
            if walked.step is step and walked.digest == run.inputs:
                session = replace(session, runs=session.runs | {key: replace(run, locks=walked.locks())})
    return session


def _aliases(flow: Flow, session: Session) -> dict[str, str]:
    aliases = {first: first for first in session.aliases.values()} | session.aliases
    results = [run.result or {} for run in session.runs.values()] + [each.result for each in session.events.values()]
    stored = [session.facts.answers, *results, *(each.values for each in session.facts.consents.values())]
    used = {without_indexes(key) for each in stored for key in each}
    # Of a field's several names, the session's digests have the one that its facts have.
    for old, new in sorted(renames(flow).items(), key=lambda pair: pair[0] not in used):
        aliases[old] = aliases[new] = aliases.get(old) or aliases.get(new) or (new if new in used else old)
    return aliases


def _reshaped(flow: Flow, session: Session) -> set[str]:
    """The answers whose field has become a list of objects, or has stopped being one."""
    facts = session.facts
    with_items = {field for key in facts.by_path(facts.answers) for field in _lists_in(key)}
    with_items.update(facts.by_path(session.rows))
    return {
        path
        for path, field in flow.fields.items()
        if (field.origin == "list") != (path in with_items and type(facts.answers.get(path)) is int)
    }


def _lists_in(path: str) -> list[str]:
    names = path.split(".")
    return [".".join(names[:depth]) for depth, name in enumerate(names) if name.isdecimal()]


def _new_effects(flow: Flow, session: Session) -> tuple[str, ...]:
    reached = flow.step.get(session.pause.step) if session.pause else None
    ran = {key.partition("@")[0] for key in session.runs}
    behind = flow.steps[: reached.index] if reached else flow.steps
    return tuple(step.name for step in behind if step.has_effect and step.name not in ran)


def with_covers(walked: Walk) -> Session | None:
    """A decision that the first release stored names nothing that it covers, so it covers the answers as they stand."""
    session, consents, answers = walked.session, walked.session.facts.consents, walked.state.answers
    covered = {
        key: replace(consents[key], covers=digests.of_each(session, step.covers & answers.keys(), answers))
        for step in walked.flow.people
        if (key := walked.key(step)) in consents and consents[key].covers is None
    }
    return replace(session, facts=replace(session.facts, consents=consents | covered)) if covered else None


@lru_cache(256)
def renames(flow: Flow) -> dict[str, str]:
    """Each earlier name, with today's."""
    pairs = {old: field.name for field in flow.fields.values() for old in field.was}
    for step in flow.steps:
        # A confirmation without an id is named after its field.
        earlier = [*step.was, *(old for field in step.sets if field.name == step.name for old in field.was)]
        pairs |= {_STEP + old: _STEP + step.name for old in earlier}
        # So is a person's step, whose field needs no declaration that could hold a `was`.
        if step.role and step.sets[0].name == step.name:
            pairs |= dict.fromkeys(step.was, step.name)
    known = _names(flow)
    return {old: new for old, new in pairs.items() if old not in known}


def _names(flow: Flow) -> dict[str, str]:
    steps = {_STEP + step.name: step.name for step in flow.steps}
    return {field.name: field.path for field in flow.fields.values()} | steps


def with_inherited_run(walked: Walk) -> Session | None:
    """A side effect that is new to the session takes over the run of one that is gone, if their inputs are the same,
    and it either runs the same thing or stands where the session has been.

    So a step that is renamed without `was`, or has no `id` and a new address, is not sent twice.
    """
    step, session = walked.step, walked.session
    if not (isinstance(step, Action) and step.has_effect) or (own := walked.key(step)) in session.runs:
        return None
    names = {each.name for each in walked.flow.actions}
    for key, run in session.runs.items():
        name, _, item = key.partition("@")
        is_gone = run.serial and name not in names and item == own.partition("@")[2]
        if is_gone and run.inputs == walked.digest and _is_heir(walked, step, run):
            return replace(session, runs=without(session.runs, {key}) | {own: run})
    return None


def _is_heir(walked: Walk, step: Action, run: Run) -> bool:
    if any(each.fingerprint == run.fingerprint for each in walked.flow.actions):
        return step.fingerprint == run.fingerprint
    return step.name in walked.session.new_effects and not step.once


class _Renaming:
    def __init__(self, moves: dict[str, str]) -> None:
        self._moves = moves

    def field(self, key: str) -> str:
        if (new := self._moves.get(without_indexes(key))) is None:
            return key
        indexes = (name for name in key.split(".") if name.isdecimal())
        return ".".join(next(indexes, "0") if name.isdecimal() else name for name in new.split("."))

    def step(self, key: str) -> str:
        name, at, item = key.partition("@")
        list_key, dot, index = item.rpartition(".")
        return self._moves.get(_STEP + name, name) + at + self.field(list_key) + dot + index

    def tallied(self, key: str) -> str:
        """A tally is of a field's refused answers, or of an edge, which is named STEP>OUTCOME."""
        step, arrow, outcome = key.rpartition(">")
        return self.step(step) + arrow + outcome if arrow else self.field(key)

    def fields(self, values: dict[str, T]) -> dict[str, T]:
        return {self.field(key): value for key, value in values.items()}

    def steps(self, records: dict[str, T], *by_field: str) -> dict[str, T]:
        """`by_field` names the parts of each record whose keys are fields."""
        return {self.step(key): self._within(record, by_field) for key, record in records.items()}

    def _within(self, record: Any, names: tuple[str, ...]) -> Any:
        parts = {name: self.fields(part) for name in names if (part := getattr(record, name))}
        return replace(record, **parts) if parts else record

    def facts(self, facts: Facts) -> Facts:
        consents = self.steps(facts.consents, "values", "covers")
        return Facts(self.fields(facts.answers), consents, self.fields(facts.triggers), self.fields(facts.removed))

    def exit(self, taken: TakenExit) -> TakenExit:
        """A sub-flow's is named STEP>NAME."""
        step, arrow, name = taken.name.rpartition(">")
        return replace(taken, name=self.step(step) + arrow + name, locks=self.fields(taken.locks))

    def checkpoint(self, checkpoint: Checkpoint) -> Checkpoint:
        return replace(checkpoint, facts=self.facts(checkpoint.facts), rows=self.fields(checkpoint.rows))

    def change(self, change: Change) -> Change:
        answers, corrections = (tuple(map(self.field, keys)) for keys in (change.answers, change.corrections))
        return Change(self.checkpoint(change.before), answers, corrections, tuple(map(self.step, change.consents)))

    def session(self, session: Session) -> Session:
        pause = session.pause
        return replace(
            session,
            hosted=tuple(map(self.field, session.hosted)),
            facts=self.facts(session.facts),
            change=session.change and self.change(session.change),
            checkpoints={
                key: tuple(map(self.checkpoint, each)) for key, each in self.fields(session.checkpoints).items()
            },
            disputes=self.fields(session.disputes),
            exit=session.exit and self.exit(session.exit),
            runs=self.steps(session.runs, "result", "locks"),
            failures=self.steps(session.failures),
            events=self.steps(session.events, "result", "covers"),
            retry_at=self.steps(session.retry_at),
            tally={self.tallied(key): count for key, count in session.tally.items()},
            pause=pause and replace(pause, step=self.step(pause.step), field=self.field(pause.field)),
            unfinished=session.unfinished and replace(session.unfinished, step=self.step(session.unfinished.step)),
            ending=session.ending and self._within(session.ending, ("values",)),
            rows=self.fields(session.rows),
            shown_defaults=self.fields(session.shown_defaults),
        )
