"""A store in one SQLite file, shared by the workers of one host.

Writes go to a thread. Reads wait for no writer and no sync, and run on the event loop, which costs less.
"""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import Any, Self

from heelwork.stores.base import FIRST, PAGE, Member, Record, StoreUnavailable
from heelwork.stores.sqlite_schema import connect
from heelwork.stores.sqlite_writer import FAILURES, Writer

SCAN = """
    SELECT key FROM records WHERE key > :after AND key < :prefix || char(0x10FFFF) AND +expires > :now
    ORDER BY key LIMIT :limit"""
MEMBERS = """
    SELECT rank, member FROM members
    WHERE name = :index AND (rank, member) > (:rank, :name) AND rank <= :up_to AND +expires > :now
    ORDER BY rank, member LIMIT :limit"""
CREATE = """
    INSERT INTO records VALUES (:key, :revision, :now + :ttl, :data)
    ON CONFLICT (key) DO UPDATE SET revision = :revision, expires = :now + :ttl, data = :data WHERE expires <= :now
    RETURNING 1"""
REPLACE = """
    UPDATE records SET revision = :revision, expires = :now + :ttl, data = :data
    WHERE key = :key AND revision = :expected AND expires > :now
    RETURNING 1"""
TALLY = (
    "INSERT INTO members VALUES (:index, :name, :expires, 1) ON CONFLICT (name, member) DO UPDATE SET rank = rank + 1"
)
COUNT = """
    INSERT INTO counters VALUES (:key, 1, :now + :ttl)
    ON CONFLICT (key) DO UPDATE SET
        count = iif(expires > :now, count + 1, 1), expires = iif(expires > :now, expires, :now + :ttl)
    RETURNING count"""


class SqliteStore:
    def __init__(self, path: Path, clock: Callable[[], float] = time.time, *, sync: bool = True) -> None:
        self._path, self._clock, self._sync = path.absolute(), clock, sync
        self._writer: Writer | None = None
        self._reader: sqlite3.Connection | None = None

    @classmethod
    def at(cls, location: str, clock: Callable[[], float]) -> Self:
        """The store for what follows `sqlite://` in a URL."""
        path, _, option = location.partition("?")
        if not path.startswith("/") or path.endswith("/") or path == "/:memory:":
            raise ValueError("A SQLite URL names a file: sqlite:///relative/file.db or sqlite:////absolute/file.db.")
        if option not in ("", "synchronous=normal", "synchronous=full"):
            raise ValueError("A SQLite URL takes one option: ?synchronous=normal or ?synchronous=full.")
        return cls(Path(path[1:]), clock, sync=option != "synchronous=normal")

    async def load(self, key: str) -> Record | None:
        rows = await self._read("SELECT revision, data FROM records WHERE key = :key AND expires > :now", key=key)
        return Record(*rows[0]) if rows else None

    async def swap(self, key: str, expected: bytes | None, record: Record, ttl: float) -> Record | None:
        sql = CREATE if expected is None else REPLACE
        written = await self._write(
            sql, key=key, expected=expected, revision=record.revision, data=record.data, ttl=ttl
        )
        return record if written else await self.load(key)

    async def delete(self, *keys: str) -> None:
        sql = "DELETE FROM records WHERE key = :key"
        await asyncio.gather(*(self._submit(sql, {"key": key}, erases=True) for key in keys))

    async def scan(self, prefix: str) -> AsyncIterator[str]:
        if await self.load(prefix):
            yield prefix
        after = prefix
        while rows := await self._read(SCAN, prefix=prefix, after=after, limit=PAGE):
            for (after,) in rows:
                yield after

    async def add(self, index: str, name: str, rank: float, ttl: float | None = None) -> None:
        sql = "REPLACE INTO members VALUES (:index, :name, :now + :ttl, :rank)"
        await self._write(sql, index=index, name=name, rank=rank, ttl=inf if ttl is None else ttl)

    async def tally(self, index: str, name: str) -> None:
        await self._write(TALLY, index=index, name=name, expires=inf)

    async def remove(self, index: str, name: str) -> None:
        await self._write("DELETE FROM members WHERE name = :index AND member = :name", index=index, name=name)

    async def page(self, index: str, after: Member = FIRST, up_to: float = inf, limit: int = PAGE) -> list[Member]:
        rows = await self._read(MEMBERS, index=index, rank=after.rank, name=after.name, up_to=up_to, limit=limit)
        return [Member(*row) for row in rows]

    async def size(self, index: str) -> int:
        [(size,)] = await self._read(
            "SELECT count(*) FROM members WHERE name = :index AND +expires > :now", index=index
        )
        return int(size)

    async def count(self, key: str, ttl: float) -> int:
        [(count,)] = await self._write(COUNT, key=key, ttl=ttl)
        return int(count)

    async def ping(self) -> None:
        await self.count("ping", 60)

    async def close(self) -> None:
        reader, writer, self._reader, self._writer = self._reader, self._writer, None, None
        if reader:
            reader.close()
        if writer:
            await asyncio.to_thread(writer.stop)

    async def _read(self, sql: str, **values: object) -> list[Any]:
        if self._reader:
            with suppress(sqlite3.Error):
                return self._reader.execute(sql, values | {"now": self._clock()}).fetchall()
        # The writer makes the file, can wait while another process recovers it, and reports what else is wrong.
        rows = await self._submit(sql, values, erases=False)
        if self._writer and not self._reader:
            self._reader = connect(self._path, timeout=0)
        return rows

    async def _write(self, sql: str, **values: object) -> list[Any]:
        return await self._submit(sql, values, erases=False)

    async def _submit(self, sql: str, values: dict[str, object], *, erases: bool) -> list[Any]:
        self._writer = self._writer or Writer(self._path, self._clock, self._sync)
        try:
            return await asyncio.wrap_future(self._writer.submit(sql, values, erases))
        except FAILURES as error:
            raise StoreUnavailable(f"SQLite at {self._path}: {error}") from error
