"""Indexes of waiting cases, stuck sessions, attestations and what is kept about a subject."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import datetime

from heelwork.payloads import token
from heelwork.presentation.cases import reference
from heelwork.stores import Member, Store, members

ATTESTATIONS = "attestations-by-time"


def inbox_name(role: str) -> str:
    return f"inbox-by-time:{role}"


def references_name(role: str) -> str:
    """It has the same entries as the role's inbox, ranked by their references."""
    return f"inbox-by-reference:{role}"


def reference_rank(case_reference: str) -> int:
    return int(case_reference.replace("-", ""), 36)


async def list_case(store: Store, role: str, case: str, urgency: float, ttl: float | None = None) -> None:
    """The inbox is written first: reading it is what clears away the entries that a crash has left."""
    await store.add(inbox_name(role), case, urgency, ttl)
    await store.add(references_name(role), case, reference_rank(reference(case.partition(" ")[0])), ttl)


async def unlist_case(store: Store, role: str, case: str) -> None:
    await store.remove(references_name(role), case)
    await store.remove(inbox_name(role), case)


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
    await _adopt(store, f"inbox:{role}", lambda case: list_case(store, role, case, waiting_since(case)))


async def attestations(store: Store) -> AsyncIterator[Member]:
    await _adopt(store, "attestations", lambda line: store.add(ATTESTATIONS, line, decided_at(line)))
    async for member in members(store, ATTESTATIONS):
        yield member


async def _adopt(store: Store, unranked: str, add: Callable[[str], Awaitable[None]]) -> None:
    """Moves into an index what the first release kept in no order under another name."""
    async for _, name in members(store, unranked):
        await add(name)
        await store.remove(unranked, name)
