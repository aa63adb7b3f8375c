"""The tables of a SQLite store, and how a connection to it is set up."""

import sqlite3
from pathlib import Path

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


def connect(path: Path, timeout: float) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout, isolation_level=None, check_same_thread=False)


def prepare(db: sqlite3.Connection, sync: bool) -> None:
    """Readies a connection for writing, and brings its file up to date."""
    is_current = schema_of(db) == len(MIGRATIONS)
    db.execute("PRAGMA journal_mode = WAL")
    db.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
    db.execute(f"PRAGMA fullfsync = {sync}")  # On macOS, a plain sync stops at the drive's cache.
    db.execute("PRAGMA secure_delete = ON")
    if not is_current:
        migrate(db)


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
