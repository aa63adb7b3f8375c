"""Subjects at every door, from a key's header and from the host's own sign-in."""

import asyncio
import json
from uuid import UUID

import pytest
from fastapi import HTTPException
from typer.testing import CliRunner

from heelwork import Runtime, load_flows
from heelwork_api import cli, create_app
from scenario import write_flow
from servers import bearer

START = {"action": "start"}
MCP = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-11-25"}
USERS = {
    "ann": {"subject": "ann", "host": {"customer": "C-1"}},
    "bo": {"subject": 2},
    "cy": {"host": {"customer": "C-3"}},
    "di": {},
    "ada": {"person": "Ada", "roles": ["manager"]},
    "typo": {"subjcet": "ann@example.com"},
}


async def identify(request):
    return USERS.get(request.cookies.get("user"))


def cookie(name):
    return {"Cookie": f"user={name}"}


async def rpc(http, method, headers=None, **params):
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return await http.post("/mcp", json=body, headers=MCP | (headers or {}))


async def call(http, door, arguments, headers):
    if door == "mcp":
        response = await rpc(http, "tools/call", headers, name="booking", arguments=arguments)
        return response.json()["result"]["structuredContent"]
    return (await http.post(f"/v1/{door}/booking", json=arguments, headers=headers)).json()


@pytest.fixture(params=["key", "sign-in"])
async def users(request, serve, keys, key_file):
    """A client, and the headers of two subjects."""
    if request.param == "sign-in":
        return await serve(identify=identify), cookie("ann"), cookie("bo")
    named = [bearer(keys["agent"]) | {"Heelwork-Subject": name.encode()} for name in ("Åsa", "bo")]
    return await serve(keys=key_file), *named


@pytest.mark.parametrize(
    ("door", "drawn"), [("flows", "status"), ("views", "view"), ("a2ui", "a2ui"), ("mcp", "status")]
)
async def test_every_door_keeps_subjects_apart_and_needs_no_session_id(users, door, drawn):
    http, ann, bo = users
    ids = [(await call(http, door, START, who | {"Idempotency-Key": "1"}))["sessionId"] for who in (ann, bo)]
    reply = await call(http, door, {"action": "continue", "name": "Ann"}, ann)
    assert reply["sessionId"] == ids[0] != ids[1] and drawn in reply
    assert (await call(http, door, {"action": "continue", "sessionId": ids[0]}, bo))["code"] == "unknown_session"


async def test_a_session_is_read_and_erased_only_by_its_subject(users):
    http, ann, bo = users
    id = (await call(http, "flows", START, ann))["sessionId"]
    for method, path in [
        ("GET", "views/booking"),
        ("GET", "a2ui/booking"),
        ("GET", "sessions"),
        ("DELETE", "sessions"),
    ]:
        responses = [await http.request(method, f"/v1/{path}/{id}", headers=who) for who in (bo, ann)]
        assert [each.status_code for each in responses] == [404, 200]


async def test_a_subject_lists_and_erases_its_own_sessions(users):
    http, ann, bo = users
    ids = [(await call(http, "flows", START, who))["sessionId"] for who in (ann, ann, bo)]
    listed = await http.get("/v1/sessions", headers=ann)
    assert [each["sessionId"] for each in listed.json()["sessions"]] == [ids[1], ids[0]]
    assert listed.headers["Cache-Control"] == "no-store"
    assert (await http.delete("/v1/sessions", headers=ann)).json()["sessionIds"] == [ids[1], ids[0]]
    assert [len((await http.get("/v1/sessions", headers=who)).json()["sessions"]) for who in (ann, bo)] == [0, 1]


async def test_a_subjects_name_is_in_no_log_or_metric(serve, keys, key_file, caplog):
    caplog.set_level("DEBUG")
    http, who = await serve(keys=key_file, access_log=True), bearer(keys["agent"]) | {"Heelwork-Subject": "ann@x"}
    await call(http, "flows", START, who)
    await http.delete("/v1/sessions", headers=who)
    told = (await http.get("/metrics", headers=bearer(keys["service"]))).text + str(list(map(vars, caplog.records)))
    assert "/v1/sessions" in told and "ann@x" not in told


async def test_only_a_key_names_a_subject_and_only_one(serve, keys, key_file):
    keyless, keyed, mounted = await serve(), await serve(keys=key_file), await serve(identify=identify)
    named, key = ("Heelwork-Subject", "ann"), next(iter(bearer(keys["agent"]).items()))
    for http, headers, status in [
        (keyless, [named], 401),
        (mounted, [named, *cookie("bo").items()], 403),
        (mounted, [("Heelwork-Host", "{}"), *cookie("bo").items()], 403),
        (keyed, [key, named, named], 400),
        (keyed, [key, ("Heelwork-Subject", "")], 400),
        (keyed, [key, ("Heelwork-Subject", b"\xff")], 400),
    ]:
        assert (await http.post("/v1/flows/booking", json=START, headers=headers)).status_code == status
    assert (await keyed.delete("/v1/sessions", headers=[key])).status_code == 400


async def test_whoever_is_not_signed_in_reaches_nothing(serve):
    http = await serve(identify=identify)
    for path in ("/v1/flows/booking", "/v1/views/booking", "/mcp", "/v1/sessions/x/events"):
        assert (await http.post(path, json=START, headers={"Origin": "http://localhost"})).status_code == 401
    for path in ("/v1/sessions", "/v1/sessions/x", "/v1/inbox", "/metrics"):
        assert (await http.get(path)).status_code == 401


async def test_a_sign_in_cannot_take_the_body_from_the_call(serve):
    async def by_body(request):
        return {"subject": (await request.json())["action"]}

    http = await serve(identify=by_body)
    for path in ("/v1/flows/booking", "/mcp"):
        assert (await http.post(path, json=START)).status_code == 500


async def test_the_hosts_own_code_finds_the_sessions_and_values_of_its_users(serve, runtime):
    id = (await call(await serve(identify=identify), "flows", START, cookie("ann")))["sessionId"]
    assert (await runtime.session(id, subject="ann"))["state"] == {"customer": "C-1"}


async def test_a_sign_in_may_name_its_user_by_a_uuid(serve, runtime):
    async def by_uuid(_):
        return {"subject": UUID(int=7), "host": {"customer": UUID(int=8)}}

    id = (await call(await serve(identify=by_uuid), "flows", START, {}))["sessionId"]
    assert (await runtime.session(id, subject=str(UUID(int=7))))["state"] == {"customer": str(UUID(int=8))}


async def test_without_a_subject_the_hosts_values_still_keep_users_apart(serve):
    http = await serve(identify=identify, open=["booking"])
    id = (await call(http, "flows", START, cookie("cy")))["sessionId"]
    responses = [await http.get(f"/v1/sessions/{id}", headers=cookie(name)) for name in ("cy", "di", "a visitor")]
    assert [each.status_code for each in responses] == [200, 403, 403]


@pytest.mark.parametrize(("allowed", "status"), [([], 403), (["*"], 403), (["https://other.example"], 200)])
async def test_another_sites_page_cannot_spend_the_users_cookie(serve, allowed, status):
    http, headers = await serve(identify=identify, origin=allowed), cookie("ann") | {"Origin": "https://other.example"}
    assert (await http.post("/v1/flows/booking", json=START, headers=headers)).status_code == status


async def test_keys_work_beside_the_sign_in_and_each_user_has_a_rate_limit(serve, keys, key_file, monkeypatch):
    monkeypatch.setattr("heelwork_api.http.access._WINDOW", 10**9)
    http = await serve(identify=identify, keys=key_file, rate_limit=1)
    callers = [cookie("ann"), cookie("ann"), cookie("bo") | bearer("the host's own"), bearer(keys["agent"])]
    responses = [await http.post("/v1/flows/booking", json=START, headers=each) for each in callers]
    assert [each.status_code for each in responses] == [200, 429, 200, 200]


async def test_a_misspelt_answer_of_the_sign_in_lets_nobody_in(serve, caplog):
    reply = await call(await serve(identify=identify), "flows", START, cookie("typo"))
    assert reply["code"] == "flow_failed" and "subjcet" in caplog.text and "ann@" not in caplog.text


@pytest.mark.parametrize(
    ("status", "code"), [(401, "unauthorized"), (307, "unauthorized"), (403, "forbidden"), (503, "flow_failed")]
)
async def test_a_sign_in_may_refuse_as_fastapi_does(serve, status, code):
    async def refuse(_):
        raise HTTPException(status)

    assert (await call(await serve(identify=refuse), "flows", START, {}))["code"] == code


async def test_a_sign_in_that_is_not_async_is_named_in_the_log(serve, caplog):
    reply = await call(await serve(identify=lambda _: {"subject": "ann"}), "flows", START, {})
    assert reply["code"] == "flow_failed" and "identify must be an async function" in caplog.text


async def test_a_person_decides_under_the_hosts_sign_in(connect, tmp_path):
    flow = "fields: {sum: {}}\nsteps: [{ask: sum}, {person: ok, role: manager, show: [sum]}, {end: paid}]"
    http = await connect(create_app(Runtime(load_flows(write_flow(tmp_path / "f", flow))), identify=identify))
    waiting = await http.call("test", "start", {"sum": "5"}, headers=cookie("ann"))
    (item,) = (await http.get("/v1/inbox", headers=cookie("ada"))).json()["items"]
    path, decision = f"/v1/sessions/{waiting['sessionId']}/decisions", {"pauseId": item["pauseId"], "outcome": "done"}
    assert (await http.post(path, json=decision, headers=cookie("ann"))).status_code == 403
    assert (await http.post(path, json=decision, headers=cookie("ada"))).json()["outcome"] == "paid"


async def test_a_visitor_over_mcp_reaches_the_open_flows_and_no_other(serve, keys, key_file, runtime):
    http = await serve(keys=key_file, open=["booking"])
    for headers, flows in (({}, {"booking"}), (bearer(keys["agent"]), runtime.flows.keys())):
        tools = (await rpc(http, "tools/list", headers)).json()["result"]["tools"]
        assert {tool["name"] for tool in tools} & runtime.flows.keys() == flows
    assert (await call(http, "mcp", START, {}))["status"] == "interrupt"
    assert (await rpc(http, "tools/call", name="claim", arguments=START)).status_code == 401
    closed = {"sessionId": (await runtime.call("claim", START))["sessionId"]}
    shown = await rpc(http, "tools/call", name="show_summary", arguments=closed)
    assert shown.json()["result"]["structuredContent"]["code"] == "unknown_session"
    assert (await rpc(http, "tools/list", {"Origin": "https://other.example"})).status_code == 403


async def test_support_finds_a_subjects_sessions_under_every_caller_and_reads_their_history(
    connect, flows, folder, keys, key_file, tmp_path
):
    async def run(*words):
        words = ["sessions", words[0], "--store", store, *map(str, words[1:]), str(folder)]
        return await asyncio.to_thread(CliRunner().invoke, cli.app, words)

    async with Runtime(flows, store := f"sqlite:///{tmp_path}/sessions.db") as runtime:
        http = await connect(create_app(runtime, keys=key_file, identify=identify))
        callers = [cookie("ann"), bearer(keys["other"]) | {"Heelwork-Subject": "ann"}, cookie("bo")]
        ids = [(await call(http, "flows", START | {"name": "Ann"}, each))["sessionId"] for each in callers]
        for caller in ("oauth:https://id.example", "till"):
            ids.append((await runtime.call("booking", START, caller=caller, subject="ann"))["sessionId"])
    found = await run("find", "--keys", key_file, "--oauth-issuer", "https://id.example", "--caller", "till", "ann")
    expected = [(ids[0], "your app"), (ids[1], "other bot"), (ids[3], "OAuth"), (ids[4], "till")]
    assert found.stdout.splitlines() == [f"{id}\tbooking\tinterrupt\t{name}" for id, name in expected]
    assert json.loads((await run("history", "--", ids[1])).stdout)["values"] == {"name": "Ann"}
    assert (await run("find", "cy")).exit_code == 1


async def test_a_history_is_for_the_sessions_own_subject(users):
    http, ann, bo = users
    path = f"/v1/sessions/{(await call(http, 'flows', START, ann))['sessionId']}/history"
    assert [(await http.get(path, headers=who)).status_code for who in (ann, bo)] == [200, 404]
