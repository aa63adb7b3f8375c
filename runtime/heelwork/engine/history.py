"""A short account of each turn, kept in the session. It never holds a private value."""

from collections.abc import Iterable
from itertools import islice
from sys import intern

from heelwork.engine.commands import Decision, Event, Request, Retry
from heelwork.engine.effects import Done, Refused
from heelwork.engine.session import PastTurn, Session
from heelwork.engine.turn import Ran, Turn
from heelwork.payloads import Json, encode
from heelwork.values.fields import as_given

MOST_TURNS = 50
_MOST_ITEMS = 30
_LONGEST_TEXT = 80
_CALLER, _TIMER = "caller", "timer"


def note(turn: Turn, cleared: Iterable[str], *, is_running: bool = False) -> None:
    """Adds the turn as far as it has come, in place of what an earlier write of the same turn said."""
    session, step = turn.session, turn.walk.step
    entry = PastTurn(
        int(turn.now),
        *_maker(turn),
        "running" if is_running or session.lease else _status(turn),
        session.ending.step if session.ending else (step and step.id) or "",
        _taken(turn),
        tuple([(each.field[:_LONGEST_TEXT], each.code) for each in turn.refused[:_MOST_ITEMS]]),
        tuple(islice(cleared, _MOST_ITEMS)),
        tuple(map(_run, turn.runs[-_MOST_ITEMS:])),
    )
    past = tuple(each for each in session.history if each != turn.noted) if turn.noted else session.history
    if len(past) > 1 and _is_same_retry(past[-2], past[-1], entry):
        past = past[:-1]
    turn.noted = entry
    turn.update(history=(*past[1 - MOST_TURNS :], entry))


def was_completed_by_others(session: Session) -> bool:
    return any(each.status == "complete" and each.by != _CALLER for each in session.history)


def _maker(turn: Turn) -> tuple[str, str]:
    match turn.command:
        case Request(call):
            return _CALLER, intern(call.action)  # A default is known by its identity.
        case Decision(outcome=outcome):
            return "person", outcome
        case Event(name):
            return "service", name
        case Retry():
            return "operator", "retry"
    return _TIMER, "tick"


def _status(turn: Turn) -> str:
    pause, step = turn.session.pause, turn.walk.step
    if turn.failure:
        return turn.failure.code
    if pause is None:
        return "complete" if turn.session.ending else "running"
    if pause.since:
        return "waiting"
    return "widget" if step and step.status == "widget" and not pause.field else "interrupt"


def _taken(turn: Turn) -> dict[str, Json]:
    old, new = turn.before.session.facts, turn.session.facts
    given = {key: value for key, value in new.answers.items() if key not in old.answers or old.answers[key] != value}
    for key, consent in new.consents.items():
        if turn.call and consent != old.consents.get(key):
            given |= consent.values
    fields, taken = turn.walk.flow.fields, dict[str, Json]()
    for path, value in new.by_path(given).items():
        if len(taken) < _MOST_ITEMS and path in fields and fields[path].origin != "list":
            taken[path] = None if fields[path].private else _brief(as_given(value))
    return taken


def _brief(value: Json) -> Json:
    text = encode(value).decode() if isinstance(value, list | dict) else value
    return f"{text[:_LONGEST_TEXT]}…" if isinstance(text, str) and len(text) > _LONGEST_TEXT else value


def _run(ran: Ran) -> tuple[str, str]:
    if isinstance(ran.outcome, Done | Refused):
        return ran.effect.step.id, "done" if isinstance(ran.outcome, Done) else "refused"
    return ran.effect.step.id, ran.outcome.reason[:_LONGEST_TEXT]


def _is_same_retry(*entries: PastTurn) -> bool:
    """Of retries that fail alike the first and the last are kept, or three days of them would crowd out the rest."""
    return all((each.by, each.status, each.ran) == (_TIMER, "backend_failed", entries[0].ran) for each in entries)
