"""The journal of what was sent: a run is claimed before it leaves, and recorded when its outcome is known.

Invariants:
- From its claim until an answer settles it, a side effect is in doubt, and keeps its key and its body.
- A run leaves the journal only for a later one that took effect, or may have.
"""

import math
from datetime import date
from typing import NamedTuple

from msgspec.structs import replace

from heelwork.actions import Context
from heelwork.engine.changes import edits, endings, refusals
from heelwork.engine.effects import Done, Effect, Failed, Outcome, Refused
from heelwork.engine.results import UnfitResult, read_results
from heelwork.engine.session import Body, Ending, Failure, Run, Session
from heelwork.engine.turn import Ran, Turn
from heelwork.engine.walk import Walk
from heelwork.errors import CallError
from heelwork.flow.model import DUPLICATE
from heelwork.flow.paths import nest, without
from heelwork.flow.scope import SESSION_ID
from heelwork.flow.step_kinds import Action, Http
from heelwork.flow.temporal import instant
from heelwork.payloads import Json, token

LEASE_MARGIN = 2.0
_FIRST_DELAY = 0.1
_LONGEST_DELAY = 5.0
"""A back end that asks for more patience than this gets no further attempt within the turn."""
_LONGEST_PATIENCE = 86400


class Due(NamedTuple):
    """An attempt to make, and all that the turn needs to go on afterwards."""

    turn: Turn
    effect: Effect
    run: Run
    displaced: Run | None
    """What the journal had for the step before this run."""
    is_doubtful: bool
    """An earlier attempt at this run may have had its effect."""
    delay: tuple[float, float]
    """The least and the most seconds to wait first. Sessions that failed together should not all retry together."""
    attempt: int = 0
    waited: float = 0
    """The seconds spent on another session that was sending the same `unique` values."""

    @property
    def session(self) -> Session:
        return self.turn.session

    @property
    def needs_current_session(self) -> bool:
        """No request leaves on a guess. And which pause a yes arrived at must be known before a step takes its time."""
        return isinstance(self.effect.step, Http) or self.turn.trusts_arrival


def claim(turn: Turn, step: Action, now: float) -> Due | None:
    """The first attempt of this turn at the step where the walk stopped. None if its back end wants more patience."""
    walked, key = turn.walk, turn.walk.key(step)
    delay = max(turn.session.retry_at.get(key, 0) - now, 0)
    if delay > _LONGEST_DELAY:
        turn.fail(_failure("backend_failed", f"Step '{step.id}' was not sent.", delay), may_pass=True)
        return None
    doubtful = walked.run_of(step)
    run = doubtful or _new_run(turn, step)
    body = run.body or _body(walked, step)
    context = Context(run.key, body.locale, date.fromisoformat(body.today), turn.session.intent)
    # A placeholder that a new version has renamed has no stored value.
    segments = _body(walked, step).segments | body.segments if doubtful else body.segments
    effect = Effect(step, body.inputs, segments, body.query, context, _is_private(walked, step), _unique(walked, step))
    due = Due(turn, effect, replace(run, body=body), turn.session.runs.get(key), doubtful is not None, (delay, delay))
    return _leased(due, now)


def _new_run(turn: Turn, step: Action) -> Run:
    session, walked = turn.session, turn.walk
    turn.update(serial=session.serial + 1)
    return Run(
        walked.digest,
        step.fingerprint,
        serial=session.serial + 1 if step.has_effect else 0,
        key=token([session.id, session.serial, step.id, walked.digest], 16),
        locks=walked.locks() if step.once else None,
    )


def _body(walked: Walk, step: Action) -> Body:
    values = walked.state.values
    segments, query = (step.url.slots.pick(values), step.query.pick(values)) if isinstance(step, Http) else ({}, {})
    return Body(
        nest(step.inputs.pick(values)), segments, query, walked.state.wording.language.code, walked.session.today
    )


def _is_private(walked: Walk, step: Action) -> bool:
    given = (path for path in step.uses.reads & walked.flow.private if walked.state.values[path] is not None)
    return any(given) or SESSION_ID in step.uses.source


def _unique(walked: Walk, step: Action) -> str:
    if not step.unique:
        return ""
    values = step.unique.pick(walked.state.values)
    return token([step.namespace.flow or walked.flow.id, [_meant(values.get(part.name)) for part in step.unique]], 16)


def _meant(value: Json) -> Json:
    """One instant has a spelling for each offset."""
    moment = instant(value) if isinstance(value, str) else None
    return moment.timestamp() if moment else value


def _leased(due: Due, now: float) -> Due:
    turn, step = due.turn, due.effect.step
    if step.has_effect:
        runs = turn.session.runs | {turn.walk.key(step): due.run}
        turn.update(runs=runs, lease=now + due.delay[1] + step.timeout + LEASE_MARGIN)
    return due


def record(turn: Turn, due: Due, outcome: Outcome, now: float) -> Due | None:
    """Enters an attempt's outcome. It gives the next attempt, if there is to be one."""
    turn.update(lease=0, retry_at=without(turn.session.retry_at, {turn.walk.key(due.effect.step)}))
    if isinstance(outcome, Failed) and outcome.code == DUPLICATE:
        return _give_way(turn, due, outcome, now)
    if isinstance(outcome, Done):
        try:
            _succeed(turn, due, outcome, now)
            return None
        except UnfitResult as error:
            outcome = Failed(f"gave a result that cannot be used: {error}".rstrip("."))
    return _fail(turn, due, outcome, now)


def _give_way(turn: Turn, due: Due, duplicate: Failed, now: float) -> Due | None:
    """Another run holds the step's `unique` values, so this one was never sent. That one may yet fail and free them."""
    step = due.effect.step
    if duplicate.passing and due.waited < step.timeout:
        delay = min(max(due.waited / 2, _FIRST_DELAY / 5), 1)
        return _leased(due._replace(turn=turn, delay=(delay, delay), waited=due.waited + delay), now)
    turn.update(runs=without(turn.session.runs, {turn.walk.key(step)}))
    if not _take_edge(turn, step, duplicate.edges, now):
        edits.commit(turn)
        endings.end(turn, Ending(step.id, DUPLICATE))
    return None


def _fail(turn: Turn, due: Due, outcome: Refused | Failed, now: float) -> Due | None:
    step, key = due.effect.step, turn.walk.key(due.effect.step)
    in_doubt = step.has_effect and (due.is_doubtful or (isinstance(outcome, Failed) and not outcome.definite))
    if isinstance(outcome, Failed) and (again := _retry(turn, due, outcome, in_doubt, now)):
        return again
    if not in_doubt:
        runs = without(turn.session.runs, {key})
        turn.update(runs=runs | {key: due.displaced} if due.displaced else runs)
    turn.runs += (Ran(due.effect, outcome, {}),)
    if in_doubt and (due.run.locks is not None or _is_still_running(due, outcome)):
        _stay_in_doubt(turn, due, outcome, now)
    elif isinstance(outcome, Refused):
        _take_refusal(turn, step, outcome, now)
    elif not _take_edge(turn, step, outcome.edges, now):
        failure = _failure(outcome.code, _sentence(step, outcome.reason), _patience(turn, key, now))
        turn.fail(failure, may_pass=outcome.passing)
    return None


def _succeed(turn: Turn, due: Due, done: Done, now: float) -> None:
    step, session = due.effect.step, turn.session
    key, result = turn.walk.key(step), read_results(step, done.answer, turn.walk.state)
    run = Run(
        due.run.inputs,
        step.fingerprint,
        _end(step, now),
        session.facts.by_key(result),
        due.run.serial,
        locks=due.run.locks,
    )
    turn.update(runs=session.runs | {key: run}, failures=without(session.failures, {key}))
    turn.runs += (Ran(due.effect, done, result),)


def _retry(turn: Turn, due: Due, failed: Failed, in_doubt: bool, now: float) -> Due | None:
    step, patience = due.effect.step, min(failed.retry_after, _LONGEST_PATIENCE)
    if patience:
        turn.update(retry_at=turn.session.retry_at | {turn.walk.key(step): now + patience})
    if due.attempt >= step.retries or failed.is_last or patience > _LONGEST_DELAY or not _may_pass(due, failed):
        return None
    backoff = min(_FIRST_DELAY * 2**due.attempt, _LONGEST_DELAY)
    delay = max(patience, backoff), max(patience, 1.5 * backoff)
    return _leased(due._replace(turn=turn, is_doubtful=in_doubt, delay=delay, attempt=due.attempt + 1), now)


def _may_pass(due: Due, failed: Failed) -> bool:
    return failed.passing or _is_still_running(due, failed)


def _is_still_running(due: Due, outcome: Outcome) -> bool:
    """A 409 to a key that was sent before is how a back end says that it is working on the first request."""
    return due.is_doubtful and isinstance(outcome, Failed) and outcome.status == 409


def _stay_in_doubt(turn: Turn, due: Due, outcome: Refused | Failed, now: float) -> None:
    """No answer to a later attempt says what became of an earlier one, so it takes no edge and unlocks nothing."""
    step = due.effect.step
    if isinstance(outcome, Refused):
        outcome = Failed("refused a later attempt")
    reason = "is still running" if _is_still_running(due, outcome) else outcome.reason
    locked = "" if due.run.locks is None else " It may have taken effect, so its answers stay locked."
    failure = _failure(outcome.code, _sentence(step, reason) + locked, _patience(turn, turn.walk.key(step), now))
    turn.fail(failure, may_pass=_may_pass(due, outcome))


def _sentence(step: Action, reason: str) -> str:
    """An author's reason may bring its own full stop."""
    text = f"Step '{step.id}' {reason}".rstrip()
    return text if text.endswith((".", "!", "?", "…", "。")) else f"{text}."


def _take_refusal(turn: Turn, step: Action, refused: Refused, now: float) -> None:
    if _take_edge(turn, step, ("refused",), now):
        refusals.report(turn, refused, turn.walk.flow.meant(step, refused.field))
    elif not refusals.take_back(turn, step, refused) and not _take_edge(turn, step, Failed("", 422).edges, now):
        turn.fail(refusals.dead_end(turn, step, refused))


def _take_edge(turn: Turn, step: Action, names: tuple[str, ...], now: float) -> bool:
    walked = turn.walk
    if name := next((name for name in names if walked.edge_from(step, name)), None):
        failure = Failure(walked.digest, step.fingerprint, _end(step, now), name)
        turn.update(failures=turn.session.failures | {walked.key(step): failure})
    return name is not None


def _end(step: Action, now: float) -> int:
    return int(now) + 1 if step.expires else 0


def _patience(turn: Turn, key: str, now: float) -> float:
    return turn.session.retry_at.get(key, now) - now


def _failure(code: str, message: str, patience: float) -> CallError:
    if not patience:
        return CallError(code, message)
    seconds = math.ceil(patience)
    next_step = f"The answers are kept: in {seconds} s, call continue with only the sessionId to try again."
    return CallError(code, f"{message} Its back end asks to wait {seconds} s.", retryAfter=seconds, nextStep=next_step)
