"""The engine's one door: a command goes in, and a due effect or a result comes out.

    moved = step(flow, session, Request(call), now)
    while isinstance(moved, Due):       # store moved.session before a side effect
        moved = step(flow, moved.session, Report(moved, perform(moved.effect)), now)
    # store moved.session, then reply

Invariants:
- No effect is due while one of the call's values is unfit, or while a dispute holds it up.
- The same arguments give the same answer, so a command that loses a race can be given again.
"""

from copy import copy
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from heelwork.engine import days, exits, history, journal, timers
from heelwork.engine.call import Call
from heelwork.engine.changes import disputes, edits, refusals, reopening, rows, versions
from heelwork.engine.commands import Command, Decision, Event, Request, Retry, Tick
from heelwork.engine.effects import Outcome
from heelwork.engine.input import decisions, events
from heelwork.engine.input.host import with_host
from heelwork.engine.input.intake import read_edit
from heelwork.engine.journal import Due
from heelwork.engine.output import pauses
from heelwork.engine.output.result import TurnResult, at_rest, keep_receipt, result_of
from heelwork.engine.resuming import resumed
from heelwork.engine.session import FORMAT, Receipt, Session, Unfinished
from heelwork.engine.turn import Turn
from heelwork.engine.walk import Walk, walk
from heelwork.errors import CallError, unknown_session
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import UNDECIDED, Values
from heelwork.flow.paths import without
from heelwork.flow.step_kinds import Action, Ask

MAX_CALL_KEYS = 200
_MOST_FILLS = 10


class Report(NamedTuple):
    """What came of an effect."""

    due: Due
    outcome: Outcome


def step(
    flow: Flow, session: Session, command: Command | Report, now: float, known: Walk | None = None
) -> Due | TurnResult:
    """Raises CallError for a command that is refused whole. `known` is the walk of the turn that left this session."""
    if isinstance(command, Report):
        turn = copy(command.due.turn)
        turn.session = session
        again = journal.record(turn, command.due, command.outcome, now)
        return _under_way(again, now) if again else _advance(turn, now)
    if timers.is_expired(flow, session, now):
        raise unknown_session()
    turn = _begin(flow, session, command, now, known)
    is_leased = session.lease > now
    if not is_leased and timers.lapse(turn) and isinstance(command, Decision | Event):
        raise CallError("conflict", "This comes too late: the step's time was up, and the session has gone on.")
    _apply(turn, command)
    # Whoever holds the lease walks on. One that has run out is dropped, so that a slow holder finds it lost.
    if is_leased or not _walks_on(turn):
        timers.rest(turn)
        return result_of(turn)
    if session.lease:
        turn.update(lease=0)
    if isinstance(command, Tick):
        timers.hold_back(turn)
    return _advance(turn, now)


def _apply(turn: Turn, command: Command) -> None:
    match command:
        case Request():
            _take(turn, command)
        case Decision():
            decisions.decide(turn, command)
        case Event():
            events.receive(turn, command)
        case Retry():
            if not ((failed := turn.session.unfinished) and failed.reason):
                raise CallError("conflict", "This session has no failed step to send again.")
            turn.update(unfinished=Unfinished(failed.step, is_owed=True))


def _walks_on(turn: Turn) -> bool:
    """A copy of an event that was taken before does not send a stuck step again."""
    if isinstance(turn.command, Event) and turn.session.unfinished and turn.session.unfinished.stuck_at:
        return turn.session.events != turn.before.session.events
    return not isinstance(turn.command, Tick) or timers.has_work(turn)


def new_session(
    flow: Flow, id: str, now: float, call: Call, owner: str = "", host: Values | None = None, subject: str | None = None
) -> Session:
    intent, context = (call.intent, call.context) if flow.spec.keep_intent else ("", "")
    session = Session(
        FORMAT, id, flow.id, flow.version, _day(flow, now), owner, intent, context, subject, now if subject else 0
    )
    session = replace(session, aliases=versions.renames(flow), cohort=flow.version, moment=_moment(flow, now))
    session = with_host(flow, session, host or {})
    if missing := flow.lacks(session.facts.answers):
        raise CallError("invalid_call", f"The host must give '{missing}' at start, outside the tool's arguments.")
    return session


def standing(flow: Flow, session: Session) -> TurnResult:
    """Where a session stands, without a turn."""
    return at_rest(_walk(flow, versions.adopt(flow, session)))


def adopted(flow: Flow, session: Session, host: Values | None) -> Session:
    """The session under this version of its flow. Raises CallError if `host` has other values than it."""
    session = versions.adopt(flow, session)
    return session if host is None else with_host(flow, session, host)


def _walk(flow: Flow, session: Session, now: float | None = None, first: Walk | None = None) -> Walk:
    walked = walk(flow, session, now, first)
    while renamed := versions.with_inherited_run(walked):
        walked = walk(flow, renamed, now)
    # Rows that depend on their own list's items could take turns for ever.
    for _ in range(_MOST_FILLS if flow.lists else 0):
        if not (filled := rows.with_new_rows(walked)):
            break
        walked = walk(flow, filled, now)
    return walked


def _begin(flow: Flow, stored: Session, command: Command, now: float, known: Walk | None) -> Turn:
    session = adopted(flow, stored, command.host if isinstance(command, Request) else None)
    before = known if known and session is stored else _walk(flow, session)
    today, moment = _day(flow, now), _moment(flow, now)
    if today > session.today or (moment != session.moment and today == session.today):
        settled = _settled_days(before) if flow.reads_today or flow.reads_now else {}
        # The same words on another day are no retry, unless they could answer a widget unseen.
        last_call = session.last_call if today == session.today or (session.pause and session.pause.shown) else ""
        before = _walk(flow, replace(before.session, today=today, moment=moment, days=settled, last_call=last_call))
    if before is not known and (covered := versions.with_covers(before)):
        before = _walk(flow, covered)
    return Turn(flow, before.session, now, before, before, command, is_new_version=stored.version != flow.version)


def _day(flow: Flow, now: float) -> str:
    return datetime.fromtimestamp(now, flow.zone).date().isoformat()


def _moment(flow: Flow, now: float) -> str:
    return datetime.fromtimestamp(int(now), flow.zone).isoformat() if flow.reads_now else ""


def _settled_days(walked: Walk) -> dict[str, str]:
    """The day of each answer, of each step that was reached, and of each default that such a step has read."""
    session, state = walked.session, walked.state
    steps = [each for each, move in walked.trail if not (move is False and isinstance(each, Ask))]
    reached = steps[-1].index if steps else -1
    answered = state.answers.keys() | _values_behind_answers(walked)
    fields = [each for each in walked.flow.order if each.path in answered or each.first_reader <= reached]
    names = [days.of_field(session, field, state.answers, state.values) for field in fields]
    names += [days.of_step(session, each, state.values) for each in steps]
    settled = {name: days.day(session, name) for name in names}
    for field in fields:
        if field.path in state.answers and state.values[field.path] is UNDECIDED:
            given = settled[days.of_field(session, field, state.answers, state.values)]
            settled[days.of_held(session, field, state.answers[field.path])] = given
    return settled


def _values_behind_answers(walked: Walk) -> set[str]:
    """The named values by which an answer was judged."""
    flow, rules = walked.flow, walked.state.rules
    answers = walked.state.answers.keys() & rules.keys()
    judged_by = answers.union(*(check.that.reads for path in answers for check in rules[path].checks))
    return {path for path in flow.behind(judged_by) if flow.fields[path].value}


def _given_days(walked: Walk, answers: Values) -> set[str]:
    """An answer that is given anew is judged by today, even if it was given once before."""
    fields = [walked.flow.fields[path] for path in answers if path in walked.flow.fields]
    return {days.of_field(walked.session, field, answers, walked.state.values) for field in fields}


def _take(turn: Turn, request: Request) -> None:
    session, call = turn.session, request.call
    turn.call, turn.call_digest = call, call.digest() if call.has_updates else ""
    turn.is_repeat = bool(turn.call_digest) and turn.call_digest == session.last_call
    is_applied = request.is_applied or request.key in session.call_keys
    if request.key and request.key not in session.call_keys:
        turn.update(call_keys=(*session.call_keys, request.key)[-MAX_CALL_KEYS:])
    if turn.is_repeat or is_applied:
        turn.receipt = session.receipts.get(turn.call_digest, Receipt())
        turn.refused = turn.receipt.refused
        return
    if not turn.call_digest:
        # A call without updates cannot be told from its own retry, so it hears again what the last such call heard.
        turn.refused = session.receipts.get("", Receipt()).refused
    if session.untold:
        turn.refused += session.untold
        turn.update(untold=())
    edit = read_edit(turn.flow, turn.before, call, call.pause_id or request.arrived_at, request.limits)
    turn.trusts_arrival = edit.names_widget and not call.pause_id
    disputes.settle(turn, edit)
    edits.apply(turn, edit)
    refusals.refuse(turn, edit.refused)
    if session.days:
        turn.update(days=without(session.days, _given_days(turn.before, edit.answers)))
    if call.exit:
        _leave(turn, exits.named(turn.flow, call.exit))


def _leave(turn: Turn, name: str) -> None:
    """The call's values are judged first, so that the exit's steps get those that fit. No step runs for them."""
    if exits.is_taken(turn.before, name):
        return
    if obstacle := exits.obstacle(turn.before, name):
        raise obstacle
    turn.walk = _walk(turn.flow, turn.session)
    while refusals.refuse_unfit(turn):
        turn.walk = _walk(turn.flow, turn.session)
    exits.take(turn, name)


def _advance(turn: Turn, now: float) -> Due | TurnResult:
    """Walks on until an effect is due, or the flow pauses, ends or fails."""
    while not (turn.failure or reopening.stays_completed(turn)):
        flow, session = turn.flow, turn.session
        turn.walk = walked = _walk(flow, session, turn.now, resumed(turn.walk, flow, session, turn.now))
        turn.session, turn.walks = walked.session, (*turn.walks, walked)
        if refusals.refuse_unfit(turn) or (turn.reopened and reopening.is_declined(turn)):
            continue
        if walked.fault or walked.step is None:
            turn.fail(CallError("flow_failed", walked.fault))
        elif walked.edge:
            edits.jump(turn, walked.step, walked.edge)
        elif question := disputes.question(walked):
            pauses.ask_again(turn, *question)
            break
        elif isinstance(walked.step, Action):
            if due := _due(turn, walked.step, now):
                return _under_way(due, now)
        elif timers.is_event_late(session.pause) and walked.is_shown():
            turn.fail(timers.no_event(walked.step))
        else:
            pauses.pause(turn, walked.step)
            break
    timers.settle(turn, now)
    return result_of(turn)


def _under_way(due: Due, now: float) -> Due:
    """From its first side effect on, a turn is stored before each step, and must be one that a worker can finish."""
    turn = due.turn
    if due.effect.step.has_effect or turn.noted:
        timers.begin(due, now)
        history.note(turn, turn.session.receipts.get(turn.call_digest, Receipt()).cleared, is_running=True)
    return due


def _due(turn: Turn, action: Action, now: float) -> Due | None:
    """None if the turn has failed, or must walk again: a new run is made by today, not by an earlier run's day."""
    session, walked = turn.session, turn.walk
    if session.days and not walked.run_of(action):
        name = days.of_step(session, action, walked.state.values)
        if name in session.days:
            turn.update(days=without(session.days, {name}))
            return None
    if action.has_effect:
        if not walked.run_of(action) and (obstacle := disputes.obstacle(walked)):
            turn.fail(obstacle)
            return None
        keep_receipt(turn)
    return journal.claim(turn, action, now)
