"""TLS, Sentinel and Cluster, on real servers."""

import asyncio
import os
import ssl
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from itertools import count

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from heelwork import Runtime, load_flows
from heelwork.engine.effects import Done, Failed
from heelwork.stores import Record, StoreUnavailable, open_store
from heelwork.stores.redis_scripts import CLUSTER_GRANTS, GRANTS
from redis_servers import HOST, RedisServer, free_port, wait_for_replicas, wait_until
from scenario import NOW, write_flow

FIRST, SECOND = Record(b"1" * 12, b"first"), Record(b"2" * 12, b"second")
KEYS = [str(n) for n in range(12)]


@pytest.fixture
def tls(tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", os.devnull)  # Loading the system's would take most of these tests' time.
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=Heelwork tests")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(HOST))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    (tmp_path / "cert.pem").write_bytes(certificate.public_bytes(Encoding.PEM))
    (tmp_path / "key.pem").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    return tmp_path


@pytest.fixture
def start(tmp_path, tls):
    """Starts servers that demand TLS and a password."""
    with ExitStack() as stack:

        def start(name, *settings, password="secret", sentinel=False):
            if not sentinel:
                settings += (f"user app on >secret ~heelwork:* {GRANTS} {CLUSTER_GRANTS}",)
            server = RedisServer(tmp_path / name, *settings, password=password, tls=tls, sentinel=sentinel)
            return stack.enter_context(server)

        yield start


async def patiently(call, *arguments):
    """As a caller would. A fail-over takes its time, and so do many TLS handshakes on a busy machine."""
    async with asyncio.timeout(90):
        while True:
            with suppress(StoreUnavailable):
                return await call(*arguments)
            await asyncio.sleep(0.05)


async def swap_all(store, old, new):
    return set(await asyncio.gather(*(patiently(store.swap, key, old and old.revision, new, 600) for key in KEYS)))


async def load_all(store):
    return {await patiently(store.load, key) for key in KEYS}


async def write_through(store, fault, successor):
    """Writes before, during and after a fail-over, and checks that the store keeps each write that it acknowledged."""
    acknowledged, numbers = [], count()

    async def write():
        while True:
            # The keys share a slot, which on a Cluster is the first master's.
            with suppress(StoreUnavailable):
                if await store.swap(key := f"{{b}}{next(numbers)}", None, FIRST, 600) == FIRST:
                    acknowledged.append(key)
            await asyncio.sleep(0.03)

    async def some_more():
        enough = len(acknowledged) + 12
        await asyncio.to_thread(wait_until, lambda: len(acknowledged) >= enough)

    async with asyncio.TaskGroup() as group:
        writers = [group.create_task(write()) for _ in range(3)]
        await some_more()
        fault()
        await asyncio.to_thread(wait_until, lambda: successor.client.info()["role"] == "master")
        await some_more()
        for writer in writers:
            writer.cancel()
    assert [key for key in acknowledged if not successor.client.exists(f"heelwork:record:{key}")] == []
    assert await patiently(store.load, acknowledged[-1]) == FIRST


async def test_tls_needs_a_trusted_certificate_for_the_host_named(start):
    server = start("redis")
    for url in (server.url.partition("?")[0], server.url.replace(HOST, "localhost")):
        with pytest.raises(StoreUnavailable, match=r"(?i)certificate"):
            await open_store(url).ping()


async def test_tls_can_present_a_client_certificate(start, tls):
    server = start("redis")
    server.client.config_set("tls-auth-clients", "yes")
    with pytest.raises(StoreUnavailable):
        await open_store(server.url).ping()
    store = open_store(f"{server.url}&ssl_certfile={tls}/cert.pem&ssl_keyfile={tls}/key.pem")
    assert await swap_all(store, None, FIRST) == {FIRST}
    await store.close()


async def test_a_burst_of_tls_connections_loads_the_certificates_once(start, monkeypatch):
    store, loaded = open_store(start("redis").url), []
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda *_: loaded.append(1))
    assert (await swap_all(store, None, FIRST), len(loaded)) == ({FIRST}, 1)
    await store.close()


def watch(start, name, master):
    """A Sentinel that is too slow to take a busy master for a dead one."""
    lines = [f"monitor main {HOST} {master.port} 1", "auth-pass main secret", "down-after-milliseconds main 600000"]
    return start(name, *(f"sentinel {line}" for line in lines), password="watch", sentinel=True)


def store_behind(sentinels, tls):
    hosts = ",".join(sentinel.address for sentinel in sentinels)
    return open_store(f"rediss+sentinel://app:secret@{hosts}/main?sentinel_password=watch&ssl_ca_certs={tls}/cert.pem")


async def test_a_silent_sentinel_is_skipped_and_asked_again_later(start, tls):
    master = start("master")
    first, second, third = (watch(start, name, master) for name in ("first", "second", "third"))
    store = store_behind([first, second, third], tls)
    first.freeze()
    assert await swap_all(store, None, FIRST) == {FIRST}

    first.thaw()
    second.kill()
    master.kill()
    master.start()
    assert await load_all(store) == {FIRST}
    await store.close()


def watched(start, replicas):
    """A master, its replicas of which the first will succeed it, and a Sentinel that knows them."""
    master = start("master")
    followers = [
        start(f"replica{n}", f"replicaof {HOST} {master.port}", f"replica-priority {n + 1}") for n in range(replicas)
    ]
    wait_for_replicas(master, replicas)
    sentinel = watch(start, "sentinel", master)
    wait_until(lambda: [r["master-link-status"] for r in sentinel.client.sentinel_slaves("main")] == ["ok"] * replicas)
    return master, followers[0], sentinel


@pytest.mark.parametrize("fault", ["kill", "freeze"])
async def test_a_master_that_fails_under_sentinel_loses_no_acknowledged_write(start, tls, fault):
    master, replica, sentinel = watched(start, 1)

    def fail():
        getattr(master, fault)()
        sentinel.client.execute_command(
            "SENTINEL SET", "main", "down-after-milliseconds", 1500, "failover-timeout", 10000
        )

    await write_through(store := store_behind([sentinel], tls), fail, replica)
    await store.close()


@pytest.mark.parametrize("replicas", [1, 2])
async def test_a_planned_fail_over_loses_no_acknowledged_write(start, tls, replicas):
    """The Sentinel that leads it is not the one that is named first. A second replica stays with the deposed master."""
    master, replica, leader = watched(start, replicas)
    store = store_behind([watch(start, "other", master), leader], tls)
    await write_through(store, lambda: leader.client.execute_command("SENTINEL FAILOVER", "main"), replica)
    await store.close()


async def test_a_master_that_lost_its_replica_takes_writes_only_while_most_sentinels_name_it(start, tls):
    master, replica, named = watched(start, 1)
    second, third = watch(start, "second", master), watch(start, "third", master)
    wait_until(lambda: all(len(each.client.sentinel_sentinels("main")) == 2 for each in (named, second)))
    store = store_behind([named], tls)
    replica.kill()
    third.kill()
    assert await patiently(store.swap, "k", None, FIRST, 600) == FIRST
    second.kill()
    with pytest.raises(StoreUnavailable, match="too few Sentinels"):
        await store.swap("k", FIRST.revision, SECOND, 600)
    await store.close()


def form_cluster(start):
    """Three masters, and a replica of the first that does not take over until it is allowed to."""
    buses = [free_port() for _ in range(4)]
    settings = ["cluster-enabled yes", "cluster-node-timeout 1500"]
    settings += ["cluster-replica-no-failover yes", "cluster-replica-validity-factor 0"]
    nodes = [start(str(bus), f"cluster-port {bus}", *settings) for bus in buses]
    for epoch, (node, slots) in enumerate(zip(nodes, [(0, 5000), (5001, 11000), (11001, 16383)], strict=False), 1):
        node.client.execute_command("CLUSTER", "SET-CONFIG-EPOCH", epoch)
        node.client.execute_command("CLUSTER", "ADDSLOTSRANGE", *slots)
    for n, node in enumerate(nodes):
        for other, bus in zip(nodes[:n], buses, strict=False):
            node.client.execute_command("CLUSTER", "MEET", HOST, other.port, bus)
    first = nodes[0].client.execute_command("CLUSTER", "MYID")
    wait_until(lambda: nodes[3].client.execute_command("CLUSTER", "REPLICATE", first))
    wait_until(lambda: all(b"slave" in node.client.execute_command("CLUSTER", "NODES") for node in nodes))
    wait_for_replicas(nodes[0], 1)
    suspect_after(nodes, 600_000)  # A short time spreads news quickly, but takes a busy node for a dead one.
    wait_until(lambda: all(b"state:ok" in node.client.execute_command("CLUSTER", "INFO") for node in nodes))
    return nodes


def suspect_after(nodes, milliseconds):
    for node in nodes:
        node.client.config_set("cluster-node-timeout", milliseconds)


def store_on(node):
    """As a user who may do only what the manual lists."""
    return open_store(node.url.replace("://", "+cluster://app"))


@pytest.mark.parametrize("fault", ["kill", "freeze", "takeover"])
async def test_a_cluster_loses_no_acknowledged_write_with_the_master_it_was_reached_by(start, fault):
    first, *_, replica = nodes = form_cluster(start)

    def fail():
        if fault == "takeover":
            replica.client.execute_command("CLUSTER", "FAILOVER", "TAKEOVER")
        else:
            suspect_after(nodes, 1500)
            getattr(first, fault)()
            replica.client.config_set("cluster-replica-no-failover", "no")

    await write_through(store := store_on(first), fail, replica)
    await patiently(store.ping)
    await store.close()


async def test_a_cluster_is_used_scanned_and_probed_on_every_master_and_follows_a_slot_that_moves(start, patient):
    *masters, _ = form_cluster(start)
    store = store_on(masters[0])
    assert await swap_all(store, None, FIRST) == {FIRST}
    assert all(master.client.dbsize() for master in masters)
    assert {key async for key in store.scan("")} == set(KEYS)

    _, source, target = masters
    slot, ids = 7365, {node: node.client.execute_command("CLUSTER", "MYID") for node in masters}  # The slot of {c}.
    target.client.execute_command("CLUSTER", "SETSLOT", slot, "IMPORTING", ids[source])
    source.client.execute_command("CLUSTER", "SETSLOT", slot, "MIGRATING", ids[target])
    assert await store.swap("{c}", None, FIRST, 600) == FIRST
    for node in (target, source):
        node.client.execute_command("CLUSTER", "SETSLOT", slot, "NODE", ids[target])
    assert await store.load("{c}") == FIRST

    target.client.config_set("maxmemory", 1)
    with pytest.raises(StoreUnavailable, match="OutOfMemory"):
        await store.ping()
    await store.close()


async def test_a_unique_step_is_sent_once_across_a_clusters_masters(start, patient, tmp_path):
    *masters, _ = form_cluster(start)
    flow = "fields: {trip: {}}\nsteps: [ask: trip, {call: pay, with: trip, once: true, unique: trip}, end: paid]"
    flows = load_flows(write_flow(tmp_path / "flow", flow, "def pay(trip): pass"))
    workers, trips = [Runtime(flows, store_on(master)) for master in masters], "ABCD"
    calls = (worker.call("test", {"action": "start", "trip": trip}) for trip in trips for worker in workers)
    outcomes = [reply["outcome"] for reply in await asyncio.gather(*calls)]
    assert [sorted(outcomes[at : at + 3]) for at in range(0, 12, 3)] == [["duplicate", "duplicate", "paid"]] * 4
    for worker in workers:
        await worker.close()


async def test_workers_on_a_cluster_do_each_due_thing_once_wherever_it_is_kept(start, patient, tmp_path):
    *masters, _ = form_cluster(start)
    flow = """
        fields: {seat: {}}
        steps:
          - ask: seat
          - {wait: paid, timeout: 15m, on: {timeout: release}}
          - end: sold
          - {id: release, http: "POST https://venue.example/", with: seat}
          - end: released
    """
    flows, now, released, heard = load_flows(write_flow(tmp_path / "flow", flow)), [NOW], [], []

    async def perform(effect):
        released.append(effect.inputs["seat"])
        return Failed.of_status(403) if effect.inputs["seat"] == "0" else Done({})

    async def hear(event):
        heard.append(event["type"].removeprefix("session."))

    workers = [Runtime(flows, store_on(at), clock=lambda: now[0], on_event=hear, _perform=perform) for at in masters]
    for seat in [*KEYS, None]:
        await workers[0].call("test", {"action": "start", "stateUpdates": {"seat": seat}})
    for _ in range(2):
        now[0] += 86400
        await asyncio.gather(*(worker.tick() for worker in workers))
    assert sorted(released) == sorted(KEYS)
    assert Counter(heard) == {"completed": 11, "stuck": 1, "abandoned": 1}
    assert [each["step"] for each in (await workers[1].stuck())["sessions"]] == ["release"]
    for worker in workers:
        await worker.close()


@pytest.mark.parametrize("used_before", [True, False])
async def test_the_first_call_after_a_whole_cluster_is_back_works(start, used_before):
    node = start("node", "cluster-enabled yes", f"cluster-port {free_port()}")
    store = store_on(node)
    node.client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
    if used_before:
        await patiently(store.ping)
    node.kill()
    for _ in range(3):
        with pytest.raises(StoreUnavailable):
            await store.load("k")
    node.start()
    wait_until(lambda: b"state:ok" in node.client.execute_command("CLUSTER", "INFO"))
    assert await store.swap("k", None, FIRST, 600) == FIRST
    await store.close()
