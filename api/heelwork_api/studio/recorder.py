"""A runtime that takes notes: a session stores only its facts, and the studio also shows how they came about."""

from collections.abc import Awaitable, Collection, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from heelwork.authoring.transcript import Exchange, Sending
from heelwork.engine.output.result import TurnResult
from heelwork.payloads import Json, Reply
from heelwork.presentation import replies
from heelwork.service.runtime import Runtime
from heelwork_api.studio import explain

_MOST_SESSIONS = 100


class Note(NamedTuple):
    """One turn of a session."""

    at: float
    exchange: Exchange
    """As a dialogue has it, private values and all."""
    shown: dict[str, Json]
    """As the studio lists it, without them."""


@dataclass
class Notebook:
    """What outlasts a reload."""

    sessions: dict[str, list[Note]] = field(default_factory=dict)
    hosts: dict[str, Mapping[str, Json]] = field(default_factory=dict)
    """By flow, the author's stand-ins for its `from: host` values."""

    def add(self, session_id: str, note: Note) -> None:
        self.sessions[session_id] = [*self.sessions.pop(session_id, ()), note]
        if len(self.sessions) > _MOST_SESSIONS:
            del self.sessions[next(iter(self.sessions))]


_turns: ContextVar[list[TurnResult]] = ContextVar("turns")


class Recorder(Runtime):
    def __init__(self, notebook: Notebook, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._notebook = notebook
        self.observe(lambda turn: _turns.get([]).append(turn.result))

    async def call(
        self,
        flow: str,
        arguments: Json,
        *,
        caller: str = "",
        subject: str | None = None,
        host: Mapping[str, Json] | None = None,
        idempotency_key: str | None = None,
    ) -> Reply:
        if host is None and isinstance(arguments, dict) and arguments.get("action") == "start":
            host = self._notebook.hosts.get(flow)
        work = super().call(flow, arguments, caller=caller, subject=subject, host=host, idempotency_key=idempotency_key)
        return await self._noted(work, arguments=arguments)

    async def decide(
        self, session_id: str, pause_id: str, outcome: str, *, person: str, roles: Collection[str], record: Json = None
    ) -> Reply:
        work = super().decide(session_id, pause_id, outcome, person=person, roles=roles, record=record)
        return await self._noted(work, {"decide": outcome} | ({} if record is None else {"record": record}))

    async def post_event(self, session_id: str, event: str, data: Json = None) -> Reply:
        work = super().post_event(session_id, event, data)
        return await self._noted(work, {"event": event} | ({"with": data} if data else {}))

    async def erase(
        self, session_id: str, *, caller: str = "", subject: str | None = None, host: Mapping[str, Json] | None = None
    ) -> Reply:
        reply = await super().erase(session_id, caller=caller, subject=subject, host=host)
        if reply.get("erased"):
            self._notebook.sessions.pop(session_id, None)
        return reply

    async def _noted(
        self, work: Awaitable[Reply], sent: dict[str, Json] | None = None, arguments: Json = None
    ) -> Reply:
        """`sent` is a decision or an event, as a dialogue writes it. Otherwise `arguments` are a call's."""
        turns: list[TurnResult] = []
        _turns.set(turns)
        reply = await work
        # A replay, and a call that was refused whole, store no turn.
        if not turns:
            return reply
        turn = turns[-1]
        id, ran = turn.session.id, tuple(Sending.of(run.effect, run.outcome) for run in turn.runs)
        earlier = [note.exchange for note in self._notebook.sessions.get(id, ())]
        if sent is None:
            exchange = _call_exchange(arguments, reply, ran, earlier)
        elif reply.get("status") == "error":
            exchange = Exchange(sent, reply, ran)
        else:
            exchange = Exchange(sent, replies.reply_to(await self.standing(id, None)), ran)
        if not _is_idle(exchange, turn):
            self._notebook.add(id, Note(turn.now, exchange, explain.turn(turn, exchange)))
        return reply


def _call_exchange(arguments: Json, reply: Reply, ran: tuple[Sending, ...], earlier: list[Exchange]) -> Exchange:
    """Every button sends a pause's id. A dialogue names it only where that changes what the call means."""
    exchange = Exchange.of_call(arguments, reply, ran)
    if exchange.sent.pop("pause", None) and earlier:
        if any(each["code"] == "stale" for each in reply.get("rejected", ())):
            exchange.sent["pause"] = "previous"
        elif any(exchange.sent.values()) and exchange.sent.items() <= earlier[-1].sent.items():
            exchange.sent["pause"] = "current"
    return exchange


def _is_idle(exchange: Exchange, turn: TurnResult) -> bool:
    """A waiting page asks for news again and again."""
    before, after = turn.before.session, turn.session
    has_stayed = (before.pause_id, before.ending) == (after.pause_id, after.ending)
    return exchange.sent == {"continue": {}} and has_stayed and not exchange.ran
