"""The typed result of a turn. `presentation` words it for replies, views, metrics and tools."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from heelwork.engine import history
from heelwork.engine.changes import disputes
from heelwork.engine.commands import Command
from heelwork.engine.output.cleared import cleared
from heelwork.engine.session import Receipt, Refusal, Session
from heelwork.engine.turn import Ran, Turn
from heelwork.engine.walk import Walk
from heelwork.errors import CallError

_RECEIPTS_KEPT = 5


class TurnResult(NamedTuple):
    walk: Walk
    """Where the session stands."""
    before: Walk
    failure: CallError | None = None
    refused: tuple[Refusal, ...] = ()
    cleared: Mapping[str, str] = MappingProxyType({})
    """The paths that lost their value, each with its cause."""
    runs: tuple[Ran, ...] = ()
    walks: tuple[Walk, ...] = ()
    """Every walk that the turn made."""
    is_repeat: bool = False
    now: float = 0
    command: Command | None = None
    """What it answers. None for a session that was only read."""
    is_new_version: bool = False

    @property
    def session(self) -> Session:
        return self.walk.session

    @property
    def status(self) -> str:
        if self.failure or self.session.ending:
            return "error" if self.failure else "complete"
        return "interrupt" if self.walk.questions() else (self.walk.step and self.walk.step.status) or "waiting"


def result_of(turn: Turn) -> TurnResult:
    if turn.call and turn.session.disputes:
        disputes.tell(turn)
    lost = keep_receipt(turn)
    turn.refused = refused = tuple(dict.fromkeys(turn.refused))
    history.note(turn, lost)
    walked = turn.walk.on(turn.session)
    return TurnResult(
        walked,
        turn.before,
        turn.failure,
        refused,
        lost,
        turn.runs,
        turn.walks,
        turn.is_repeat,
        turn.now,
        turn.command,
        turn.is_new_version,
    )


def keep_receipt(turn: Turn) -> dict[str, str]:
    """Notes in the session what to tell a retry of the call, and gives what the turn has cleared so far."""
    session, digest = turn.session, turn.call_digest
    lost = cleared(turn, turn.walk.state.on(session))
    if turn.call is None and turn.refused:
        turn.update(untold=tuple(dict.fromkeys(session.untold + turn.refused)))
    if turn.call is None or (turn.receipt and not turn.is_repeat):
        return lost
    # An earlier call's refusals are kept in case a crash has kept them from its caller.
    receipts = {
        key: Receipt(each.refused) for key, each in session.receipts.items() if each.refused and key not in (digest, "")
    }
    if turn.refused or (digest and lost):
        receipts = dict(list(receipts.items())[1 - _RECEIPTS_KEPT :]) | {digest: Receipt(turn.refused, tuple(lost))}
    turn.update(last_call=digest, receipts=receipts)
    return lost


def at_rest(walked: Walk) -> TurnResult:
    """The result for a session as its last turn left it."""
    if walked.session.ending or (not walked.fault and (walked.questions() or walked.is_shown())):
        return TurnResult(walked, walked)
    if walked.fault:
        return TurnResult(walked, walked, CallError("flow_failed", walked.fault))
    unfinished = CallError("backend_failed", "The session has a step still to finish. A bare continue goes on.")
    return TurnResult(walked, walked, unfinished)
