"""A store in one SQLite file, shared by the workers of one host.

Every write is a single statement, so no lock is held across an `await`. Statements run on the event loop, since
handing one to a thread costs more than running it. The wait for another process's lock is therefore ours, not SQLite's.
"""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Callable
from math import inf
from pathlib import Path
from typing import Any, Self

from heelwork.stores.base import FIRST, PAGE, Member, Record, StoreUnavailable

BUSY_TIMEOUT = 3.0
SWEEP = 64
"""The most expired rows that one call removes from a table."""

TABLES = ("records", "counters", "members")
MIGRATIONS = (
    (
        "CREATE TABLE records"
        " (key TEXT PRIMARY KEY, revision BLOB NOT NULL, expires REAL NOT NULL, data BLOB NOT NULL)",
        "CREATE TABLE counters (key TEXT PRIMARY KEY, count INTEGER NOT NULL, expires REAL NOT NULL)",
        "CREATE TABLE members"
        " (name TEXT NOT NULL, member TEXT NOT NULL, expires REAL NOT NULL, PRIMARY KEY (name, member))",
        *(f"CREATE INDEX {table}_by_expiry ON {table} (expires)" for table in TABLES),
    ),
    (
        "ALTER TABLE members ADD COLUMN rank REAL NOT NULL DEFAULT 0",
        "CREATE INDEX members_in_order ON members (name, rank, member)",
    ),
)
"""A file's `user_version` is how many of these it has had."""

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
COUNT = """
    INSERT INTO counters VALUES (:key, 1, :now + :ttl)
    ON CONFLICT (key) DO UPDATE SET
        count = iif(expires > :now, count + 1, 1), expires = iif(expires > :now, expires, :now + :ttl)
    RETURNING count"""


class SqliteStore:
    def __init__(self, path: Path, clock: Callable[[], float] = time.time, *, fsync: bool = False) -> None:
        self._path = path.absolute()
        self._clock = clock
        self._fsync = fsync
        self._db: sqlite3.Connection | None = None
        self._sweep_at = 0.0
        self._log_holds_deleted = False

    @classmethod
    def at(cls, location: str, clock: Callable[[], float]) -> Self:
        """The store for what follows `sqlite://` in a URL."""
        path, _, option = location.partition("?")
        if not path.startswith("/") or path.endswith("/") or path == "/:memory:":
            raise ValueError("A SQLite URL names a file: sqlite:///relative/file.db or sqlite:////absolute/file.db.")
        if option not in ("", "synchronous=normal", "synchronous=full"):
            raise ValueError("A SQLite URL takes one option: ?synchronous=normal or ?synchronous=full.")
        return cls(Path(path[1:]), clock, fsync=option == "synchronous=full")

    async def load(self, key: str) -> Record | None:
        rows = await self._run("SELECT revision, data FROM records WHERE key = :key AND expires > :now", key=key)
        return Record(*rows[0]) if rows else None

    async def swap(self, key: str, expected: bytes | None, record: Record, ttl: float) -> Record | None:
        sql = CREATE if expected is None else REPLACE
        written = await self._run(sql, key=key, expected=expected, revision=record.revision, data=record.data, ttl=ttl)
        return record if written else await self.load(key)

    async def delete(self, *keys: str) -> None:
        for key in keys:
            await self._run("DELETE FROM records WHERE key = :key", key=key)
        self._log_holds_deleted, self._sweep_at = True, 0.0
        await self.ping()  # Like any call, this tidies first.

    async def scan(self, prefix: str) -> AsyncIterator[str]:
        if await self.load(prefix):
            yield prefix
        after = prefix
        while rows := await self._run(SCAN, prefix=prefix, after=after, limit=PAGE):
            for (after,) in rows:
                yield after

    async def add(self, index: str, name: str, rank: float, ttl: float | None = None) -> None:
        sql = "REPLACE INTO members VALUES (:index, :name, :now + :ttl, :rank)"
        await self._run(sql, index=index, name=name, rank=rank, ttl=inf if ttl is None else ttl)

    async def remove(self, index: str, name: str) -> None:
        await self._run("DELETE FROM members WHERE name = :index AND member = :name", index=index, name=name)

    async def page(self, index: str, after: Member = FIRST, up_to: float = inf, limit: int = PAGE) -> list[Member]:
        rows = await self._run(MEMBERS, index=index, rank=after.rank, name=after.name, up_to=up_to, limit=limit)
        return [Member(*row) for row in rows]

    async def size(self, index: str) -> int:
        [(size,)] = await self._run("SELECT count(*) FROM members WHERE name = :index AND +expires > :now", index=index)
        return int(size)

    async def count(self, key: str, ttl: float) -> int:
        [(count,)] = await self._run(COUNT, key=key, ttl=ttl)
        return int(count)

    async def ping(self) -> None:
        await self._run("SELECT 1 FROM records LIMIT 1")

    async def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    async def _run(self, sql: str, **values: object) -> list[Any]:
        deadline, pause = time.monotonic() + BUSY_TIMEOUT, 0.001
        while True:
            try:
                db = self._db = self._db or connect(self._path, self._fsync)
                values["now"] = now = self._clock()
                if now >= self._sweep_at:
                    self._tidy(db, now)
                return db.execute(sql, values).fetchall()
            except (sqlite3.DatabaseError, OSError) as error:
                if not is_busy(error) or time.monotonic() > deadline:
                    raise StoreUnavailable(f"SQLite at {self._path}: {error}") from error
            await asyncio.sleep(pause)
            pause = min(pause * 2, 0.02)

    def _tidy(self, db: sqlite3.Connection, now: float) -> None:
        """Removes expired rows, once a second or until none is left, and empties the log of what was removed."""
        self._sweep_at = now + 1
        try:
            for table in TABLES:
                expired = f"SELECT rowid FROM {table} WHERE expires <= ? LIMIT {SWEEP}"
                removed = db.execute(f"DELETE FROM {table} WHERE rowid IN ({expired})", (now,)).rowcount
                self._log_holds_deleted |= table == "records" and removed > 0
                if removed == SWEEP:
                    self._sweep_at = now
            if self._log_holds_deleted and self._sweep_at > now:
                blocked, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                self._log_holds_deleted = bool(blocked)
        except sqlite3.OperationalError as error:
            if not is_busy(error):  # Tidying can wait, and a read must not wait with it.
                raise


def is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def connect(path: Path, fsync: bool) -> sqlite3.Connection:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)  # SQLite gives its -wal and -shm files the same mode.
    db = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
    try:
        is_current = schema_of(db) == len(MIGRATIONS)
        db.execute("PRAGMA journal_mode = WAL")
        db.execute(f"PRAGMA synchronous = {'FULL' if fsync else 'NORMAL'}")
        db.execute("PRAGMA secure_delete = ON")
        if not is_current:
            migrate(db)
    except BaseException:
        db.close()
        raise
    return db


def schema_of(db: sqlite3.Connection) -> int:
    [version] = db.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise sqlite3.DatabaseError(f"the file has schema {version}, and this Heelwork knows {len(MIGRATIONS)}")
    return int(version)


def migrate(db: sqlite3.Connection) -> None:
    db.execute("BEGIN IMMEDIATE")
    for statements in MIGRATIONS[schema_of(db) :]:
        for statement in statements:
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    db.execute("COMMIT")
