"""TLS, Sentinel and Cluster, on real servers."""

import asyncio
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from heelwork.stores import Record, StoreUnavailable, open_store
from redis_servers import HOST, RedisServer, free_port, wait_until

FIRST, SECOND = Record(b"1" * 12, b"first"), Record(b"2" * 12, b"second")
KEYS = [str(n) for n in range(200)]


@pytest.fixture
def tls(tmp_path):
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


def wait_for_replication(master, replica):
    wait_until(lambda: replica.client.info("replication").get("master_link_status") == "up")
    wait_until(lambda: replica.client.dbsize() == master.client.dbsize())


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


def watch(start, name, master):
    """A Sentinel that is too slow to take a busy master for a dead one."""
    lines = [f"monitor main {HOST} {master.port} 1", "auth-pass main secret", "down-after-milliseconds main 600000"]
    return start(name, *(f"sentinel {line}" for line in lines), password="watch", sentinel=True)


def store_behind(sentinels, tls):
    hosts = ",".join(sentinel.address for sentinel in sentinels)
    return open_store(f"rediss+sentinel://:secret@{hosts}/main?sentinel_password=watch&ssl_ca_certs={tls}/cert.pem")


async def test_a_burst_of_calls_shares_one_search_that_skips_a_silent_sentinel_and_keeps_it(start, tls):
    master = start("master")
    first, second = watch(start, "first", master), watch(start, "second", master)
    store = store_behind([first, second], tls)
    first.freeze()
    assert await swap_all(store, None, FIRST) == {FIRST}
    assert [client["cmd"] for client in second.client.client_list()].count("sentinel|masters") == 1

    first.thaw()
    second.kill()
    master.client.client_kill_filter(_type="normal")
    assert await load_all(store) == {FIRST}
    await store.close()


@pytest.mark.parametrize("fault", ["kill", "freeze"])
async def test_sentinel_leads_to_the_new_master(start, tls, fault):
    master = start("master")
    replica = start("replica", f"replicaof {HOST} {master.port}")
    wait_for_replication(master, replica)
    sentinel = watch(start, "sentinel", master)
    wait_until(lambda: [r for r in sentinel.client.sentinel_slaves("main") if r["master-link-status"] == "ok"])
    store = store_behind([sentinel], tls)
    assert await swap_all(store, None, FIRST) == {FIRST}
    wait_for_replication(master, replica)

    getattr(master, fault)()
    sentinel.client.execute_command("SENTINEL SET", "main", "down-after-milliseconds", 1500, "failover-timeout", 10000)
    assert await load_all(store) == {FIRST}
    assert await swap_all(store, FIRST, SECOND) == {SECOND}
    assert replica.client.get("heelwork:record:0") == SECOND.revision + SECOND.data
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
    wait_until(lambda: all(b"state:ok" in node.client.execute_command("CLUSTER", "INFO") for node in nodes))
    wait_until(lambda: all(b"slave" in node.client.execute_command("CLUSTER", "NODES") for node in nodes))
    return nodes


@pytest.mark.parametrize("fault", ["kill", "freeze"])
async def test_a_cluster_spreads_the_keys_and_outlives_the_master_it_was_reached_by(start, tls, fault):
    *masters, replica = form_cluster(start)
    store = open_store(f"rediss+cluster://:secret@{masters[0].address}?ssl_ca_certs={tls}/cert.pem")
    assert await swap_all(store, None, FIRST) == {FIRST}
    assert {key async for key in store.scan("")} == set(KEYS)
    assert all(master.client.dbsize() for master in masters)
    wait_for_replication(masters[0], replica)

    getattr(masters[0], fault)()
    replica.client.config_set("cluster-replica-no-failover", "no")
    assert await load_all(store) == {FIRST}
    assert await swap_all(store, FIRST, SECOND) == {SECOND}
    await patiently(store.ping)
    await patiently(store.add, "index", "member", 1)
    assert await patiently(store.page, "index") == [(1, "member")]
    assert await patiently(store.count, "counter", 600) < await patiently(store.count, "counter", 600)
    await patiently(store.delete, *KEYS)
    assert await load_all(store) == {None}
    await store.close()


@pytest.mark.parametrize("used_before", [True, False])
async def test_the_first_call_after_a_whole_cluster_is_back_works(start, used_before):
    node = start("node", "cluster-enabled yes", f"cluster-port {free_port()}")
    store = open_store(node.url.replace("://", "+cluster://"))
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
