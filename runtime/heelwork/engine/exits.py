"""Leaving a flow from wherever it stands: by one of its own exits, or by the cancel that every flow has.

An exit moves the beginning of the walk, as sending a `once` step does, and locks what was known in the same way.
A sub-flow's exits apply while the session stands within it.
"""

from heelwork.engine import outbox
from heelwork.engine.changes import disputes, edits, endings
from heelwork.engine.session import Ending, TakenExit
from heelwork.engine.turn import Turn
from heelwork.engine.walk import Walk
from heelwork.errors import CallError
from heelwork.flow.compiled import Exit, Flow
from heelwork.flow.model import CANCEL, LOCALE
from heelwork.flow.paths import without
from heelwork.payloads import Json

CANCELLED = "cancelled"


def names(flow: Flow) -> list[str]:
    return list(dict.fromkeys([*(exit.name for exit in flow.exits.values()), CANCEL]))


def named(flow: Flow, given: str) -> str:
    """Raises CallError unless the flow has this exit."""
    for name in names(flow):
        if name.casefold() == given.casefold():
            return name
    raise CallError("invalid_call", f"exit must be {' or '.join(names(flow))}. Leave it out to go on.")


def _key(walked: Walk, name: str) -> str:
    """That of the exit which has this name where the session stands. If none has, the name."""
    keys = (key for key, exit in walked.flow.exits.items() if exit.name == name and exit.applies_at(walked.step))
    return next((key for key in keys if not _is_behind(walked, walked.flow.exits[key])), name)


def _is_behind(walked: Walk, exit: Exit) -> bool:
    """Whether something above the exit's sub-flow is open. The flow may go on after it, so it may skip nothing."""
    if exit.caller is None:
        return False
    if walked.step is None or walked.step.index <= exit.caller.index:
        return True
    question = disputes.question(walked)
    return question is not None and not question[0].name.startswith(exit.namespace.fields)


def is_taken(walked: Walk, name: str) -> bool:
    session = walked.session
    if session.ending and not session.ending.step:
        return name == CANCEL
    return session.exit is not None and session.exit.name == _key(walked, name)


def obstacle(walked: Walk, name: str) -> CallError | None:
    """Why the session cannot take this exit."""
    is_declared = _key(walked, name) in walked.flow.exits
    if name == CANCEL and walked.sent and not is_declared:
        next_step = "Tell the user that it is too late to cancel. A bare continue says where the session stands."
        return CallError("conflict", "A step that cannot be undone has been sent.", nextStep=next_step)
    if walked.session.ending:
        return CallError("completed", "This session is complete.", nextStep="Tell the user: there is nothing to leave.")
    if not (is_declared or name == CANCEL):
        return CallError("conflict", f"'{name}' is not offered at this step.", nextStep="Leave out exit to go on.")
    # The flow's own steps would take the missing result for proof that nothing was done.
    if name == CANCEL and any(run.result is None for run in walked.sent.values()):
        next_step = "Call continue with only the sessionId to find out, then cancel again."
        return CallError("conflict", "A step that cannot be undone may have taken effect.", nextStep=next_step)
    return None


def open_to(walked: Walk) -> dict[str, Exit | None]:
    """The exits that the session could take now, by name. None is the cancel that every flow has."""
    found = (name for name in names(walked.flow) if not (is_taken(walked, name) or obstacle(walked, name)))
    return {name: walked.flow.exits.get(_key(walked, name)) for name in found}


def take(turn: Turn, name: str) -> None:
    key = _key(turn.before, name)
    exit = turn.walk.flow.exits.get(key)
    if key != name and (exit is None or _is_behind(turn.walk, exit)):
        message = f"These values lead back to before the step that offers '{name}'."
        raise CallError("conflict", message, nextStep="Send either the values or the exit.")
    turn.session = turn.walk.session  # With the items of any rows that the call's values have brought.
    edits.commit(turn)
    if exit is None or any(run.result is None for run in turn.session.runs.values()):
        _report_owed_work(turn)
    if exit is None:
        endings.end(turn, Ending("", CANCELLED, is_closed=True))
        return
    # To leave after hearing why a value stays is to answer again.
    turn.update(disputes={key: each for key, each in turn.session.disputes.items() if not each.is_told})
    turn.update(exit=TakenExit(key, turn.session.serial, _known(turn, exit)), pause=None, checkpoints={})


def _report_owed_work(turn: Turn) -> None:
    """An exit ends its retries. A plain cancel has no steps to make up for it, and no step can settle a doubt."""
    owed = turn.session.unfinished
    if owed and owed.is_owed and not owed.stuck_at:
        turn.session = outbox.announce(turn.session, outbox.STUCK, turn.now, owed.step)


def _known(turn: Turn, exit: Exit) -> dict[str, Json]:
    """What the exit's steps get of the way so far. They may still ask for, and correct, what is theirs alone."""
    walked, session = turn.walk, turn.session
    above, below = walked.flow.steps[: exit.target], walked.flow.steps[exit.target :]
    theirs = {field.path for step in below for field in step.asks + step.sets}
    # An exit within an `each` leaves its list free to grow.
    theirs.update(item.list_path for item in (below[0].item.chain if below[0].item else ()))
    passed = {field.path for step in above for field in step.asks + step.sets} - theirs
    passed |= walked.locks().keys() | walked.state.locked
    known = {path: value for path, value in walked.state.in_force().items() if path in passed}
    # A correction withdraws a side effect's result from the flow, but not from the back end that has to release it.
    for step in above:
        if step.has_effect and (run := session.runs.get(walked.key(step))) and run.result:
            known = session.facts.by_path(run.result) | known
    disputed = session.facts.by_path(session.disputes).keys() - walked.state.locked
    return without(known, {LOCALE, *disputed})
