"""A session as its caller meets it: called, read and erased. Failures are raised as CallError."""

import secrets
from collections.abc import Callable, Iterable, Mapping

from msgspec.structs import replace

from heelwork.engine import facts, replies
from heelwork.engine.call import Call, read_call
from heelwork.engine.renames import adopt
from heelwork.engine.replies import Reply
from heelwork.engine.session import Session
from heelwork.engine.turn import Turn
from heelwork.engine.walk import Walk
from heelwork.errors import CallError
from heelwork.flow.model import Flow
from heelwork.flow.paths import nest
from heelwork.payloads import Json, Limits, check_size
from heelwork.service.executor import Driver, Perform, unknown_session
from heelwork.service.idempotency import MAX_PER_SESSION, Replays
from heelwork.service.sessions import Entry, Ledger
from heelwork.stores import Store

Host = Mapping[str, Json] | None


def _new_id() -> str:
    return secrets.token_urlsafe(16)


class Service:
    def __init__(
        self, flows: Iterable[Flow], store: Store, limits: Limits, clock: Callable[[], float], perform: Perform
    ) -> None:
        self.flows = {flow.id: flow for flow in flows}
        self.store, self.limits, self.clock = store, limits, clock
        self.ledger = Ledger(store, self.flows, limits.session, clock)
        self.driver = Driver(self.ledger, perform, clock)

    def flow(self, id: str) -> Flow:
        if id not in self.flows:
            raise CallError("unknown_flow", "There is no such flow.")
        return self.flows[id]

    def flow_of(self, session: Session) -> Flow:
        if session.flow not in self.flows:
            raise unknown_session()
        return self.flows[session.flow]

    async def call(self, flow_id: str, arguments: Json, caller: str, host: Host, idempotency_key: str | None) -> Reply:
        flow = self.flow(flow_id)
        if not idempotency_key:
            call = read_call(arguments, self.limits)
            return await self._call(flow, call, call.session_id or _new_id(), caller, host, None)
        check_size(arguments, self.limits)
        replays = Replays(self.store, caller, idempotency_key, flow.spec.ttl)
        replay = await replays.open([flow_id, arguments, host], _new_id())
        if replay.reply is not None:
            return replay.reply
        try:
            call = read_call(arguments, self.limits)
            reply = await self._call(flow, call, call.session_id or replay.session_id, caller, host, replays.name)
        except CallError as error:
            # Kept without the session's id: no session lists this record, so erasing one would not remove it.
            reply = error.reply()
        return await replays.close(reply)

    async def _call(self, flow: Flow, call: Call, id: str, caller: str, host: Host, replay: str | None) -> Reply:
        guess = self.ledger.guess(id, call.pause_id)
        if call.action == "start":
            first: Entry | None = Entry(None, facts.new_session(flow, id, self.clock(), call, caller, host))
        else:
            first = guess or await self.ledger.load(id)
        if first and (first.session.flow, first.session.owner) != (flow.id, caller):
            raise unknown_session()
        dropped: tuple[str, ...] = ()

        def begin(entry: Entry, arrived_at: str, stored: Turn | None) -> Turn:
            nonlocal dropped
            session = facts.with_host(flow, adopt(flow, entry.session), host) if host else entry.session
            turn = Turn(flow, session, self.clock(), entry.walk if session is entry.session else None)
            applied = replay in entry.session.replays
            if replay and not applied:
                replays = (*entry.session.replays, replay)
                dropped = replays[:-MAX_PER_SESSION]
                turn.session = replace(turn.session, replays=replays[-MAX_PER_SESSION:])
            turn.take(call, arrived_at, self.limits, again=applied or stored is not None)
            if stored:
                turn.rejected = stored.rejected
                turn.cleared.update(stored.cleared)
            return turn

        reply = await self.driver.drive(first, begin, guessed=guess is not None)
        if dropped:
            await self.store.delete(*dropped)
        return reply

    async def standing(self, id: str, caller: str | None) -> Walk:
        """Where a session stands. Without a caller, whoever owns it."""
        return self.stand(await self._owned(id, caller))

    def stand(self, session: Session) -> Walk:
        flow = self.flow_of(session)
        return facts.standing(flow, adopt(flow, session))

    async def read(self, id: str, caller: str) -> Reply:
        walked = await self.standing(id, caller)
        flow = walked.flow
        state = {
            path: value for path, value in flow.everything.pick(walked.state.values).items() if path not in flow.private
        }
        return {"sessionId": id, "flow": flow.id, "state": nest(state), "reply": replies.current(walked)}

    async def erase(self, id: str, caller: str) -> Reply:
        await self.ledger.erase(await self._owned(id, caller))
        return {"sessionId": id, "erased": True}

    async def _owned(self, id: str, caller: str | None) -> Session:
        entry = await self.ledger.load(id)
        if entry is None or (caller is not None and entry.session.owner != caller):
            raise unknown_session()
        return entry.session
