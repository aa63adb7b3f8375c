"""Stuck sessions, histories, webhooks and traces, as a host and an operator meet them."""

import asyncio
import base64
import json

import httpx
import pytest
from fastapi import FastAPI
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from standardwebhooks import Webhook
from typer.testing import CliRunner

from heelwork import Runtime, load_flows
from heelwork_api import cli, create_app
from loopback import Loopback
from scenario import NOW, write_flow
from servers import bearer

FLOW = """
fields: {card: {private: true}}
steps:
  - ask: card
  - {id: pay, http: "POST URL/pay", with: [card], once: true}
  - {id: ship, http: "POST URL/ship"}
  - end: shipped
"""
CARD = {"card": "4111-2222"}
SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
TRACED = {"traceparent": f"00-{TRACE}-00f067aa0ba902b7-01", "baggage": "user=ann"}


def mended(_):
    return httpx.Response(200, json={})


@pytest.fixture
def shop():
    """It takes payments, and refuses to ship."""
    with Loopback(lambda request: httpx.Response(403 if request.url.path == "/ship" else 200, json={})) as server:
        yield server


@pytest.fixture
def now():
    return [NOW]


@pytest.fixture
async def runtime(shop, tmp_path, now):
    flows = load_flows(write_flow(tmp_path / "flow", FLOW.replace("URL", shop.url)))
    runtime = Runtime(flows, clock=lambda: now[0])
    yield runtime
    await runtime.close()


async def test_a_service_finds_a_stuck_session_and_sends_it_on(serve, keys, key_file, shop):
    http, service = await serve(keys=key_file), bearer(keys["service"])
    id = (await http.call("test", "start", CARD, key=keys["agent"]))["sessionId"]
    stuck, history = (
        await http.get("/v1/stuck", headers=service),
        await http.get(f"/v1/sessions/{id}/history", headers=service),
    )
    assert [(each["sessionId"], each["step"]) for each in stuck.json()["sessions"]] == [(id, "ship")]
    assert history.json()["turns"][0]["ran"][1] == {"step": "ship", "outcome": "answered 403"}
    assert "4111" not in stuck.text + history.text
    assert 'heelwork_stuck_sessions{flow="test"} 1.0' in (await http.get("/metrics", headers=service)).text
    assert (await http.post(f"/v1/sessions/{id}/retry", headers=service)).status_code == 502
    shop.answer = mended
    assert (await http.post(f"/v1/sessions/{id}/retry", headers=service)).json()["outcome"] == "shipped"
    assert 'heelwork_stuck_sessions{flow="test"} 0.0' in (await http.get("/metrics", headers=service)).text


@pytest.mark.parametrize(
    ("key", "statuses"),
    [("agent", [403, 403, 200]), ("other", [403, 403, 404]), ("person", [403, 403, 403]), (None, [401, 401, 401])],
)
async def test_nobody_else_operates_and_only_its_caller_reads_a_history(serve, keys, key_file, key, statuses):
    http = await serve(keys=key_file)
    id = (await http.call("test", "start", CARD, key=keys["agent"]))["sessionId"]
    routes = [("GET", "/v1/stuck"), ("POST", f"/v1/sessions/{id}/retry"), ("GET", f"/v1/sessions/{id}/history")]
    assert [(await http.request(*route, headers=key and bearer(keys[key]))).status_code for route in routes] == statuses


async def test_a_webhook_passes_the_specifications_own_check_and_comes_until_it_is_taken(
    serve, runtime, now, monkeypatch
):
    monkeypatch.setenv("HEELWORK_WEBHOOK_SECRET", f"{SECRET}\n")
    statuses = iter([500, 302, 204])
    with Loopback(lambda _: httpx.Response(next(statuses))) as receiver:
        id = (await (await serve(webhook=receiver.url)).call("test", "start", CARD))["sessionId"]
        for _ in range(5):
            await runtime.tick()
            now[0] += 3600
    first, second, third = (Webhook(SECRET).verify(each.content, dict(each.headers)) for each in receiver.requests)
    assert first == second == third
    assert (first["type"], first["data"]) == ("session.stuck", {"flow": "test", "sessionId": id, "step": "ship"})
    assert receiver.requests[0].headers["webhook-id"] == first["id"]


async def test_a_webhook_is_signed_with_each_secret_so_that_one_can_be_replaced(serve, runtime, monkeypatch):
    newer = "whsec_" + base64.b64encode(bytes(range(1, 33))).decode()
    monkeypatch.setenv("HEELWORK_WEBHOOK_SECRET", f"{newer} {SECRET}")
    with Loopback(mended) as receiver:
        await (await serve(webhook=receiver.url)).call("test", "start", CARD)
        await runtime.tick()
    [sent] = receiver.requests
    assert {Webhook(each).verify(sent.content, dict(sent.headers))["type"] for each in (SECRET, newer)} == {
        "session.stuck"
    }


@pytest.mark.parametrize(("asked", "waited"), [("600", 600), ("9" * 400, 3600)], ids=["minutes", "for ever"])
async def test_a_webhook_waits_as_long_as_its_receiver_asks_up_to_an_hour(
    serve, runtime, now, monkeypatch, asked, waited
):
    monkeypatch.setenv("HEELWORK_WEBHOOK_SECRET", SECRET)
    attempts = []
    with Loopback(lambda _: httpx.Response(429, headers={"Retry-After": asked})) as receiver:
        await (await serve(webhook=receiver.url)).call("test", "start", CARD)
        for seconds in (0, waited - 1, 2):
            now[0] += seconds
            await runtime.tick()
            attempts.append(len(receiver.requests))
    assert attempts == [1, 1, 2]


async def test_a_receiver_that_is_gone_is_left_alone_for_a_day_and_loses_nothing(serve, runtime, now, monkeypatch):
    monkeypatch.setenv("HEELWORK_WEBHOOK_SECRET", SECRET)
    statuses, attempts = iter([410, 204, 204]), []
    with Loopback(lambda _: httpx.Response(next(statuses))) as receiver:
        http = await serve(webhook=receiver.url)
        ids = []
        for _ in range(2):
            ids.append((await http.call("test", "start", CARD))["sessionId"])
            await runtime.tick()
        for hours in (23, 2):
            now[0] += hours * 3600
            await runtime.tick()
            attempts.append(len(receiver.requests))
    assert attempts == [1, 3]
    assert {json.loads(each.content)["data"]["sessionId"] for each in receiver.requests[1:]} == set(ids)


async def test_each_event_has_the_whole_time_limit(runtime, shop, monkeypatch):
    loop, heard = asyncio.get_running_loop(), []

    async def take_ten_seconds(event):
        heard.append(event["type"])
        time = loop.time
        monkeypatch.setattr(loop, "time", lambda: time() + 10)
        await asyncio.sleep(0.01)
        heard.append("done")

    id = (await runtime.call("test", {"action": "start", **CARD}))["sessionId"]
    shop.answer = mended
    await runtime.retry(id)
    runtime.listen(take_ten_seconds)
    await runtime.tick()
    assert heard == ["session.stuck", "done", "session.completed", "done"]


@pytest.mark.parametrize(
    ("url", "secret", "message"),
    [
        ("example.com/hook", SECRET, "web address"),
        *(("https://example.com", secret, "HEELWORK_WEBHOOK_SECRET") for secret in ("", "whsec_YWJj", "å b" * 20)),
    ],
)
async def test_a_webhook_that_cannot_work_stops_the_start(runtime, monkeypatch, url, secret, message):
    monkeypatch.setenv("HEELWORK_WEBHOOK_SECRET", secret)
    with pytest.raises(ValueError, match=message):
        create_app(runtime, webhook=url)


async def test_a_mounted_app_has_a_worker_too(runtime, connect):
    host, heard = FastAPI(), asyncio.Queue()
    host.mount("/flows", create_app(runtime))
    runtime.listen(heard.put)
    await (await connect(host)).post("/flows/v1/flows/test", json={"action": "start", **CARD})
    assert (await asyncio.wait_for(heard.get(), 30))["type"] == "session.stuck"


async def test_a_callers_trace_reaches_the_back_end_without_a_tracer(serve, shop):
    http = await serve()
    for headers in (TRACED, {"traceparent": "nonsense"}, {}):
        await http.call("test", "start", CARD, headers=headers)
    assert [each.headers.get("traceparent") for each in shop.requests] == [TRACED["traceparent"]] * 2 + [None] * 4
    assert not any("baggage" in each.headers for each in shop.requests)


async def test_a_trace_state_in_several_headers_is_passed_on_whole(serve, shop):
    headers = [*TRACED.items(), ("tracestate", "a=1"), ("tracestate", "b=2")]
    await (await serve()).post("/v1/flows/test", json={"action": "start", **CARD}, headers=headers)
    assert shop.requests[0].headers["tracestate"] == "a=1,b=2"


@pytest.mark.parametrize(("headers", "meta"), [(TRACED, {}), ({}, TRACED)], ids=["header", "_meta"])
async def test_an_mcp_clients_trace_reaches_the_back_end(serve, shop, headers, meta):
    params = {"name": "test", "arguments": {"action": "start", **CARD}, "_meta": meta}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    await (await serve()).post("/mcp", json=call, headers=headers | {"Accept": "application/json, text/event-stream"})
    assert shop.requests[0].headers["traceparent"] == TRACED["traceparent"]


async def test_the_last_spans_are_exported_when_the_server_stops(runtime, connect, monkeypatch):
    provider, exporter, app = TracerProvider(), InMemorySpanExporter(), create_app(runtime)
    provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=600_000))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    async with app.router.lifespan_context(app):
        await (await connect(app)).call("test", "start")
    assert [each.name for each in exporter.get_finished_spans()] == ["turn test"]
    provider.shutdown()


async def test_a_turn_and_each_step_have_a_span_without_answers(serve, shop, monkeypatch):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    id = (await (await serve()).call("test", "start", CARD, headers=TRACED))["sessionId"]
    pay, ship, turn = spans = exporter.get_finished_spans()
    assert [(each.name, each.status.is_ok) for each in spans] == [
        ("step pay", True),
        ("step ship", False),
        ("turn test", False),
    ]
    assert pay.parent.span_id == ship.parent.span_id == turn.context.span_id
    assert shop.requests[0].headers["traceparent"] == f"00-{TRACE}-{pay.context.span_id:016x}-01"
    assert not any(secret in each.to_json() for each in spans for secret in ("4111", id))


def test_an_operator_does_the_same_by_command(shop, tmp_path, monkeypatch):
    monkeypatch.setattr("secrets.token_urlsafe", lambda _: "-an-id-that-looks-like-an-option")
    folder, store = write_flow(tmp_path / "flow", FLOW.replace("URL", "${SHOP}")), f"sqlite:///{tmp_path}/sessions.db"
    monkeypatch.setenv("SHOP", shop.url)

    def run(*arguments):
        return CliRunner().invoke(cli.app, list(map(str, arguments)), env={"HEELWORK_STORE": store})

    async def start():
        async with Runtime(load_flows(folder), store) as runtime:
            return (await runtime.call("test", {"action": "start", **CARD}))["sessionId"]

    assert "there is no store here" in run("report").output
    assert "no command can read it" in run("sessions", "stuck", folder, "--store", "memory://").output
    id = asyncio.run(start())
    monkeypatch.delenv("SHOP")  # Only sending needs the server's environment.
    assert run("sessions", "stuck", folder).stdout.split("\t")[::2] == [id, "ship", "Step 'ship' answered 403.\n"]
    assert json.loads(run("sessions", "history", id, folder).stdout)["taken"] == ["card"]
    monkeypatch.setenv("SHOP", shop.url)
    assert run("sessions", "retry", id, folder).exit_code == 1
    shop.answer = mended
    assert run("sessions", "retry", id, folder).stdout == "complete shipped\n"
    assert " ".join(run("report").stdout.split()[3:]) == "1 began 1 completed (100%) 1 as shipped 0 abandoned (0%)"
