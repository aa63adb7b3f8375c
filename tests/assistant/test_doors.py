"""Messages over HTTP and in the terminal."""

import httpx
import pytest
from typer.testing import CliRunner

from heelwork import Runtime, load_flows
from heelwork_api import create_app
from heelwork_api.cli import app
from servers import add_key, bearer

PET = "pet_insurance_quote"


def client(**settings):
    served = create_app(Runtime(load_flows(PET, "victim_support_referrals")), **settings)
    return httpx.AsyncClient(transport=httpx.ASGITransport(served), base_url="http://test")


async def test_a_visitor_goes_on_under_a_conversations_id_in_an_ordinary_session():
    async with client() as http:
        first = (await http.post("/v1/messages", json={"text": "a cat, in Sweden", "flow": PET})).json()
        again = {"text": "no wait, a dog", "conversationId": first["conversationId"]}
        second = (await http.post("/v1/messages", json=again)).json()
        state = (await http.get(f"/v1/sessions/{first['sessionId']}")).json()["state"]
    assert second["understood"] == [
        {"field": "animalType", "label": "Animal", "text": "Dog", "words": "dog", "by": "rules"}
    ]
    assert (state["country"], state["animalType"]) == ("SWE", "dog")


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ([], 400),
        ({"text": 5}, 400),
        ({"text": "hi", "subject": "ann"}, 400),
        ({"text": "hi", "flow": "nothing"}, 404),
        ({"text": "hi", "sessionId": "nothing"}, 404),
        ({"text": "hi" * 1001}, 413),
    ],
)
async def test_a_message_that_reaches_no_session_is_an_error(body, status):
    async with client() as http:
        response = await http.post("/v1/messages", json=body)
    assert (response.status_code, response.json()["status"]) == (status, "error")


async def test_a_visitor_reaches_only_open_flows_and_a_subject_needs_no_id(tmp_path):
    key = add_key(keys := tmp_path / "keys.yaml", "shop")
    page, ann = {"Origin": "http://test"}, bearer(key) | {"Heelwork-Subject": "ann"}
    async with client(keys=keys, open=[PET]) as http:

        async def say(text, headers, **more):
            return await http.post("/v1/messages", json={"text": text, **more}, headers=headers)

        assert (await say("hello", {})).status_code == 401
        assert (await say("hello", page, flow="victim_support_referrals")).status_code == 401
        assert (await say("victim support referrals", page)).json()["reply"]["field"] == "country"
        first, second = [(await say(text, ann)).json() for text in ("insure my cat", "France")]
        assert (await say("a dog", page, sessionId=first["sessionId"])).status_code == 404
    assert first["sessionId"] == second["sessionId"] and "conversationId" not in first


@pytest.mark.parametrize("arguments", [[], [PET, "--words"], [PET]], ids=["every flow", "one flow", "with menus"])
def test_the_terminal_takes_a_sentence(arguments):
    typed = "I want to insure my cat in France\n"
    result = CliRunner().invoke(app, ["chat", *arguments, "--store=memory://"], input=typed)
    assert result.exit_code == 0 and "What is your pet's name?" in result.output
