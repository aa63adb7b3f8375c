"""What a session does with no caller: when it is next due, what it still owes, and when it ends.

Invariants:
- A stored session that is in the middle of a turn, or whose owed work has failed, is `unfinished`.
- An unfinished session is either due again or stuck, and becoming stuck is announced.
"""

from msgspec.structs import replace

from heelwork.engine import outbox
from heelwork.engine.changes import versions
from heelwork.engine.commands import Tick
from heelwork.engine.journal import LEASE_MARGIN, Due
from heelwork.engine.session import FORMAT, Ending, Failure, Pause, Session, Unfinished
from heelwork.engine.turn import Turn
from heelwork.engine.walk import walk
from heelwork.errors import CallError
from heelwork.flow.compiled import Flow
from heelwork.flow.model import Step
from heelwork.flow.paths import without_item
from heelwork.flow.step_kinds import Action, Wait

HOUR, DAY = 3600, 86400
RETRY_FOR = 3 * DAY
KEPT_FOR = 30 * DAY
"""For a session that waits for someone else, or is stuck."""
_FIRST_DELAY = 2


def next_due(flow: Flow, session: Session) -> float | None:
    """When a worker next has something to do for the session."""
    work = next_tick(flow, session)
    if work is None and not session.ending:
        work = session.expires_at
    if session.outbox:
        return session.deliver_at if work is None else min(work, session.deliver_at)
    return work


def next_tick(flow: Flow, session: Session) -> float | None:
    """When a `Tick` will find something to do."""
    if session.ending:
        return None
    if session.lease or not session.expires_at:
        return session.lease
    if session.unfinished:
        return session.unfinished.retry_at or None
    return patience_ends(flow, session)


def patience_ends(flow: Flow, session: Session) -> float | None:
    """When the time is up for the person or the event that the session waits for."""
    pause = session.pause
    if not (pause and pause.since) or pause.is_overdue:
        return None
    step = _awaited(flow, session)
    if step is None or step.patience is None:
        return pause.since  # A new version has removed the step, so the session must move on.
    return pause.since + step.patience if step.patience else None


def is_late(flow: Flow, session: Session, now: float) -> bool:
    ends = patience_ends(flow, session)
    return ends is not None and ends <= now


def _awaited(flow: Flow, session: Session) -> Step | None:
    pause = versions.adopt(flow, session).pause
    name = without_item(pause.step) if pause else None
    return next((step for step in flow.steps if step.name == name), None)


def is_expired(flow: Flow, session: Session, now: float) -> bool:
    """A session does not expire while a step is to be sent again, or a time-out's edge is to be taken."""
    if not 0 < session.expires_at <= now:
        return False
    if next_tick(flow, session) is None:
        return True
    step = _awaited(flow, session)
    return not (session.lease or session.unfinished or (step and step.lapse in step.edges))


def expire(session: Session, now: float) -> Session:
    """What is left of an expired session until its events are delivered. It holds no answer."""
    step = session.history[-1].step if session.history else ""
    if not session.ending:
        step = session.pause.step if session.pause else step
        session = outbox.announce(session, outbox.ABANDONED, now, step)
    empty = Session(FORMAT, session.id, session.flow, session.version, session.today, ending=Ending("", ""))
    kept = ("owner", "subject", "started", "call_keys", "expires_at", "outbox", "deliver_at", "alarm")
    return replace(empty, **{name: getattr(session, name) for name in kept})


def back_off(since: float, now: float) -> float:
    """When to try again what has failed `since` then. The clock's microseconds spread sessions out."""
    spread = 1 - now * 1000 % 1 / 4
    return now + spread * min(max(now - since, _FIRST_DELAY), HOUR)


def lapse(turn: Turn) -> bool:
    """Marks a person or an event as late if their time is up. True if the step then takes its edge."""
    walked, pause = turn.before, turn.session.pause
    step = walked.step
    if not (pause and step and step.patience) or pause.is_overdue or turn.now < pause.since + step.patience:
        return False
    if not walked.is_shown():
        return False
    if pause.role:
        turn.session = outbox.announce(turn.session, outbox.OVERDUE, turn.now, step.id)
    if not walked.edge_from(step, step.lapse):
        turn.update(pause=replace(pause, is_overdue=True))
        return False
    turn.update(
        failures=turn.session.failures | {walked.key(step): Failure(walked.digest, edge=step.lapse)}, pause=None
    )
    return True


def is_event_late(pause: Pause | None) -> bool:
    """Whether it is the pause of a `wait` that has timed out, and has no edge to take."""
    return bool(pause and pause.is_overdue and not pause.role)


def no_event(step: Step) -> CallError:
    assert isinstance(step, Wait)
    return CallError("backend_failed", f"The event '{step.event}' has not come in time. It may still come.")


def has_work(turn: Turn) -> bool:
    """Whether a tick is to walk on. It runs no step for a session that rests, backs off or is stuck."""
    session, unfinished = turn.session, turn.session.unfinished
    if unfinished and unfinished.reason:
        return 0 < unfinished.retry_at <= turn.now
    if unfinished or turn.before.session.lease:
        return True
    if session.pause:
        return bool(session.pause.since) and (is_event_late(session.pause) or not turn.before.is_shown())
    return not session.ending and _is_owed(turn)


def hold_back(turn: Turn) -> None:
    """Fails a tick that would send again a step with `recover: false`."""
    step = turn.before.step
    if isinstance(step, Action) and not step.recover and turn.before.run_of(step):
        turn.fail(CallError("backend_failed", f"Step '{step.id}' gave no answer."))
        turn.update(unfinished=replace(turn.session.unfinished or Unfinished(step.id), is_owed=True))


def begin(due: Due, now: float) -> None:
    """Notes when to take the turn up again, should this worker never store its end."""
    turn, step = due.turn, due.effect.step
    retry_at = now + due.delay[1] + step.timeout + LEASE_MARGIN
    unfinished = replace(_unfinished(turn, step.id), retry_at=retry_at, reason="", is_owed=_was_owed(turn))
    turn.update(unfinished=unfinished, expires_at=_expiry(turn, now, unfinished))


def settle(turn: Turn, now: float) -> None:
    """At the end of a turn that walked on: what the session still owes, and when it expires."""
    unfinished = None
    if turn.failure and _is_owed(turn) and not _still_waits(turn):
        unfinished = _after_failure(turn, turn.failure.message, now)
    turn.update(unfinished=unfinished, expires_at=_expiry(turn, now, unfinished))


def rest(turn: Turn) -> None:
    """At the end of a turn that did not walk on. Format 1 has no time of expiry, and gets one here."""
    if not turn.session.expires_at:
        turn.update(expires_at=_expiry(turn, turn.now, turn.session.unfinished))


def _was_owed(turn: Turn) -> bool:
    """Whether the session had owed work, or was waiting, when the turn began."""
    unfinished, pause = turn.session.unfinished, turn.before.session.pause
    return bool((unfinished and unfinished.is_owed) or (pause and pause.since))


def _is_owed(turn: Turn) -> bool:
    """Whether someone relies on the rest being done. So it is after an event, an exit, a decision or a `once` step."""
    session = turn.session
    if _was_owed(turn) or session.events or session.exit:
        return True
    is_decided = any(turn.walk.key(step) in session.facts.consents for step in turn.walk.flow.people)
    return is_decided or any(run.locks is not None for run in session.runs.values())


def _still_waits(turn: Turn) -> bool:
    """Whether the case stands as it was shown, though a step above it has failed to renew its result."""
    pause = turn.session.pause
    return bool(pause) and not is_event_late(pause) and walk(turn.flow, turn.session).is_shown()


def _unfinished(turn: Turn, step: str) -> Unfinished:
    """Each step has its own three days."""
    last = turn.session.unfinished
    return last if last and last.step == step else Unfinished(step)


def _after_failure(turn: Turn, reason: str, now: float) -> Unfinished:
    step = turn.walk.step
    last = _unfinished(turn, step.id if step else "")
    failed = Unfinished(last.step, since=last.since or int(now), reason=reason, is_owed=True)
    if turn.may_pass and isinstance(step, Action) and step.recover and now < failed.since + RETRY_FOR:
        asked = turn.session.retry_at.get(turn.walk.key(step), 0)
        return replace(failed, retry_at=max(back_off(failed.since, now), asked))
    if not last.stuck_at:
        turn.session = outbox.announce(turn.session, outbox.STUCK, now, last.step)
    return replace(failed, stuck_at=last.stuck_at or int(now))


def _expiry(turn: Turn, now: float, unfinished: Unfinished | None) -> float:
    pause, life = turn.session.pause, turn.flow.spec.ttl
    if pause and pause.since:
        step = turn.walk.flow.step.get(pause.step)
        life += ((step and step.patience) or 0) + KEPT_FOR
    elif unfinished:
        life = max(life, KEPT_FOR)
    elif turn.session.ending and turn.before.session.pause and isinstance(turn.command, Tick):
        # Its caller was told to wait, and has as long to come back for the outcome as if it still did.
        return max(now + life, turn.before.session.expires_at)
    return now + life
