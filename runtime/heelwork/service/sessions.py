"""Sessions in a store: loaded, compared and set, and listed while they wait for a person."""

import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

import msgspec

from heelwork.engine.session import FORMAT, Session, decode
from heelwork.engine.walk import Walk
from heelwork.errors import CallError
from heelwork.flow.model import Flow, Person, Wait
from heelwork.payloads import encode
from heelwork.service.indexes import ATTESTATIONS, decided_at, inbox_name, waiting_since
from heelwork.stores import REVISION_LENGTH, Record, Store

WAITING_TTL = 30 * 86400
_RECENT = 1024
_RECENT_BYTES = 8 * 1024


class Entry(NamedTuple):
    """A session as the store has it."""

    revision: bytes | None
    session: Session
    walk: Walk | None = None
    """Where it stands, if this worker wrote it."""


class LostRace(Exception):
    def __init__(self, current: Entry | None) -> None:
        self.current = current


class Ledger:
    def __init__(self, store: Store, flows: Mapping[str, Flow], max_bytes: int, clock: Callable[[], float]) -> None:
        self.store, self._flows, self._max_bytes, self._clock = store, flows, max_bytes, clock
        self._recent: dict[str, Entry] = {}

    def guess(self, id: str, pause_id: str) -> Entry | None:
        """What this worker last wrote. It saves a round trip, and `save` finds out if it is out of date."""
        entry = self._recent.pop(id, None)
        return None if entry and pause_id and pause_id != entry.session.pause_id else entry

    async def load(self, id: str) -> Entry | None:
        return _entry(await self.store.load(_key(id))) if len(id) <= 64 and id.isascii() else None

    async def verify(self, entry: Entry) -> None:
        """Raises LostRace if the store no longer has it."""
        current = await self.store.load(_key(entry.session.id))
        if current is None or current.revision != entry.revision:
            raise LostRace(_entry(current))

    async def save(self, old: Entry, session: Session, walk: Walk | None = None) -> Entry:
        """Raises LostRace if the store no longer has `old`."""
        data = encode(session)
        # The outcome of a side effect is kept whatever its size: dropping it would send the step again.
        if len(data) > self._max_bytes and not old.session.lease and len(data) > len(encode(old.session)):
            raise CallError("too_large", f"A session is at most {self._max_bytes} bytes. This call was not applied.")
        ttl = self.ttl(session)
        was_listed, listed = inbox_entry(old.session), inbox_entry(session)
        if listed:
            # Listed first and unlisted last: a crash can leave an entry too many, but never one too few.
            await self.store.add(*listed, waiting_since(listed[1]), ttl)
        record = Record(os.urandom(REVISION_LENGTH), data)
        current = await self.store.swap(_key(session.id), old.revision, record, ttl)
        if current is None or current.revision != record.revision:
            raise LostRace(_entry(current))
        if was_listed and was_listed != listed:
            await self.store.remove(*was_listed)
        entry = Entry(record.revision, session, walk)
        if walk and len(data) <= _RECENT_BYTES:
            self._recent[session.id] = entry
            if len(self._recent) > _RECENT:
                del self._recent[next(iter(self._recent))]
        return entry

    async def erase(self, session: Session) -> None:
        self._recent.pop(session.id, None)
        await self.file_attestations(session)
        if listed := inbox_entry(session):
            await self.store.remove(*listed)
        await self.store.delete(*session.replays, _key(session.id))

    async def file_attestations(self, session: Session) -> None:
        for attestation in session.attestations:
            await self.store.add(ATTESTATIONS, attestation, decided_at(attestation))

    def ttl(self, session: Session) -> float:
        flow = self._flows[session.flow]
        ttl = max(flow.spec.ttl, session.lease - self._clock() + 60) if session.lease else flow.spec.ttl
        if session.pause and session.pause.since:
            step = flow.step.get(session.pause.step)
            patience = step.timeout if isinstance(step, Wait) else step.deadline if isinstance(step, Person) else 0
            return ttl + (patience or 0) + WAITING_TTL
        return ttl


def inbox_entry(session: Session) -> tuple[str, str] | None:
    pause = session.pause
    return (inbox_name(pause.role), f"{session.id} {pause.id} {pause.since}") if pause and pause.role else None


def _key(id: str) -> str:
    return f"session:{id}"


def _entry(record: Record | None) -> Entry | None:
    if record is None:
        return None
    try:
        session = decode(record.data)
    except msgspec.DecodeError:
        session = None
    if session is None or session.format > FORMAT:
        raise CallError("flow_failed", "This server cannot read the session: a later Heelwork may have written it.")
    return Entry(record.revision, session)
