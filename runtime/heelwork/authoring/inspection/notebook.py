"""Notes on each turn: a session stores only its facts, and the studio also shows how they came about."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from heelwork.authoring.inspection import explain
from heelwork.authoring.transcript import Exchange, Sending
from heelwork.engine.commands import Decision, Event, Request, Tick
from heelwork.engine.output.result import TurnResult
from heelwork.engine.step import standing
from heelwork.engine.turn import Ran
from heelwork.payloads import Json, Reply
from heelwork.presentation.replies import reply_to
from heelwork.presentation.standing import Standing
from heelwork.service.runtime import Runtime

_MOST_SESSIONS = 100


class Note(NamedTuple):
    """One turn of a session."""

    at: float
    exchange: Exchange
    """As a dialogue has it, private values and all."""
    shown: dict[str, Json]
    """As the studio lists it, without them."""
    runs: tuple[Ran, ...]
    is_tick: bool
    """Nobody made it: its time had come."""


@dataclass
class Notebook:
    """What outlasts a reload."""

    sessions: dict[str, list[Note]] = field(default_factory=dict)
    hosts: dict[str, Mapping[str, Json]] = field(default_factory=dict)
    """By flow, the author's stand-ins for its `from: host` values."""

    def watch(self, runtime: Runtime) -> None:
        runtime.stand_ins = self.hosts
        runtime.observe(self._note)
        runtime.observe_erasures(lambda id: self.sessions.pop(id, None))

    def _note(self, turn: Standing) -> None:
        id, earlier = turn.session_id, self.sessions.get(turn.session_id, [])
        exchange = _exchange(turn, [note.exchange for note in earlier])._replace(state=turn.state)
        if _is_idle(exchange, turn.result):
            return
        self.sessions.pop(id, None)
        note = Note(turn.result.now, exchange, explain.turn(turn, exchange), turn.runs, isinstance(turn.command, Tick))
        self.sessions[id] = [*earlier, note]
        if len(self.sessions) > _MOST_SESSIONS:
            del self.sessions[next(iter(self.sessions))]


def _exchange(turn: Standing, earlier: list[Exchange]) -> Exchange:
    """The turn as a dialogue writes it. After a decision or an event, a dialogue reads the session afresh."""
    ran = tuple(Sending.of(run.effect, run.outcome) for run in turn.runs)
    match turn.command:
        case Request(call=call):
            exchange = Exchange.of_call(call, reply_to(turn), ran)
            if call.action == "start" and turn.flow.spec.keep_intent:
                # Functions read these.
                exchange.sent.update({key: text for key in ("intent", "context") if (text := getattr(call, key))})
            return _naming_its_pause(exchange, earlier)
        case Decision(outcome=outcome, record=record):
            sent = {"decide": outcome} | ({} if record is None else {"record": record})
            return Exchange(sent, turn.failure.reply() if turn.failure else _reply_at_rest(turn), ran)
        case Event(name=name, data=data):
            return Exchange({"event": name} | ({"with": data} if data else {}), _reply_at_rest(turn), ran)
    return Exchange({"continue": {}}, reply_to(turn), ran)


def _reply_at_rest(turn: Standing) -> Reply:
    return reply_to(Standing(standing(turn.flow, turn.result.session)))


def _naming_its_pause(exchange: Exchange, earlier: list[Exchange]) -> Exchange:
    """Every button sends a pause's id. A dialogue names it only where that changes what the call means."""
    if exchange.sent.pop("pause", None) and earlier:
        if any(each["code"] == "stale" for each in exchange.reply.get("rejected", ())):
            exchange.sent["pause"] = "previous"
        elif any(exchange.sent.values()) and exchange.sent.items() <= earlier[-1].sent.items():
            exchange.sent["pause"] = "current"
    return exchange


def _is_idle(exchange: Exchange, turn: TurnResult) -> bool:
    """A waiting page asks for news again and again."""
    before, after = turn.before.session, turn.session
    has_stayed = (before.pause_id, before.ending) == (after.pause_id, after.ending)
    return exchange.sent == {"continue": {}} and has_stayed and not exchange.ran
