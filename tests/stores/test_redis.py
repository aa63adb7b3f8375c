"""One real server: what is stored in it, and the ways in which it fails."""

import asyncio
from urllib.parse import quote

import pytest
import redis

from heelwork.stores import Record, StoreUnavailable, open_store
from heelwork.stores.redis import RedisStore
from redis_servers import RedisServer, wait_until

FIRST, SECOND, THIRD = (Record(digit * 12, b"data " + digit) for digit in (b"1", b"2", b"3"))


@pytest.fixture
async def store(redis_server):
    """Holds FIRST under "k", and has connections open."""
    store = open_store(redis_server.url)
    await store.swap("k", None, FIRST, 600)
    await asyncio.gather(*(store.ping() for _ in range(100)))
    yield store
    await store.close()


async def test_a_session_is_one_string_that_expires(store, redis_server):
    assert redis_server.client.keys() == [b"heelwork:record:k"]
    assert redis_server.client.get("heelwork:record:k") == FIRST.revision + FIRST.data
    assert redis_server.client.ttl("heelwork:record:k") > 0


async def test_a_swap_is_one_round_trip_and_survives_the_loss_of_its_script(store, redis_server):
    redis_server.client.script_flush()
    assert await store.swap("k", FIRST.revision, SECOND, 600) == SECOND
    redis_server.client.config_resetstat()
    assert await store.swap("k", SECOND.revision, THIRD, 600) == THIRD
    calls = {name.removeprefix("cmdstat_"): s["calls"] for name, s in redis_server.client.info("commandstats").items()}
    assert calls == {"config|resetstat": 1, "evalsha": 1, "getrange": 1, "set": 1}


async def test_calls_at_once_share_a_round_trip_and_each_gets_its_own_answer(store, redis_server):
    redis_server.client.rpush("heelwork:record:list", "no record")
    redis_server.client.config_resetstat()
    answers = await asyncio.gather(*map(store.load, ["k", "absent", "list"] * 30), return_exceptions=True)
    assert answers[0::3] == [FIRST] * 30
    assert answers[1::3] == [None] * 30
    assert {type(answer) for answer in answers[2::3]} == {StoreUnavailable}
    assert redis_server.client.info("stats")["total_reads_processed"] < 10


@pytest.mark.parametrize(("stop", "resume"), [("kill", "start"), ("freeze", "thaw")])
async def test_an_outage_fails_every_call_and_the_first_call_after_it_works(store, redis_server, stop, resume):
    getattr(redis_server, stop)()
    errors = await asyncio.gather(*(store.load("other") for _ in range(200)), return_exceptions=True)
    assert {type(error) for error in errors} == {StoreUnavailable}
    getattr(redis_server, resume)()
    assert await store.swap("k", FIRST.revision, SECOND, 600) == SECOND
    assert await asyncio.gather(*(store.load("k") for _ in range(200))) == [SECOND] * 200


async def test_a_restart_between_calls_goes_unnoticed(store, redis_server):
    redis_server.kill()
    redis_server.start()
    assert await asyncio.gather(*(store.load("k") for _ in range(200))) == [FIRST] * 200


async def test_cancelled_calls_leave_no_answer_behind_and_keep_no_connection(store):
    for turns in range(12):
        calls = [asyncio.create_task(store.load("other")) for _ in range(100)]
        for _ in range(turns):
            await asyncio.sleep(0)
        for call in calls:
            call.cancel()
        await asyncio.wait(calls)
        assert await asyncio.gather(*(store.load("k") for _ in range(100))) == [FIRST] * 100
    assert len(store._link._pool._in_use_connections) == len(store._link._idle)


@pytest.mark.parametrize(
    ("fault", "cure", "reason"),
    [
        ("REPLICAOF 127.0.0.1 {port}", "REPLICAOF NO ONE", "ReadOnly"),
        ("CONFIG SET maxmemory 1", "CONFIG SET maxmemory 0", "OutOfMemory"),
        ("CONFIG SET min-replicas-to-write 1", "CONFIG SET min-replicas-to-write 0", "(?i)NOREPLICAS"),
    ],
)
async def test_a_server_that_refuses_writes_is_unavailable_until_it_takes_them(
    store, redis_server, fault, cure, reason
):
    redis_server.client.execute_command(*fault.format(port=redis_server.port).split())
    with pytest.raises(StoreUnavailable, match=reason):
        await store.swap("k", FIRST.revision, SECOND, 600)
    redis_server.client.execute_command(*cure.split())
    assert await store.swap("k", FIRST.revision, SECOND, 600) == SECOND


async def test_a_server_that_is_loading_is_unavailable_until_it_has_loaded(tmp_path):
    slow = ["appendonly no", "rdbcompression no", "key-load-delay 20000", "loading-process-events-interval-bytes 1024"]
    with RedisServer(tmp_path, *slow) as server:
        store = open_store(server.url)
        await store.swap("k", None, FIRST, 600)
        server.client.mset({str(n): "x" * 1024 for n in range(2000)})
        server.client.save()
        server.kill()
        server.start(wait=False)
        wait_until(lambda: server.client.info()["loading"])
        with pytest.raises(StoreUnavailable, match="loading"):
            await store.load("k")
        server.client.config_set("key-load-delay", 0)
        wait_until(server.client.ping)
        assert await store.load("k") == FIRST
        await store.close()


class LosesAnAnswer:
    """A link that delivers the first command, lets something else happen, and then breaks."""

    def __init__(self, link, meanwhile):
        self.link, self.meanwhile = link, meanwhile

    async def send(self, *command):
        answer = await self.link.send(*command)
        if self.meanwhile:
            meanwhile, self.meanwhile = self.meanwhile, None
            await meanwhile()
            raise redis.ConnectionError
        return answer


async def test_a_write_whose_answer_was_lost_is_recognised(store):
    flaky = RedisStore(LosesAnAnswer(store._link, store.ping))
    assert await flaky.swap("k", FIRST.revision, SECOND, 600) == SECOND


async def test_a_write_that_may_have_happened_is_never_reported_as_a_lost_race(store):
    flaky = RedisStore(LosesAnAnswer(store._link, lambda: store.swap("k", SECOND.revision, THIRD, 600)))
    with pytest.raises(StoreUnavailable):
        await flaky.swap("k", FIRST.revision, SECOND, 600)


async def test_a_user_a_password_and_a_database_are_read_from_the_url(tmp_path):
    password = "p@ss/w?rd%41"
    with RedisServer(tmp_path, f"user app on >{password} ~heelwork:* +@all", password="admin") as server:
        store = open_store(f"redis://app:{quote(password, safe='')}@{server.address}/3")
        assert await store.swap("k", None, FIRST, 600) == FIRST
        assert list(server.client.info("keyspace")) == ["db3"]
        await store.close()
        with pytest.raises(StoreUnavailable, match="password") as caught:
            await open_store(f"redis://app:hunter2@{server.address}").ping()
        assert "hunter2" not in str(caught.value)
