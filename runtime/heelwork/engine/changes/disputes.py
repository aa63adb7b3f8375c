"""A value that stays although the user asked to replace it.

No side effect moves the flow on with it, until the user has been told why it stays and has answered again.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from heelwork.engine.input.edit import TOO_MANY, Edit
from heelwork.engine.session import Dispute, Refusal
from heelwork.engine.turn import Turn
from heelwork.engine.walk import Walk
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import Field, Flow
from heelwork.flow.paths import is_within


def open(turn: Turn, refusals: Iterable[Refusal], serial: int) -> None:
    """In a turn that the user did not make, nobody would hear the reason, so the flow pauses on the question."""
    opened = {
        turn.session.facts.key(path): Dispute(refusal.message, serial, is_urgent=turn.call is None)
        for refusal in refusals
        if refusal.code in ("invalid", "stale")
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
        is_answered = path in named or (is_answer and not dispute.is_urgent)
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
        if _is_open(walked, field) and state.values[field.path] > most:
            return field, state.wording.language.say(TOO_MANY, rule=most)
    for key, dispute in walked.session.disputes.items():
        disputed = walked.flow.fields.get(walked.session.facts.path(key) or "")
        if disputed and _is_open(walked, disputed) and _holds_up(walked, disputed, dispute):
            return disputed, dispute.message
    return None


def _is_open(walked: Walk, field: Field) -> bool:
    """Whether the field has a value that the user could change."""
    state, path = walked.state, field.path
    has_value = path in state.rules and state.values[path] is not None and state.values[path] is not UNDECIDED
    return has_value and path not in state.skipped and not walked.is_exhausted(field)


def _holds_up(walked: Walk, field: Field, dispute: Dispute) -> bool:
    step = walked.step
    if not (step and step.has_effect):
        return dispute.is_urgent
    run = walked.session.runs.get(walked.key(step))
    if run and run.serial > dispute.serial and run.inputs != walked.digest:
        return False  # It took the refused value, so sending it again only mends the back end.
    sent = walked.locks().keys() if step.once else step.uses.reads
    return dispute.is_urgent or not walked.flow.reach(field).isdisjoint(sent)


def tell(turn: Turn) -> None:
    """Adds to the caller's reply each reason that no reply has brought yet."""
    session = turn.session
    untold = {key: dispute for key, dispute in session.disputes.items() if not dispute.is_told}
    known = {refusal.message for refusal in turn.refused}
    for path, dispute in session.facts.by_path(untold).items():
        if dispute.message not in known:
            turn.refused += (Refusal(path, "invalid", dispute.message),)
    if untold:
        turn.update(disputes=session.disputes | {key: replace(each, is_told=True) for key, each in untold.items()})
