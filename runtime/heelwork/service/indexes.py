"""Indexes of waiting cases, stuck sessions, attestations and what is kept about a subject, ranked by time."""

import json
from collections.abc import AsyncIterator, Callable
from datetime import datetime

from heelwork.payloads import token
from heelwork.stores import Member, Store, members

ATTESTATIONS = "attestations-by-time"


def inbox_name(role: str) -> str:
    return f"inbox-by-time:{role}"


def stuck_index(flow: str) -> str:
    return f"stuck:{flow}"


def subject_index(kind: str, caller: str, subject: str | None) -> str:
    """Named by a digest, since a store's keys show in its own logs and tools."""
    return f"subject-{kind}:{token([caller, subject], 16)}"


def waiting_since(case: str) -> float:
    """The entry of a case or a stuck session ends in its time."""
    return int(case.split()[-1])


def decided_at(attestation: str) -> float:
    """The rank of an attestation."""
    return datetime.fromisoformat(json.loads(attestation)["time"]).timestamp()


async def adopt_cases(store: Store, role: str) -> None:
    await _adopt(store, inbox_name(role), f"inbox:{role}", waiting_since)


async def attestations(store: Store) -> AsyncIterator[Member]:
    await _adopt(store, ATTESTATIONS, "attestations", decided_at)
    async for member in members(store, ATTESTATIONS):
        yield member


async def _adopt(store: Store, index: str, unranked: str, rank: Callable[[str], float]) -> None:
    """Moves into an index what the first release kept in no order under another name."""
    async for _, name in members(store, unranked):
        await store.add(index, name, rank(name))
        await store.remove(unranked, name)
