import asyncio
import json
from contextlib import asynccontextmanager

import jsonschema
import pytest
from fastapi import FastAPI

from heelwork import Runtime
from heelwork_api import create_app
from heelwork_api.http import schemas
from servers import bearer

TABLE = {"name": "Kim", "guests": 2, "pin": "424242"}


def error_of(response):
    return response.status_code, schemas.ErrorReply.model_validate(response.json(), extra="forbid").code


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{not json",
        b"null",
        b"[]",
        b"7",
        b"\xff\xfe{\x00}\x00",
        b"action=start",
        b'{"action": "dance"}',
        b'{"action": "start", "intent": "\\ud800"}',
        b'{"action": "continue", "sessionId": {}}',
        b'{"action": "start"} {"action": "start"}',
    ],
)
async def test_a_body_that_is_no_call_is_invalid(serve, body):
    assert error_of(await (await serve()).post("/v1/flows/booking", content=body)) == (400, "invalid_call")


async def test_a_call_is_read_whatever_its_content_type_and_after_a_bom(serve):
    response = await (await serve()).post("/v1/flows/booking", content=b'\xef\xbb\xbf{"action": "start"}\r\n')
    assert response.json()["field"] == "name"


@pytest.mark.parametrize("depth", [40, 5000])
async def test_a_call_nested_past_the_limit_is_too_large(serve, depth):
    body = '{"action": "start", "name": ' + "[" * depth + "]" * depth + "}"
    assert error_of(await (await serve()).post("/v1/flows/booking", content=body)) == (413, "too_large")


async def test_an_endless_body_is_read_only_up_to_the_limit(serve):
    sent = 0

    async def endless():
        nonlocal sent
        while True:
            sent += 1
            yield b" " * 1024

    assert error_of(await (await serve()).post("/v1/flows/booking", content=endless())) == (413, "too_large")
    assert sent == 257


async def test_a_wrong_address_or_method_gives_the_same_kind_of_error(serve):
    http = await serve()
    assert error_of(await http.post("/v1/flows/nothing", json={"action": "start"})) == (404, "unknown_flow")
    for path in ("/v2/flows", "/v1/flows/booking/"):
        assert error_of(await http.post(path)) == (404, "invalid_call")
    for path, allowed in (("/v1/flows/booking", "POST"), ("/v1/sessions/x", "DELETE, GET")):
        response = await http.put(path)
        assert (error_of(response), response.headers["Allow"]) == ((405, "invalid_call"), allowed)


async def test_a_route_that_raises_tells_nothing_to_the_caller_or_the_log(runtime, connect, caplog):
    app = create_app(runtime)
    app.get("/broken/{text}")(lambda text: int(text))
    response = await (await connect(app)).get("/broken/a-secret")
    assert error_of(response) == (500, "flow_failed")
    assert "ValueError" in caplog.text
    assert "a-secret" not in response.text + "".join(r.getMessage() for r in caplog.records if r.name == "heelwork")


async def test_a_request_that_a_shutdown_cuts_off_is_told_to_come_again(runtime):
    app, reading, sent = create_app(runtime), asyncio.Event(), asyncio.Queue()

    async def no_body_yet():
        reading.set()
        await asyncio.Future()

    scope = {"type": "http", "method": "POST", "path": "/v1/flows/booking", "query_string": b"", "headers": []}
    request = asyncio.create_task(app(scope, no_body_yet, sent.put))
    await reading.wait()
    request.cancel()
    await asyncio.wait([request])
    assert (request.cancelled(), sent.get_nowait()["status"]) == (True, 503)
    assert "stopping" in json.loads(sent.get_nowait()["body"])["error"]


async def test_delete_leaves_nothing_of_a_session_in_redis(flows, connect, redis_server):
    def sessions_keys():
        return [key for key in redis_server.client.scan_iter() if b"drop-off" not in key and b"swept" not in key]

    async with Runtime(flows, redis_server.url) as runtime:
        http = await connect(create_app(runtime))
        claim = {"items": [{"worth": 5}], "kind": "theft"}
        id = (await http.call("claim", "start", claim, headers={"Idempotency-Key": "1"}))["sessionId"]
        waiting = await http.call("claim", "continue", sessionId=id, headers={"Idempotency-Key": "2"})
        assert waiting["status"] == "waiting"
        await runtime.tick()
        assert [redis_server.client.ttl(key) > 0 for key in sessions_keys()] == [True] * 6
        assert (await http.delete(f"/v1/sessions/{id}")).json() == {"sessionId": id, "erased": True}
        assert sessions_keys() == []
        assert error_of(await http.delete(f"/v1/sessions/{id}")) == (404, "unknown_session")


@pytest.fixture
async def at_the_event(serve, keys, key_file):
    """A client that holds the service's key, and the path of a session that waits for `paid`."""
    http, agent = await serve(keys=key_file), keys["agent"]
    id = (await http.call("claim", "start", {"items.0.worth": 5, "kind": "theft"}, key=agent))["sessionId"]
    pause = (await http.call("claim", "continue", sessionId=id, key=agent))["pauseId"]
    decision = {"pauseId": pause, "outcome": "done"}
    await http.post(f"/v1/sessions/{id}/decisions", json=decision, headers=bearer(keys["person"]))
    http.headers.update(bearer(keys["service"]))
    return http, f"/v1/sessions/{id}"


async def test_an_event_moves_its_session_on_and_may_be_repeated(at_the_event, keys):
    http, path = at_the_event
    for _ in range(2):
        response = await http.post(f"{path}/events", json={"event": "paid", "data": {"receipt": "R-1"}})
        schemas.Receipt.model_validate(response.json(), extra="forbid")
    session = schemas.Session.model_validate((await http.get(path, headers=bearer(keys["agent"]))).json())
    assert session.reply.root.result == {"receipt": "R-1"}


async def test_an_event_that_does_not_fit_is_refused(at_the_event):
    http, path = at_the_event
    for body in ([], {}, {"event": 1}, {"event": "paid", "receipt": "R-1"}, {"event": "paid", "data": {"receipt": []}}):
        assert error_of(await http.post(f"{path}/events", json=body)) == (400, "invalid_call")
    assert error_of(await http.post(f"{path}/events", json={"event": "lost"})) == (409, "conflict")
    assert error_of(await http.post("/v1/sessions/x/events", json={"event": "paid"})) == (404, "unknown_session")


async def test_every_kind_of_reply_is_as_the_openapi_document_says(serve):
    http = await serve()
    document = (await http.get("/openapi.json")).json()
    answers = document["paths"]["/v1/flows/{flow}"]["post"]["responses"]
    published = answers["200"]["content"]["application/json"]["schema"] | {"components": document["components"]}
    talks = {
        "booking": [
            {},
            {"name": "Faulty"},
            {"guests": 0, "gests": 1},
            {"guests": 2, "skip": ["pin"]},
            {"forget": ["guests"]},
            TABLE | {"name": "Faulty"},
            {"confirmed": True},
        ],
        "claim": [{"items.0.worth": 5}, {"kind": "theft"}, {}],
        "wide": [{f"f{number}": "x" for number in range(20)}, {"f0": "y"}],
    }
    kinds, keys = set(), set()
    for flow, calls in talks.items():
        id = None
        for call in calls:
            reply = await http.call(flow, "continue" if id else "start", sessionId=id, **call)
            id, keys = reply["sessionId"], keys | set(reply)
            jsonschema.validate(reply, published)
            kinds.add(type(schemas.Reply.model_validate(reply, strict=True, extra="forbid").root).__name__)
            schemas.Session.model_validate((await http.get(f"/v1/sessions/{id}")).json(), extra="forbid")
    assert kinds == {each["$ref"].rpartition("/")[2] for each in document["components"]["schemas"]["Reply"]["anyOf"]}
    assert keys >= {"rejected", "cleared", "suggestions"}


async def test_the_openapi_document_names_each_operation_and_resolves_each_reference(serve):
    document = (await (await serve()).get("/openapi.json")).json()
    names = [operation["operationId"] for path in document["paths"].values() for operation in path.values()]
    assert len(set(names)) == len(names)
    for reference in json.dumps(document).split('"$ref": "#/components/')[1:]:
        section, name = reference.partition('"')[0].split("/")
        assert name in document["components"][section]


async def test_the_app_works_mounted_in_another_where_it_gets_no_lifespan(flows, connect):
    runtime = Runtime(flows)

    @asynccontextmanager
    async def lifespan(_):
        async with runtime:
            yield

    shop = FastAPI(lifespan=lifespan)
    shop.mount("/assistant", create_app(runtime))
    http = await connect(shop)
    http.base_url = "https://shop.example/assistant"
    async with shop.router.lifespan_context(shop):
        id = (await http.call("booking", "start", TABLE))["sessionId"]
        assert (await http.call("booking", "continue", {"confirmed": True}, sessionId=id))["outcome"] == "booked"
        assert (await http.get(f"/v1/sessions/{id}")).json()["state"]["reference"] == "T-2"
        assert (await http.get("/openapi.json")).json()["servers"] == [{"url": "/assistant"}]
        assert error_of(await http.get("/nothing")) == (404, "invalid_call")
        assert (await http.put("/v1/sessions/x")).headers["Allow"] == "DELETE, GET"
        listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        tools = await http.post("/mcp", json=listing, headers={"Accept": "application/json, text/event-stream"})
        assert "booking" in [tool["name"] for tool in tools.json()["result"]["tools"]]


def test_a_mounted_app_takes_its_limits_from_its_runtime(runtime):
    with pytest.raises(TypeError, match="max_body"):
        create_app(runtime, max_body=1)
