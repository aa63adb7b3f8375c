"""A value that stays although the user asked to replace it.

No side effect moves the flow on with it, until the user has been told why it stays and has answered again.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from heelwork.engine import list_checks
from heelwork.engine.input.edit import TOO_MANY, Edit
from heelwork.engine.session import Dispute, Refusal
from heelwork.engine.turn import Turn
from heelwork.engine.walk import Walk
from heelwork.errors import CallError
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import Field
from heelwork.flow.paths import is_within


def open(turn: Turn, refusals: Iterable[Refusal], serial: int) -> None:
    """In a turn that the user did not make, nobody would hear the reason, so the flow pauses on the question."""
    opened = {
        turn.session.facts.key(path): Dispute(refusal.message, serial, is_urgent=turn.call is None)
        for refusal in refusals
        if refusal.code in ("invalid", "stale", "locked")
        for path in _wished(turn.walk.flow, refusal.field)
    }
    if opened:
        turn.update(disputes=turn.session.disputes | opened)


def _wished(flow: Flow, path: str) -> list[str]:
    """The answers that a refused path was meant to change."""
    path = flow.another.get(path, path)
    paths = [path] if path in flow.fields else flow.groups.get(path)
    paths = paths or [field.path for field in flow.lists if is_within(path, field.path)]
    return [path for path in paths if flow.fields[path].origin in ("answer", "list")]


def make_urgent(turn: Turn, fields: Iterable[Field]) -> None:
    disputes, keys = turn.session.disputes, [turn.session.facts.key(field.path) for field in fields]
    turn.update(disputes=disputes | {key: replace(disputes[key], is_urgent=True) for key in keys})


def settle(turn: Turn, edit: Edit) -> None:
    """Ends the disputes whose fields the call changes, and those that it answers knowingly."""
    session, flow = turn.session, turn.before.flow
    if not session.disputes:
        return
    changed = _with_holders(flow, [*edit.answers, *edit.forgotten, *edit.removed])
    named = _with_holders(flow, edit.named)
    is_answer = any(each and each.values for each in edit.consents.values())
    is_answer |= any(field.path in named for field in turn.before.questions())
    has_seen = bool(turn.call and session.pause and turn.call.pause_id == session.pause.id and session.pause.field)

    def stays(path: str | None, dispute: Dispute) -> bool:
        field = flow.fields.get(path or "")
        is_beyond_change = field is None or edit.is_locked(field.path, field)
        is_answered = path in named or is_beyond_change or (is_answer and not dispute.is_urgent)
        return path is not None and path not in changed and not (is_answered and (dispute.is_told or has_seen))

    turn.update(disputes={key: each for key, each in session.disputes.items() if stays(session.facts.path(key), each)})


def _with_holders(flow: Flow, paths: Iterable[str]) -> set[str]:
    paths = {flow.another.get(path, path) for path in paths}.union(paths)
    return paths | {field.path for field in flow.lists if any(is_within(path, field.path) for path in paths)}


def question(walked: Walk) -> tuple[Field, str] | None:
    """A field to ask about before the step at which the walk stopped is taken, and why."""
    state = walked.state
    for field in walked.flow.lists:
        most = field.rules.schema["maximum"]
        if can_ask(walked, field) and state.values[field.path] > most:
            return field, state.wording.language.say(TOO_MANY, rule=most)
        if check := can_ask(walked, field) and list_checks.broken(walked, field):
            return field, state.wording.say(check.message)
    for key, dispute in walked.session.disputes.items():
        disputed = walked.flow.fields.get(walked.session.facts.path(key) or "")
        if disputed and can_ask(walked, disputed) and _holds_up(walked, disputed, dispute):
            return disputed, dispute.message
    return None


def obstacle(walked: Walk) -> CallError | None:
    """Why a new run of the side effect at which the walk stopped must wait, though there is nothing to ask."""
    step = walked.step
    for key, dispute in walked.session.disputes.items():
        field = walked.flow.fields.get(walked.session.facts.path(key) or "")
        is_fixed = field and (field.path in walked.state.locked or walked.is_exhausted(field))
        if field and is_fixed and step and step.uses.reads & walked.flow.reach(field) and not _mends(walked, dispute):
            next_step = "Tell the user why it stays. If they want to go on with it, call continue."
            message = f"Step '{step.id}' was not sent, since '{field.path}' could not be changed."
            return CallError("backend_failed", message, nextStep=next_step)
    return None


def can_ask(walked: Walk, field: Field) -> bool:
    """Whether the field has a value, or was skipped, and the user could change that."""
    state, path = walked.state, field.path
    if path not in state.rules or path in state.skipped or walked.is_exhausted(field):
        return False
    return state.values[path] is not UNDECIDED and (state.values[path] is not None or path in state.answers)


def _mends(walked: Walk, dispute: Dispute) -> bool:
    """Whether the step at which the walk stopped took the refused value, so that sending it only puts that right."""
    run = walked.step and walked.session.runs.get(walked.key(walked.step))
    return bool(run and run.serial > dispute.serial and run.inputs != walked.digest)


def _holds_up(walked: Walk, field: Field, dispute: Dispute) -> bool:
    step = walked.step
    if not (step and step.has_effect):
        return dispute.is_urgent
    if _mends(walked, dispute):
        return False
    sent = walked.locks().keys() if step.once else step.uses.reads
    return dispute.is_urgent or not walked.flow.reach(field).isdisjoint(sent)


def tell(turn: Turn) -> None:
    """Adds to the caller's reply each reason that no reply has brought yet.

    The reply to a copy of a call may go unread, since the caller has had one. So it does not count as told.
    """
    session = turn.session
    untold = {key: dispute for key, dispute in session.disputes.items() if not dispute.is_told}
    known = {refusal.message for refusal in turn.refused}
    for path, dispute in session.facts.by_path(untold).items():
        if dispute.message not in known:
            turn.refused += (Refusal(path, "invalid", dispute.message),)
    if untold and turn.receipt is None:
        turn.update(disputes=session.disputes | {key: replace(each, is_told=True) for key, each in untold.items()})
