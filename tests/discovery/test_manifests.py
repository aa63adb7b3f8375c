"""agent.json, llms.txt, SolverManifests and the list of flows."""

import json
import re
import shutil
from datetime import date, timedelta

import httpx
import jsonschema
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from discovery.records import GONE, INN, inn, saved
from docs import blocks
from heelwork import FlowError, Runtime, load_flows
from heelwork.standards.bookable.check import check_record
from heelwork_api import cli, create_app
from heelwork_api.http.routes.discovery import AgentManifest
from scenario import write_flow
from servers import Serving, add_key

LOAN = """
    flow: Small-Loan
    title: Small loan
    capabilities: [lend]
    persona: A careful clerk.
    fields:
      amount: {type: integer, currency: EUR}
      due: {format: date}
      agreed: {type: boolean}
      score: {type: integer}
      loanId: {}
    steps:
      - ask: [amount, due]
      - {http: "POST ${BUREAU:-https://internal.example}/score", with: [amount], sets: [score], pure: true}
      - {confirm: agreed, show: [amount, due]}
      - {person: approval, role: underwriter, show: [amount]}
      - {id: pay, http: "POST ${BANK:-https://internal.example}/pay", with: [amount], sets: [loanId], once: true}
      - {end: paid, result: [loanId, amount]}
"""
POLL = """
    flow: small_loan
    title: "Poll](https://elsewhere.example) <b>\\n## Flows"
    fields: {colour: {enum: [red, blue]}}
    steps: [{ask: colour}, {end: counted}]
"""
HOSTED = """
    flow: hosted
    fields: {customer: {from: host}}
    steps: [{end: greeted}]
"""


@pytest.fixture
def serving(tmp_path):
    def make(*texts, **settings):
        flows = load_flows(*(write_flow(tmp_path / f"flow{index}", text) for index, text in enumerate(texts)))
        return TestClient(create_app(Runtime(flows), **settings))

    return make


def actions(client, path="/.well-known/agent.json", **request):
    return {action["flow"]: action for action in client.get(path, **request).json()["actions"]}


def test_a_manifest_is_worked_out_from_the_flow(serving):
    client = serving(LOAN)
    response = client.get("/v1/flows/Small-Loan/manifest")
    manifest, cost = response.json(), response.json()["cost_model"]
    assert (manifest["solver_id"], manifest["capabilities"]) == ("Small-Loan", ["lend"])
    assert manifest["persona"] == "A careful clerk."
    assert manifest["input_types"] == ["amount:money", "due:date", "agreed:boolean"]
    assert manifest["output_types"] == ["refused:outcome", "paid:outcome", "loanId:string", "amount:money"]
    assert [(each["side_effect"], each["irreversible"]) for each in manifest["tools"]] == [(False, False), (True, True)]
    assert [(each["kind"], each["name"], each.get("role")) for each in manifest["constraints"]] == [
        ("confirmation", "agreed", None),
        ("person", "approval", "underwriter"),
        ("irreversible", "pay", None),
    ]
    assert (cost["calls"], cost["side_effects"]) == ({"fewest": 3, "most": 5}, 1)
    assert cost["definition_bytes"] == len(client.get("/v1/flows/Small-Loan/tool?format=openai").content)
    assert "internal.example" not in response.text and "BUREAU" not in response.text
    assert client.get("/v1/flows/other/manifest").json()["code"] == "unknown_flow"


def test_a_change_to_a_flow_is_a_new_version(serving):
    texts = (LOAN, LOAN, LOAN.replace("[lend]", "[lend, advise]"))
    first, again, changed = (serving(text).get("/v1/flows/Small-Loan/manifest").json()["version"] for text in texts)
    assert first == again != changed


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("", ["Small-Loan", "small_loan"]),
        ("capability=&type=", ["Small-Loan", "small_loan"]),
        ("capability=LEND", ["Small-Loan"]),
        ("capability=lend&capability=advise", []),
        ("input_type=enum", ["small_loan"]),
        ("input_type=due:date", ["Small-Loan"]),
        ("output_type=date", []),
        ("output_type=counted", ["small_loan"]),
        ("type=date&type=loanId", ["Small-Loan"]),
        ("capability=lend&type=enum", []),
    ],
)
def test_flows_are_selected_by_capability_and_type(serving, query, found):
    assert [flow["id"] for flow in serving(LOAN, POLL).get(f"/v1/flows?{query}").json()["flows"]] == found


def test_each_flow_is_an_action_that_claims_no_more_than_it_does(serving):
    client = serving(LOAN, POLL)
    manifest = client.get("/.well-known/agent.json").json()
    AgentManifest.model_validate(manifest)
    loan, poll = manifest["actions"]
    assert (loan["id"], poll["id"]) == ("small_loan_", "small_loan")
    assert (loan["safe_to_hand_to_user"], poll["safe_to_hand_to_user"]) == (False, True)
    assert loan["attestation"] == "http://testserver/inbox" and "attestation" not in poll
    assert "In Small-Loan, a person decides at approval (role underwriter)" in manifest["attestation_model"]
    assert "Nobody signs in small_loan." in manifest["attestation_model"]
    assert [client.get(loan[key]).status_code for key in ("url", "docs", "attestation")] == [200] * 3
    call = {"action": "start", "stateUpdates": {"colour": "red"}}
    jsonschema.validate(call, poll["body_schema"])
    jsonschema.validate(reply := client.post(poll["endpoint"], json=call).json(), poll["returns"])
    assert reply["outcome"] == "counted"


def test_a_site_without_person_steps_says_that_nobody_signs(serving):
    assert serving(POLL).get("/.well-known/agent.json").json()["attestation_model"].startswith("Nobody signs.")


@pytest.mark.parametrize("origin", [None, [], ["https://site.example"], ["*"]])
def test_auth_is_none_exactly_where_an_agent_gets_in_without_a_key(serving, tmp_path, origin):
    add_key(tmp_path / "keys", "a")
    settings = {} if origin is None else {"keys": tmp_path / "keys", "open": ["small_loan"], "origin": origin}
    client = serving(LOAN, POLL, HOSTED, **settings)
    for action in actions(client).values():
        assert (action["auth"] == "none") == client.post(action["endpoint"], json={"action": "start"}).is_success


def test_addresses_come_from_the_public_url_or_the_bound_address_and_never_the_host_header(serving):
    def endpoint(client):
        return actions(client, headers={"Host": "elsewhere.example"})["small_loan"]["endpoint"]

    assert endpoint(serving(POLL)) == "http://testserver/v1/flows/small_loan"
    assert endpoint(serving(POLL, public_url="https://a.example/b/")) == "https://a.example/b/v1/flows/small_loan"


def test_a_mounted_app_gives_addresses_under_its_prefix(serving):
    outer = FastAPI()
    outer.mount("/help", serving(POLL).app)
    client = TestClient(outer)
    action = actions(client, "/help/.well-known/agent.json")["small_loan"]
    assert client.post(action["endpoint"], json={"action": "start"}).json()["status"] == "interrupt"
    links = re.findall(r"(?<!\\)\]\((.*?)\)", client.get("/help/llms.txt").text)
    assert len(links) == 5 and all(client.get(link).status_code in (200, 405) for link in links)


def test_llms_txt_keeps_its_shape_whatever_a_title_holds(serving):
    lines = [line for line in serving(POLL).get("/llms.txt").text.splitlines() if line]
    assert [line for line in lines if line.startswith("#")] == ["# Heelwork", "## Flows", "## Interfaces"]
    assert lines[1].startswith("> ")
    assert lines[lines.index("## Flows") + 1].startswith(r"- [Poll\](https://elsewhere.example) \<b> ## Flows](http://")


def test_the_manuals_site_file_is_published_with_its_record(serving, tmp_path):
    shutil.copy(INN, tmp_path)
    site = tmp_path / "site.yaml"
    site.write_text(blocks("docs/discovery.md", "yaml")[0].replace("phi_allowed: []", "phi_allowed: [small_loan]"))
    manifest = serving(LOAN, POLL, site=site).get("/.well-known/agent.json").json()
    assert (manifest["name"], manifest["care"], manifest["facts"]) == ("Lapwing Inn", False, {"rooms": 3})
    assert manifest["brands"] == [{"name": "Lapwing Taproom", "url": "https://taproom.example/", "role": "restaurant"}]
    assert manifest["pollen"]["accepts"] == ["walk_length"] and manifest["job"].startswith("Find a guest")
    assert [action["phi_allowed"] for action in manifest["actions"]] == [False, True]
    assert manifest["bookable"] == json.loads(INN.read_text())["bookable"]
    assert check_record(saved(tmp_path, manifest))[0] == []


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("name: A\nsumary: B", "site.yaml:2: unknown key 'sumary': did you mean 'summary'"),
        ("publisher:\n  name: A\n  url: inn.example", "site.yaml:3: publisher: write a web address"),
        ("brands: [{name: A}]", "site.yaml:1: 'url' is missing"),
        ("pollen: {sends: [Not Valid]}", "site.yaml:1: pollen: "),
        ("phi_allowed: [small_lone]", "did you mean 'small_loan'"),
        ("format: 2", "site.yaml:1: format: "),
        ("bookable: source.json", "bookable.fit is missing"),
    ],
)
def test_a_faulty_site_file_stops_the_start(serving, tmp_path, text, fault):
    saved(tmp_path, inn({"fit": GONE}))
    (tmp_path / "site.yaml").write_text(text)
    with pytest.raises(FlowError, match=re.escape(fault)):
        serving(POLL, site=tmp_path / "site.yaml")


def test_the_manuals_bookable_commands_run(tmp_path, monkeypatch):
    shutil.copy(INN, tmp_path)
    monkeypatch.chdir(tmp_path)
    for command in blocks("docs/bookable.md", "sh")[0].splitlines():
        result = CliRunner().invoke(cli.app, command.split()[1:])
        assert result.exit_code == 0, result.output


def test_a_client_with_only_the_servers_address_finds_a_flow_and_finishes_it(tmp_path):
    days = (str(date.today() + timedelta(ahead)) for ahead in (7, 9))

    def answer(question):
        """By the reply alone: the client knows no field."""
        schema = question["fieldSchema"]
        if "values" in schema:
            return schema["values"][0]
        if "YYYY-MM-DD" in schema.get("description", ""):
            return next(days)
        return {"boolean": True, "number": 2}.get(schema["type"], "robin@example.com")

    example = {}
    exec(blocks("docs/discovery.md", "python")[0], example)
    with Serving(cwd=tmp_path) as server:
        endpoint, reply = example["start_a_booking"](server.url)
        for _ in range(10):
            if reply["status"] in ("interrupt", "widget"):
                updates = {question["field"]: answer(question) for question in reply.get("questions", [reply])}
                call = {"action": "continue", "sessionId": reply["sessionId"], "stateUpdates": updates}
                reply = httpx.post(endpoint, json=call, timeout=60).json()
    assert reply.get("outcome") == "booked" and reply["result"]["reference"], reply
