"""Runs flows in a process. Every door (HTTP, MCP, the terminal) is a translation onto this class."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from copy import deepcopy
from typing import TYPE_CHECKING, Self

from heelwork.backends import Backends
from heelwork.engine.call import Call
from heelwork.engine.commands import Event
from heelwork.engine.session import Session
from heelwork.engine.step import adopted, new_session, standing
from heelwork.errors import CallError, unknown_session
from heelwork.flow.compiled import Flow
from heelwork.payloads import Json, Limits, Reply, check_size
from heelwork.presentation import history
from heelwork.presentation.cases import Query
from heelwork.presentation.failures import as_call_error
from heelwork.presentation.replies import reply_to
from heelwork.presentation.standing import Standing
from heelwork.service import counts
from heelwork.service.arguments import read_call, says_no
from heelwork.service.calls import Calls
from heelwork.service.delivery import Delivery, Listener
from heelwork.service.executor import Executor
from heelwork.service.identity import Identity
from heelwork.service.inbox import Inbox, described, told_to_others
from heelwork.service.performer import Perform, Performer
from heelwork.service.sessions import Sessions
from heelwork.service.stuck import Stuck
from heelwork.service.subjects import Subjects
from heelwork.service.worker import Worker
from heelwork.stores import Store, open_store
from heelwork.stores.memory import MemoryStore

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

Host = Mapping[str, Json] | None
_USUAL = Limits()
_SESSION_ID = re.compile(r"[\w-]{22}", re.ASCII)


class Runtime:
    """Runs flows over a store. A method that gives a reply never raises: whatever fails has the status `error`."""

    def __init__(
        self,
        flows: Iterable[Flow],
        store: str | Store = "memory://",
        *,
        signing_key: "Ed25519PrivateKey | None" = None,
        max_body: int = _USUAL.body,
        max_nesting: int = _USUAL.nesting,
        max_session: int = _USUAL.session,
        clock: Callable[[], float] = time.time,
        on_event: Listener | None = None,
        _perform: Perform | None = None,
    ) -> None:
        """Raises FlowError if the environment lacks a name that a flow reads.

        `signing_key` signs people's decisions. Without one, a lasting store gets the key file of `heelwork serve`.
        `clock` gives the time in seconds, also to a SQLite or memory store that is named by its URL.
        `await on_event(event)` hears each event at least once: if it raises, the event comes again.
        """
        self.flows = {flow.id: flow for flow in flows}
        self.limits = Limits(max_body, max_nesting, max_session)
        self._backends = Backends(() if _perform else self.flows.values(), self.limits)
        self.store = open_store(store, clock) if isinstance(store, str) else store
        self._sessions = Sessions(self.store, self.flows, max_session, clock)
        self.subjects = Subjects(self._sessions, clock)
        performer = Performer(_perform or self._backends, self.store, self.subjects, clock)
        self._executor = Executor(self._sessions, performer, clock)
        self._calls = Calls(self._executor, self.subjects, self.limits)
        self.stand_ins: Mapping[str, Host] = {}
        """For the studio: by flow, the host's values for a `start` that brings none."""
        self._told_of_erasure: list[Callable[[str], object]] = [self._executor.copies.take]
        self.desk = Inbox(self._executor, lambda: signing_key or self._default_signing_key())
        self.stuck_sessions = Stuck(self._executor)
        self._delivery = Delivery(self._sessions, clock, [on_event] if on_event else [])
        self._worker = Worker(self._executor, self._delivery)

    async def call(
        self,
        flow: str,
        arguments: Json,
        *,
        caller: str = "",
        subject: str | None = None,
        host: Host = None,
        idempotency_key: str | None = None,
    ) -> Reply:
        """One tool call. A session belongs to its `caller` and `subject`; `host` holds the `from: host` values."""
        continues = isinstance(arguments, dict) and arguments.get("action") != "start"
        if host is None and not continues:
            host = self.stand_ins.get(flow)
        work = self._call(flow, arguments, Identity(caller, subject, host), idempotency_key)
        return await replying(work, arguments.get("sessionId") if continues else None)

    async def session(
        self, session_id: str, *, caller: str = "", subject: str | None = None, host: Host = None
    ) -> Reply:
        """`{sessionId, flow, state, reply}`. It runs no step and changes nothing."""
        return await replying(self._read(session_id, Identity(caller, subject, host)), session_id)

    async def erase(self, session_id: str, *, caller: str = "", subject: str | None = None, host: Host = None) -> Reply:
        """Erases a session, and all that is stored about it but its attestations."""
        return await replying(self._erase(session_id, Identity(caller, subject, host)), session_id)

    async def sessions(self, *, subject: str | None, caller: str = "") -> Reply:
        """`{sessions: [{sessionId, flow, status}]}`: the subject's, the newest first."""
        return await replying(self._list(Identity(caller, subject)), None)

    async def erase_subject(self, *, subject: str | None, caller: str = "") -> Reply:
        """Erases the subject's sessions, and all else that is stored about it but attestations."""
        return await replying(self._erase_subject(Identity(caller, subject)), None)

    async def inbox(
        self,
        roles: Collection[str],
        *,
        limit: int | None = None,
        after: str = "",
        search: str = "",
        flow: str = "",
        overdue: bool = False,
        held: bool = False,
    ) -> Reply:
        """`{items, total, next?}`: what waits for these roles, the most urgent first. `after` takes a page's `next`."""
        return await replying(self.desk.page(roles, Query(limit, after, search, flow, overdue, held), described), None)

    async def decide(
        self,
        session_id: str,
        pause_id: str,
        outcome: str,
        *,
        person: str,
        roles: Collection[str],
        record: Json = None,
        remark: str = "",
    ) -> Reply:
        """A person's decision. Your code vouches for who `person` is, and for their roles."""
        return await replying(self._decide(session_id, pause_id, outcome, person, roles, record, remark), session_id)

    async def post_event(self, session_id: str, event: str, data: Json = None) -> Reply:
        """Another system's event, for a `wait` step. The reply only acknowledges it: it holds none of the session."""
        return await replying(self._post(session_id, event, {} if data is None else data), session_id)

    async def history(
        self, session_id: str, *, caller: str | None = "", subject: str | None = None, host: Host = None
    ) -> Reply:
        """`{turns}`: what each of the last turns did. With `caller=None` it reads whoever's session, for support."""
        who = None if caller is None else Identity(caller, subject, host)
        return await replying(self._history(session_id, who), session_id)

    async def stuck(self) -> Reply:
        """`{sessions: [{sessionId, flow, step, since, reason}]}`: those whose owed work has been given up."""
        return await replying(self._list_stuck(), None)

    async def retry(self, session_id: str) -> Reply:
        """Sends a session's failed step again now. The reply says where it stands, and holds none of its values."""
        return await replying(self._retry(session_id), session_id)

    async def tick(self) -> None:
        """Does all that is due, and what that makes due. Raises StoreUnavailable."""
        await self._worker.tick()

    async def close(self) -> None:
        """Lets running steps finish, then closes connections."""
        await self._worker.stop()
        while self._executor.running:
            await asyncio.wait(self._executor.running)
        await self._backends.close()
        await self.store.close()

    async def __aenter__(self) -> Self:
        self.tick_in_background()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    # For Heelwork's own doors and tools. These raise CallError, and may change between releases.

    def flow(self, id: str) -> Flow:
        if id not in self.flows:
            raise CallError("unknown_flow", "There is no such flow.")
        return self.flows[id]

    async def standing(
        self, session_id: str, caller: str | None, host: Host = None, subject: str | None = None
    ) -> Standing:
        """Where a session stands, for its owner alone. Without a `caller` it is whoever's, and the door must judge."""
        session = await self._owned(session_id, None if caller is None else Identity(caller, subject, host))
        return Standing(standing(self._sessions.flow_of(session), session))

    async def sheet(self, session_id: str, name: str, roles: Collection[str], pause_id: str = "") -> bytes:
        """A table that an inbox item shows, as CSV."""
        return await self.desk.sheet(session_id, name, roles, pause_id)

    def check_host(self, flow: str, host: Host) -> None:
        """Refuses the host's values if a `start` would."""
        new_session(self.flow(flow), "", self._executor.clock(), Call("start"), host=host)

    def says_no(self, flow: str, arguments: Json, path: str) -> bool:
        """Whether a tool call's arguments answer no to this field, however they spell it."""
        return says_no(self.flow(flow), read_call(arguments, self.limits), path)

    def observe_erasures(self, observer: Callable[[str], object]) -> None:
        """The observer gets the id of each session that this runtime erases."""
        self._told_of_erasure.append(observer)

    def tick_in_background(self) -> None:
        """Until it is closed."""
        self._worker.start()

    def listen(self, listener: Listener) -> None:
        """The listener hears each event, as `on_event` does."""
        self._delivery.listeners.append(listener)

    def add_webhook(self, url: str, secret: str) -> None:
        """Raises ValueError if either cannot be used."""
        from heelwork.service.webhook import Webhook  # httpx is slow to import.

        self.listen(Webhook(url, secret, self._executor.clock))

    async def drop_off(self) -> dict[tuple[str, str], counts.DropOff]:
        """The store's counts, by flow and version."""
        return await counts.drop_off(self.store)

    def observe(self, observer: Callable[[Standing], None]) -> None:
        """The observer sees every turn, once it is stored."""
        self._executor.observers.append(lambda result: observer(Standing(result)))

    async def _owned(self, id: str, who: Identity | None) -> Session:
        loaded = await self._sessions.load(id)
        if loaded is None or (who and not who.checked().owns(loaded.session)):
            raise unknown_session()
        if who is None or who.host is None:
            return loaded.session
        return adopted(self._sessions.flow_of(loaded.session), loaded.session, who.host)

    async def _call(self, flow: str, arguments: Json, who: Identity, key: str | None) -> Reply:
        if key:
            return await self._calls.call_once(self.flow(flow), arguments, who.checked(), key)
        return await self._calls.call(self.flow(flow), arguments, who.checked())

    async def _read(self, id: str, who: Identity) -> Reply:
        found = await self.standing(id, who.caller, who.host, who.subject)
        return {"sessionId": id, "flow": found.flow.id, "state": found.state, "reply": reply_to(found)}

    async def _history(self, id: str, who: Identity | None) -> Reply:
        session = await self._owned(id, who)
        return {"sessionId": id, "turns": history.turns(self._sessions.flow_of(session), session)}

    async def _list_stuck(self) -> Reply:
        return {"sessions": [each async for each in self.stuck_sessions]}

    async def _retry(self, id: str) -> Reply:
        return told_to_others(await self.stuck_sessions.retry(id), "Mend the cause, then send it again.")

    async def _erase(self, id: str, who: Identity) -> Reply:
        session = await self._owned(id, who)
        await self._sessions.erase(session)
        self._forget(id)
        return {"sessionId": id, "erased": True}

    async def _list(self, who: Identity) -> Reply:
        listed = [
            {"sessionId": each.id, "flow": each.flow, "status": standing(self.flows[each.flow], each).status}
            async for each in self.subjects.sessions(who)
            if each.flow in self.flows
        ]
        return {"sessions": listed}

    async def _erase_subject(self, who: Identity) -> Reply:
        erased = await self.subjects.erase(who)
        for id in erased:
            self._forget(id)
        return {"erased": True, "sessionIds": erased}

    async def _decide(
        self, id: str, pause_id: str, outcome: str, person: str, roles: Collection[str], record: Json, remark: str
    ) -> Reply:
        check_size(record, self.limits)
        return await self.desk.decide(id, pause_id, outcome, person, roles, deepcopy(record), remark)

    async def _post(self, id: str, event: str, data: Json) -> Reply:
        check_size(data, self.limits)
        await self._executor.execute_on(id, Event(event, deepcopy(data)))
        return {"sessionId": id, "event": event, "received": True}

    def _forget(self, id: str) -> None:
        for tell in self._told_of_erasure:
            tell(id)

    def _default_signing_key(self) -> "Ed25519PrivateKey":
        from heelwork.service import signing  # Slow to import.

        return signing.default_key(is_lasting=not isinstance(self.store, MemoryStore))


async def replying(work: Awaitable[Reply], session_id: Json) -> Reply:
    try:
        reply = await work
    except Exception as error:
        reply = as_call_error(error).reply()
    if "sessionId" in reply or reply.get("code") == "unknown_session":
        return reply
    is_id = isinstance(session_id, str) and _SESSION_ID.fullmatch(session_id)
    return reply | {"sessionId": session_id} if is_id else reply
