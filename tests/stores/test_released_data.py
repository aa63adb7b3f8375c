"""The inbox entries and attestations that the first release stored, laid out as it left them."""

import json
import sqlite3
import time
from contextlib import closing
from math import inf

import pytest

from heelwork.service import indexes
from heelwork.service.attestations import filed
from heelwork.stores import open_store

SCHEMA_1 = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE records (key TEXT PRIMARY KEY, revision BLOB NOT NULL, expires REAL NOT NULL, data BLOB NOT NULL);
    CREATE TABLE counters (key TEXT PRIMARY KEY, count INTEGER NOT NULL, expires REAL NOT NULL);
    CREATE TABLE members (name TEXT NOT NULL, member TEXT NOT NULL, expires REAL NOT NULL, PRIMARY KEY (name, member));
    PRAGMA user_version = 1;
"""
ATTESTATIONS = [json.dumps({"flow": str(-n), "time": f"{1900 + n}-01-01T00:00:00.000+00:00"}) for n in range(120)]
CASES = ["z pause 100", "a pause 200"]


@pytest.fixture(params=["sqlite", "redis"])
def released_url(request, tmp_path):
    rows = [("attestations", line, inf) for line in ATTESTATIONS]
    rows += [("inbox:manager", case, time.time() + 600) for case in CASES]
    if request.param == "redis":
        server = request.getfixturevalue("redis_server")
        for name, member, expires in rows:
            server.client.zadd(f"heelwork:set:{name}", {member: expires * 1000})
        return server.url
    with closing(sqlite3.connect(tmp_path / "a.db")) as db, db:
        db.executescript(SCHEMA_1)
        db.executemany("INSERT INTO members VALUES (?, ?, ?)", rows)
    return f"sqlite:///{tmp_path}/a.db"


async def test_cases_and_attestations_are_found_in_order_among_new_ones(released_url):
    store = open_store(released_url)
    await store.add(indexes.inbox_name("manager"), "new pause 150", 150)
    for _ in range(2):
        assert [line async for line in filed(store)] == ATTESTATIONS
        await indexes.adopt_cases(store, "manager")
        assert [name for _, name in await store.page(indexes.inbox_name("manager"))] == [
            CASES[0],
            "new pause 150",
            CASES[1],
        ]
    await store.close()
