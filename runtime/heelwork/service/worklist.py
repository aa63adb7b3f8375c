"""Reads the cases that wait for some roles, the most urgent first. A page costs the same however many there are."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Collection
from contextlib import aclosing
from dataclasses import replace
from math import inf, isfinite
from typing import NamedTuple

from heelwork.engine.step import standing
from heelwork.errors import CallError
from heelwork.presentation.cases import Case, Query, as_reference
from heelwork.presentation.failures import as_call_error
from heelwork.presentation.standing import Standing
from heelwork.service import indexes
from heelwork.service.entries import in_inbox, urgency
from heelwork.service.executor import Executor
from heelwork.stores import Member, StoreUnavailable
from heelwork.stores.base import FIRST, PAGE

log = logging.getLogger("heelwork")

MOST_READ = 500
"""How many cases a page with a limit reads at most, in search of those that match."""
_LISTING_GRACE = 60
_AT_ONCE = 16


class Page(NamedTuple):
    cases: list[Case]
    total: int
    """All that wait for the roles, whatever the query."""
    next: str = ""


class _Entry(NamedTuple):
    member: Member
    role: str


class _Read(NamedTuple):
    case: Case | None = None
    rank: float = 0
    has_moved: bool = False
    """Reading it has given it another place, or another role."""


class Worklist:
    def __init__(self, executor: Executor) -> None:
        self._executor, self._sessions, self._store = executor, executor.sessions, executor.sessions.store

    async def page(self, roles: Collection[str], query: Query) -> Page:
        roles, now = sorted(set(roles)), self._executor.clock()
        query.check()
        for role in roles:
            await indexes.adopt_cases(self._store, role)
        named = [] if query.after else await self._named(roles, query.search)
        if named:
            found, after = [case for case in named if replace(query, search="").matches(case, now)], ""
        else:
            found, after = await self._scan(roles, query, now)
        return Page(found, sum([await self._store.size(indexes.inbox_name(role)) for role in roles]), after)

    async def _named(self, roles: list[str], search: str) -> list[Case]:
        if not (wanted := as_reference(search)):
            return []
        rank = indexes.reference_rank(wanted)
        pages = {role: await self._store.page(indexes.references_name(role), Member(rank, ""), rank) for role in roles}
        read = await self._read_all([_Entry(member, role) for role, page in pages.items() for member in page])
        return [each.case for each in read if each.case]

    async def _scan(self, roles: list[str], query: Query, now: float) -> tuple[list[Case], str]:
        found, last, count = list[Case](), _position(query.after), 0
        size = min(query.limit + 1, PAGE) if query.limit else PAGE
        async with aclosing(self._in_order(roles, last, now if query.overdue else inf, size)) as listed:
            async for member, case in listed:
                if query.limit and (len(found) == query.limit or count == MOST_READ):
                    return found, f"{last.rank} {last.name}"
                last, count = member, count + 1
                if case and query.matches(case, now):
                    found.append(case)
        return found, ""

    async def _in_order(
        self, roles: list[str], after: Member, up_to: float, size: int
    ) -> AsyncGenerator[tuple[Member, Case | None], None]:
        moved: set[_Entry] = set()
        while True:
            pages = {role: await self._store.page(indexes.inbox_name(role), after, up_to, size) for role in roles}
            entries = sorted(_Entry(member, role) for role, page in pages.items() for member in page)[:size]
            read = await self._read_all(entries)
            new = {entry for entry, each in zip(entries, read, strict=True) if await self._has_moved(entry, each)}
            if new - moved:
                moved |= new
                continue
            for entry, each in zip(entries, read, strict=True):
                yield entry.member, each.case
            if len(entries) < size:
                return
            after = entries[-1].member

    async def _has_moved(self, entry: _Entry, read: _Read) -> bool:
        """A case that was ranked under another deadline, or by the first release, is given its place now."""
        if read.case is None or read.rank == entry.member.rank:
            return read.has_moved
        await self._store.add(indexes.inbox_name(entry.role), entry.member.name, read.rank)
        return True

    async def _read_all(self, entries: list[_Entry]) -> list[_Read]:
        read: list[_Read] = []
        for start in range(0, len(entries), _AT_ONCE):
            read += await asyncio.gather(*map(self._guarded, entries[start : start + _AT_ONCE]))
        return read

    async def _guarded(self, entry: _Entry) -> _Read:
        try:
            return await self._read(entry)
        except StoreUnavailable:
            raise
        except Exception as error:
            leave_out(entry.role, error)
            return _Read()

    async def _read(self, entry: _Entry) -> _Read:
        index, name = indexes.inbox_name(entry.role), entry.member.name
        loaded = await self._sessions.load(name.partition(" ")[0])
        if not loaded or in_inbox(loaded.session) != (index, name):
            # Left by a crash or a lost race, unless its session is being written just now.
            if self._executor.clock() > indexes.waiting_since(name) + _LISTING_GRACE:
                await indexes.unlist_case(self._store, entry.role, name)
            return _Read()
        flow = self._sessions.flow_of(loaded.session)
        session = (await self._executor.up_to_date(flow, loaded)).session
        if in_inbox(session) != (index, name):
            return _Read(has_moved=True)
        return _Read(Case.of(Standing(standing(flow, session))), urgency(flow, session))


def leave_out(role: str, error: Exception) -> None:
    """One case that cannot be read must not hide the others."""
    if (failure := as_call_error(error)).code != "unknown_session":
        log.error("a case is left out of the inbox of '%s': %s", role, failure.message)


def _position(after: str) -> Member:
    if not after:
        return FIRST
    rank, _, name = after.partition(" ")
    try:
        if isfinite(float(rank)) and name.isascii() and name.isprintable():
            return Member(float(rank), name)
    except ValueError:
        pass
    raise CallError("invalid_call", "after must be the `next` of an earlier page.")
