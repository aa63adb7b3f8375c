"""What reaches a session from others than its caller: a person's decision, and another system's event."""

from collections.abc import Collection
from datetime import UTC, datetime

from msgspec.structs import replace

from heelwork.actions import Refuse
from heelwork.engine import facts, replies
from heelwork.engine.effects import UnfitResult, checked, read_results
from heelwork.engine.session import Consent, Run
from heelwork.engine.turn import Turn
from heelwork.engine.walk import AGREED, Walk
from heelwork.errors import CallError
from heelwork.flow.model import OUTCOMES, Action, Person, Wait
from heelwork.payloads import Json, digest, unstated

_EVENTS_KEPT = 100


def waiting_person(walked: Walk) -> Person | None:
    """The person's step that the session waits at, if what it would show is what its pause showed."""
    step = walked.step
    return step if isinstance(step, Person) and walked.is_shown() and step.id not in walked.consents else None


def inbox_item(walked: Walk, now: float) -> dict[str, Json] | None:
    step, session, wording = waiting_person(walked), walked.session, walked.state.wording
    if step is None or session.pause is None:
        return None
    item = {
        "sessionId": session.id,
        "flow": session.flow,
        "step": step.id,
        "role": step.role,
        "pauseId": session.pause.id,
        "data": wording.data(step.show),
        "text": "\n".join(replies.summary(wording, step)),
        "since": datetime.fromtimestamp(session.pause.since, UTC).isoformat(),
        "overdue": bool(step.deadline and now > session.pause.since + step.deadline),
    }
    return item | {"recordSchema": step.sets[1].rules.schema} if len(step.sets) > 1 else item


def decide(turn: Turn, roles: Collection[str], pause_id: str, outcome: str, record: Json = None) -> Person:
    step = waiting_person(turn.before)
    if not any(isinstance(each, Person) and each.role in roles for each in turn.flow.steps):
        raise CallError("forbidden", "This key has no role in this flow.")
    if step is None or pause_id != turn.session.pause_id:
        raise CallError("conflict", "This is no longer what waits for a decision. Read the inbox again.")
    if step.role not in roles:
        raise CallError("forbidden", f"Only a person with the role '{step.role}' decides this.")
    if outcome not in OUTCOMES:
        raise CallError("invalid_call", f"outcome must be one of {', '.join(OUTCOMES)}.")
    values = {step.sets[0].path: outcome} | _record(turn.before, step, outcome, record)
    turn.is_read = True
    if outcome != "held":
        turn.session = facts.changed(turn.session, consents={step.id: Consent(turn.before.digest, values)})
    return step


def _record(walked: Walk, step: Person, outcome: str, record: Json) -> dict[str, Json]:
    if unstated(record) and (len(step.sets) == 1 or outcome not in AGREED):
        return {}
    if len(step.sets) == 1:
        raise CallError("invalid_call", "This step takes no record.")
    field = step.sets[1]
    try:
        record = field.parse(record) if field.parse and record is not None else record
        return checked({field: record}, walked.state, {step.sets[0].path: outcome})
    except Refuse as refusal:
        reason = walked.state.wording.language.say(refusal.message, **refusal.values)
    except UnfitResult as error:
        reason = str(error)
    raise CallError("invalid_call", f"The record was not taken. {reason}")


def receive(turn: Turn, event: str, data: Json) -> None:
    """Keeps an event for the side effect that it answers. It may come as soon as that has been sent."""
    walked, events, whole = turn.before, turn.session.events, digest([event, data])
    waits = [step for step in walked.flow.steps if isinstance(step, Wait) and step.event == event]
    step = next((step for step in waits if _expects(walked, step)), None)
    cause = walked.digest if step is walked.step else walked.cause
    heard = {each: run for each in waits if (run := events.get(each.id)) and run.result is not None}
    if step and step in heard and heard[step].inputs != cause:
        del heard[step]
    if any(run.key == whole for run in heard.values()):
        return
    if whole in turn.session.heard:
        raise CallError("conflict", "This event has answered an earlier request. Give each event its own id.")
    try:
        if step and step not in heard:
            run = Run(cause, read_results(step, data, walked.state), key=whole)
            remembered = (*turn.session.heard, whole)[-_EVENTS_KEPT:]
            turn.session = replace(turn.session, events=events | {step.id: run}, heard=remembered)
        elif not any(read_results(each, data, walked.state) == run.result for each, run in heard.items()):
            raise CallError("conflict", "This session is not expecting that event.")
    except UnfitResult as error:
        raise CallError("invalid_call", f"The event was not taken. {error}") from None


def _expects(walked: Walk, wait: Wait) -> bool:
    stop = walked.step
    if stop is wait or stop is None or walked.session.ending:
        return stop is wait and not walked.session.ending
    between = walked.flow.steps[stop.index + 1 : wait.index]
    is_next = stop.index < wait.index and not any(isinstance(step, Action) and not step.pure for step in between)
    return bool(walked.cause) and is_next
