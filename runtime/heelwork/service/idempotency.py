"""Idempotency keys of calls: each remembers its call, and the first reply that was no 5xx."""

import os

import msgspec

from heelwork.errors import CallError, http_status
from heelwork.payloads import Reply, digest, encode, token
from heelwork.service.identity import Identity
from heelwork.stores import REVISION_LENGTH, Record, Store

_MAX_KEY = 255


class KeyedCall(msgspec.Struct, frozen=True):
    body: str
    session_id: str
    """Chosen once, so that every repeat of a call that names no session means the same one."""
    reply: Reply | None = None
    is_applied: bool = False
    """The session has taken the call's updates, though a step then failed."""


class IdempotencyKey:
    def __init__(self, store: Store, who: Identity, key: str, ttl: float) -> None:
        if len(key) > _MAX_KEY:
            raise CallError("invalid_call", f"An Idempotency-Key is at most {_MAX_KEY} characters.")
        owner = [who.caller, who.subject] if who.subject else who.caller
        self.name = f"replay:{token([owner, key], 16)}"
        self._store, self._ttl = store, ttl
        self._revision: bytes | None = None

    async def open(self, body: object, session_id: str) -> KeyedCall:
        mine = KeyedCall(digest(body, 18), session_id)
        self._call = await self._swap(mine)
        if self._call.body != mine.body:
            raise CallError("conflict", "This Idempotency-Key was used for another call. Use a new key for a new call.")
        return self._call

    async def close(self, reply: Reply, is_applied: bool) -> Reply:
        """Of two repeats at once, both give the reply that was kept first."""
        kept = reply if http_status(reply) < 500 else None
        if not (kept or is_applied):
            return reply
        return (await self._swap(msgspec.structs.replace(self._call, reply=kept, is_applied=is_applied))).reply or reply

    async def _swap(self, call: KeyedCall) -> KeyedCall:
        record = Record(os.urandom(REVISION_LENGTH), encode(call))
        current = await self._store.swap(self.name, self._revision, record, self._ttl) or record
        self._revision = current.revision
        return msgspec.json.decode(current.data, type=KeyedCall)
