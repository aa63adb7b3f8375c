"""What a correction displaced, kept for as long as a step that has yet to see the new value could refuse it."""

from msgspec.structs import replace

from heelwork.engine.session import Consent, Displaced, Session
from heelwork.engine.walk import Walk
from heelwork.flow.model import Action, Field, Flow
from heelwork.flow.paths import without


def displaced(session: Session, walked: Walk) -> dict[str, tuple[Displaced, ...]]:
    """`session.former`, once its pending changes are final."""
    state, flow, pending = walked.state, walked.flow, session.pending
    former = dict(session.former)
    for path in pending.answers:
        if (field := flow.fields.get(path)) and _is_correction(flow, session, field) and not state.is_reset(field):
            answers = {each: session.answers[each] for each in sorted(_reach(flow, field)) if each in session.answers}
            # The first and the last, so that the record stays small however often an answer is corrected.
            former[path] = (*former.get(path, ())[:1], Displaced(answers, _consents_to_keep(session)))
        elif former:
            former.pop(path, None)
    if not (former and walked.step):
        return {}
    ahead = [step for step in flow.steps[walked.step.index :] if isinstance(step, Action)]
    read = frozenset().union(*(step.uses.reads for step in ahead))
    standing = state.answers.keys() & flow.fields.keys() - state.flaws.keys()
    return {path: each for path, each in former.items() if path in standing and read & _reach(flow, flow.fields[path])}


def restored(flow: Flow, session: Session, field: Field) -> Session:
    """Takes back the field's last correction, with the answers and consents that were given for its new value."""
    *earlier, back = session.former[field.path]
    reach, resting = _reach(flow, field), resting_on(flow, field)
    lapsed = {step.id for step in flow.steps if reach & step.uses.reads}
    former = without(session.former, resting) | ({field.path: tuple(earlier)} if earlier else {})
    return replace(
        session,
        answers=back.answers | without(session.answers, resting),
        consents=back.consents | without(session.consents, lapsed),
        triggers=without(session.triggers, resting),
        former=former,
        pending=replace(session.pending, consents=without(session.pending.consents, lapsed)),
    )


def resting_on(flow: Flow, field: Field) -> set[str]:
    """The field, and those whose answers mean something only for its value."""
    reach, resting = _reach(flow, field), {field.path}
    for each in flow.order:
        if each.path in reach and (each.choosing or each.owner == field.path or resting.intersection(each.resets_with)):
            resting.add(each.path)
    return resting


def _consents_to_keep(session: Session) -> dict[str, Consent]:
    """A yes whose step then failed must not come back: the step would be sent for a value that the user has left."""
    has_failed = any(run.result is None and not run.edge for run in session.journal.values())
    return {} if has_failed else without(session.consents, session.pending.consents)


def _reach(flow: Flow, field: Field) -> set[str]:
    """All that its value can affect, through rules and through steps."""
    paths = {each.path for each in field.affects}
    for step in flow.steps:
        if isinstance(step, Action) and paths & step.uses.reads:
            paths.update(each.path for result in step.sets for each in result.affects)
    return paths


def _is_correction(flow: Flow, session: Session, field: Field) -> bool:
    if field.origin != "list":
        return field.path in session.answers
    # A list that grows while it is being gone through is only being answered.
    step = session.pause and flow.step.get(session.pause.step)
    is_asked = step and any(field.path in (each.owner, flow.another.get(each.path)) for each in step.asks)
    return not is_asked and any(path.startswith(f"{field.path}.") for path in session.answers)
