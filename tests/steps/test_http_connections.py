"""How a request gets to its back end, and what is known when it does not."""

import asyncio
import base64
import logging
import socket
import threading
from contextlib import contextmanager
from socketserver import StreamRequestHandler, ThreadingTCPServer

import httpx
import pytest

from heelwork import FlowError, Runtime, load_flows
from heelwork.network import Network
from loopback import Loopback
from scenario import write_flow
from steps.shop import FLOW, SECRET, answer_with, time_out, verdicts

HAT = {"name": "hat"}
NEVER_LEFT, IN_DOUBT = [(True, True)], [(False, True)]
ANSWER = b'HTTP/1.1 200 OK\r\nContent-Length: 26\r\n\r\n{"offers": [{"price": 7}]}'


@pytest.fixture(autouse=True)
def no_network_settings(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy", "ssl_cert_file", "ssl_cert_dir"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@contextmanager
def serving(talk):
    """Gives the host and port at which `talk` is called with each connection's reader and writer."""

    class Handler(StreamRequestHandler):
        def handle(self):
            talk(self.rfile, self.wfile)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def answer_all(reader, writer):
    for line in reader:
        if line == b"\r\n":
            reader.read(len('{"name":"hat"}'))
            writer.write(ANSWER)


def hang_up(chat, reader, writer):
    reader.read(1)


def stay_silent(chat, reader, writer):
    reader.read(1)
    time_out(chat)
    reader.read()


def failures_of(chat):
    failures = verdicts(chat)
    chat.start(HAT)
    return failures


def test_a_refused_connection_had_no_effect_and_is_worth_another_attempt(scenario, shop, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("SHOP_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert failures_of(scenario(FLOW)) == NEVER_LEFT


def test_a_name_that_does_not_resolve_had_no_effect(scenario, shop, monkeypatch):
    def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    monkeypatch.setenv("SHOP_URL", shop.url.replace("127.0.0.1", "localhost"))
    assert failures_of(scenario(FLOW)) == NEVER_LEFT


@pytest.mark.parametrize("talk", [hang_up, stay_silent])
@pytest.mark.parametrize("scheme, verdict", [("https", NEVER_LEFT), ("http", IN_DOUBT)])
def test_doubt_begins_after_the_handshake(scenario, shop, monkeypatch, talk, scheme, verdict):
    with serving(lambda *streams: talk(chat, *streams)) as address:
        monkeypatch.setenv("SHOP_URL", f"{scheme}://{address}")
        chat = scenario(FLOW)
        assert failures_of(chat) == verdict


@pytest.mark.parametrize("talk", [hang_up, stay_silent])
@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_tunnel_that_a_proxy_never_opened_had_no_effect(scenario, shop, monkeypatch, talk, scheme):
    with serving(lambda *streams: talk(chat, *streams)) as address:
        monkeypatch.setenv("SHOP_URL", shop.url.replace("http", "https"))
        monkeypatch.setenv("HTTPS_PROXY", f"{scheme}://{address}")
        chat = scenario(FLOW)
        assert failures_of(chat) == NEVER_LEFT


def test_a_connection_is_used_again_but_by_one_request_at_a_time(scenario, shop, monkeypatch):
    connections = []

    def count(reader, writer):
        connections.append(reader)
        answer_all(reader, writer)

    async def together():
        calls = [chat.runtime.call("test", {"action": "start", "stateUpdates": HAT}) for _ in range(3)]
        return [reply["status"] for reply in await asyncio.gather(*calls)]

    with serving(count) as address:
        monkeypatch.setenv("SHOP_URL", f"http://{address}")
        chat = scenario(FLOW)
        assert chat.run(together()) + chat.run(together()) == ["complete"] * 6
    assert len(connections) == 3


def test_a_password_in_the_address_is_sent_as_basic_authentication(scenario, shop, monkeypatch):
    monkeypatch.setenv("SHOP_URL", shop.url.replace("//", "//ann:p%40ss@"))
    scenario(FLOW).start(HAT)
    assert shop.requests[0].headers["Authorization"] == f"Basic {base64.b64encode(b'ann:p@ss').decode()}"


def test_a_dropped_connection_leaves_doubt(scenario, shop):
    answer_with(shop, None)
    assert failures_of(scenario(FLOW)) == IN_DOUBT


@pytest.mark.parametrize("exempt, is_direct", [("[::1],fd00::/8", False), ("[::1], fd00::/8, 127.0.0.0/8", True)])
def test_a_request_goes_through_the_proxy_unless_its_host_is_exempt(scenario, shop, monkeypatch, exempt, is_direct):
    with Loopback(shop.answer) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("NO_PROXY", exempt)
        assert scenario(FLOW).start(HAT)["status"] == "complete"
    path = "/items/hat/price?v=2&q=hat"
    assert (proxy.targets, shop.targets) == (([], [path]) if is_direct else ([shop.url + path], []))


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_request_goes_through_a_socks_proxy_whose_password_is_not_logged(scenario, shop, monkeypatch, caplog, scheme):
    def socks(reader, writer):
        # The greeting, the password, and the request to connect to an IPv4 address.
        for length, reply in [(3, b"\5\2"), (6 + len(SECRET), b"\1\0"), (10, b"\5\0\0\1" + bytes(6))]:
            reader.read(length)
            writer.write(reply)
        answer_all(reader, writer)

    caplog.set_level(logging.DEBUG)
    with serving(socks) as address:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://ann:{SECRET}@{address}")
        assert scenario(FLOW).start(HAT)["result"] == {"price": 7}
    assert (shop.requests, SECRET in caplog.text) == ([], False)


@pytest.mark.parametrize(
    "entry, exempt, other",
    [
        ("[::1]", "[::1]:8000", "[::2]"),
        ("::1", "[::1]", "127.0.0.1"),
        ("[::1]:8000", "[::1]:8000", "[::1]:8001"),
        ("fd00::/8", "[fd12::7]", "[fe80::7]"),
        ("[fd00::]/8", "[fd12::7]", "shop.example"),
        ("10.0.0.0/8", "10.1.2.3", "11.0.0.1"),
        ("172.16/12", "172.20.7.7", "172.32.7.7"),
        ("10.*", "10.1.2.3", "110.1.2.3"),
        ("192.168.*.*", "192.168.2.3", "192.169.2.3"),
        ("192.0.2.*:8000", "192.0.2.3:8000", "192.0.2.3"),
        ("a.example;shop.example", "shop.example", "bank.example"),
        ("a.example|shop.example", "shop.example", "bank.example"),
        ('"a.example,shop.example"', "shop.example", "bank.example"),
        ("Shop.example", "api.shop.example", "myshop.example"),
        (".shop.example", "shop.example", "shop.example.test"),
        ("*.shop.example", "api.shop.example", "example"),
        ("shop.example:443", "shop.example", "shop.example:8443"),
        ("https://shop.example/", "shop.example", "bank.example"),
    ],
)
def test_no_proxy_is_read_as_people_write_it(monkeypatch, entry, exempt, other):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.example:3128")
    monkeypatch.setenv("NO_PROXY", f"<local>, {entry},")
    network = Network()
    assert network.proxy_for(httpx.URL(f"https://{exempt}")) is None
    assert network.proxy_for(httpx.URL(f"https://{other}")).url == "http://proxy.example:3128"


@pytest.mark.parametrize(
    "name, value",
    [
        ("HTTPS_PROXY", f"ftp://ann:{SECRET}@proxy.example"),
        ("ALL_PROXY", "socks4://proxy.example"),
        ("HTTP_PROXY", "http://proxy.example:port"),
        ("HTTP_PROXY", "http://"),
        ("NO_PROXY", "10.0.0.0/99"),
        ("SSL_CERT_FILE", "missing.pem"),
        pytest.param("SSL_CERT_FILE", __file__, id="no certificates"),
        ("SSL_CERT_DIR", "missing"),
    ],
)
def test_a_network_setting_that_cannot_work_stops_the_start_and_is_named(tmp_path, shop, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(FlowError, match=name) as error:
        Runtime(load_flows(write_flow(tmp_path, FLOW)))
    assert SECRET not in str(error.value)
