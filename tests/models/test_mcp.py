import json
import subprocess
import sys
from contextlib import asynccontextmanager

import httpx
import jsonschema
import pytest
from fastapi import FastAPI
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client import advertise

from heelwork import Runtime, load_flows
from heelwork.formats.tools import output_schema
from heelwork_api import create_app
from heelwork_api.mcp import FlowServer
from heelwork_api.web import mcp_app
from models.samples import DOG, PET, VAN
from scenario import asked, rejected, shown, write_flow
from servers import COMMAND, add_key, bearer, environment

REVISIONS = pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
YES = types.ElicitResult(action="accept", content={"confirmed": True})


async def call(client, action, id=None, updates=None, flow=PET):
    """A reply, once the result has kept MCP's rules."""
    result = await client.call_tool(flow, {"action": action, "sessionId": id, "stateUpdates": updates})
    reply = result.structured_content
    jsonschema.validate(reply, output_schema())
    assert json.loads(result.content[0].text) == reply and result.is_error == (reply["status"] == "error")
    return reply


async def complete_and_correct(client):
    assert {PET, "show_summary", "show_pricing"} <= {tool.name for tool in (await client.list_tools()).tools}
    id = (await call(client, "start"))["sessionId"]
    assert shown(await call(client, "continue", id, DOG)) == "confirmed"
    assert shown(await call(client, "continue", id, {"confirmed": True})) == "pricingAction"
    as_dog = await call(client, "continue", id, {"pricingAction": "done"})
    assert (await call(client, "continue", id, {"animalType": "cat"}))["code"] == "completed"
    assert "breed" in (await call(client, "reset", id, {"animalType": "cat"}))["cleared"]
    await call(client, "continue", id, {"breed": "Ragdoll", "indoorOutdoor": "indoor"})
    await call(client, "continue", id, {"confirmed": True})
    as_cat = await call(client, "continue", id, {"pricingAction": "done"})
    assert as_dog["outcome"] == as_cat["outcome"] == "quoted"
    assert as_dog["result"]["price"] != as_cat["result"]["price"]


@REVISIONS
async def test_a_client_completes_and_corrects_a_quote_over_http(served, mode):
    async with Client(f"{served.url}/mcp", mode=mode) as client:
        await complete_and_correct(client)


@REVISIONS
async def test_a_client_completes_and_corrects_a_quote_over_stdio(tmp_path, mode):
    noisy = write_flow(
        tmp_path / "noisy",
        "fields: {who: {from: host}}\nsteps: [{call: shout}, {end: done, result: [who]}]",
        "print('loading', flush=True)\ndef shout(): print('running', flush=True)",
    )
    arguments = ["mcp", PET, str(noisy), "--from-host", '{"who": "C-1"}', "--subject", "ann"]
    faults = []

    async def notice(message):
        faults.extend([message] if isinstance(message, Exception) else [])

    server = StdioServerParameters(command=COMMAND, args=arguments, cwd=tmp_path, env=environment())
    async with Client(server, mode=mode, message_handler=notice) as client:
        await complete_and_correct(client)
        assert (await call(client, "start"))["sessionId"] == (await call(client, "continue"))["sessionId"]
        assert (await call(client, "start", flow="test"))["result"] == {"who": "C-1"}
    assert not faults, "what a flow prints must stay off the wire"


class User:
    """Answers the client's dialogs. An answer may be a function, for what happens while the dialog is open."""

    def __init__(self, *answers):
        self.answers, self.saw = list(answers), []

    async def __call__(self, _, params):
        self.saw.append(params.message)
        answer = self.answers.pop(0)
        return await answer() if callable(answer) else answer


@pytest.fixture
def runtime(pet, rental):
    return Runtime([pet, rental])


@pytest.fixture
def connect(runtime):
    return lambda **options: Client(FlowServer(runtime).sdk, **options)


@REVISIONS
async def test_a_client_that_can_ask_its_user_does_the_confirming(connect, runtime, mode):
    user, sessions = User(YES), set()
    runtime.observe(lambda turn: sessions.add(turn.session_id))
    async with connect(mode=mode, elicitation_callback=user) as client:
        reply = await call(client, "start", updates=DOG | {"confirmed": True})
    assert shown(reply) == "pricingAction" and sessions == {reply["sessionId"]}
    assert len(user.saw) == 1 and "Name: Sixten" in user.saw[0]


@pytest.mark.parametrize(("mode", "next_field"), [("2026-07-28", "pricingAction"), ("legacy", "confirmed")])
async def test_over_stateless_http_only_the_2026_revision_can_ask(served, mode, next_field):
    async with Client(f"{served.url}/mcp", mode=mode, elicitation_callback=User(YES)) as client:
        assert shown(await call(client, "start", updates=DOG)) == next_field


@REVISIONS
@pytest.mark.parametrize(
    ("answer", "ending"),
    [
        (types.ElicitResult(action="accept", content={"confirmed": False}), "What would you like to change?"),
        (types.ElicitResult(action="decline"), "What would you like to change?"),
        (types.ElicitResult(action="cancel"), "Is this correct?"),
        (types.ElicitResult(action="accept", content={}), "Is this correct?"),
    ],
)
async def test_anything_but_a_yes_leaves_the_summary_with_the_model(connect, mode, answer, ending):
    user = User(answer, YES)
    async with connect(mode=mode, elicitation_callback=user) as client:
        reply = await call(client, "start", updates=DOG)
        assert shown(reply) == "confirmed" and reply["text"].endswith(ending)
        assert shown(await call(client, "reset", reply["sessionId"], {"petName": "Bella"})) == "pricingAction"
    assert "Name: Bella" in user.saw[1]


@REVISIONS
async def test_a_yes_to_a_summary_that_changed_meanwhile_is_asked_again(connect, runtime, mode):
    id = (await runtime.call(PET, {"action": "start"}))["sessionId"]

    async def rename_then_agree():
        await runtime.call(PET, {"action": "reset", "sessionId": id, "stateUpdates": {"petName": "Bella"}})
        return YES

    user = User(rename_then_agree, types.ElicitResult(action="cancel"))
    async with connect(mode=mode, elicitation_callback=user) as client:
        assert shown(await call(client, "continue", id, DOG)) == "confirmed"
    assert "Name: Sixten" in user.saw[0] and "Name: Bella" in user.saw[1]


@REVISIONS
async def test_the_model_learns_what_was_refused_or_cleared_around_a_dialog(connect, mode):
    user = User(YES)
    async with connect(mode=mode, elicitation_callback=user) as client:
        reply = await call(client, "start", updates=DOG | {"copay": 0.9})
        assert rejected(reply) == {"copay": "invalid"}
        id = reply["sessionId"]
        assert shown(await call(client, "continue", id, {"confirmed": "no"})) == "confirmed" and not user.saw
        reply = await call(client, "reset", id, {"isMixedBreed": True, "mixedBreed": {"knowsBreeds": False}})
    assert shown(reply) == "pricingAction" and "breed" in reply["cleared"]


async def test_a_garbled_request_state_starts_nothing(connect):
    async with connect() as client:
        result = await client.session.call_tool(PET, {"action": "start"}, request_state="{", allow_input_required=True)
    assert result.is_error and result.structured_content["code"] == "invalid_call"


async def dialog(client):
    """The state that a client holds while its dialog is open."""
    start = {"action": "start", "stateUpdates": DOG}
    return (await client.session.call_tool(PET, start, allow_input_required=True)).request_state


async def agree(client, state, flow=PET):
    result = await client.session.call_tool(
        flow, {"action": "start"}, request_state=state, input_responses={"confirm": YES}, allow_input_required=True
    )
    return result.structured_content


async def test_only_the_request_state_that_was_given_for_this_flow_is_taken(connect, runtime):
    summary = await runtime.call(PET, {"action": "start", "stateUpdates": DOG})
    own = {"session_id": summary["sessionId"], "pause_id": summary["pauseId"], "field": "confirmed", "cleared": []}
    async with connect(elicitation_callback=User()) as client:
        state = await dialog(client)
        for other, flow in [(json.dumps(own), PET), (state[:-4], PET), (state, "rental")]:
            assert (await agree(client, other, flow))["code"] == "invalid_call"
        assert shown(await agree(client, state)) == "pricingAction"
    assert shown((await runtime.session(summary["sessionId"]))["reply"]) == "confirmed"


async def test_a_dialog_outlives_the_server_that_opened_it(pet, tmp_path):
    store = f"sqlite:///{tmp_path}/sessions.db"
    async with Runtime([pet], store) as first, Client(FlowServer(first).sdk, elicitation_callback=User()) as client:
        state = await dialog(client)
    async with Runtime([pet], store) as second, Client(FlowServer(second).sdk, elicitation_callback=User()) as client:
        assert shown(await agree(client, state)) == "pricingAction"


@REVISIONS
async def test_a_client_that_draws_only_other_kinds_of_app_keeps_the_dialog(connect, mode):
    extension = advertise(mcp_app.EXTENSION, {"mimeTypes": ["application/json+a2ui"]})
    async with connect(mode=mode, extensions=[extension], elicitation_callback=User(YES)) as client:
        assert shown(await call(client, "start", updates=DOG)) == "pricingAction"


async def test_the_display_tool_that_a_widget_names_gives_the_widget(connect):
    async with connect() as client:
        reply = await call(client, "start", updates=DOG)
        by_session = await client.call_tool(reply["tool"], {"sessionId": reply["sessionId"]})
        by_data = await client.call_tool(reply["tool"], reply["data"])
        unknown = await client.call_tool(reply["tool"], {"sessionId": "made-up"})
    assert by_session.structured_content == reply
    assert not by_data.is_error and by_data.structured_content["data"] == reply["data"]
    assert unknown.is_error and unknown.structured_content["code"] == "unknown_session"


@REVISIONS
async def test_the_app_is_linked_served_and_given_views_only_where_it_is_drawn(connect, mode):
    extension = advertise(mcp_app.EXTENSION, {"mimeTypes": [mcp_app.MIME_TYPE]})
    start = {"action": "start", "stateUpdates": DOG}
    async with connect(mode=mode, extensions=[extension], elicitation_callback=User()) as client:
        uri = (await client.list_tools()).tools[0].meta["ui"]["resourceUri"]
        assert [each.uri for each in (await client.list_resources()).resources] == [uri]
        (page,) = (await client.read_resource(uri)).contents
        assert page.mime_type == "text/html;profile=mcp-app" and "<script>" in page.text
        assert (await client.call_tool(PET, start)).meta[mcp_app.VIEW]["kind"] == "summary"
        with pytest.raises(MCPError, match="no such resource"):
            await client.read_resource("ui://heelwork/other")
    async with connect(mode=mode) as client:
        assert mcp_app.VIEW not in ((await client.call_tool(PET, start)).meta or {})
        own = {mcp_app.VIEW: True, mcp_app.IDEMPOTENCY_KEY: mode}
        first, second = [await client.call_tool(PET, start, meta=own) for _ in range(2)]
        assert first.meta[mcp_app.VIEW]["sessionId"] == second.structured_content["sessionId"]


@asynccontextmanager
async def mounted(runtime, **settings):
    """Inside another app, where Heelwork's lifespan never runs."""
    outer = FastAPI()
    outer.mount("/flows", create_app(runtime, **settings))
    async with httpx.AsyncClient(transport=httpx.ASGITransport(outer), base_url="http://localhost/flows") as http:
        yield http


async def post(http, name, arguments, headers=None):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    usual = {"Accept": "application/json", "Content-Type": "application/json", "MCP-Protocol-Version": "2025-06-18"}
    return await http.post("/mcp", content=json.dumps(message), headers=usual | (headers or {}))


def reply_of(response):
    return response.json()["result"]["structuredContent"]


async def test_mcp_takes_the_same_keys_sessions_and_headers_as_the_call(runtime, tmp_path):
    keys = tmp_path / "keys.yaml"
    ours, theirs, person = (bearer(add_key(keys, *each)) for each in [("a",), ("b",), ("c", "person", "clerk")])
    start = {"action": "start", "stateUpdates": VAN | {"pin": "1234", "more": False}, "skip": ["note"]}
    async with mounted(runtime, keys=keys) as http:
        assert [(await post(http, PET, start, each)).status_code for each in (None, bearer("x"), person)] == [
            401,
            401,
            403,
        ]
        headers = ours | {"Heelwork-Host": '{"customer": "C-1"}', "Idempotency-Key": "once"}
        first, again = [reply_of(await post(http, "rental", start, headers)) for _ in range(2)]
        assert first == again
        yes = {"action": "continue", "sessionId": first["sessionId"], "stateUpdates": {"confirmed": True}}
        for tool in ("rental", "show_summary"):
            assert reply_of(await post(http, tool, yes, theirs))["code"] == "unknown_session"
        assert (await http.post("/v1/flows/rental", json=yes, headers=ours)).json()["result"]["customer"] == "C-1"


async def test_a_page_of_another_site_cannot_call_a_server_without_keys(runtime):
    async with mounted(runtime) as http:
        assert (await post(http, PET, {"action": "start"}, {"Origin": "https://other.example"})).status_code == 403
        assert asked(reply_of(await post(http, PET, {"action": "start"}))) == ["country"]


@pytest.mark.parametrize(
    ("origin", "status"), [("https://other.example", 403), ("https://shop.example", 200), ("http://localhost", 200)]
)
async def test_a_key_does_not_lift_the_check_of_the_origin(runtime, tmp_path, origin, status):
    key = bearer(add_key(tmp_path / "keys.yaml", "a"))
    async with mounted(runtime, keys=tmp_path / "keys.yaml", origin=["https://shop.example"]) as http:
        assert (await post(http, PET, {"action": "start"}, key | {"Origin": origin})).status_code == status


@pytest.mark.parametrize(
    ("flow", "arguments"),
    [
        ("no_such_flow", {"action": "start"}),
        (PET, {}),
        (PET, None),
        (PET, [1]),
        (PET, '{"action": "sta'),
        (PET, '{"action": "start", "country": "swe"}'),
        (PET, {"action": "begin"}),
        (PET, {"action": "continue"}),
        (PET, {"action": "continue", "sessionId": 7}),
        (PET, {"action": "reset", "sessionId": "made-up", "forget": "petName"}),
        (PET, {"action": "start", "stateUpdates": 5}),
        (PET, {"action": "start", "stateUpdates": {"contry": "SWE", "copay": float("nan"), "draftId": "d"}}),
        (PET, {"action": "start", "stateUpdates": {"petName": json.loads("[" * 40 + "]" * 40)}}),
        (PET, {"action": "start", "intent": "x" * 262_144}),
    ],
    ids=lambda each: str(each)[:40],
)
async def test_a_bad_call_gets_the_same_reply_at_every_door(runtime, served, flow, arguments):
    async with httpx.AsyncClient(base_url=served.url, trust_env=False) as http:
        result = (await post(http, flow, arguments)).json()["result"]
        over_http = (await http.post(f"/v1/flows/{flow}", content=json.dumps(arguments))).json()
    replies = [result["structuredContent"], over_http, await runtime.call(flow, arguments)]
    over_mcp, *others = [reply | {"sessionId": None, "pauseId": None} for reply in replies]
    assert others == [over_mcp, over_mcp] and over_mcp["nextStep"]
    assert result["isError"] == (over_mcp["status"] == "error")


async def test_a_body_far_past_the_limit_is_refused(runtime):
    async with mounted(runtime) as http:
        response = await post(http, PET, {"action": "start", "intent": "x" * 1_000_000})
    assert (response.status_code, response.json()["code"]) == (413, "too_large")


async def test_a_chunked_body_past_the_limit_gets_the_same_refusal(runtime):
    async def chunks():
        for _ in range(100):
            yield b" " * 10_000

    async with mounted(runtime) as http:
        response = await http.post("/mcp", content=chunks(), headers={"Content-Type": "application/json"})
    assert (response.status_code, response.json()["code"]) == (413, "too_large")


async def test_requests_are_measured_under_their_own_route(runtime):
    async with mounted(runtime) as http:
        await post(http, PET, {"action": "start"})
        assert 'route="/mcp",status="200"' in (await http.get("/metrics")).text


async def test_a_waiting_reply_fits_the_output_schema(tmp_path):
    flows = load_flows(write_flow(tmp_path, "steps: [{person: review, role: clerk}, {end: done}]"))
    async with Client(FlowServer(Runtime(flows)).sdk) as client:
        assert (await call(client, "start", flow="test"))["status"] == "waiting"


def test_building_the_app_does_not_import_the_sdk():
    code = "import sys, heelwork, heelwork_api.cli; heelwork_api.create_app(heelwork.Runtime([])); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "heelwork_api.tool_routes" in modules and not {"mcp", "openai"} & set(modules)
