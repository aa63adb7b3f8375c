"""`http` steps, against a real server on loopback."""

import gzip
import itertools
import json
import logging
import socket
import time
import tracemalloc
import zlib
from email.utils import formatdate
from urllib.parse import unquote

import httpx
import pytest
from httpx import ByteStream, Response

from examples.loopback import Loopback
from heelwork import FlowError, Runtime, load_flows
from scenario import asked, rejected, write_flow

SECRET = "sk-invented-0123456789"
LIMIT = 256 * 1024
FLOW = """
    fields:
      name: {}
      tags: {type: array}
      pin: {private: true}
      price: {type: integer, minimum: 0}
    steps:
      - ask: name
      - id: fetch
        http: POST ${SHOP_URL}/items/{name}/price?v=2
        headers: {Authorization: "Bearer ${SHOP_TOKEN}"}
        query: {q: name, tag: tags, pin: pin}
        with: [name, pin]
        sets: {price: offers.0.price}
        retries: 0
      - {end: done, result: [price]}
"""
OFFER = {"offers": [{"price": 7}]}
RETRYING = FLOW.replace("retries: 0", "")


@pytest.fixture(scope="module")
def server():
    with Loopback(None) as server:
        yield server


@pytest.fixture
def shop(server, monkeypatch):
    monkeypatch.setenv("SHOP_URL", server.url)
    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    server.requests, server.targets = [], []
    answer_with(server, Response(200, json=OFFER))
    return server


@pytest.fixture
def pauses(monkeypatch):
    """The pauses between attempts, which are noted instead of made."""
    noted = []

    async def note(seconds):
        noted.append(seconds)

    monkeypatch.setattr("heelwork.driver.asyncio.sleep", note)
    return noted


def answer_with(server, *responses):
    """One for each request, and the last for all further ones."""
    due = itertools.chain(responses, itertools.repeat(responses[-1]))
    server.answer = lambda _: next(due)


def encoded(content, encoding):
    return Response(200, headers={"Content-Encoding": encoding}, stream=ByteStream(content))


def keys(server):
    return [request.headers["Idempotency-Key"] for request in server.requests]


def test_a_request_has_its_path_query_headers_and_body(scenario, shop):
    reply = scenario(FLOW).start({"name": "hat", "tags": ["a b", True, {"k": 1}]})
    assert reply["result"] == {"price": 7}
    (request,) = shop.requests
    assert (request.method, request.url.path) == ("POST", "/items/hat/price")
    assert request.url.params.multi_items() == [
        ("v", "2"),
        ("q", "hat"),
        ("tag", "a b"),
        ("tag", "true"),
        ("tag", '{"k":1}'),
    ]
    assert (request.headers["Authorization"], request.headers["Accept-Language"]) == (f"Bearer {SECRET}", "en")
    assert json.loads(request.content) == {"name": "hat"}


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_a_request_that_needs_no_body_has_none(scenario, shop, method):
    scenario(FLOW.replace("POST", method).replace("with: [name, pin]", "")).start({"name": "hat"})
    assert [(request.method, request.content) for request in shop.requests] == [(method, b"")]


@pytest.mark.parametrize(
    "name",
    [
        "a/b",
        "a?v=3&q=1",
        "a#b",
        "a b+c",
        "50%",
        "%2e%2e",
        "//a",
        "a@b:1",
        "a\r\nb: c",
        "a\\b",
        "å😀",
        "...",
        "{pin}",
        "${SHOP_TOKEN}",
    ],
)
def test_a_value_stays_inside_its_segment_and_its_parameter(scenario, shop, name):
    scenario(FLOW).start({"name": name})
    (target,) = shop.targets
    _, items, segment, price = target.partition("?")[0].split("/")
    assert (items, unquote(segment), price) == ("items", name, "price")
    assert shop.requests[0].url.params.multi_items() == [("v", "2"), ("q", name)]


@pytest.mark.parametrize("name", [".", "..", "../a", "a/..", "..;a", "a\\..\\b", pytest.param("a" * 3000, id="long")])
def test_a_value_that_no_segment_can_hold_is_refused_and_not_sent(scenario, shop, name):
    reply = scenario(FLOW).start({"name": name})
    assert (asked(reply), rejected(reply), shop.requests) == (["name"], {"name": "invalid"}, [])


def test_a_request_without_a_value_for_its_path_is_not_sent(scenario, shop):
    reply = scenario(FLOW.replace("{name}", "{pin}")).start({"name": "hat"})
    assert ("no 'pin'" in reply["error"], shop.requests) == (True, [])


def test_a_query_too_long_to_send_fails_without_locking(scenario, shop):
    chat = scenario(FLOW.replace("retries: 0", "once: true"))
    assert "too long" in chat.start({"name": "hat", "tags": ["a" * 70_000]})["error"]
    assert chat.reset({"tags": []})["status"] == "complete"


@pytest.mark.parametrize(
    "address", ["http://{name}/a", "http://127.0.0.1:{name}/a", "${SHOP_URL}{name}", "${SHOP_URL}/a?b={name}"]
)
def test_a_flow_that_lets_a_value_out_of_the_path_does_not_load(tmp_path, address):
    with pytest.raises(FlowError, match="only stand in the URL's path"):
        load_flows(write_flow(tmp_path, FLOW.replace("${SHOP_URL}/items/{name}/price?v=2", address)))


@pytest.mark.parametrize(
    "name, value, fault",
    [
        ("SHOP_URL", "", "has no SHOP_URL"),
        ("SHOP_TOKEN", " ", "has no SHOP_TOKEN"),
        ("SHOP_URL", "127.0.0.1:8000", "must begin with"),
        ("SHOP_URL", "http://", "and a host"),
        ("SHOP_URL", "http://127.0.0.1:port", "and a host"),
        ("SHOP_URL", "http://127.0.0.1:70000", "and a host"),
        ("SHOP_URL", "example://shop", "there is no .*example.py"),
        ("SHOP_TOKEN", f"{SECRET}\nmore", "one line of ASCII"),
        ("SHOP_TOKEN", f"{SECRET}é", "one line of ASCII"),
    ],
)
def test_a_setting_that_cannot_work_stops_the_start(tmp_path, shop, monkeypatch, name, value, fault):
    monkeypatch.setenv(name, value)
    with pytest.raises(FlowError, match=rf"flow\.yaml:\d+: .*{fault}") as error:
        Runtime(load_flows(write_flow(tmp_path, FLOW)))
    assert SECRET not in str(error.value)


def test_no_setting_leaves_the_host_to_a_value(tmp_path, shop, monkeypatch):
    monkeypatch.setenv("SHOP_URL", "http:")
    with pytest.raises(FlowError, match="and a host"):
        Runtime(load_flows(write_flow(tmp_path, FLOW.replace("/items/", "//"))))


def test_settings_are_taken_as_people_type_them(scenario, shop, monkeypatch):
    monkeypatch.setenv("SHOP_URL", f"{shop.url}/api/")
    monkeypatch.setenv("SHOP_TOKEN", f"{SECRET}\n")
    scenario(FLOW).start({"name": "hat"})
    (request,) = shop.requests
    assert (request.url.path, request.headers["Authorization"]) == ("/api/items/hat/price", f"Bearer {SECRET}")


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(scenario, shop, status):
    answer_with(shop, Response(status, headers={"Location": f"{shop.url}/elsewhere"}))
    assert f"answered {status}" in scenario(RETRYING).start({"name": "hat"})["error"]
    assert len(shop.requests) == 1


def test_a_request_goes_through_the_environments_proxy(scenario, shop, monkeypatch):
    with Loopback(shop.answer) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert scenario(FLOW).start({"name": "hat"})["status"] == "complete"
    assert (proxy.targets, shop.targets) == ([f"{shop.url}/items/hat/price?v=2&q=hat"], [])


def test_one_sessions_cookie_never_reaches_another(scenario, shop):
    answer_with(shop, Response(200, json=OFFER, headers={"Set-Cookie": "user=ann; Path=/"}))
    chat = scenario(FLOW)
    chat.start({"name": "hat"})
    chat.start({"name": "hat"})
    assert ["Cookie" in request.headers for request in shop.requests] == [False, False]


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


@pytest.mark.parametrize(
    "response",
    [
        encoded(gzip.compress(json.dumps(OFFER).encode()), "gzip"),
        encoded(zlib.compress(json.dumps(OFFER).encode()), "Deflate"),
        Response(200, content=json.dumps(OFFER, indent=2).replace("\n", "\r\n").encode("utf-8-sig")),
        Response(201, json={"offers": [{"price": "7", "more": None}]}),
        Response(200, content=json.dumps(OFFER).ljust(LIMIT)),
    ],
    ids=["gzip", "deflate", "bom", "text number", "at the limit"],
)
def test_an_answer_is_read_as_servers_really_send_it(scenario, shop, response):
    answer_with(shop, response)
    assert scenario(FLOW).start({"name": "hat"})["result"] == {"price": 7}


@pytest.mark.parametrize(
    "response, reason",
    [
        (Response(200, text="<html>hidden</html>"), "not JSON"),
        (Response(200, text='{"offers": [{"price": NaN}]}'), "not JSON"),
        (encoded(b"hidden", "gzip"), "not JSON"),
        (encoded(gzip.compress(gzip.compress(b"{}")), "gzip, gzip"), "not JSON"),
        (Response(200, text="[" * 40 + "]" * 40), "too deep"),
        (Response(204), "'price' is missing"),
        (Response(200, json={"offers": []}), "'price' is missing"),
        (Response(200, json={"offers": [{"price": "hidden"}]}), "'price' does not fit"),
        (Response(200, json={"offers": [{"price": -1}]}), "at least 0"),
        (Response(200, content=json.dumps(OFFER).ljust(LIMIT + 1)), f"over {LIMIT} bytes"),
        (Response(200, content=itertools.repeat(b" " * 4096)), f"over {LIMIT} bytes"),
        (Response(500, text="hidden"), "answered 500"),
    ],
)
def test_an_unfit_answer_fails_with_its_reason_and_is_never_quoted(scenario, shop, caplog, response, reason):
    answer_with(shop, response)
    chat = scenario(FLOW)
    reply = chat.start({"name": "hat"})
    assert (reply["code"], chat.state) == ("backend_failed", {"name": "hat"})
    assert reason in reply["error"]
    assert "hidden" not in str(reply) + caplog.text


def test_a_compressed_answer_is_never_inflated_past_the_limit(scenario, shop):
    chat = scenario(FLOW)
    chat.start({"name": "warm"})
    answer_with(shop, encoded(gzip.compress(b" " * 30_000_000), "gzip"))
    tracemalloc.start()
    reply = chat.start({"name": "hat"})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert f"over {LIMIT} bytes" in reply["error"]
    assert peak < 10 * LIMIT


@pytest.mark.parametrize("body", ["", "OK", "a" * (LIMIT + 1)], ids=["empty", "text", "large"])
def test_a_step_that_sets_nothing_needs_only_the_status(scenario, shop, body):
    answer_with(shop, Response(200, text=body))
    assert scenario(FLOW.replace("sets: {price: offers.0.price}", "")).start({"name": "hat"})["status"] == "complete"


def test_a_refusal_reaches_the_user_without_the_secrets_that_it_quotes(scenario, shop):
    answer_with(
        shop, Response(422, json={"field": "name", "message": f"No {{name}} for {SECRET} and 9731." + "!" * 999})
    )
    reply = scenario(FLOW).start({"name": "hat", "pin": "9731"})
    (refusal,) = reply["rejected"]
    assert (asked(reply), refusal["field"]) == (["name"], "name")
    assert refusal["message"].startswith("No {name} for ")
    assert len(refusal["message"]) <= 500
    assert SECRET not in str(reply)
    assert "9731" not in refusal["message"]


@pytest.mark.parametrize(
    "response", [Response(200, json=OFFER), Response(401, headers={"X-Got": SECRET}, text=SECRET), None]
)
def test_no_log_level_shows_an_address_a_secret_or_a_value(scenario, shop, caplog, response):
    answer_with(shop, response)
    caplog.set_level(logging.DEBUG)
    chat = scenario(FLOW)
    reply = chat.start({"name": "my-name", "pin": "my-pin"})
    assert len(shop.requests) == 1
    assert [word for word in (SECRET, "my-name", "my-pin", "127.0.0.1", chat.id) if word in caplog.text] == []
    assert SECRET not in str(reply)


def test_the_hosts_own_requests_are_still_logged(scenario, shop, caplog):
    caplog.set_level(logging.INFO)
    scenario(FLOW).start({"name": "hat"})
    httpx.get(f"{shop.url}/its-own")
    assert "/its-own" in caplog.text


def with_example(tmp_path, monkeypatch, source):
    monkeypatch.setenv("SHOP_URL", "example://shop")
    (write_flow(tmp_path, FLOW) / "example.py").write_text(source)
    return tmp_path


@pytest.mark.parametrize(
    "source, fault", [("def shopp(request): ...", "did you mean 'shopp'"), ("1 / 0", "ZeroDivisionError")]
)
def test_a_broken_example_stops_the_start(tmp_path, shop, monkeypatch, source, fault):
    with pytest.raises(FlowError, match=fault):
        Runtime(load_flows(with_example(tmp_path, monkeypatch, source)))


@pytest.mark.parametrize("body", ["raise ValueError(request.headers['Authorization'])", "return {}"])
def test_an_example_that_fails_is_the_flows_fault(scenario, tmp_path, shop, monkeypatch, caplog, body):
    chat = scenario(with_example(tmp_path, monkeypatch, f"def shop(request): {body}"))
    assert chat.start({"name": "hat"})["code"] == "flow_failed"
    assert "Traceback" in caplog.text
    assert SECRET not in caplog.text
