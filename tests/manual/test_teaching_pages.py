"""The tutorial, the concepts and the how-to pages, run from their own blocks."""

import asyncio
import json
import os
import re
import runpy
import shlex
import shutil
import time
from pathlib import Path

import httpx
import pytest
from fastapi.testclient import TestClient
from standardwebhooks import Webhook

from docs import ROOT, bash, blocks, quoted_output
from heelwork import Runtime, load_flows
from heelwork_api.app import build_app
from loopback import Loopback
from manual.reader import follow, heelwork, run
from scenario import asked, rejected, shown, write_flow
from servers import Serving, add_key, bearer

PARTY = {"guests": 16, "day": "2099-06-05", "menu": "fish"}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("HEELWORK_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def table():
    heelwork("heelwork init table")
    return Path("table")


@pytest.fixture
def serve(monkeypatch):
    """The app that a `heelwork serve` line would run, and a client that is one of its own pages."""

    def client(command):
        launched = []
        monkeypatch.setattr("heelwork_api.launch.launch", launched.append)
        heelwork(command)
        (settings,) = launched
        app = build_app(Runtime(load_flows(*settings.paths)), settings)
        return TestClient(app, headers={"Origin": "http://testserver"})

    return client


def call(client, flow, action, updates=None, session=None):
    body = {"action": action, "sessionId": session and session["sessionId"], "stateUpdates": updates}
    return client.post(f"/v1/flows/{flow}", json=body).json()


def send(client, request):
    """Sends an `http` block."""
    head, body = request.split("\n\n")
    line, *headers = head.splitlines()
    return client.request(*line.split(), headers=dict(each.split(": ") for each in headers), content=body).json()


def approve(client, prefix=""):
    (item,) = client.get(f"{prefix}/v1/inbox").json()["items"]
    decision = {"pauseId": item["pauseId"], "outcome": "done"}
    return item, client.post(f"{prefix}/v1/sessions/{item['sessionId']}/decisions", json=decision).json()


def test_a_newcomers_way_is_under_three_thousand_words():
    pages = ("README.md", "docs/tutorial.md", "docs/concepts.md")
    assert sum(len((ROOT / page).read_text("utf-8").split()) for page in pages) < 3000


def test_the_tutorial_goes_as_it_says(tmp_path):
    follow(page := "docs/tutorial.md")
    serve, calls = blocks(page, "sh")
    with Serving(re.match(r"heelwork serve (\S+) --port", serve)[1], cwd=tmp_path) as server:
        printed = bash(f"url={server.url}\n{calls}", tmp_path)
    assert printed.splitlines() == quoted_output(calls)


def test_the_booking_behaves_as_the_concepts_say(table, scenario):
    chat = scenario(table)
    assert asked(chat.start({"guests": 8, "day": "2026-06-01"})) == ["menu"]
    assert rejected(chat.say({"menu": "fish", "confirmed": True})) == {"confirmed": "not_shown"}
    reply = chat.say({"confirmed": True, "guests": 4})
    assert (shown(reply), reply["cleared"], chat.sent) == ("confirmed", ["menu"], [])
    assert "We are closed on Mondays" in json.dumps(chat.say({"confirmed": True}))
    assert not rejected(chat.say({"day": "2026-06-05", "guests": 5}))
    assert chat.say({"confirmed": True})["outcome"] == "booked"
    assert rejected(chat.reset({"guests": 6})) == {"guests": "locked"}


def test_a_payment_is_charged_under_one_key_and_settled_by_its_event(serve, monkeypatch):
    follow(page := "docs/how-to/take-a-payment.md")
    key, answers = add_key("keys.yaml", "provider", "service"), iter([None, httpx.Response(200)])
    with Loopback(lambda _: next(answers)) as provider:
        monkeypatch.setenv("PAYMENTS_URL", provider.url)
        with serve("heelwork serve gift --keys keys.yaml --open gift") as client:
            session = call(client, "gift", "start", {"amount": "€25"})
            call(client, "gift", "continue", {"agreed": True}, session)
            first, again = ((each.headers["Idempotency-Key"], json.loads(each.content)) for each in provider.requests)
            assert first == again and first[1]["cents"] == 2500
            event = blocks(page, "http")[0].replace("REFERENCE", first[1]["reference"]).replace("SERVICE_KEY", key)
            assert send(client, event)["received"]
            assert call(client, "gift", "continue", None, session)["outcome"] == "sold"


def test_a_manager_approves_with_the_key_that_the_page_makes(table, serve):
    follow(page := "docs/how-to/have-a-manager-approve.md")
    add, command = blocks(page, "sh")[0].splitlines()
    key = heelwork(add).stdout.strip()
    with serve(command) as client:
        session = call(client, "table", "start", PARTY)
        assert call(client, "table", "continue", {"confirmed": True}, session)["status"] == "waiting"
        client.headers.update(bearer(key))
        assert approve(client)[1]["outcome"] == "booked"


def test_the_sign_in_takes_a_refund_from_a_customer_to_a_manager():
    Path("app.py").write_text(blocks("docs/how-to/connect-your-sign-in.md", "python")[0])
    with TestClient(runpy.run_path("app.py")["app"]) as client:

        def as_customer(action, **updates):
            client.cookies["session"] = "cookie-1"
            return client.post("/help/v1/flows/order_refund", json={"action": action, "stateUpdates": updates}).json()

        assert client.get("/help/v1/sessions").status_code == 401
        assert as_customer("start", order="A-1077", reason="damaged")["status"] == "widget"
        as_customer("continue", confirmed=True)
        client.cookies["session"] = "cookie-2"
        assert approve(client, "/help")[0]["data"]["customerId"] == "c-1001"
        assert as_customer("continue")["step"] == "refund_settled"


def test_the_named_site_reaches_the_open_flow_and_no_other(serve):
    """tests/web/test_element.py puts the page's tags in a browser."""
    add, command = blocks("docs/how-to/add-the-chat-to-a-site.md", "sh")[0].splitlines()
    heelwork(add)
    with serve(command) as client:
        client.headers["Origin"] = site = "https://www.example.com"
        reply = client.post("/v1/views/pet_insurance_quote", json={"action": "start"})
        assert (reply.json()["field"], reply.headers["Access-Control-Allow-Origin"]) == ("country", site)
        assert call(client, "clinic_booking", "start")["code"] == "unauthorized"


def test_typed_words_are_read_in_the_terminal_a_dialogue_and_a_request(table, serve):
    follow(page := "docs/how-to/let-users-type.md")
    with serve("heelwork serve table") as client:
        answer = send(client, blocks(page, "http")[0])
    assert "Guests: 2" in answer["text"] and answer["conversationId"]


def test_a_new_version_is_compared_with_the_live_one():
    follow("docs/how-to/deploy-a-new-version.md")


SHOWN_ID = "B06cIv2HBDaGEWDV78sa5g"
ORDER = """\
flow: order
fields: {item: {}}
steps:
  - ask: item
  - {id: charge, http: "POST ${SHOP_URL}/charges", with: [item], once: true}
  - {id: ship, http: "POST ${SHOP_URL}/parcels", with: [item], once: true}
  - end: shipped
"""


def test_a_stuck_order_is_found_explained_and_sent_on(monkeypatch):
    write_flow(Path("order"), ORDER)
    statuses = iter([200, 401, 200])
    with Loopback(lambda _: httpx.Response(next(statuses))) as shop:
        monkeypatch.setenv("SHOP_URL", shop.url)
        id = asyncio.run(order_a_lamp())
        for block in blocks("docs/how-to/find-out-what-happened.md", "console"):
            run(block.replace(SHOWN_ID, id))
    assert shop.targets == ["/charges", "/parcels", "/parcels"]


async def order_a_lamp():
    async with Runtime(load_flows("order"), "sqlite:///.heelwork/sessions.db") as runtime:
        reply = await runtime.call("order", {"action": "start", "item": "lamp"}, subject="user-17")
    return reply["sessionId"]


def test_the_production_server_books_signs_its_events_and_is_watched(table, redis_server, tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not on PATH")
    follow(page := "docs/how-to/go-to-production.md")
    secrets, command = blocks(page, "sh")
    agent, monitor, secret = bash(f"{secrets}echo $agent $monitor $HEELWORK_WEBHOOK_SECRET", tmp_path).split()
    with Loopback(lambda _: httpx.Response(204)) as host:
        ours = {"redis://localhost": redis_server.url, "https://app.example.com/events": host.url}
        arguments = [ours.pop(each, each) for each in shlex.split(command.replace("\\\n", ""))[2:]]
        assert not ours
        with Serving(*arguments, cwd=tmp_path, env={"HEELWORK_WEBHOOK_SECRET": secret}) as server:
            assert server.http.get("/readyz").status_code == 200
            id = server.call("table", "start", PARTY, key=agent)["sessionId"]
            server.call("table", "continue", {"confirmed": True}, key=agent, sessionId=id)
            assert "heelwork_stuck_sessions" in server.http.get("/metrics", headers=bearer(monitor)).text
            deadline = time.monotonic() + 60
            while not host.requests and time.monotonic() < deadline:
                time.sleep(0.02)
    event = Webhook(secret).verify(host.requests[0].content, dict(host.requests[0].headers))
    assert event["data"]["outcome"] == "booked"
