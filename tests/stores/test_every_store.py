"""What every store promises."""

import asyncio
import os
import random
from math import inf

import pytest

from heelwork.stores import REVISION_LENGTH, Member, Record, members, open_store
from redis_servers import HOST, RedisServer, free_port, wait_for_replicas, wait_until

LONG, BRIEF = 600, 0.05


def record(data=b"data"):
    return Record(os.urandom(REVISION_LENGTH), data)


async def outlast_brief():
    await asyncio.sleep(BRIEF * 2)


@pytest.fixture(scope="module")
def redis_url(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server, server.url


@pytest.fixture(scope="module")
def replicated_cluster_url(tmp_path_factory):
    def node(bus):
        return RedisServer(tmp_path_factory.mktemp("node"), "cluster-enabled yes", f"cluster-port {bus}")

    with node(bus := free_port()) as master, node(free_port()) as replica:
        master.client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        replica.client.execute_command("CLUSTER", "MEET", HOST, master.port, bus)
        id = master.client.execute_command("CLUSTER", "MYID")
        wait_until(lambda: replica.client.execute_command("CLUSTER", "REPLICATE", id))
        wait_until(lambda: b"state:ok" in master.client.execute_command("CLUSTER", "INFO"))
        wait_for_replicas(master, 1)
        yield master, master.url.replace("://", "+cluster://")


@pytest.fixture(params=["memory", "sqlite", "redis", "replicated_cluster"])
async def store(request, tmp_path, patient):
    url = {"memory": "memory://", "sqlite": f"sqlite:///{tmp_path}/sessions.db"}.get(request.param)
    if not url:
        server, url = request.getfixturevalue(f"{request.param}_url")
        server.client.flushall()
    store = open_store(url)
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


async def test_a_scan_finds_the_live_records_with_a_prefix(store):
    wanted = {f"[s]*:{n}" for n in range(250)} | {"[s]*:", "[s]*:å"}
    await asyncio.gather(*(store.swap(key, None, record(), LONG) for key in [*wanted, "s:1", "[s]*", "[s]*;", "z"]))
    await store.swap("[s]*:expired", None, record(), BRIEF)
    await store.add("[s]*:index", "member", 1)
    await outlast_brief()
    assert {key async for key in store.scan("[s]*:")} == wanted


async def test_a_page_is_what_follows_the_cursor_up_to_a_rank(store):
    chance, ranks = random.Random(1), {}

    def some_member():
        name = "".join(chance.choices("aB å😀", k=chance.randint(1, 3)))
        return Member(chance.choice([-2, 0, 0, 1798608685.123456, inf]), name)

    for _ in range(150):
        rank, name = some_member()
        ranks[name] = rank
        await store.add("index", name, rank)
        ranks.pop(gone := some_member().name, None)
        await store.remove("index", gone)
        after, up_to, limit = some_member(), some_member().rank, chance.randint(1, 9)
        ordered = sorted(map(Member, ranks.values(), ranks))
        expected = [member for member in ordered if member > after and member.rank <= up_to][:limit]
        assert await store.page("index", after, up_to, limit) == expected
    assert (await store.size("index"), await store.size("other"), await store.page("other")) == (len(ranks), 0, [])


async def test_an_index_is_read_whole_while_it_is_emptied(store):
    names = [f"{n:03}" for n in range(250)]
    await asyncio.gather(*(store.add("index", name, 7) for name in names))
    async for _, name in members(store, "index"):
        assert name == names.pop(0)
        await store.remove("index", name)
    assert (names, await store.size("index")) == ([], 0)


async def test_an_index_lasts_as_long_as_its_longest_member(store):
    lives = {"brief": [BRIEF, BRIEF], "longer": [BRIEF, LONG, BRIEF], "for good": [BRIEF, None, BRIEF]}
    for index, ttls in lives.items():
        for rank, ttl in enumerate(ttls):
            await store.add(index, str(rank), rank, ttl)
    await outlast_brief()
    assert [index for index in lives if Member(1, "1") in await store.page(index)] == ["longer", "for good"]


async def test_a_counter_expires_from_its_first_count(store):
    assert [await store.count("long", ttl) for ttl in (LONG, BRIEF)] == [1, 2]
    await store.count("brief", BRIEF)
    await outlast_brief()
    assert await store.count("long", LONG) == 3
    assert [await store.count("brief", LONG) for _ in range(2)] == [1, 2]


async def test_a_record_an_index_and_a_counter_may_share_a_name(store):
    written = await store.swap("x", None, record(), LONG)
    await store.add("x", "member", 1)
    assert (await store.count("x", LONG), await store.page("x"), await store.load("x")) == (1, [(1, "member")], written)


async def test_a_tally_counts_every_addition(store):
    await asyncio.gather(*(store.tally("counts", name) for name in "abbab"))
    assert await store.page("counts") == [Member(2, "a"), Member(3, "b")]
