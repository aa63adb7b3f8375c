"""A store inside one process, for tests and the terminal."""

import time
from collections import OrderedDict
from collections.abc import Callable
from math import inf
from typing import Generic, TypeVar

from heelwork.stores.base import Record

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


class MemoryStore:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._records = Expiring[str, Record](clock)
        self._counters = Expiring[str, tuple[int, float]](clock)
        self._members = Expiring[tuple[str, str], bool](clock)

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

    async def enlist(self, name: str, member: str, ttl: float | None) -> None:
        self._members.put((name, member), True, inf if ttl is None else self._clock() + ttl)

    async def delist(self, name: str, member: str) -> None:
        self._members.drop((name, member))

    async def members(self, name: str) -> list[str]:
        return [member for owner, member in self._members.alive() if owner == name]

    async def count(self, key: str, ttl: float) -> int:
        count, expires = self._counters.get(key) or (0, self._clock() + ttl)
        self._counters.put(key, (count + 1, expires), expires)
        return count + 1

    async def ping(self) -> None:
        pass

    async def close(self) -> None:
        pass
