"""Real servers: raced, hung up on, killed and stopped."""

import json
import os
import signal
import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from heelwork.service.attestations import public_name
from heelwork.service.indexes import ATTESTATIONS
from heelwork.service.signing import read_signing_key
from redis_servers import RedisServer, wait_until
from servers import Serving, bearer

PIN, YES = "424242", {"confirmed": True}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("servers")


@pytest.fixture(scope="module")
def redis(home):
    with RedisServer(home / "redis") as server:
        yield server


@pytest.fixture(scope="module")
def pair(folder, home, redis):
    """Two servers on one Redis."""
    arguments = (folder, "--store", redis.url, "--access-log", "--log-level", "debug")
    with Serving(*arguments, cwd=home) as one, Serving(*arguments, cwd=home) as two:
        yield one, two


@pytest.fixture(scope="module")
def workers(folder, home):
    """One server with two workers, on SQLite."""
    with Serving(folder, "--workers", 2, "--log-level", "debug", "--max-body", 2000, cwd=home) as server:
        server.http.headers["Connection"] = "close"
        server.http.get("/healthz")  # Uses up the kept connection, which may lead to a worker that a test freezes.
        wait_until(lambda: len(started(server)) == 2, 120)
        yield server


@pytest.fixture(params=["two servers", "two workers"])
def doors(request):
    return request.getfixturevalue("pair") if "servers" in request.param else [request.getfixturevalue("workers")] * 2


def lines(server):
    return [json.loads(line) for line in server.log.splitlines() if not line.startswith(("Heelwork is", "  "))]


def started(server):
    return [line["pid"] for line in lines(server) if line["message"] == "Application startup complete."]


def on_each_worker(server, job):
    """Runs the job twice, each time with one of the two workers frozen."""
    for pid in started(server):
        os.kill(pid, signal.SIGSTOP)
        try:
            job()
        finally:
            os.kill(pid, signal.SIGCONT)


def at_once(job, count=20):
    gate = threading.Barrier(count)
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda number: (gate.wait(), job(number))[1], range(count)))


class Booking:
    """A session at its summary. Its step, once sent, does not return until `release`."""

    def __init__(self, server, name, home):
        self.hold, self.sent = home / f"{name}.hold", home / f"{name}.sent"
        self.id = server.call("booking", "start", {"name": name, "guests": 2, "pin": PIN})["sessionId"]
        self.hold.touch()
        self.release = self.hold.unlink

    def confirm(self, server):
        return server.call("booking", "continue", YES, sessionId=self.id)

    def confirm_until_sent(self, server):
        reply = ThreadPoolExecutor(1).submit(self.confirm, server)
        wait_until(self.keys)
        return reply

    def keys(self):
        return self.sent.read_text().split() if self.sent.exists() else []


def test_twenty_answers_at_once_are_all_kept(doors):
    id = doors[0].call("wide", "start")["sessionId"]
    replies = at_once(lambda n: doors[n % 2].call("wide", "continue", {f"f{n}": str(n)}, sessionId=id))
    assert sorted(reply["status"] for reply in replies) == ["complete"] + ["interrupt"] * 19
    assert doors[1].http.get(f"/v1/sessions/{id}").json()["state"] == {f"f{n}": str(n) for n in range(20)}


def test_twenty_yeses_at_once_book_once(doors, home):
    booking = Booking(doors[0], f"yeses-{doors[0].port}", home)
    booking.release()
    assert [reply.get("outcome") for reply in at_once(lambda n: booking.confirm(doors[n % 2]))] == ["booked"] * 20
    assert len(booking.keys()) == 1


def test_a_step_finishes_though_its_caller_hangs_up(pair, home):
    one, two = pair
    booking = Booking(one, "hangs-up", home)
    body = json.dumps({"action": "continue", "sessionId": booking.id, **YES})
    request = (
        f"POST /v1/flows/booking HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
    )
    with socket.create_connection(("127.0.0.1", one.port)) as cut_short:
        cut_short.sendall(request[:-5])
    with socket.create_connection(("127.0.0.1", one.port)) as caller:
        caller.sendall(request)
        wait_until(booking.keys)
    one.http.get("/healthz")
    booking.release()
    wait_until(lambda: two.http.get(f"/v1/sessions/{booking.id}").json()["reply"].get("outcome") == "booked")
    assert len(booking.keys()) == 1
    assert "ClientDisconnect" not in one.log


def test_a_killed_servers_step_is_sent_again_under_the_same_key(pair, home):
    one, two = pair
    booking = Booking(one, "killed", home)
    reply = booking.confirm_until_sent(one)
    one.process.kill()
    assert isinstance(reply.exception(), httpx.TransportError)
    one.kill()
    one.start(wait=False)
    booking.release()
    outcome = booking.confirm(two).get("outcome")
    one.ready()
    first, second = booking.keys()
    assert (outcome, first) == ("booked", second)


def test_a_server_that_is_told_to_stop_lets_its_step_finish(pair, home):
    one, two = pair
    booking = Booking(one, "stopped", home)
    reply = booking.confirm_until_sent(one)
    one.process.terminate()
    one.wait_for("Shutting down")
    booking.release()
    outcome, status = reply.result().get("outcome"), one.process.wait(60)
    one.kill()
    one.start()
    assert (outcome, status) == ("booked", 0)
    assert booking.confirm(two)["outcome"] == "booked"
    assert len(booking.keys()) == 1


def test_an_outage_of_redis_is_reported_and_heals(pair, redis):
    server = pair[0]
    id = server.call("booking", "start", {"name": "Kim"})["sessionId"]
    redis.kill()
    reply = server.call("booking", "continue", {"guests": 2}, sessionId=id)
    probes = [server.http.head(path).status_code for path in ("/healthz", "/readyz")]
    redis.start()
    assert (reply["code"], probes) == ("store_unavailable", [200, 503])
    assert server.http.get("/readyz").json() == {"status": "ok"}
    assert server.call("booking", "continue", {"guests": 2}, sessionId=id)["field"] == "pin"


def test_the_log_is_json_without_session_ids_keys_or_private_values(pair, home):
    server = pair[1]
    booking = Booking(server, "Faulty", home)
    assert booking.confirm(server)["code"] == "flow_failed"
    server.http.get(f"/v1/sessions/{booking.id}", headers=bearer(server.keys["agent"]))
    server.wait_for(r'"route": "/v1/sessions/\{id\}", "status": 404')
    log = json.dumps(lines(server))
    assert "no table for member" in log
    assert {"route": "/v1/flows/{flow}", "flow": "booking", "status": 500}.items() <= lines(server)[-2].items()
    assert [secret for secret in (booking.id, PIN, server.keys["agent"]) if secret in log] == []


def test_a_server_on_loopback_checks_the_host_and_keeps_to_its_limits(workers):
    assert workers.call("wide", "start", headers={"Host": "elsewhere.example"})["code"] == "forbidden"
    assert workers.call("wide", "start", {"f0": "x" * 2000})["code"] == "too_large"
    assert workers.http.get("/healthz", headers={"Cookie": "x" * 70_000}).status_code == 431


def test_the_keys_for_a_run_and_the_signing_key_are_the_same_on_every_worker(workers, home):
    def settle():
        id = workers.call("claim", "start", {"items.0.worth": 5, "kind": "theft"})["sessionId"]
        decision = {"pauseId": workers.call("claim", "continue", sessionId=id)["pauseId"], "outcome": "done"}
        event = {"event": "paid", "data": {"receipt": "R-1"}}
        for route, body, kind in (("decisions", decision, "person"), ("events", event, "service")):
            workers.http.post(f"/v1/sessions/{id}/{route}", json=body, headers=bearer(workers.keys[kind]))
        assert workers.call("claim", "continue", sessionId=id)["outcome"] == "settled"

    on_each_worker(workers, settle)
    with closing(sqlite3.connect(home / ".heelwork/sessions.db")) as db:
        filed = db.execute("SELECT member FROM members WHERE name = ?", [ATTESTATIONS])
        signers = [json.loads(line)["signer"] for (line,) in filed]
    assert signers == [public_name(read_signing_key(home / ".heelwork/signing-key.pem").public_key())] * 2


def test_metrics_add_up_over_workers_and_outlive_one_which_is_replaced(workers):
    on_each_worker(workers, lambda: workers.call("booking", "start", {"guests": 0}))
    os.kill(started(workers)[0], signal.SIGKILL)
    wait_until(lambda: len(started(workers)) == 3, 120)
    assert (
        'heelwork_refusals_total{code="invalid",field="guests",flow="booking"} 2.0' in workers.http.get("/metrics").text
    )
