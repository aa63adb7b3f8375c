"""`heelwork test --url`, against a real server."""

import socket

import pytest

from scenario import write_flow
from servers import Serving

FLOW = """
    flow: refund
    fields: {customer: {from: host, default: guest}, amount: {type: integer}, reference: {}, receipt: {}}
    steps:
      - ask: amount
      - {person: review, role: manager, show: [customer, amount], when: amount > 100}
      - {call: pay, with: [amount], sets: [reference]}
      - {wait: settled, sets: [receipt], timeout: 1h, when: amount > 100}
      - {end: paid, result: [amount, reference, receipt]}
"""
ACTIONS = "def pay(amount):\n    return {'reference': 'real'}"
SMALL = """
    dialogue: Small
    stubs: {pay: {reference: stubbed}}
    turns:
      - {start: , asks: amount}
      - {continue: {amount: 5}, ran: [pay], ends: paid, result: {amount: 5, reference: stubbed}}
"""
LARGE = """
    dialogue: Large
    real: true
    host: {customer: c-1}
    turns:
      - {start: {amount: 500}, waits: review, inbox: {data: {customer: c-1}}}
      - {decide: done, waits: settled, state: {reference: real}}
      - {event: settled, with: {receipt: r-1}, result: {receipt: r-1}}
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("live")
    with Serving(write_flow(home / "flow", FLOW, ACTIONS), "--store", "memory://", cwd=home) as server:
        yield server


@pytest.fixture
def refund(author, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    return author.flow(FLOW, ACTIONS)


@pytest.fixture
def live(server):
    return ["--url", server.url, *(each for kind, key in server.keys.items() for each in (f"--{kind}-key", key))]


@pytest.mark.parametrize("dialogue", [SMALL, LARGE], ids=["stubs", "host, person and event"])
def test_the_same_dialogue_passes_here_and_on_a_server(refund, live, dialogue):
    assert refund.test(dialogue) == refund.test(dialogue, *live) == (0, "refund: 1 passed\n")


def test_a_server_that_behaves_otherwise_fails(refund, live):
    refund.flow(FLOW.replace("amount > 100", "amount > 1000"), ACTIONS).passes(SMALL.replace("5", "500"))
    status, output = refund.run("test", "flow", *live)
    assert status == 1 and 'actual:   waits "review"' in output


def test_no_session_is_left_in_an_inbox(refund, live, server):
    assert refund.test("dialogue: d\nturns: [{start: {amount: 500}, waits: review}]", *live).status == 0
    inbox = server.http.get("/v1/inbox", headers={"Authorization": f"Bearer {server.keys['person']}"})
    assert inbox.json()["items"] == []


@pytest.mark.parametrize(
    ("dialogue", "reason"),
    [
        (SMALL.replace("stubs:", "now: 2026-01-01\n    stubs:"), "it sets the clock"),
        (SMALL.replace("{reference: stubbed}}\n", "{$fails: timeout}}\n"), "it makes a step fail or refuse"),
        (LARGE, "it needs --person-key"),
    ],
)
def test_what_a_server_cannot_play_is_skipped_with_the_reason(refund, server, dialogue, reason):
    status, output = refund.test(dialogue, "--url", server.url)
    assert status == 1 and f"d.yaml:1: skipped: {reason}" in output and "No dialogue was played" in output


def test_a_wrong_address_or_key_is_named(refund, server):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        causes = {
            ("--url", f"http://127.0.0.1:{unserved.getsockname()[1]}"): "could not be reached",
            ("--url", f"{server.url}/elsewhere"): "no such route",
            ("--url", server.url.removeprefix("http://")): "begin it with http://",
            ("--url", server.url, "--agent-key", "wröng"): "--agent-key",
            ("--url", server.url, "--coverage"): "leave out --url",
        }
        for options, cause in causes.items():
            status, output = refund.test(SMALL, *options)
            assert status == 1 and cause in output, options
