"""A person's decision."""

from heelwork.actions import Refuse
from heelwork.engine import digests, outbox
from heelwork.engine.commands import Decision
from heelwork.engine.facts import Consent
from heelwork.engine.results import UnfitResult, checked
from heelwork.engine.session import Decided
from heelwork.engine.turn import Turn
from heelwork.engine.walk import Walk
from heelwork.errors import CallError
from heelwork.flow.model import AGREED
from heelwork.flow.step_kinds import Person
from heelwork.payloads import Json, unstated

_MOST_DECISIONS, _LONGEST_REMARK = 20, 1000


def waiting_person(walked: Walk) -> Person | None:
    """The person's step that the session waits at, if what it would show is what its pause showed."""
    step = walked.step
    return step if isinstance(step, Person) and walked.is_shown() and walked.key(step) not in walked.consents else None


def stalled_person(walked: Walk) -> Person | None:
    """The person's step that the session waited at, if a step above it has yet to run for a change."""
    pause = walked.session.pause
    step = walked.flow.step.get(pause.step) if pause and walked.session.unfinished else None
    return step if isinstance(step, Person) else None


def decide(turn: Turn, decision: Decision) -> None:
    walked, session = turn.before, turn.session
    step = _step_to_decide(walked, decision)
    values = {step.sets[0].path: decision.outcome} | _record(walked, step, decision)
    _note(turn, step, decision, values)
    if decision.attest:
        statement = {"flow": turn.flow.id, "version": turn.flow.version, "step": step.id, "role": step.role}
        signed = decision.attest(statement | {"shown": walked.state.wording.data(step.show)})
        turn.session = outbox.announce(turn.session, outbox.ATTESTATION, turn.now, step.id, signed)
    if decision.outcome != "held":
        covers = digests.of_each(session, _covered(turn, step), walked.state_at_stop.values)
        consent = Consent(walked.digest, session.facts.by_key(values), covers=covers)
        turn.update_facts(consents=session.facts.consents | {walked.key(step): consent})
        # What the user sends after this is no retry of what they sent before it.
        turn.update(pause=None, last_call="")


def _note(turn: Turn, step: Person, decision: Decision, values: dict[str, Json]) -> None:
    """A hold keeps no record, so a record's own `remark` stands in for one that was not given."""
    record = values.get(step.sets[1].path) if step.sets[1:] and not step.sets[1].private else None
    stated = record.get("remark") if isinstance(record, dict) and decision.outcome == "held" else None
    remark = _remark(turn.before, step, decision) or (stated[:_LONGEST_REMARK] if isinstance(stated, str) else "")
    decided = Decided(int(turn.now), step.id, decision.pause_id, step.role, decision.person, decision.outcome, remark)
    turn.update(decisions=(*turn.session.decisions, decided)[-_MOST_DECISIONS:])


def _remark(walked: Walk, step: Person, decision: Decision) -> str:
    remark = decision.remark.strip()
    try:
        return str(step.parse_remark(remark)) if remark and step.parse_remark else remark
    except Refuse as refusal:
        reason = walked.state.wording.language.say(refusal.message, **refusal.values)
    raise CallError("invalid_call", f"The remark was not taken. {reason}")


def _conflict(walked: Walk, decision: Decision) -> CallError:
    for each in walked.session.decisions:
        if each.pause_id == decision.pause_id and each.outcome != "held" and each.role in decision.roles:
            return CallError("conflict", f"{each.person} has already decided this: {each.outcome}.")
    if stalled_person(walked):
        return CallError("conflict", "This case has changed. It can be decided once an unfinished step has run.")
    return CallError("conflict", "This is no longer what waits for a decision. Read the inbox again.")


def _covered(turn: Turn, step: Person) -> set[str]:
    """A list that is first gone through after the step is not known yet. An empty one has no step to name it."""
    flow, loaded = turn.before.flow, turn.flow.step.get(step.id)
    lists = {field.path for field in flow.lists}
    named = lists & loaded.covers if isinstance(loaded, Person) else set()
    later = lists & {field.path for each in flow.steps[step.index :] for field in each.asks}
    earlier = {field.path for each in flow.steps[: step.index] for field in each.asks}
    return (named | step.covers) - (later - earlier)


def _step_to_decide(walked: Walk, decision: Decision) -> Person:
    step = waiting_person(walked)
    if walked.flow.roles.isdisjoint(decision.roles):
        raise CallError("forbidden", "This key has no role in this flow.")
    if step is None or decision.pause_id != walked.session.pause_id:
        raise _conflict(walked, decision)
    if step.role not in decision.roles:
        raise CallError("forbidden", f"Only a person with the role '{step.role}' decides this.")
    if decision.outcome not in step.offers:
        raise CallError("invalid_call", f"outcome must be one of {', '.join(step.offers)}.")
    if len(decision.remark) > _LONGEST_REMARK:
        raise CallError("invalid_call", f"A remark is at most {_LONGEST_REMARK} characters.")
    return step


def _record(walked: Walk, step: Person, decision: Decision) -> dict[str, Json]:
    record = decision.record
    if unstated(record) and (len(step.sets) == 1 or decision.outcome not in AGREED):
        return {}
    if len(step.sets) == 1:
        raise CallError("invalid_call", "This step takes no record.")
    field = step.sets[1]
    try:
        record = field.parse(record) if field.parse and record is not None else record
        return checked({field: record}, walked.state, {step.sets[0].path: decision.outcome})
    except Refuse as refusal:
        reason = walked.state.wording.language.say(refusal.message, **refusal.values)
    except UnfitResult as error:
        reason = str(error)
    raise CallError("invalid_call", f"The record was not taken. {reason}")
