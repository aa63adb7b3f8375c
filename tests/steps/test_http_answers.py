"""How an `http` step reads what the back end answers."""

import base64
import gzip
import itertools
import json
import tracemalloc
import zlib

import pytest
from httpx import ByteStream, Response

from heelwork.flow.authored import NOT_ALLOWED
from scenario import asked
from steps.shop import FLOW, OFFER, SECRET, answer_with

LIMIT = 256 * 1024


def encoded(content, encoding):
    return Response(200, headers={"Content-Encoding": encoding}, stream=ByteStream(content))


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


def refusal(scenario, shop, message, **answers):
    """What the user is told when the shop refuses the name in these words."""
    answer_with(shop, Response(422, json={"field": "name", "message": message}))
    reply = scenario(FLOW).start({"name": "hat"} | answers)
    assert asked(reply) == ["name"]
    return reply["rejected"][0]["message"]


def test_a_refusal_reaches_the_user_in_the_back_ends_words(scenario, shop):
    message = "No {name} has been invented. " * 30
    assert refusal(scenario, shop, message) == message[:500]


def test_a_back_end_that_was_given_a_private_value_is_not_quoted(scenario, shop):
    assert refusal(scenario, shop, "No PIN ends in 31.", pin="9731") == NOT_ALLOWED


@pytest.mark.parametrize(
    "quoted",
    [
        SECRET,
        SECRET.upper(),
        SECRET[-9:],
        "".join(f"%{byte:02X}" for byte in SECRET.encode()),
        SECRET.encode().hex(),
        *(base64.b64encode(f"{before}{SECRET}".encode()).decode() for before in ("", "a", "a:")),
    ],
)
def test_a_back_end_that_quotes_a_setting_is_not_quoted(scenario, shop, quoted):
    assert refusal(scenario, shop, f"No hats for {quoted}.") == NOT_ALLOWED
