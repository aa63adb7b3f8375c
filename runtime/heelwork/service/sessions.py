"""Sessions in a store: loaded, compared and set, and listed while they wait for a person."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

import msgspec

from heelwork.engine.session import FORMAT, Session
from heelwork.engine.walk import Walk
from heelwork.errors import CallError, unknown_session
from heelwork.flow.model import Flow
from heelwork.payloads import encode
from heelwork.service.indexes import ATTESTATIONS, decided_at, inbox_name, subject_index, waiting_since
from heelwork.service.upgrade import from_format_1
from heelwork.stores import REVISION_LENGTH, Record, Store, members

WAITING_TTL = 30 * 86400


class Loaded(NamedTuple):
    """A session as the store has it."""

    revision: bytes | None
    """None for one that has yet to be stored."""
    session: Session
    size: int = 0
    """Its bytes, if this worker wrote it."""
    walk: Walk | None = None
    """Where it stands, if this is a worker's own copy. The store may have a later one."""


class LostRace(Exception):
    def __init__(self, current: Loaded | None) -> None:
        self.current = current


class Sessions:
    def __init__(self, store: Store, flows: Mapping[str, Flow], max_bytes: int, clock: Callable[[], float]) -> None:
        self.store, self._flows, self._max_bytes, self._clock = store, flows, max_bytes, clock

    async def load(self, id: str) -> Loaded | None:
        return _decoded(await self.store.load(_key(id))) if len(id) <= 64 and id.isascii() else None

    async def find(self, id: str) -> tuple[Flow, Loaded]:
        """Raises CallError unless this server has the session and its flow."""
        if (loaded := await self.load(id)) is None:
            raise unknown_session()
        return self.flow_of(loaded.session), loaded

    def flow_of(self, session: Session) -> Flow:
        if session.flow not in self._flows:
            raise unknown_session()
        return self._flows[session.flow]

    async def verify(self, loaded: Loaded) -> None:
        """Raises LostRace if the store no longer has this revision."""
        current = await self.store.load(_key(loaded.session.id))
        if current is None or current.revision != loaded.revision:
            raise LostRace(_decoded(current))

    async def save(self, old: Loaded, session: Session) -> Loaded:
        """Raises LostRace if the store no longer has `old`."""
        data = encode(session)
        # The outcome of a side effect is kept whatever its size: dropping it would send the step again.
        if len(data) > self._max_bytes and not old.session.lease and len(data) > len(encode(old.session)):
            raise CallError("too_large", f"A session is at most {self._max_bytes} bytes. This call was not applied.")
        ttl = self._ttl(session)
        was_listed, listed = inbox_entry(old.session), inbox_entry(session)
        # Listed first and unlisted last: a crash can leave an entry too many, but never one too few.
        if listed:
            await self.store.add(*listed, waiting_since(listed[1]), ttl)
        if session.subject:
            await self.store.add(*_subject_entry(session), -session.started, ttl + 60)
        if old.session.call_keys and old.session.call_keys[0] != session.call_keys[0]:
            await self.store.add(_older_calls(session), old.session.call_keys[0], 0, ttl)
        if old.session.attestations != session.attestations:
            await self.file_attestations(old.session)
        record = Record(os.urandom(REVISION_LENGTH), data)
        current = await self.store.swap(_key(session.id), old.revision, record, ttl)
        if current is None or current.revision != record.revision:
            raise LostRace(_decoded(current))
        if session.attestations != old.session.attestations:
            await self.file_attestations(session)
        if was_listed and was_listed != listed:
            await self.store.remove(*was_listed)
        return Loaded(record.revision, session, len(data))

    async def erase(self, session: Session) -> None:
        await self.file_attestations(session)
        if listed := inbox_entry(session):
            await self.store.remove(*listed)
        async for _, key in members(self.store, _older_calls(session)):
            await self.store.delete(key)
            await self.store.remove(_older_calls(session), key)
        await self.store.delete(*session.call_keys, _key(session.id))
        if session.subject:
            await self.store.remove(*_subject_entry(session))

    async def file_attestations(self, session: Session) -> None:
        for attestation in session.attestations:
            await self.store.add(ATTESTATIONS, attestation, decided_at(attestation))

    def _ttl(self, session: Session) -> float:
        flow = self._flows[session.flow]
        ttl = max(flow.spec.ttl, session.lease - self._clock() + 60) if session.lease else flow.spec.ttl
        if session.pause and session.pause.since:
            step = flow.step.get(session.pause.step)
            return ttl + ((step and step.patience) or 0) + WAITING_TTL
        return ttl


def inbox_entry(session: Session) -> tuple[str, str] | None:
    pause = session.pause
    return (inbox_name(pause.role), f"{session.id} {pause.id} {pause.since}") if pause and pause.role else None


def _subject_entry(session: Session) -> tuple[str, str]:
    return subject_index("sessions", session.owner, session.subject), f"{session.id} {session.flow}"


def _key(id: str) -> str:
    return f"session:{id}"


def _older_calls(session: Session) -> str:
    """The index of the idempotency records that the session no longer lists itself, so that erasing finds them."""
    return f"calls:{session.id}"


class _Format(msgspec.Struct):
    format: int


_decode_format, _decode = msgspec.json.Decoder(_Format).decode, msgspec.json.Decoder(Session).decode


def _decoded(record: Record | None) -> Loaded | None:
    if record is None:
        return None
    with suppress(msgspec.DecodeError):
        format = _decode_format(record.data).format
        if format == FORMAT:
            return Loaded(record.revision, _decode(record.data))
        if format == 1:
            return Loaded(record.revision, msgspec.convert(from_format_1(msgspec.json.decode(record.data)), Session))
    raise CallError("flow_failed", "This server cannot read the session: a later Heelwork may have written it.")
