"""What a correction displaced, kept for as long as a step that has yet to see the new value could refuse it."""

from msgspec.structs import replace

from heelwork.engine.session import Session
from heelwork.engine.walk import Walk
from heelwork.flow.model import Action, Field
from heelwork.paths import Json


def displaced(session: Session, walked: Walk) -> dict[str, dict[str, Json]]:
    """`session.former`, once its pending changes are final."""
    state, old, given = walked.state, session.answers, session.pending.answers
    former = {path: answers for path, answers in session.former.items() if path not in given}
    for path in given.keys() & old.keys():
        field = walked.flow.fields.get(path)
        if field and not state.is_reset(field):
            erased = [each.path for each in field.affects if each.path in state.flaws and each.path in old]
            former[path] = {each: old[each] for each in (path, *erased)}
    if not (former and walked.step):
        return {}
    ahead = [step.uses.reads for step in walked.flow.steps[walked.step.index :] if isinstance(step, Action)]
    judged = (state.answers.keys() - state.flaws.keys()) & frozenset().union(*ahead)
    return {path: answers for path, answers in former.items() if path in judged}


def resting_on(field: Field) -> list[str]:
    return [each.path for each in field.affects if field.path in each.resets_with]


def restored(session: Session, field: Field) -> Session:
    """Takes back the field's correction, and what was answered for its new value."""
    former = dict(session.former)
    back = former.pop(field.path)
    answers = {path: value for path, value in session.answers.items() if path not in resting_on(field)} | back
    triggers = {path: value for path, value in session.triggers.items() if path not in back}
    return replace(session, answers=answers, triggers=triggers, former=former)
