"""A tool call, from its arguments to its reply. Failures are raised as CallError."""

import secrets

from heelwork.engine import history, timers
from heelwork.engine.call import Call
from heelwork.engine.commands import Request
from heelwork.engine.session import Session
from heelwork.engine.step import new_session
from heelwork.errors import CallError, unknown_session
from heelwork.flow.compiled import Flow
from heelwork.payloads import Json, Limits, Reply, check_size
from heelwork.presentation.failures import after_storing
from heelwork.presentation.replies import reply_to
from heelwork.presentation.standing import Standing
from heelwork.service.arguments import read_call
from heelwork.service.executor import Executor
from heelwork.service.idempotency import IdempotencyKey
from heelwork.service.identity import Identity
from heelwork.service.sessions import Loaded
from heelwork.service.subjects import Subjects
from heelwork.stores import StoreUnavailable


class Calls:
    def __init__(self, executor: Executor, subjects: Subjects, limits: Limits) -> None:
        self._executor, self._subjects, self._limits = executor, subjects, limits

    async def call(self, flow: Flow, arguments: Json, who: Identity) -> Reply:
        call = read_call(arguments, self._limits)
        return await self._execute(flow, call, call.session_id or await self._session_id(flow, call, who), who)

    async def call_once(self, flow: Flow, arguments: Json, who: Identity, key: str) -> Reply:
        """A call with an idempotency key."""
        check_size(arguments, self._limits)
        record = IdempotencyKey(self._executor.sessions.store, who, key, flow.spec.ttl)
        if who.subject:
            await self._subjects.keep(who, record.name, flow.spec.ttl)
        body = [flow.id, arguments, who.host]
        try:
            call = read_call(arguments, self._limits)
            # A sessionId that the caller sent could be any text, so only one that is chosen here is stored.
            chosen = "" if call.session_id else await self._session_id(flow, call, who)
        except CallError as error:
            await record.open(body, "")
            return await record.close(error.reply(), is_applied=False)
        first = await record.open(body, chosen)
        if first.reply is not None:
            return first.reply
        id = call.session_id or first.session_id
        try:
            reply = await self._execute(flow, call, id, who, record.name, first.is_applied)
        except CallError as error:
            # No session lists this record, so erasing one would not remove it: it is kept only without a session's id.
            return error.reply() if error.more else await record.close(error.reply(), is_applied=False)
        try:
            return await record.close(reply, is_applied=True)
        except StoreUnavailable as error:
            raise after_storing(error, id) from None

    async def _session_id(self, flow: Flow, call: Call, who: Identity) -> str:
        """The session of a call that names none: a new one, or the subject's newest open one, if any."""
        if call.action == "start":
            return secrets.token_urlsafe(16)
        if not who.subject:
            raise CallError(
                "invalid_call", f"{call.action} needs the sessionId of the last reply. Without one, call start."
            )
        session = await self._subjects.current(who, flow.id)
        if session is None:
            return ""
        # Told to start again, a caller that retries its last call, or asks for news, would send everything twice.
        is_retry = session.last_call == call._replace(session_id=session.id).digest()
        is_news = not call.has_updates and history.was_completed_by_others(session)
        return session.id if is_retry or is_news or not session.ending else ""

    async def _execute(
        self, flow: Flow, call: Call, id: str, who: Identity, key: str = "", is_applied: bool = False
    ) -> Reply:
        executor = self._executor
        if call.action != "start" and not call.session_id:
            call = call._replace(session_id=id)
        if call.action == "start" and not is_applied:
            loaded: Loaded | None = Loaded(None, await self._new_session(flow, id, call, who))
        else:
            loaded = executor.copies.take(id, call.pause_id) or await executor.sessions.load(id)
        if loaded is None or loaded.session.flow != flow.id or not who.owns(loaded.session):
            raise unknown_session()
        if call.has_updates and timers.is_late(flow, loaded.session, executor.clock()):
            # The time-out came first. A correction or an exit must not get ahead of the steps that it leads to.
            loaded = await executor.up_to_date(flow, loaded)
        if key and not is_applied:
            is_applied = await executor.sessions.has_applied(loaded.session, key)
        request = Request(call, loaded.session.pause_id, who.host, key, is_applied, self._limits)
        return reply_to(Standing(await executor.execute(flow, loaded, request)))

    async def _new_session(self, flow: Flow, id: str, call: Call, who: Identity) -> Session:
        now = await self._subjects.start_time(who, flow) if who.subject else self._executor.clock()
        return new_session(flow, id, now, call, who.caller, who.host, who.subject)
