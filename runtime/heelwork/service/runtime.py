"""Runs flows in a process. Every door (HTTP, MCP, the terminal) is a translation onto this class."""

import asyncio
import logging
import re
import time
import traceback
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Self

from heelwork.backends import Backends
from heelwork.engine.replies import Reply
from heelwork.errors import CallError
from heelwork.flow.model import Flow
from heelwork.payloads import Json, Limits
from heelwork.service.calls import Service
from heelwork.service.executor import Perform
from heelwork.service.inbox import Desk
from heelwork.stores import Store, StoreUnavailable, open_store

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

log = logging.getLogger("heelwork")
_USUAL = Limits()
_SESSION_ID = re.compile(r"[\w-]{22}", re.ASCII)


class Runtime:
    """Runs flows over a store. Whatever fails gives a reply with status `error`; no method raises."""

    def __init__(
        self,
        flows: Iterable[Flow],
        store: str | Store = "memory://",
        *,
        signing_key: "Ed25519PrivateKey | None" = None,
        max_body: int = _USUAL.body,
        max_nesting: int = _USUAL.nesting,
        max_session: int = _USUAL.session,
        _clock: Callable[[], float] = time.time,
        _perform: Perform | None = None,
    ) -> None:
        """Raises FlowError if the environment lacks a name that a flow reads.

        `signing_key` signs people's decisions. Without one, a key is made that lasts as long as this object.
        """
        flows, limits = list(flows), Limits(max_body, max_nesting, max_session)
        self._backends = Backends(() if _perform else flows, limits)
        store = open_store(store) if isinstance(store, str) else store
        self._service = Service(flows, store, limits, _clock, _perform or self._backends)
        self._desk = Desk(self._service, signing_key)

    async def call(
        self,
        flow: str,
        arguments: Json,
        *,
        caller: str = "",
        host: Mapping[str, Json] | None = None,
        idempotency_key: str | None = None,
    ) -> Reply:
        """One tool call. A session belongs to the `caller` that started it; `host` holds the `from: host` values."""
        continues = isinstance(arguments, dict) and arguments.get("action") != "start"
        work = self._service.call(flow, arguments, caller, host, idempotency_key)
        return await replying(work, arguments.get("sessionId") if continues else None)

    async def session(self, session_id: str, *, caller: str = "") -> Reply:
        """`{sessionId, flow, state, reply}`. It runs no step and changes nothing."""
        return await replying(self._service.read(session_id, caller), session_id)

    async def erase(self, session_id: str, *, caller: str = "") -> Reply:
        """Erases a session, and all that is stored about it but its attestations."""
        return await replying(self._service.erase(session_id, caller), session_id)

    async def inbox(self, roles: Collection[str]) -> Reply:
        """`{items}`: what waits for a person in these roles, the oldest first."""
        return await replying(self._desk.inbox(roles), None)

    async def decide(
        self, session_id: str, pause_id: str, outcome: str, *, person: str, roles: Collection[str], record: Json = None
    ) -> Reply:
        """A person's decision. Your code vouches for who `person` is, and for their roles."""
        return await replying(self._desk.decide(session_id, pause_id, outcome, person, roles, record), session_id)

    async def post_event(self, session_id: str, event: str, data: Json = None) -> Reply:
        """Another system's event, for a `wait` step. The reply only acknowledges it: it holds none of the session."""
        return await replying(self._desk.post_event(session_id, event, {} if data is None else data), session_id)

    async def close(self) -> None:
        """Lets running steps finish, then closes connections."""
        await asyncio.gather(*self._service.driver.running, return_exceptions=True)
        await self._backends.close()
        await self._service.store.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def service_of(runtime: Runtime) -> Service:
    """For Heelwork's own doors and tools, which need more than the promised methods."""
    return runtime._service


async def replying(work: Awaitable[Reply], session_id: Json) -> Reply:
    try:
        reply = await work
    except Exception as error:
        reply = as_call_error(error).reply()
    if "sessionId" in reply or reply.get("code") == "unknown_session":
        return reply
    is_id = isinstance(session_id, str) and _SESSION_ID.fullmatch(session_id)
    return reply | {"sessionId": session_id} if is_id else reply


def as_call_error(error: Exception) -> CallError:
    if isinstance(error, CallError):
        return error
    if isinstance(error, StoreUnavailable):
        log.warning("the store is unavailable: %s", error)
        return CallError("store_unavailable", "The session store is unavailable. Send the same call again shortly.")
    # Its text may quote a user's answer, so only its type and place are logged.
    log.error("a call raised %s:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return CallError("flow_failed", "The flow failed. Its operator can find the cause in the log.")
