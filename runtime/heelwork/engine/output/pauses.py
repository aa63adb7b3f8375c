"""Ends a turn at a pause or at an ending, and notes what the caller is shown."""

from msgspec.structs import replace

from heelwork.engine import outbox
from heelwork.engine.changes import edits, endings
from heelwork.engine.session import Ending, Pause
from heelwork.engine.turn import Turn
from heelwork.engine.walk import Walk
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import Field, Step
from heelwork.flow.step_kinds import End
from heelwork.payloads import Json


def pause(turn: Turn, step: Step) -> None:
    edits.commit(turn)
    walked, notice, last = turn.walk, _notice(turn), turn.session.pause
    if isinstance(step, End):
        endings.end(turn, Ending(step.id, step.outcome, walked.state.wording.data(step.show), notice=notice))
    elif step.role and walked.key(step) in walked.consents:
        endings.end(turn, Ending(step.id, "refused", is_closed=True, notice=notice))
    elif not (last and walked.is_shown()):
        _pause_anew(turn, step, notice)
    elif last.is_unseen and turn.call:
        turn.update(pause=replace(last, is_unseen=False))
    elif notice != last.notice and (notice or (turn.call_digest and not turn.is_repeat)):
        turn.update(pause=replace(last, notice=notice))
    if turn.call and (step.ends or step.status == "widget"):
        _note_defaults(turn, step)


def _pause_anew(turn: Turn, step: Step, notice: str) -> None:
    since = 0 if step.patience is None else int(turn.now)
    is_unseen = step.status == "widget" and turn.call is None
    new = Pause(
        turn.session.next_pause_id(), step.id, turn.walk.digest, step.wording, since, step.role, notice, is_unseen
    )
    turn.update(pause=new, serial=turn.session.serial + 1)
    if new.role:
        turn.session = outbox.announce(turn.session, outbox.WAITING, turn.now, step.id)


def ask_again(turn: Turn, field: Field, reason: str) -> None:
    """Pauses on a field that has a value, before the step at which the walk stopped."""
    edits.commit(turn)
    session, step = turn.session, turn.walk.step
    assert step
    if not (session.pause and (session.pause.field, session.pause.reason) == (field.path, reason)):
        new = Pause(session.next_pause_id(), step.id, notice=_notice(turn), field=field.path, reason=reason)
        turn.update(pause=new, serial=session.serial + 1)


def _notice(turn: Turn) -> str:
    """What the edges say that this turn was the first to take."""
    if not turn.flow.has_notices:
        return ""
    known, say = {edge.id for edge in turn.before.edges()}, turn.walk.state.wording.say
    said = {edge.id: say(edge.text) for edge in turn.walk.edges() if edge.text and edge.id not in known}
    return " ".join(filter(None, (said | turn.jumps).values()))


def _note_defaults(turn: Turn, step: Step) -> None:
    shown = turn.session.facts.by_key(_defaults(turn.walk, step))
    if not shown.items() <= turn.session.shown_defaults.items():
        turn.update(shown_defaults=turn.session.shown_defaults | shown)


def _defaults(walked: Walk, step: Step) -> dict[str, Json]:
    values, fields = walked.state.values, walked.flow.fields
    unanswered = [path for path in step.uses.reads - walked.state.answers.keys() if fields[path].origin == "answer"]
    return {
        path: values[path] for path in sorted(unanswered) if values[path] is not None and values[path] is not UNDECIDED
    }
