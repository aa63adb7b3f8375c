"""When an `http` step tries again."""

import socket
import time
from email.utils import formatdate

import pytest
from httpx import ByteStream, Response

from steps.shop import FLOW, OFFER, RETRYING, answer_with


@pytest.fixture
def pauses(monkeypatch):
    """The pauses between attempts, which are noted instead of made."""
    noted = []

    async def note(seconds):
        noted.append(seconds)

    monkeypatch.setattr("heelwork.service.executor.asyncio.sleep", note)
    return noted


def keys(server):
    return [request.headers["Idempotency-Key"] for request in server.requests]


@pytest.mark.parametrize("failure", [Response(408), Response(429), Response(500), Response(503), None])
def test_a_passing_failure_is_tried_again_under_the_same_key(scenario, shop, pauses, failure):
    answer_with(shop, failure, failure, Response(200, json=OFFER))
    assert scenario(RETRYING).start({"name": "hat"})["status"] == "complete"
    assert (len(keys(shop)), len(set(keys(shop)))) == (3, 1)
    assert 0.1 <= pauses[0] < pauses[1] <= 0.3


def test_retries_are_bounded_and_a_bare_continue_goes_on_under_the_same_key(scenario, shop, pauses):
    answer_with(shop, *[Response(503)] * 3, Response(200, json=OFFER))
    chat = scenario(RETRYING)
    assert chat.start({"name": "hat"})["code"] == "backend_failed"
    assert chat.say()["status"] == "complete"
    assert (len(keys(shop)), len(set(keys(shop)))) == (4, 1)


@pytest.mark.parametrize("status", [400, 401, 404, 409, 422])
def test_a_definite_refusal_is_not_tried_again(scenario, shop, status):
    answer_with(shop, Response(status))
    assert scenario(RETRYING).start({"name": "hat"})["code"] == "backend_failed"
    assert len(shop.requests) == 1


@pytest.mark.parametrize(
    "header, least, most",
    [
        ("2", 2, 2),
        ("1.5", 1.5, 1.5),
        ("soon", 0.1, 0.15),
        ("-1", 0.1, 0.15),
        ("Sun, 06 Nov 1994 08:49:37 GMT", 0.1, 0.15),
    ],
)
def test_retry_after_sets_the_pause(scenario, shop, pauses, header, least, most):
    answer_with(shop, Response(429, headers={"Retry-After": header}), Response(200, json=OFFER))
    scenario(RETRYING).start({"name": "hat"})
    (pause,) = pauses
    assert least <= pause <= most


def test_retry_after_may_be_a_date(scenario, shop, pauses, monkeypatch):
    now = int(time.time())
    monkeypatch.setattr(time, "time", lambda: now)
    answer_with(
        shop, Response(503, headers={"Retry-After": formatdate(now + 4, usegmt=True)}), Response(200, json=OFFER)
    )
    scenario(RETRYING).start({"name": "hat"})
    assert pauses == [4]


@pytest.mark.parametrize("header", ["60", "9" * 400, "Fri, 31 Dec 9999 23:59:59 GMT"], ids=["minute", "huge", "date"])
def test_a_back_end_that_asks_for_a_long_pause_gets_no_further_attempt(scenario, shop, header):
    answer_with(shop, Response(429, headers={"Retry-After": header}))
    assert scenario(RETRYING).start({"name": "hat"})["code"] == "backend_failed"
    assert len(shop.requests) == 1


def test_the_time_out_covers_an_answer_that_drips_for_ever(scenario, shop):
    def drip():
        while True:
            yield b" "
            time.sleep(0.02)

    shop.answer = lambda _: Response(200, content=drip())
    assert (
        "timed out"
        in scenario(FLOW.replace("retries: 0", "retries: 0\n        timeout: 0.3")).start({"name": "hat"})["error"]
    )


def test_a_back_end_that_is_not_listening_is_a_failure(scenario, shop, monkeypatch):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        monkeypatch.setenv("SHOP_URL", f"http://127.0.0.1:{bound.getsockname()[1]}")
        assert "could not reach" in scenario(FLOW).start({"name": "hat"})["error"]


def test_an_answer_cut_short_is_tried_again(scenario, shop, pauses):
    cut = Response(200, headers={"Content-Length": "100"}, stream=ByteStream(b'{"offers"'))
    answer_with(shop, cut, Response(200, json=OFFER))
    assert scenario(RETRYING).start({"name": "hat"})["status"] == "complete"
