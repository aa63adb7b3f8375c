"""The sessions that a message could go to: a subject's, or those that were started under a conversation's id."""

import re
import secrets
from collections.abc import AsyncIterator, Collection

from heelwork.errors import CallError
from heelwork.payloads import Json, Reply, token
from heelwork.presentation.standing import Standing
from heelwork.service.identity import Identity
from heelwork.service.runtime import Runtime

_ID = re.compile(r"[\w-]{22}", re.ASCII)
_DEPTH = 10
"""How many of a conversation's newest sessions are looked at."""


class Conversation:
    def __init__(self, runtime: Runtime, who: Identity, id: str | None, flows: Collection[str]) -> None:
        """Raises CallError. Whoever knows an id is in that conversation, so it must be one that cannot be guessed."""
        if id is not None and not _ID.fullmatch(id):
            raise CallError("invalid_call", "Send the conversationId of an earlier answer, or none.")
        self._runtime, self._who, self._flows = runtime, who.checked(), flows
        self.id = (id or secrets.token_urlsafe(16)) if who.subject is None else None
        self._index = f"conversation:{token([who.caller, self.id], 16)}" if self.id else ""

    async def call(self, flow: str, arguments: dict[str, Json]) -> Reply:
        who = self._who
        return await self._runtime.call(flow, arguments, caller=who.caller, subject=who.subject, host=who.host)

    async def standing(self, session_id: str) -> Standing:
        who = self._who
        standing = await self._runtime.standing(session_id, who.caller, who.host, who.subject)
        if standing.flow.id not in self._flows:
            raise CallError("unknown_session", "There is no such session.")
        return standing

    async def newest_open(self) -> Standing | None:
        async for session_id in self._session_ids():
            try:
                standing = await self.standing(session_id)
            except CallError as error:
                if error.code != "unknown_session":
                    raise
            else:
                if standing.kind != "complete":
                    return standing
        return None

    async def note(self, standing: Standing) -> None:
        """Makes an open session the conversation's newest, for as long as it would live without a call."""
        store, session_id = self._runtime.store, standing.session_id
        if self.id and standing.kind == "complete":
            await store.remove(self._index, session_id)
        elif self.id:
            newest = await store.page(self._index, limit=1)
            await store.add(self._index, session_id, newest[0].rank - 1 if newest else 0, standing.flow.spec.ttl)

    async def _session_ids(self) -> AsyncIterator[str]:
        if self.id:
            for member in await self._runtime.store.page(self._index, limit=_DEPTH):
                yield member.name
        else:
            async for session in self._runtime.subjects.sessions(self._who):
                if not session.ending and session.flow in self._flows:
                    yield session.id
