"""A tool call, from its arguments to its reply. Failures are raised as CallError."""

import secrets

from heelwork.engine.commands import Request
from heelwork.engine.input.call import Call, read_call
from heelwork.engine.output.replies import Reply, reply_to
from heelwork.engine.step import new_session
from heelwork.errors import CallError
from heelwork.flow.expressions import Values
from heelwork.flow.model import Flow
from heelwork.payloads import Json, Limits, check_size
from heelwork.service.executor import Executor
from heelwork.service.failures import after_storing
from heelwork.service.idempotency import IdempotencyKey
from heelwork.service.sessions import Loaded, unknown_session
from heelwork.stores import StoreUnavailable


class Calls:
    def __init__(self, executor: Executor, limits: Limits) -> None:
        self._executor, self._limits = executor, limits

    async def call(self, flow: Flow, arguments: Json, caller: str, host: Values | None) -> Reply:
        call = read_call(arguments, self._limits)
        return await self._execute(flow, call, call.session_id or _new_id(), caller, host)

    async def call_once(self, flow: Flow, arguments: Json, caller: str, host: Values | None, key: str) -> Reply:
        """A call with an idempotency key."""
        check_size(arguments, self._limits)
        record = IdempotencyKey(self._executor.sessions.store, caller, key, flow.spec.ttl)
        first = await record.open([flow.id, arguments, host], _new_id())
        if first.reply is not None:
            return first.reply
        try:
            call = read_call(arguments, self._limits)
            id = call.session_id or first.session_id
            reply = await self._execute(flow, call, id, caller, host, record.name, first.is_applied)
        except CallError as error:
            # No session lists this record, so erasing one would not remove it: it is kept only without a session's id.
            return error.reply() if error.more else await record.close(error.reply(), is_applied=False)
        try:
            return await record.close(reply, is_applied=True)
        except StoreUnavailable as error:
            raise after_storing(error, id) from None

    async def _execute(
        self, flow: Flow, call: Call, id: str, caller: str, host: Values | None, key: str = "", is_applied: bool = False
    ) -> Reply:
        executor = self._executor
        if call.action == "start" and not is_applied:
            loaded: Loaded | None = Loaded(None, new_session(flow, id, executor.clock(), call, caller, host))
        else:
            loaded = executor.copies.take(id, call.pause_id) or await executor.sessions.load(id)
        if loaded is None or (loaded.session.flow, loaded.session.owner) != (flow.id, caller):
            raise unknown_session()
        request = Request(call, loaded.session.pause_id, host, key, is_applied, self._limits)
        return reply_to(await executor.execute(flow, loaded, request))


def _new_id() -> str:
    return secrets.token_urlsafe(16)
