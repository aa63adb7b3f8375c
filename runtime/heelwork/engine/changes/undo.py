"""The one undo: a refused answer gives way to a checkpoint of the facts. The journal is never touched.

The open change has one checkpoint. When it is made final, each correction keeps its part of that, for as long as a step
that has yet to see the new value could refuse it.
"""

from collections.abc import Collection, Container, Iterable

from msgspec.structs import replace

from heelwork.engine.changes import rows
from heelwork.engine.facts import Facts
from heelwork.engine.session import Change, Checkpoint, Session
from heelwork.engine.walk import Walk
from heelwork.flow.compiled import Flow
from heelwork.flow.model import Field
from heelwork.flow.paths import is_within, without
from heelwork.payloads import same


def take_back_new(session: Session, flow: Flow, fields: Collection[Field]) -> Session:
    """Takes answers out of the open change. They have erased nothing yet, but for what new rows have."""
    change, facts = session.change, session.facts
    assert change
    keys = {facts.key(field.path) for field in fields}
    lists = [facts.key(field.path) for field in fields if field.origin == "list"]
    items = {key for key in (*facts.answers, *change.before.facts.answers) for each in lists if is_within(key, each)}
    returning = keys.intersection(change.corrections) | items
    answers = {key: value for key, value in change.before.facts.answers.items() if key in returning}
    session = _restored(session, Facts(answers, removed=change.before.facts.removed), keys | items)
    return _with_rows(session, flow, fields, change.before)


def take_back_correction(session: Session, flow: Flow, field: Field) -> Session:
    """Takes back an earlier call's correction, with the answers that were given for its new value."""
    key = session.facts.key(field.path)
    *earlier, last = session.checkpoints[key]
    resting = set(map(session.facts.key, resting_on(flow, field)))
    session = _restored(_with_rows(session, flow, [field], last), last.facts, resting)
    return replace(
        session,
        facts=replace(session.facts, triggers=without(session.facts.triggers, resting)),
        checkpoints=without(session.checkpoints, resting) | ({key: tuple(earlier)} if earlier else {}),
    )


def _with_rows(session: Session, flow: Flow, fields: Iterable[Field], back: Checkpoint) -> Session:
    """What the open change has said of rows that go is no part of it any more."""
    lists = [key for field in fields for key in rows.filled_by(flow, field, session.facts)]
    answers, session = session.facts.answers, rows.with_earlier_rows(session, back, lists)
    gone = {key for key, value in answers.items() if not same(value, session.facts.answers.get(key))}
    return replace(session, change=session.change and _without(session.change, gone))


def _without(change: Change, answers: Container[str], consents: Container[str] = ()) -> Change:
    return Change(
        change.before,
        tuple(key for key in change.answers if key not in answers),
        tuple(key for key in change.corrections if key not in answers),
        tuple(key for key in change.consents if key not in consents),
    )


def _restored(session: Session, back: Facts, dropped: set[str]) -> Session:
    facts, change = session.facts, session.change
    removed = without(facts.removed, dropped) | {key: ids for key, ids in back.removed.items() if key in dropped}
    if removed != facts.removed:
        session = replace(session, renumberings=session.renumberings + 1, pause=None)
    change = change and _without(change, dropped, back.consents)
    answers = back.answers | without(facts.answers, dropped)
    return replace(
        session, facts=Facts(answers, facts.consents | back.consents, facts.triggers, removed), change=change
    )


def resting_on(flow: Flow, field: Field) -> set[str]:
    """The field, and those whose answers mean something only for its value."""
    reach, resting = flow.reach(field), {field.path}
    for each in flow.order:
        if each.path in reach and (
            each.choosing or is_within(each.path, field.path) or resting.intersection(each.triggers)
        ):
            resting.add(each.path)
    return resting


def checkpoints(session: Session, walked: Walk) -> dict[str, tuple[Checkpoint, ...]]:
    """The session's checkpoints, once its open change is final."""
    change, kept = session.change, session.checkpoints
    if not (kept or (change and change.corrections)):
        return kept
    refusable = _refusable(session, walked, {*kept, *(change.corrections if change else ())})
    kept = {key: each for key, each in kept.items() if key in refusable}
    for key in refusable.keys() & change.corrections if change else ():
        if change and not walked.state.is_reset(field := refusable[key]):
            # The first and the last, so that the record stays small however often an answer is corrected.
            kept[key] = (*kept.get(key, ())[:1], _part(change, walked.flow, field, session.facts))
        else:
            kept.pop(key, None)
    return kept


def _refusable(session: Session, walked: Walk, keys: set[str]) -> dict[str, Field]:
    """Those of the answers that a step still to come will read."""
    flow, state = walked.flow, walked.state
    stop = walked.step.index if walked.step else len(flow.steps)
    read = frozenset().union(*(step.uses.reads for step in flow.actions if step.index >= stop))
    fields = {key: flow.fields.get(session.facts.path(key) or "") for key in keys} if read else {}
    return {
        key: field
        for key, field in fields.items()
        if field and field.path in state.answers and field.path not in state.unfit and read & flow.reach(field)
    }


def _part(change: Change, flow: Flow, field: Field, now: Facts) -> Checkpoint:
    """What one correction displaced. A widget that was answered since has nothing to come back to."""
    before, lists = change.before.facts, rows.filled_by(flow, field, now)
    reach = set(map(now.key, flow.reach(field)))

    def is_held(key: str) -> bool:
        return any(is_within(key, holder) for holder in (now.key(field.path), *lists))

    answers = {key: value for key, value in before.answers.items() if key in reach or is_held(key)}
    # A decision that does not rest on it may have been made anew by the time that this comes back.
    apart = [now.step_key(step) for step in flow.people if flow.reach(field).isdisjoint(step.uses.reads | step.covers)]
    facts = Facts(answers, without(before.consents, {*change.consents, *apart}), removed=before.removed)
    return Checkpoint(
        facts, change.before.serial, {key: each for key, each in change.before.rows.items() if is_held(key)}
    )
