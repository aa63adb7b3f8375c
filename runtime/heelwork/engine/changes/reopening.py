"""A completed session is walked again only for a real change: results expire, and flows change."""

from msgspec.structs import replace

from heelwork.engine.facts import Facts
from heelwork.engine.turn import Turn
from heelwork.engine.walk import walk
from heelwork.errors import CallError
from heelwork.flow.model import LOCALE
from heelwork.flow.paths import without


def stays_completed(turn: Turn) -> bool:
    """Completes the session again if all of the call's change was refused before any side effect took it."""
    old = turn.before.session
    if turn.reopened and _is_same(old.facts, turn.session.facts) and not _has_sent(turn):
        turn.update(facts=old.facts, change=None, disputes={}, ending=turn.reopened)
        turn.walk = turn.before
    return turn.session.ending is not None


def is_declined(turn: Turn) -> bool:
    """Whether the change is one of language, which a completed session takes as it stands."""
    ending, old, new = turn.reopened, turn.before.session.facts, turn.session.facts
    assert ending
    if turn.runs:
        return False
    if turn.call and turn.call.action == "continue":
        raise CallError("completed", "This session is complete. To change an answer, use action reset.")
    locale = {LOCALE: new.answers.get(LOCALE, turn.walk.state.wording.language.code)}
    facts = replace(old, answers=old.answers | locale)
    if ending.is_closed or _is_same(facts, replace(new, answers=new.answers | locale)):
        turn.update(facts=facts, change=None, ending=replace(ending, values=without(ending.values, {LOCALE})))
        turn.reopened, turn.walk = None, walk(turn.flow, turn.session)
        return True
    if turn.walk.fault:
        raise CallError("flow_failed", turn.walk.fault)
    return False


def _is_same(old: Facts, new: Facts) -> bool:
    return (old.answers, old.consents, old.removed) == (new.answers, new.consents, new.removed)


def _has_sent(turn: Turn) -> bool:
    before = turn.before.session.runs
    return any(run.serial and run != before.get(key) for key, run in turn.session.runs.items())
