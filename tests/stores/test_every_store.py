"""What every store promises."""

import asyncio
import os

import pytest
from fakeredis import FakeAsyncRedis, FakeServer
from redis.asyncio import BlockingConnectionPool

from heelwork.stores import REVISION_LENGTH, Record, open_store
from heelwork.stores.redis import RedisStore
from heelwork.stores.redis_links import ServerLink

LONG, BRIEF = 600, 0.02


def record(data=b"data"):
    return Record(os.urandom(REVISION_LENGTH), data)


async def outlast_brief():
    await asyncio.sleep(BRIEF * 2)


@pytest.fixture(params=["memory", "sqlite", "fakeredis", "redis"])
async def store(request, tmp_path):
    match request.param:
        case "memory":
            store = open_store("memory://")
        case "sqlite":
            store = open_store(f"sqlite:///{tmp_path}/sessions.db")
        case "fakeredis":
            fake = FakeAsyncRedis(server=FakeServer(), protocol=2, connection_pool_class=BlockingConnectionPool)
            store = RedisStore(ServerLink(fake.connection_pool))
        case "redis":
            store = open_store(request.getfixturevalue("redis_server").url)
    await store.ping()
    yield store
    await store.close()


@pytest.mark.parametrize("data", [b"", bytes(range(256)) * 4096], ids=["empty", "a megabyte"])
async def test_a_record_comes_back_as_written(store, data):
    written = record(data)
    assert await store.load("nyckel å") is None
    assert await store.swap("nyckel å", None, written, LONG) == written
    assert await store.load("nyckel å") == written


async def test_a_swap_writes_only_at_the_expected_revision(store):
    first, second = record(), record()
    assert await store.swap("k", first.revision, second, LONG) is None
    await store.swap("k", None, first, LONG)
    assert await store.swap("k", None, second, LONG) == first
    assert await store.swap("k", second.revision, second, LONG) == first
    assert await store.swap("k", first.revision, second, LONG) == second
    assert await store.load("k") == second


async def test_a_swap_sent_twice_reports_the_write_twice(store):
    first, second = record(), record()
    assert [await store.swap("k", None, first, LONG) for _ in range(2)] == [first, first]
    assert [await store.swap("k", first.revision, second, LONG) for _ in range(2)] == [second, second]


async def test_one_of_many_simultaneous_swaps_wins(store):
    rivals = [record() for _ in range(300)]
    held = await asyncio.gather(*(store.swap("k", None, rival, LONG) for rival in rivals))
    assert set(held) == {await store.load("k")}
    assert held[0] in rivals


async def test_simultaneous_callers_each_get_their_own_answer(store):
    records = {str(n): record(b"%d" % n) for n in range(300)}
    await asyncio.gather(*(store.swap(key, None, value, LONG) for key, value in records.items()))
    assert await asyncio.gather(*map(store.load, records)) == list(records.values())


async def test_an_expired_record_is_absent(store):
    old, new = record(), record()
    await store.swap("k", None, old, LONG)
    await store.swap("k", old.revision, old, BRIEF)
    await outlast_brief()
    assert await store.load("k") is None
    assert await store.swap("k", old.revision, new, LONG) is None
    assert await store.swap("k", None, new, LONG) == new


async def test_delete_removes_the_named_records_only(store):
    for key in "abc":
        await store.swap(key, None, record(), LONG)
    await store.delete()
    await store.delete("a", "b", "absent")
    assert [key for key in "abc" if await store.load(key)] == ["c"]


async def test_members_stay_until_delisted_or_expired(store):
    for member, ttl in [("för alltid", None), ("renewed", BRIEF), ("renewed", LONG), ("cut", None), ("cut", BRIEF)]:
        await store.enlist("set", member, ttl)
    await store.enlist("set", "delisted", LONG)
    await store.delist("set", "delisted")
    await store.delist("other", "renewed")
    await outlast_brief()
    assert sorted(await store.members("set")) == ["för alltid", "renewed"]
    assert await store.members("other") == []


async def test_a_counter_expires_from_its_first_count(store):
    assert [await store.count("long", ttl) for ttl in (LONG, BRIEF)] == [1, 2]
    await store.count("brief", BRIEF)
    await outlast_brief()
    assert await store.count("long", LONG) == 3
    assert [await store.count("brief", LONG) for _ in range(2)] == [1, 2]


async def test_a_record_a_set_and_a_counter_may_share_a_name(store):
    written = await store.swap("x", None, record(), LONG)
    await store.enlist("x", "member", LONG)
    assert (await store.count("x", LONG), await store.members("x"), await store.load("x")) == (1, ["member"], written)
