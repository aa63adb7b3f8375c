from types import SimpleNamespace

import pytest

from heelwork_api import create_app
from heelwork_api.app import build_app
from heelwork_api.http import access
from heelwork_api.http.keys import editing
from heelwork_api.http.settings import Settings
from servers import add_key, bearer

SHOP = {"Origin": "https://shop.example"}
ELSEWHERE = {"Origin": "https://elsewhere.example"}
START = {"action": "start"}
ROUTES = {
    "agent": [("POST", "/v1/flows/booking"), ("GET", "/v1/sessions/x"), ("DELETE", "/v1/sessions/x"), ("POST", "/mcp")],
    "person": [("GET", "/v1/inbox"), ("POST", "/v1/sessions/x/decisions")],
    "service": [("POST", "/v1/sessions/x/events"), ("GET", "/metrics")],
}


@pytest.fixture
async def keyed(serve, keys, key_file):
    return await serve(keys=key_file)


@pytest.fixture
async def opened(serve, keys, key_file):
    return await serve(keys=key_file, open=["booking"], origin=["https://Shop.example:443/"])


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=6015.0, time=lambda: clock.now)
    monkeypatch.setattr(access, "time", clock)
    return clock


@pytest.mark.parametrize("kind", ROUTES)
async def test_a_route_takes_only_its_own_kind_of_key(keyed, keys, kind):
    for method, path in ROUTES[kind]:
        for headers in ({}, bearer("hw_unknown"), {"Authorization": f"Basic {keys[kind]}"}):
            response = await keyed.request(method, path, json={}, headers=headers)
            assert (response.status_code, response.json()["code"]) == (401, "unauthorized")
            assert response.headers["WWW-Authenticate"] == "Bearer"
        for holder in ROUTES:
            response = await keyed.request(method, path, json={}, headers=bearer(keys[holder]))
            assert response.status_code not in (401, 403) if holder == kind else response.status_code == 403


async def test_health_and_discovery_need_no_key(keyed):
    for path in ("/healthz", "/readyz", "/openapi.json", "/v1/flows"):
        assert (await keyed.get(path)).status_code == 200


async def test_reading_metrics_is_not_counted_in_the_store(serve, keys, key_file):
    http = await serve(keys=key_file, rate_limit=1)
    assert [(await http.get("/metrics", headers=bearer(keys["service"]))).status_code for _ in range(3)] == [200] * 3


async def test_without_keys_only_tool_calls_are_open(serve):
    http = await serve(rate_limit=1, visitor_rate_limit=1)
    for key in (None, None, "whatever the client has"):
        assert (await http.call("booking", "start", key=key))["status"] == "interrupt"
    for method, path in [*ROUTES["person"], ("POST", "/v1/sessions/x/events")]:
        assert (await http.request(method, path, json={})).status_code == 401


async def test_a_session_belongs_to_its_key(keyed, keys):
    id = (await keyed.call("booking", "start", key=keys["agent"]))["sessionId"]
    assert (await keyed.call("booking", "continue", sessionId=id, key=keys["other"]))["code"] == "unknown_session"
    for method in ("GET", "DELETE"):
        for holder, status in (("other", 404), ("agent", 200)):
            assert (
                await keyed.request(method, f"/v1/sessions/{id}", headers=bearer(keys[holder]))
            ).status_code == status


async def test_an_idempotency_key_replays_only_to_its_own_caller(keyed, keys):
    first, again, other = [
        await keyed.call("booking", "start", key=keys[holder], headers={"Idempotency-Key": "1"})
        for holder in ("agent", "agent", "other")
    ]
    assert first == again
    assert other["sessionId"] != first["sessionId"]


@pytest.fixture
async def visitors(runtime, connect, keys, key_file):
    app = create_app(runtime, keys=key_file, open=["booking"], origin=["*"])
    return [await connect(app, address) for address in ("192.0.2.1", "192.0.2.2")]


@pytest.mark.parametrize("route", ["flows", "views", "a2ui"])
async def test_a_visitors_start_replays_to_no_other_visitor(visitors, route):
    async def start(visitor, key):
        return (await visitor.post(f"/v1/{route}/booking", json=START, headers={"Idempotency-Key": key})).json()

    ann, bo = visitors
    first, again, other = [(await start(visitor, "k" * 16))["sessionId"] for visitor in (ann, ann, bo)]
    assert first == again != other
    assert "such as a UUID" in (await start(ann, "k" * 15))["error"]
    assert "at most 255" in (await start(ann, "k" * 256))["error"]


async def test_a_visitors_later_key_belongs_to_its_session_at_any_address(visitors):
    async def say(visitor, id, name, key):
        return await visitor.call("booking", "continue", {"name": name}, sessionId=id, headers={"Idempotency-Key": key})

    here, there = visitors
    ann, bo = [(await here.call("booking", "start"))["sessionId"] for _ in range(2)]
    assert [(await say(here, id, "Kim", "1"))["sessionId"] for id in (ann, bo)] == [ann, bo]
    await say(here, ann, "Ann", "2")
    await say(there, ann, "Kim", "1")
    assert (await here.get(f"/v1/sessions/{ann}")).json()["state"] == {"name": "Ann"}


async def test_a_server_for_this_machine_alone_replays_a_short_key(serve):
    http = await serve()
    first, again = [await http.call("booking", "start", headers={"Idempotency-Key": "1"}) for _ in range(2)]
    assert first["sessionId"] == again["sessionId"]


async def test_a_users_own_host_header_never_stands_beside_a_proxys(keyed, keys):
    headers = [*bearer(keys["agent"]).items(), *(("Heelwork-Host", f'{{"customer": "{each}"}}') for each in "AB")]
    assert (await keyed.post("/v1/flows/booking", json=START, headers=headers)).json()["code"] == "invalid_call"


async def test_keys_are_added_and_revoked_without_a_restart(keyed, keys, key_file):
    assert (await keyed.call("booking", "start", key=add_key(key_file, "new")))["status"] == "interrupt"
    with editing(key_file) as known:
        del known[0]
    assert (await keyed.call("booking", "start", key=keys["agent"]))["code"] == "unauthorized"
    assert (await keyed.call("booking", "start", key=keys["other"]))["status"] == "interrupt"


@pytest.mark.parametrize("damage", [lambda file: file.write_text("keys: ["), lambda file: file.unlink()])
async def test_a_damaged_key_file_admits_nobody_until_it_is_mended(keyed, keys, key_file, damage, caplog):
    text = key_file.read_text()
    damage(key_file)
    for key in (keys["agent"], keys["agent"], None):
        assert (await keyed.call("booking", "start", key=key))["code"] == "unauthorized"
    assert caplog.text.count("no key is accepted") == 1
    key_file.write_text(text)
    assert (await keyed.call("booking", "start", key=keys["agent"]))["status"] == "interrupt"


async def test_each_key_has_one_rate_limit_for_all_workers(serve, keys, key_file, clock):
    one, two = [await serve(keys=key_file, rate_limit=2) for _ in range(2)]
    responses = [
        await http.post("/v1/flows/booking", json=START, headers=bearer(keys["agent"])) for http in (one, two, one)
    ]
    assert [response.status_code for response in responses] == [200, 200, 429]
    assert (responses[2].json()["code"], responses[2].headers["Retry-After"]) == ("rate_limited", "45")
    assert (await one.call("booking", "start", key=keys["other"]))["status"] == "interrupt"
    clock.now += 45
    assert (await one.call("booking", "start", key=keys["agent"]))["status"] == "interrupt"


async def test_values_from_the_host_come_with_a_key(keyed, keys):
    host = {"Heelwork-Host": '{"customer": "Åsa-1"}'.encode()}
    id = (await keyed.call("booking", "start", key=keys["agent"], headers=host))["sessionId"]
    session = await keyed.get(f"/v1/sessions/{id}", headers=bearer(keys["agent"]))
    assert session.json()["state"] == {"customer": "Åsa-1"}


@pytest.mark.parametrize("host", ['{"customer": "Bo"}', "{}", None])
async def test_another_customer_of_the_same_key_reaches_a_session_by_no_route(keyed, keys, host):
    own = {"Heelwork-Host": '{"customer": "Ann"}'}
    id = (await keyed.call("booking", "start", key=keys["agent"], headers=own))["sessionId"]
    options = {"headers": bearer(keys["agent"]) | ({"Heelwork-Host": host} if host else {})}
    call = {"action": "continue", "sessionId": id}
    tries = [await keyed.get(f"/v1/{door}/booking/{id}", **options) for door in ("views", "a2ui")]
    tries += [await keyed.post(f"/v1/{door}/booking", json=call, **options) for door in ("views", "a2ui")]
    if host:
        tries += [await ask(f"/v1/sessions/{id}", **options) for ask in (keyed.get, keyed.delete)]
    assert {(each.status_code, "Ann" in each.text) for each in tries} == {(403, False)}
    assert (await keyed.get(f"/v1/views/booking/{id}", headers=bearer(keys["agent"]) | own)).status_code == 200


async def test_values_from_the_host_never_come_from_an_anonymous_caller(serve, opened):
    for http in (await serve(origin=[SHOP["Origin"]]), opened):
        reply = await http.call("booking", "start", headers=SHOP | {"Heelwork-Host": '{"customer": "C-1"}'})
        assert reply["code"] == "unauthorized"


@pytest.mark.parametrize("header", [b"C-1", b"[1]", b"", b'{"customer": NaN}', b'{"customer": "\xff"}', b"[" * 5000])
async def test_a_host_header_that_is_no_json_object_is_refused(keyed, keys, header):
    reply = await keyed.call("booking", "start", key=keys["agent"], headers={"Heelwork-Host": header})
    assert reply["code"] == "invalid_call"


@pytest.mark.parametrize("origin", [SHOP, {"Origin": "http://localhost"}])
async def test_a_visitor_calls_an_open_flow_and_reads_it_after_a_reload(opened, origin):
    id = (await opened.call("booking", "start", {"name": "Kim"}, headers=origin))["sessionId"]
    for headers in (origin, {}):
        assert (await opened.get(f"/v1/sessions/{id}", headers=headers)).json()["state"] == {"name": "Kim"}
    assert (await opened.delete(f"/v1/sessions/{id}", headers=origin)).json()["erased"]
    assert (await opened.get(f"/v1/sessions/{id}", headers=origin)).json()["code"] == "unknown_session"


async def test_a_visitor_reaches_nothing_else(opened, keys, runtime):
    assert (await opened.call("claim", "start", headers=SHOP))["code"] == "unauthorized"
    assert (await opened.get("/v1/inbox", headers=SHOP)).status_code == 401
    of_a_key = await opened.call("booking", "start", key=keys["agent"])
    of_a_closed_flow = await runtime.call("claim", START)
    for id in (of_a_key["sessionId"], of_a_closed_flow["sessionId"]):
        assert (await opened.call("booking", "continue", sessionId=id, headers=SHOP))["code"] == "unknown_session"
        for method in ("GET", "DELETE"):
            assert (await opened.request(method, f"/v1/sessions/{id}", headers=SHOP)).status_code == 404


async def test_a_visitor_comes_from_a_named_origin_unless_any_is_allowed(opened, serve, key_file):
    anyone = await serve(keys=key_file, open=["booking"], origin=["*"])
    for headers, code in ((ELSEWHERE, "forbidden"), ({"Origin": "null"}, "forbidden"), ({}, "unauthorized")):
        assert (await opened.call("booking", "start", headers=headers))["code"] == code
        assert (await anyone.call("booking", "start", headers=headers))["status"] == "interrupt"


async def test_visitors_are_limited_by_address_and_ipv6_ones_by_network(runtime, connect, keys, key_file, clock):
    app = create_app(runtime, keys=key_file, open=["booking"], origin=["*"], visitor_rate_limit=1)
    expected = [("192.0.2.1", 200), ("192.0.2.2", 200), ("::ffff:192.0.2.1", 429)]
    expected += [("2001:db8::1", 200), ("2001:db8::2", 429), ("2001:db8:0:1::1", 200)]
    for address, status in expected:
        http = await connect(app, address)
        assert (await http.post("/v1/flows/booking", json=START)).status_code == status


async def test_a_foreign_page_cannot_post_to_a_server_without_keys(serve):
    http = await serve()
    # A plain-text post needs no preflight, so the browser would send it.
    response = await http.post("/v1/flows/booking", content='{"action": "start"}', headers=ELSEWHERE)
    assert response.json()["code"] == "forbidden"


async def test_cors_is_off_unless_an_origin_is_named(serve, opened):
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "idempotency-key"}
    for http, origin, allowed in (
        (await serve(), SHOP, None),
        (opened, ELSEWHERE, None),
        (opened, SHOP, SHOP["Origin"]),
    ):
        preflight = await http.options("/v1/flows/booking", headers=origin | asking)
        error = await http.post("/v1/flows/claim", json=START, headers=origin)
        assert error.json()["status"] == "error"
        assert [each.headers.get("Access-Control-Allow-Origin") for each in (preflight, error)] == [allowed] * 2
    assert error.headers["Access-Control-Expose-Headers"] == "Retry-After, WWW-Authenticate"


async def test_a_local_server_answers_only_to_its_own_names(runtime, connect):
    http = await connect(build_app(runtime, Settings(public_url="https://flows.example/v"), local=True))
    for host in ("localhost", "LOCALHOST:8000", "127.0.0.1:80", "[::1]", "[::1]:8000", "flows.example"):
        assert (await http.get("/healthz", headers={"Host": host})).status_code == 200
    for host in ("elsewhere.example", "localhost.elsewhere.example:8000", "127.0.0.1.example", "[", ""):
        assert (await http.get("/healthz", headers={"Host": host})).json()["code"] == "forbidden"
        assert (await http.call("booking", "start", headers={"Host": host}))["code"] == "forbidden"
