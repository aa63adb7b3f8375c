"""Sessions in a store: loaded, compared and set, and entered in the indexes that must find them."""

import os
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from heelwork.engine import outbox, timers
from heelwork.engine.session import FORMAT, Session
from heelwork.engine.step import MAX_CALL_KEYS
from heelwork.engine.walk import Walk
from heelwork.errors import CallError, unknown_session
from heelwork.flow.compiled import Flow
from heelwork.payloads import encode
from heelwork.service import alarms, counts, entries
from heelwork.service.indexes import ATTESTATIONS, decided_at
from heelwork.service.upgrade import from_format_1
from heelwork.stores import REVISION_LENGTH, Member, Record, Store, members

_OUTLIVES = 7 * timers.DAY
"""A worker removes an expired session once it has told of it. This is for a store whose workers are all down."""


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
        self.store, self.flows, self._max_bytes, self._clock = store, flows, max_bytes, clock

    async def load(self, id: str) -> Loaded | None:
        loaded = await self.stored(id)
        return None if loaded and self.is_expired(loaded.session) else loaded

    async def stored(self, id: str) -> Loaded | None:
        """Also one that has expired, and that no worker has removed yet."""
        return _decoded(await self.store.load(_key(id))) if len(id) <= 64 and id.isascii() else None

    async def ids(self) -> AsyncIterator[str]:
        async for key in self.store.scan(_key("")):
            yield key.removeprefix(_key(""))

    def is_expired(self, session: Session) -> bool:
        flow = self.flows.get(session.flow)
        return flow is not None and timers.is_expired(flow, session, self._clock())

    async def find(self, id: str) -> tuple[Flow, Loaded]:
        """Raises CallError unless this server has the session and its flow."""
        if (loaded := await self.load(id)) is None:
            raise unknown_session()
        return self.flow_of(loaded.session), loaded

    def flow_of(self, session: Session) -> Flow:
        if session.flow not in self.flows:
            raise unknown_session()
        return self.flows[session.flow]

    async def verify(self, loaded: Loaded) -> None:
        """Raises LostRace if the store no longer has this revision."""
        current = await self.store.load(_key(loaded.session.id))
        if current is None or current.revision != loaded.revision:
            raise LostRace(_decoded(current))

    async def save(self, old: Loaded, session: Session) -> Loaded:
        """Raises LostRace if the store no longer has `old`."""
        flow, now = self.flows[session.flow], self._clock()
        alarm = alarms.for_time(old.session.alarm, timers.next_due(flow, session), now)
        session = session if alarm == session.alarm else replace(session, alarm=alarm)
        data, ttl = encode(session), _ttl(flow, session, now)
        if len(data) > self._max_bytes and _has_grown(old.session, session):
            raise CallError("too_large", f"A session is at most {self._max_bytes} bytes. This call was not applied.")
        await entries.add(self.store, flow, old.session, session, ttl)
        if len(keys := old.session.call_keys) >= MAX_CALL_KEYS:  # With every write, to last as long as the session.
            await self.store.add(_older_calls(session), keys[0], 0, ttl)
        record = Record(os.urandom(REVISION_LENGTH), data)
        current = await self.store.swap(_key(session.id), old.revision, record, ttl)
        if current is None or current.revision != record.revision:
            if alarm and alarm != old.session.alarm:
                await self.store.remove(*alarms.entry(session, alarm))
            raise LostRace(_decoded(current))
        await self._follow_up(old, session, now)
        return Loaded(record.revision, session, len(data))

    async def _follow_up(self, old: Loaded, new: Session, began: float) -> None:
        if old.revision is None or old.session.cohort != new.cohort:
            await counts.count(self.store, old.session, new, is_first=old.revision is None)
        if new.outbox:
            await self.file_attestations(new)
        if new.alarm and self._clock() > began + alarms.GRACE:
            # The write has taken so long that a worker may have given up on its entry.
            await self.store.add(*alarms.entry(new, new.alarm), new.alarm.at, timers.KEPT_FOR)
        await entries.remove(self.store, old.session, new)

    async def rearm(self, loaded: Loaded) -> Loaded:
        """Stores the session again if its entry in the due index does not fit it. Raises LostRace."""
        session = loaded.session
        alarm = alarms.for_time(session.alarm, timers.next_due(self.flow_of(session), session), self._clock())
        return loaded if alarm == session.alarm else await self.save(loaded, session)

    async def has_applied(self, session: Session, key: str) -> bool:
        """Whether the session has taken the call with this idempotency key, however long ago."""
        if key in session.call_keys or len(session.call_keys) < MAX_CALL_KEYS:
            return key in session.call_keys
        return Member(0, key) in await self.store.page(_older_calls(session), Member(0, key[:-1]), limit=1)

    async def erase(self, session: Session) -> None:
        await self.file_attestations(session)
        async for _, key in members(self.store, _older_calls(session)):
            await self.store.delete(key)
            await self.store.remove(_older_calls(session), key)
        await self.store.delete(*session.call_keys, _key(session.id))
        await entries.remove(self.store, session, None)

    async def file_attestations(self, session: Session) -> None:
        """Filing one twice changes nothing."""
        for letter in session.outbox:
            if letter.type == outbox.ATTESTATION:
                await self.store.add(ATTESTATIONS, letter.text, decided_at(letter.text))


def _ttl(flow: Flow, session: Session, now: float) -> float:
    left = max(session.expires_at - now, 0.001) if session.expires_at else flow.spec.ttl
    return left + _OUTLIVES if session.alarm else left


def _has_grown(old: Session, new: Session) -> bool:
    """By what a caller has sent. What steps return, and the session's own records, are kept whatever their size."""
    before, after = ((each.facts, each.change, each.events, each.receipts) for each in (old, new))
    return not old.lease and len(encode(after)) > len(encode(before))


def _key(id: str) -> str:
    return f"session:{id}"


def _older_calls(session: Session) -> str:
    """The index of the idempotency records that the session no longer lists itself."""
    return f"calls:{session.id}"


class _Format(msgspec.Struct):
    format: int


_decode_format, _decode = msgspec.json.Decoder(_Format).decode, msgspec.json.Decoder(Session).decode


def _decoded(record: Record | None) -> Loaded | None:
    if record is None:
        return None
    with suppress(msgspec.DecodeError, LookupError, TypeError, AttributeError):  # Format 1 is taken apart unchecked.
        format = _decode_format(record.data).format
        if format == FORMAT:
            return Loaded(record.revision, _decode(record.data))
        if format == 1:
            return Loaded(record.revision, msgspec.convert(from_format_1(msgspec.json.decode(record.data)), Session))
    raise CallError("flow_failed", "This server cannot read the session: a later Heelwork may have written it.")
