"""A store inside one process, for tests and the terminal."""

import time
from bisect import bisect_left, bisect_right, insort
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable
from math import inf
from typing import Generic, TypeVar

from heelwork.stores.base import FIRST, PAGE, Member, Record

K = TypeVar("K")
V = TypeVar("V")

SWEEP = 2
"""Entries looked at for each one that is added, so expired ones cannot pile up."""


class Expiring(Generic[K, V]):
    """A dictionary whose entries end at a given time."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._entries: OrderedDict[K, tuple[V, float]] = OrderedDict()

    def get(self, key: K) -> V | None:
        value, expires = self._entries.get(key, (None, 0))
        return value if expires > self._clock() else None

    def alive(self) -> list[K]:
        now = self._clock()
        return [key for key, (_, expires) in self._entries.items() if expires > now]

    def put(self, key: K, value: V, expires: float) -> None:
        is_new = key not in self._entries
        self._entries[key] = value, expires
        if is_new:
            self._sweep()

    def _sweep(self) -> None:
        now = self._clock()
        for _ in range(min(SWEEP, len(self._entries))):
            oldest, entry = self._entries.popitem(last=False)
            if entry[1] > now:
                self._entries[oldest] = entry

    def drop(self, key: K) -> None:
        self._entries.pop(key, None)


class Index:
    def __init__(self) -> None:
        self.ordered: list[Member] = []
        self.expires = -inf
        self.ranks: dict[str, float] = {}

    def add(self, name: str, rank: float) -> None:
        self.remove(name)
        self.ranks[name] = rank
        insort(self.ordered, Member(rank, name))

    def remove(self, name: str) -> None:
        if name in self.ranks:
            del self.ordered[bisect_left(self.ordered, Member(self.ranks.pop(name), name))]


class MemoryStore:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._records = Expiring[str, Record](clock)
        self._counters = Expiring[str, tuple[int, float]](clock)
        self._indexes = Expiring[str, Index](clock)

    async def load(self, key: str) -> Record | None:
        return self._records.get(key)

    async def swap(self, key: str, expected: bytes | None, record: Record, ttl: float) -> Record | None:
        held = self._records.get(key)
        if (held.revision if held else None) != expected:
            return held
        self._records.put(key, record, self._clock() + ttl)
        return record

    async def delete(self, *keys: str) -> None:
        for key in keys:
            self._records.drop(key)

    async def scan(self, prefix: str) -> AsyncIterator[str]:
        for key in self._records.alive():
            if key.startswith(prefix):
                yield key

    async def add(self, index: str, name: str, rank: float, ttl: float | None = None) -> None:
        held = self._index(index)
        held.add(name, rank)
        held.expires = inf if ttl is None else max(held.expires, self._clock() + ttl)
        self._indexes.put(index, held, held.expires)

    async def tally(self, index: str, name: str) -> None:
        await self.add(index, name, self._index(index).ranks.get(name, 0) + 1)

    async def remove(self, index: str, name: str) -> None:
        held = self._index(index)
        held.remove(name)
        if not held.ordered:
            self._indexes.drop(index)

    async def page(self, index: str, after: Member = FIRST, up_to: float = inf, limit: int = PAGE) -> list[Member]:
        ordered = self._index(index).ordered
        start = bisect_right(ordered, after)
        return [member for member in ordered[start : start + limit] if member.rank <= up_to]

    async def size(self, index: str) -> int:
        return len(self._index(index).ordered)

    async def count(self, key: str, ttl: float) -> int:
        count, expires = self._counters.get(key) or (0, self._clock() + ttl)
        self._counters.put(key, (count + 1, expires), expires)
        return count + 1

    async def ping(self) -> None:
        pass

    async def close(self) -> None:
        pass

    def _index(self, name: str) -> Index:
        return self._indexes.get(name) or Index()
