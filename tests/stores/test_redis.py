"""One real server: what is stored in it, and the ways in which it fails."""

import asyncio
import re
import shlex
import time
from contextlib import asynccontextmanager
from urllib.parse import quote

import pytest
import redis

from heelwork.stores import Record, StoreUnavailable, StoreUnfit, open_store, redis_master, redis_scripts
from heelwork.stores.redis import RedisStore
from redis_servers import HOST, RedisServer, free_port, wait_for_replicas, wait_until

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


async def test_a_swap_survives_the_loss_of_its_script(store, redis_server):
    redis_server.client.script_flush()
    assert await store.swap("k", FIRST.revision, SECOND, 600) == SECOND


@pytest.mark.parametrize(("stop", "resume"), [("kill", "start"), ("freeze", "thaw")])
async def test_an_outage_fails_every_call_and_the_first_call_after_it_works(store, redis_server, stop, resume):
    getattr(redis_server, stop)()
    errors = await asyncio.gather(*(store.load("other") for _ in range(200)), return_exceptions=True)
    assert {type(error) for error in errors} == {StoreUnavailable}
    getattr(redis_server, resume)()
    assert await store.swap("k", FIRST.revision, SECOND, 600) == SECOND
    assert await asyncio.gather(*(store.load("k") for _ in range(200))) == [SECOND] * 200


async def test_a_restart_between_calls_goes_unnoticed(store, redis_server, patient):
    redis_server.kill()
    redis_server.start()
    assert await asyncio.gather(*(store.load("k") for _ in range(200))) == [FIRST] * 200


async def test_a_write_that_meets_a_sync_of_the_append_only_file_survives_a_kill(store, redis_server, patient):
    redis_server.client.set("much to sync", bytes(8_000_000))
    redis_server.client.config_set("appendfsync", "everysec")
    # The sync begins within a second. A machine that is too busy to see it still has to keep the write.
    deadline = time.monotonic() + 2
    while time.monotonic() < deadline and not redis_server.client.info("persistence")["aof_pending_bio_fsync"]:
        pass
    await store.swap("k", FIRST.revision, SECOND, 600)
    redis_server.kill()
    redis_server.start()
    assert await store.load("k") == SECOND


async def test_cancelled_calls_leave_no_answer_behind(store, patient):
    for turns in range(12):
        calls = [asyncio.create_task(store.load("other")) for _ in range(100)]
        for _ in range(turns):
            await asyncio.sleep(0)
        for call in calls:
            call.cancel()
        await asyncio.wait(calls)
        assert await asyncio.gather(*(store.load("k") for _ in range(100))) == [FIRST] * 100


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
    with pytest.raises(StoreUnavailable, match=reason):
        await store.ping()
    redis_server.client.execute_command(*cure.split())
    assert await store.swap("k", FIRST.revision, SECOND, 600) == SECOND


async def test_a_server_that_is_loading_is_unavailable_until_it_has_loaded(tmp_path):
    slow = ["appendonly no", "rdbcompression no", "key-load-delay 20000", "loading-process-events-interval-bytes 1024"]
    with RedisServer(tmp_path, *slow) as server:
        store = open_store(f"{server.url}?durable=false")
        await store.swap("k", None, FIRST, 600)
        server.client.mset({str(n): "x" * 1024 for n in range(2000)})
        server.client.save()
        server.kill()
        server.start(wait=False)
        wait_until(lambda: server.client.info()["loading"])
        for each in (store, judging := open_store(server.url)):
            with pytest.raises(StoreUnavailable, match="loading"):
                await each.load("k")
        await judging.close()
        server.client.config_set("key-load-delay", 0)
        wait_until(server.client.ping)
        assert await store.load("k") == FIRST
        await store.close()


class LosesAnAnswer:
    """A topology that delivers the first command, lets something else happen, and then breaks."""

    def __init__(self, topology, meanwhile):
        self.topology, self.meanwhile = topology, meanwhile

    async def run(self, command):
        answer = await self.topology.run(command)
        if self.meanwhile:
            meanwhile, self.meanwhile = self.meanwhile, None
            await meanwhile()
            raise redis.ConnectionError
        return answer


async def test_a_write_whose_answer_was_lost_is_recognised(store):
    flaky = RedisStore(LosesAnAnswer(store._topology, store.ping))
    assert await flaky.swap("k", FIRST.revision, SECOND, 600) == SECOND


async def test_a_write_that_may_have_happened_is_never_reported_as_a_lost_race(store):
    flaky = RedisStore(LosesAnAnswer(store._topology, lambda: store.swap("k", SECOND.revision, THIRD, 600)))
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


@asynccontextmanager
async def opened(url):
    store = open_store(url)
    try:
        yield store
    finally:
        await store.close()


def mend(server, refusal):
    """Runs the command that a refusal gives."""
    [command] = re.findall("`redis-cli (.*?)`", str(refusal.value))
    server.client.execute_command(*shlex.split(command.replace("USER", "app")))


@pytest.mark.parametrize("setting", ["appendonly no", "maxmemory-policy allkeys-lru", "maxmemory-policy volatile-ttl"])
async def test_a_server_that_forgets_is_refused_with_the_command_that_mends_it(tmp_path, setting):
    with RedisServer(tmp_path, setting, "user app on >secret ~* +@all -config") as server:
        url = f"redis://app:secret@{server.address}"
        async with opened(url) as store, opened(f"{url}?durable=false") as careless:
            with pytest.raises(StoreUnfit, match="durable=false") as refusal:
                await store.swap("k", None, FIRST, 600)
            assert await careless.swap("k", None, SECOND, 600) == SECOND
            mend(server, refusal)
            assert await store.load("k") == SECOND


async def test_a_server_is_judged_again_as_soon_as_it_restarts(tmp_path, monkeypatch):
    monkeypatch.setattr(redis_master, "JUDGE_EVERY", 600)
    with RedisServer(tmp_path, "appendonly no") as server:
        server.client.config_set("appendonly", "yes")
        wait_until(lambda: not server.client.info()["aof_rewrite_in_progress"])
        async with opened(server.url) as store:
            await store.ping()
            server.kill()
            server.start()
            with pytest.raises(StoreUnfit, match="appendonly"):
                await store.swap("k", None, FIRST, 600)


@pytest.mark.parametrize("denied", ["@scripting", "info", "zrange", "getrange", "scan"])
async def test_a_user_who_lacks_a_command_is_told_what_to_grant(tmp_path, denied):
    with RedisServer(tmp_path, f"user app on >secret ~* +@all -{denied}") as server:
        async with opened(f"redis://app:secret@{server.address}") as store:
            with pytest.raises(StoreUnfit) as refusal:
                await store.ping()
            server.client.execute_command("ACL", "SETUSER", "app", "resetkeys", "-@all")
            mend(server, refusal)
            await store.ping()


def test_the_probe_tries_every_command_of_the_scripts_and_the_manual_lists_them(pytestconfig):
    manual = (pytestconfig.rootpath / "docs/stores.md").read_text()
    sources = "".join(each for name, each in vars(redis_scripts).items() if name.isupper() and isinstance(each, str))
    used = set(re.findall(r"call\('(\w+)'", sources))
    assert used - {"INFO"} <= set(re.findall(r"{'(\w+)'", redis_scripts.PROBE))
    rules = shlex.split(f"{redis_scripts.GRANTS} {redis_scripts.CLUSTER_GRANTS}")
    assert {f"+{command.lower()}" for command in used} <= set(rules)
    assert set(re.findall(r"(?<=[ '`])\+[a-z|]+", manual)) == set(rules)


@pytest.mark.parametrize(
    ("scheme", "kind", "hint"),
    [
        ("redis", "cluster", "redis+cluster://"),
        ("redis", "sentinel", "redis+sentinel://"),
        ("redis+cluster", "plain", "no Cluster"),
    ],
)
async def test_a_url_for_another_kind_of_server_is_named(tmp_path, scheme, kind, hint):
    settings = ["cluster-enabled yes", f"cluster-port {free_port()}"] if kind == "cluster" else []
    with RedisServer(tmp_path, *settings, sentinel=kind == "sentinel") as server:
        async with opened(f"{scheme}://{server.address}") as store:
            with pytest.raises(StoreUnfit, match=re.escape(hint)):
                await store.ping()


async def test_nothing_is_acknowledged_or_read_back_until_a_replica_has_it(tmp_path, monkeypatch, patient):
    with (
        RedisServer(tmp_path / "master", "appendonly no") as master,
        RedisServer(tmp_path / "replica", f"replicaof {HOST} {master.port}") as replica,
    ):
        wait_for_replicas(master, 1)
        async with opened(master.url) as store, opened(master.url) as other:
            await store.swap("k", None, FIRST, 600)
            assert replica.client.get("heelwork:record:k") == FIRST.revision + FIRST.data
            replica.freeze()
            with monkeypatch.context() as patch:
                patch.setattr(redis_master, "FIRST_REPLICA_MS", 20)
                for call in (store.swap("k", FIRST.revision, SECOND, 600), other.load("k"), other.delete("absent")):
                    with pytest.raises(StoreUnavailable, match="replica"):
                        await call
            replica.thaw()
            assert await other.load("k") == SECOND


async def test_a_plus_in_a_sentinels_password_is_no_space(tmp_path, redis_server):
    watch = f"sentinel monitor main {HOST} {redis_server.port} 1"
    with RedisServer(tmp_path / "sentinel", watch, password="a+b=", sentinel=True) as sentinel:
        async with opened(f"redis+sentinel://{sentinel.address}/main?sentinel_password=a+b=") as store:
            assert await store.swap("k", None, FIRST, 600) == FIRST


async def test_a_cluster_that_calls_itself_localhost_confirms_writes(tmp_path):
    names = ["cluster-announce-hostname localhost", "cluster-preferred-endpoint-type hostname"]
    with RedisServer(tmp_path, "cluster-enabled yes", f"cluster-port {free_port()}", *names) as node:
        node.client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        wait_until(lambda: b"state:ok" in node.client.execute_command("CLUSTER", "INFO"))
        async with opened(f"redis+cluster://{node.address}") as store:
            assert await store.swap("k", None, FIRST, 600) == FIRST


async def test_a_service_that_keeps_a_command_from_scripts_is_unfit(store, monkeypatch):
    """Redis itself keeps SAVE from them, in the words that managed services use for more."""
    monkeypatch.setattr(redis_scripts, "PROBE", redis_scripts.script("", "redis.call('SAVE')"))
    with pytest.raises(StoreUnfit, match="its scripts"):
        await store.ping()


async def test_a_cluster_that_is_not_created_yet_is_named_and_works_once_it_is(tmp_path, patient):
    with RedisServer(tmp_path, "cluster-enabled yes", f"cluster-port {free_port()}") as server:
        async with opened(f"redis+cluster://{server.address}") as store:
            with pytest.raises(StoreUnavailable, match="cluster create"):
                await store.ping()
            server.client.execute_command("CLUSTER ADDSLOTS", *range(16384))
            wait_until(lambda: server.client.execute_command("CLUSTER INFO")["cluster_state"] == "ok")
            await store.ping()


async def test_a_database_that_is_not_there_is_named(redis_server):
    async with opened(f"redis://{redis_server.address}/99") as store:
        with pytest.raises(StoreUnfit, match="no database of that number"):
            await store.ping()


async def test_a_cluster_that_cannot_be_reached_gives_its_address():
    port = free_port()
    async with opened(f"redis+cluster://{HOST}:{port}") as store:
        with pytest.raises(StoreUnavailable, match=str(port)):
            await store.ping()
