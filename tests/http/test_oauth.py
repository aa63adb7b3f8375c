"""The server as an OAuth resource server, against an issuer on loopback."""

import asyncio
import hmac
import json
import socket
import time
from contextlib import asynccontextmanager
from types import SimpleNamespace

import httpx
import jwt
import pytest
import uvicorn
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from jwt.utils import base64url_encode
from mcp import Client
from starlette.applications import Starlette
from starlette.routing import Mount

from heelwork import Runtime, load_flows
from heelwork_api import create_app
from heelwork_api.http import issuer as issuers
from local_issuer import LocalIssuer
from scenario import write_flow
from servers import bearer

HOME = "https://flows.example"
RESOURCE = f"{HOME}/mcp"
METADATA = f'resource_metadata="{HOME}/.well-known/oauth-protected-resource/mcp"'
START = {"action": "start"}


@pytest.fixture
def issuer(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with LocalIssuer() as issuer:
        yield issuer


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(issuers, "monotonic", lambda: clock.now)
    return clock


@pytest.fixture
def guarded(serve, issuer):
    return lambda **settings: serve(oauth_issuer=issuer.name, public_url=HOME, **settings)


async def status(http, token):
    return (await http.get("/v1/sessions", headers=bearer(token))).status_code


@asynccontextmanager
async def mounted(runtime, **settings):
    """Serves an app under a prefix, and gives its MCP address."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/help"
        app = Starlette(routes=[Mount("/help", create_app(runtime, public_url=url, **settings))])
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield f"{url}/mcp"
        finally:
            server.should_exit = True
            await serving


@pytest.mark.parametrize(("mode", "opened"), [("legacy", []), ("2026-07-28", []), ("2026-07-28", ["wide"])])
async def test_a_real_client_finds_the_issuer_signs_in_and_needs_no_session_id(runtime, issuer, mode, opened):
    oauth = pytest.importorskip("mcp.client.oauth")
    visits = []

    async def browse(url):
        async with httpx.AsyncClient(follow_redirects=True) as browser:
            await browser.get(url)

    async def open_url(url):
        visits.append(asyncio.create_task(browse(url)))

    auth = oauth.BrowserAuth("a test", open_url=open_url)
    async with (
        mounted(runtime, oauth_issuer=issuer.name, oauth_scope=["flows"], open=opened) as url,
        Client(url, auth=auth, mode=mode) as client,
    ):
        assert "booking" in {tool.name for tool in (await client.list_tools()).tools}
        assert len(visits) == (0 if opened else 1)
        started = (await client.call_tool("booking", START)).structured_content
        reply = (await client.call_tool("booking", {"action": "continue", "name": "Ann"})).structured_content
    await asyncio.gather(*visits)
    assert (reply["sessionId"], len(visits)) == (started["sessionId"], 1)
    session = await runtime.session(reply["sessionId"], caller=f"oauth:{issuer.name}", subject="ann")
    assert session["state"] == {"name": "Ann"}


async def test_a_refusal_leads_to_the_metadata_and_names_the_scope(guarded, issuer):
    http = await guarded(oauth_scope=["flows"])
    for headers, code, error in [
        ({}, 401, ""),
        (bearer("nonsense"), 401, 'error="invalid_token", '),
        (bearer(issuer.token(RESOURCE, scope="email flowsx")), 403, 'error="insufficient_scope", '),
    ]:
        response = await http.post("/mcp", json={}, headers=headers)
        assert response.status_code == code
        assert response.headers["WWW-Authenticate"] == f'Bearer {error}{METADATA}, scope="flows"'
    assert (await http.get("/.well-known/oauth-protected-resource/mcp")).json() == {
        "resource": RESOURCE,
        "authorization_servers": [issuer.name],
        "scopes_supported": ["flows"],
        "bearer_methods_supported": ["header"],
    }
    assert await status(http, issuer.token(RESOURCE, scp=["flows"])) == 200


async def test_a_token_counts_only_if_it_is_the_issuers_for_this_server_and_in_time(guarded, issuer):
    http, now = await guarded(), time.time()
    assert await status(http, issuer.token([RESOURCE, "another"])) == 200
    for audience in ("https://other.example/mcp", f"{RESOURCE}/more", HOME, None):
        assert await status(http, issuer.token(audience)) == 401
    faults = [{"iss": "https://other.example"}, {"iss": issuer.name[:-1]}, {"iss": None}, {"exp": now - 60}]
    faults += [{"exp": None}, {"nbf": now + 60}, {"sub": None}, {"sub": ""}, {"sub": 7}, {"exp": [1]}]
    faults += [{"cnf": {"jkt": "a-key"}}, {"cnf": {"x5t#S256": "a-certificate"}}]
    for fault in faults:
        assert await status(http, issuer.token(RESOURCE, **fault)) == 401, fault


async def test_a_refused_token_is_told_what_it_should_have_had(guarded, issuer):
    http = await guarded()
    for token, reason in [
        (issuer.token(f"{RESOURCE}/"), f"its audience is not {RESOURCE}."),
        (issuer.token(RESOURCE, iss=f"{issuer.name}/"), f"its issuer is not {issuer.name}."),
        (issuer.token(RESOURCE, sub=7), "its sub is no text."),
    ]:
        assert (await http.get("/v1/sessions", headers=bearer(token))).json()["error"].endswith(reason)


def by_hand(issuer, header, secret):
    """A token that PyJWT would refuse to make."""
    signed = b".".join(base64url_encode(json.dumps(part).encode()) for part in (header, issuer.claims(RESOURCE)))
    return (signed + b"." + (base64url_encode(hmac.digest(secret, signed, "sha256")) if secret else b"")).decode()


async def test_a_token_cannot_choose_how_it_is_checked(guarded, issuer):
    issuer.rotate("rsa", "RS256")
    issuer.published.append({"kty": "oct", "kid": "shared", "k": base64url_encode(b"s" * 32).decode()})
    public = issuer.private["rsa"][0].public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    http = await guarded()
    assert await status(http, issuer.token(RESOURCE)) == 200
    issuer.rotate("unpublished", "RS256")
    issuer.published.pop()
    for token in (
        by_hand(issuer, {"alg": "HS256", "kid": "rsa"}, public),
        by_hand(issuer, {"alg": "HS256", "kid": "shared"}, b"s" * 32),
        by_hand(issuer, {"alg": "none", "kid": "rsa"}, None),
        by_hand(issuer, {"alg": ["RS256"], "kid": ["rsa"]}, None),
        issuer.token(RESOURCE, kid="rsa"),
        issuer.token(RESOURCE, kid="first"),
    ):
        assert await status(http, token) == 401


async def test_an_rsa_key_takes_the_algorithm_that_it_names_or_else_any_of_rsas(guarded, issuer):
    issuer.rotate("unnamed", "PS256")
    issuer.published.append(issuer.published[-1] | {"kid": "named", "alg": "RS256"})
    http = await guarded()
    assert [await status(http, issuer.token(RESOURCE, kid=kid)) for kid in ("unnamed", "named")] == [200, 401]


async def test_keys_of_different_types_may_share_an_id(guarded, issuer):
    by_curve = issuer.token(RESOURCE)
    issuer.rotate("first", "RS256")
    http = await guarded()
    assert [await status(http, token) for token in (by_curve, issuer.token(RESOURCE))] == [200, 200]


async def test_a_new_key_is_fetched_and_a_withdrawn_one_ends(guarded, issuer, clock):
    http, old = await guarded(), issuer.token(RESOURCE)
    assert await status(http, old) == 200
    issuer.rotate("second")
    clock.now += issuers.COOLDOWN + 1
    new = issuer.token(RESOURCE)
    assert [await status(http, token) for token in (new, old)] == [200, 200]
    del issuer.published[0]
    clock.now += issuers.REFRESH + 1
    assert [await status(http, token) for token in (old, new)] == [401, 200]
    assert await status(http, jwt.encode(issuer.claims(RESOURCE), *issuer.private["second"])) == 200


async def test_unknown_keys_cause_one_fetch_for_each_cooldown(guarded, issuer, clock):
    http = await guarded()
    for fetches in (1, 2):
        tokens = [issuer.token(RESOURCE, kid=f"unknown {number}") for number in range(20)]
        assert set(await asyncio.gather(*(status(http, token) for token in tokens))) == {401}
        assert issuer.key_fetches == fetches
        clock.now += issuers.COOLDOWN + 1


async def test_known_keys_outlast_a_short_outage_and_no_token_is_blamed_for_a_long_one(guarded, issuer, clock):
    http, token, working = await guarded(), issuer.token(RESOURCE), issuer.answer
    assert await status(http, token) == 200
    issuer.answer = lambda _: None
    for seconds, expected in ((issuers.REFRESH + 1, 200), (issuers.OUTAGE, 503)):
        clock.now += seconds
        before = len(issuer.requests)
        assert [await status(http, token) for _ in range(3)] == [expected] * 3
        assert len(issuer.requests) == before + 1
    issuer.answer = working
    clock.now += issuers.COOLDOWN + 1
    assert await status(http, token) == 200


async def test_an_openid_issuer_with_a_path_and_its_own_audience_is_understood(guarded, issuer):
    issuer.name, issuer.metadata_path = f"{issuer.url}/tenant/", "/tenant/.well-known/openid-configuration"
    http = await guarded(oauth_audience="api://flows")
    assert [await status(http, issuer.token(each)) for each in ("api://flows", RESOURCE)] == [200, 401]


async def test_keys_that_only_the_openid_metadata_names_are_found(guarded, issuer):
    oauth_path, answer = issuer.metadata_path, issuer.answer
    issuer.metadata_path, without_keys = "/.well-known/openid-configuration", {"issuer": issuer.name}
    issuer.answer = lambda sent: httpx.Response(200, json=without_keys) if sent.url.path == oauth_path else answer(sent)
    assert await status(await guarded(), issuer.token(RESOURCE)) == 200


@pytest.mark.parametrize(
    ("override", "logged"), [({"issuer": "https://other.example"}, "calls itself"), ({"jwks_uri": None}, "jwks_uri")]
)
async def test_metadata_that_cannot_be_trusted_is_named_in_the_log(guarded, issuer, override, logged, caplog):
    issuer.overrides = override
    assert await status(await guarded(), issuer.token(RESOURCE)) == 503
    assert logged in caplog.text and issuer.key_fetches == 0


async def test_a_token_is_only_its_own_subject_and_keys_still_work(guarded, issuer, keys, key_file):
    http, ann, bo = await guarded(keys=key_file), issuer.token(RESOURCE), issuer.token(RESOURCE, sub="bo")
    path = f"/v1/sessions/{(await http.call('booking', 'start', key=ann))['sessionId']}"
    as_ann = {"Heelwork-Subject": "ann"}
    callers = [bearer(ann), bearer(bo), bearer(bo) | as_ann, bearer(keys["agent"]) | as_ann]
    assert [(await http.get(path, headers=each)).status_code for each in callers] == [200, 404, 403, 404]
    assert [(await http.get(each, headers=bearer(ann))).status_code for each in ("/v1/inbox", "/metrics")] == [401] * 2


async def test_a_flow_reads_the_tokens_sub_as_a_value_from_the_host(connect, issuer, tmp_path):
    flows = load_flows(write_flow(tmp_path / "f", "fields: {sub: {from: host}}\nsteps: [{end: known, result: [sub]}]"))
    http = await connect(create_app(Runtime(flows), oauth_issuer=issuer.name, public_url=HOME))
    assert (await http.call("test", "start", key=issuer.token(RESOURCE)))["result"] == {"sub": "ann"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"oauth_issuer": "https://id.example"}, "needs --public-url"),
        ({"oauth_issuer": "http://id.example", "public_url": HOME}, "must begin with https://"),
        ({"oauth_scope": ["flows"]}, "need --oauth-issuer"),
    ],
)
def test_a_half_made_set_up_does_not_start(settings, message):
    with pytest.raises(ValueError, match=message):
        create_app(Runtime([]), **settings)
