import asyncio
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
from filelock import FileLock

from heelwork.stores import Record, StoreUnavailable, open_store, sqlite, sqlite_writer
from heelwork.stores.sqlite_schema import TABLES
from redis_servers import wait_until

FIRST, SECOND = Record(b"1" * 12, b"Rex has fleas. " * 1000), Record(b"2" * 12, b"Rex has fleas.")


@pytest.fixture
def clock():
    return SimpleNamespace(now=0)


@pytest.fixture
async def store(tmp_path, clock, monkeypatch):
    monkeypatch.setattr(sqlite_writer, "TIDY_EVERY", 0.01)
    store = sqlite.SqliteStore(tmp_path / "a.db", lambda: clock.now)
    yield store
    await store.close()


@pytest.fixture
def other(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db", isolation_level=None)) as db:
        yield db


def on_disk(folder):
    return b"".join(file.read_bytes() for file in folder.glob("a.db*") if file.suffix in (".db", ".db-wal"))


@pytest.mark.parametrize(("option", "synchronous"), [("", 2), ("?synchronous=full", 2), ("?synchronous=normal", 1)])
async def test_a_new_file_is_private_and_outlives_the_store(tmp_path, monkeypatch, option, synchronous):
    monkeypatch.chdir(tmp_path)
    store = open_store(f"sqlite:///new/folder/a.db{option}")
    await store.swap("k", None, FIRST, 600)
    modes = {file.name: file.stat().st_mode & 0o777 for file in (tmp_path / "new/folder").iterdir()}
    assert modes == dict.fromkeys({"a.db", "a.db-wal", "a.db-shm", *modes}, 0o600)
    assert store._writer._db.execute("PRAGMA synchronous").fetchone() == (synchronous,)
    await store.close()
    reopened = open_store(f"sqlite:///{tmp_path}/new/folder/a.db")
    assert await reopened.load("k") == FIRST
    await reopened.close()


@pytest.mark.parametrize("how", ["deleted", "expired"])
async def test_no_version_of_a_removed_record_stays_in_the_files(store, clock, tmp_path, how):
    await store.swap("k", None, FIRST, 10)
    await store.swap("k", FIRST.revision, SECOND, 10)
    assert b"fleas" in on_disk(tmp_path)
    if how == "deleted":
        await store.delete("k")
    else:
        clock.now = 10  # And nobody calls.
        wait_until(lambda: b"fleas" not in on_disk(tmp_path))
    assert b"fleas" not in on_disk(tmp_path)


async def test_erasing_that_a_reader_blocks_is_finished_later(store, other, clock, tmp_path):
    await store.swap("k", None, FIRST, 600)
    other.executescript("BEGIN; SELECT * FROM records")
    await store.delete("k")
    other.execute("COMMIT")
    wait_until(lambda: b"fleas" not in on_disk(tmp_path))


async def test_expired_rows_leave_every_table_of_an_idle_store(store, other, clock):
    for key in map(str, range(3)):
        await asyncio.gather(store.swap(key, None, SECOND, 10), store.count(key, 10), store.add("index", key, 0, 10))
    await store.add("index", "for good", 0)
    clock.now = 10
    wait_until(lambda: [other.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in TABLES] == [0, 0, 1])


async def test_writes_that_wait_together_share_a_commit_and_a_bad_one_fails_alone(store, other):
    await store.ping()
    statements = []
    store._writer._db.set_trace_callback(statements.append)
    other.execute("BEGIN IMMEDIATE")
    keys = [*map(str, range(50)), "\ud800"]
    writes = asyncio.gather(*(store.swap(key, None, SECOND, 600) for key in keys), return_exceptions=True)
    await asyncio.sleep(0)
    other.execute("COMMIT")
    *written, bad = await writes
    assert (written, type(bad)) == ([SECOND] * 50, UnicodeEncodeError)
    assert statements.count("COMMIT") <= 2


async def test_a_worker_neither_writes_nor_checkpoints_while_another_may(store, clock, tmp_path):
    await store.swap("k", None, FIRST, 10)
    with FileLock(tmp_path / "a.db-lock"):
        before, clock.now = on_disk(tmp_path), 10
        write = asyncio.create_task(store.swap("other", None, SECOND, 600))
        await asyncio.sleep(0.1)
        assert on_disk(tmp_path) == before
    assert await write == SECOND


async def test_a_write_waits_for_a_lock_while_the_loop_and_reads_go_on(store, other, clock):
    await store.swap("k", None, FIRST, 600)
    await store.load("k")
    other.execute("BEGIN IMMEDIATE")
    write = asyncio.create_task(store.swap("k", FIRST.revision, SECOND, 600))
    await asyncio.sleep(0.01)
    assert await store.load("k") == FIRST
    other.execute("COMMIT")
    assert await write == SECOND


async def test_a_lock_that_stays_makes_the_store_unavailable(store, other, monkeypatch):
    monkeypatch.setattr(sqlite_writer, "BUSY_TIMEOUT", 0.02)
    await store.ping()
    other.execute("BEGIN IMMEDIATE")
    with pytest.raises(StoreUnavailable, match="locked"):
        await store.swap("k", None, FIRST, 600)


async def test_a_newer_schema_is_refused(store, other):
    other.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreUnavailable, match="schema 99"):
        await store.ping()


@pytest.mark.parametrize("path", ["notes.txt", "notes.txt/a.db"])
async def test_another_kind_of_file_is_left_alone(tmp_path, path):
    (tmp_path / "notes.txt").write_text("Buy dog food. " * 20)
    with pytest.raises(StoreUnavailable, match="notes"):
        await open_store(f"sqlite:///{tmp_path}/{path}").ping()
    assert (tmp_path / "notes.txt").read_text() == "Buy dog food. " * 20
