"""The thread that writes a SQLite file, so that no sync and no wait for a lock stops the event loop.

Writes that arrive during one sync share the next. Before 3.51.3, SQLite can damage a file if one connection checkpoints
while another writes (sqlite.org/wal.html#walresetbug), so every worker does both only while it holds one lock file.
"""

import sqlite3
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from filelock import FileLock

from heelwork.stores.sqlite_schema import TABLES, connect, prepare

BUSY_TIMEOUT = 3.0
READER_TIMEOUT = 0.02
TIDY_EVERY = 1.0
SWEEP = 256
"""The most expired rows that are removed from a table between two batches of writes."""

FAILURES = (sqlite3.Error, OSError)


class Write(NamedTuple):
    sql: str
    values: Mapping[str, object]
    erases: bool
    rows: Future[list[Any]]


class Writer:
    def __init__(self, path: Path, clock: Callable[[], float], sync: bool) -> None:
        self._path, self._clock, self._sync = path, clock, sync
        self._lock = FileLock(f"{path}-lock", mode=0o600)
        self._db: sqlite3.Connection | None = None
        self._queue: SimpleQueue[Write | None] = SimpleQueue()
        self._tidy_at = 0.0
        self._log_holds_erased = True  # A process may have died before it could empty the log.
        self._thread = threading.Thread(target=self._work, name="heelwork-sqlite", daemon=True)
        self._thread.start()

    def submit(self, sql: str, values: Mapping[str, object], erases: bool) -> Future[list[Any]]:
        self._queue.put(write := Write(sql, values, erases, Future()))
        return write.rows

    def stop(self) -> None:
        """Blocks until what was submitted is written."""
        self._queue.put(None)
        self._thread.join()

    def _work(self) -> None:
        batch: list[Write | None] = []
        while None not in batch:
            batch = self._next_batch()
            if writes := [write for write in batch if write and write.rows.set_running_or_notify_cancel()]:
                self._answer(writes)
            if time.monotonic() >= self._tidy_at:
                self._tidy_at = time.monotonic() + TIDY_EVERY
                with suppress(*FAILURES):  # The next write reports what is wrong.
                    self._tidy()
        if self._db:
            self._db.close()

    def _next_batch(self) -> list[Write | None]:
        try:
            first = self._queue.get(timeout=max(0, self._tidy_at - time.monotonic()))
        except Empty:
            return []
        return [first, *(self._queue.get() for _ in range(self._queue.qsize()))]

    def _answer(self, writes: list[Write]) -> None:
        try:
            results = self._commit(writes)
        except Exception as error:
            results = [error] * len(writes)
        for write, result in zip(writes, results, strict=True):
            if isinstance(result, Exception):
                write.rows.set_exception(result)
            else:
                write.rows.set_result(result)

    def _commit(self, writes: list[Write]) -> list[list[Any] | Exception]:
        if not self._db:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._lock.acquire(BUSY_TIMEOUT, poll_interval=0.001):
            db = self._db = self._db or self._open()
            with db:
                db.execute("BEGIN IMMEDIATE")
                results = [self._execute(db, write) for write in writes]
            if any(write.erases for write in writes):
                self._empty_log(db)
        return results

    def _execute(self, db: sqlite3.Connection, write: Write) -> list[Any] | Exception:
        try:
            return db.execute(write.sql, {**write.values, "now": self._clock()}).fetchall()
        except (ValueError, OverflowError) as error:
            return error  # A value that cannot be bound costs only its own write.

    def _open(self) -> sqlite3.Connection:
        if not self._path.exists():
            self._path.touch(mode=0o600)  # SQLite gives its -wal and -shm files the same mode.
        db = connect(self._path, BUSY_TIMEOUT)
        try:
            prepare(db, self._sync)
        except BaseException:
            db.close()
            raise
        self._tidy_at = 0.0
        return db

    def _tidy(self) -> None:
        """Removes expired rows, and empties the log of what was removed."""
        if not (db := self._db):
            return
        now, expired = self._clock(), f"SELECT rowid FROM {{}} WHERE expires <= ? LIMIT {SWEEP}"
        tables = [table for table in TABLES if db.execute(expired.format(table), (now,)).fetchall()]
        if not tables and not self._log_holds_erased:
            return
        with self._lock.acquire(BUSY_TIMEOUT, poll_interval=0.001):
            for table in tables:
                if (
                    db.execute(f"DELETE FROM {table} WHERE rowid IN ({expired.format(table)})", (now,)).rowcount
                    == SWEEP
                ):
                    self._tidy_at = 0.0
            self._empty_log(db)

    def _empty_log(self, db: sqlite3.Connection) -> None:
        """The log holds earlier versions of every row. If a reader is using it, tidying tries again."""
        self._log_holds_erased = True
        db.execute(f"PRAGMA busy_timeout = {READER_TIMEOUT * 1000:.0f}")
        try:
            [(self._log_holds_erased, _, _)] = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        finally:
            db.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT * 1000:.0f}")
