"""A store in one SQLite file, shared by the workers of one host.

Every write is a single statement, so no lock is held across an `await`. Statements run on the event loop, since
handing one to a thread costs more than running it. The wait for another process's lock is therefore ours, not SQLite's.
"""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from math import inf
from pathlib import Path
from typing import Any, Self

from heelwork.stores.base import Record, StoreUnavailable

BUSY_TIMEOUT = 3.0
SWEEP = 64
"""The most expired rows that one call removes from a table."""

SCHEMA_VERSION = 1
TABLES = {
    "records": "key TEXT PRIMARY KEY, revision BLOB NOT NULL, expires REAL NOT NULL, data BLOB NOT NULL",
    "counters": "key TEXT PRIMARY KEY, count INTEGER NOT NULL, expires REAL NOT NULL",
    "members": "name TEXT NOT NULL, member TEXT NOT NULL, expires REAL NOT NULL, PRIMARY KEY (name, member)",
}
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
    def at(cls, location: str) -> Self:
        """The store for what follows `sqlite://` in a URL."""
        path, _, option = location.partition("?")
        if not path.startswith("/") or path.endswith("/") or path == "/:memory:":
            raise ValueError("A SQLite URL names a file: sqlite:///relative/file.db or sqlite:////absolute/file.db.")
        if option not in ("", "synchronous=normal", "synchronous=full"):
            raise ValueError("A SQLite URL takes one option: ?synchronous=normal or ?synchronous=full.")
        return cls(Path(path[1:]), fsync=option == "synchronous=full")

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

    async def enlist(self, name: str, member: str, ttl: float | None) -> None:
        sql = "REPLACE INTO members VALUES (:name, :member, :now + :ttl)"
        await self._run(sql, name=name, member=member, ttl=inf if ttl is None else ttl)

    async def delist(self, name: str, member: str) -> None:
        await self._run("DELETE FROM members WHERE name = :name AND member = :member", name=name, member=member)

    async def members(self, name: str) -> list[str]:
        rows = await self._run("SELECT member FROM members WHERE name = :name AND expires > :now", name=name)
        return [member for (member,) in rows]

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
        [version] = db.execute("PRAGMA user_version").fetchone()
        if version not in (0, SCHEMA_VERSION):
            raise sqlite3.DatabaseError(f"the file has schema {version}, and this Heelwork knows {SCHEMA_VERSION}")
        db.execute("PRAGMA journal_mode = WAL")
        db.execute(f"PRAGMA synchronous = {'FULL' if fsync else 'NORMAL'}")
        db.execute("PRAGMA secure_delete = ON")
        if version == 0:
            create_tables(db)
    except BaseException:
        db.close()
        raise
    return db


def create_tables(db: sqlite3.Connection) -> None:
    db.execute("BEGIN IMMEDIATE")
    for table, columns in TABLES.items():
        db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
        db.execute(f"CREATE INDEX IF NOT EXISTS {table}_by_expiry ON {table} (expires)")
    db.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
    db.execute("COMMIT")
