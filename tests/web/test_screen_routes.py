"""What the routes behind a screen give one signed-in customer, and keep from another."""

import httpx
import pytest

from heelwork import Runtime, load_flows
from heelwork_api import create_app
from web.other_site import HERE

VIEWS = "/v1/views/account"


@pytest.fixture
async def client():
    async def identify(request):
        return {"host": {"customerId": request.headers["X-Customer"]}}

    app = create_app(Runtime(load_flows(HERE / "flows/account")), identify=identify)
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as http:
        yield http


async def post(client, customer, path, **body):
    return (await client.post(VIEWS + path, json=body, headers={"X-Customer": customer})).json()


async def test_a_storage_key_is_one_sessions_and_only_its_customer_gets_it(client):
    first, second = [(await post(client, "C-1", "", action="start"))["view"] for _ in range(2)]
    own, other = [
        (await client.get(f"{VIEWS}/{first['sessionId']}", headers={"X-Customer": customer})).json()
        for customer in ("C-1", "C-2")
    ]
    assert own["view"]["storageKey"] == first["storageKey"] != second["storageKey"]
    assert "view" not in other


async def test_a_message_needs_its_customer_and_the_pause_on_the_screen(client):
    view = (await post(client, "C-1", "", action="start"))["view"]
    path, message = f"/{view['sessionId']}/messages", {"text": "Topic: a bill", "pauseId": view["pauseId"]}
    stranger = await post(client, "C-2", path, **message)
    assert (stranger["code"], "view" in stranger) == ("forbidden", False)
    assert (await post(client, "C-1", path, text="A bill"))["code"] == "invalid_call"
    assert (await post(client, "C-1", path, **message | {"pauseId": "old"}))["code"] == "conflict"
    assert (await post(client, "C-1", path, **message))["view"]["outcome"] == "noted"
