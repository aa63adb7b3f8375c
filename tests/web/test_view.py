"""The view, and the routes that give it. No browser is needed."""

import re
from pathlib import Path

import httpx
import pytest

from heelwork import Runtime, formats, load_flows
from heelwork.flow.language import PLACEHOLDER
from heelwork.formats.languages import catalogues
from heelwork.formats.view import view_after
from heelwork.service.identity import Identity
from heelwork_api import create_app
from heelwork_api.web import bundle
from servers import add_key, bearer
from web.other_site import HERE

PRICED = """
    fields:
      size: {enum: [small, large], default: small, label: Size}
      code: {private: true}
      price: {type: integer, currency: EUR}
      internal: {label: ""}
      site: {}
      receipt: {}
      action: {enum: [adjust, done]}
    steps:
      - ask: [code, site]
      - {id: quote, http: "POST https://shop.example/price", with: [size], sets: [price, internal, receipt]}
      - {widget: pricing, show: [price, size, code, internal, site, receipt], field: action, until: action == 'done'}
      - end: chosen
"""
QUOTE = {"price": 1250, "internal": "x", "receipt": "https://shop.example/r/1"}


def view_of(talk):
    return talk.run(view_after(talk.runtime, talk.reply, Identity()))


@pytest.fixture
def priced(scenario):
    talk = scenario(PRICED, quote=QUOTE)
    talk.start({"code": "hush", "site": "https://mine.example"})
    return talk


@pytest.fixture
async def client(tmp_path):
    key = add_key(tmp_path / "keys.yaml", "shop")
    app = create_app(Runtime(load_flows(HERE / "flows")), keys=tmp_path / "keys.yaml", open=["order"])
    transport, origin = httpx.ASGITransport(app), "http://heelwork.test"
    async with httpx.AsyncClient(transport=transport, base_url=origin, headers={"Origin": origin}) as client:
        client.key = bearer(key)
        yield client


def test_only_a_persons_own_answers_can_be_corrected(priced):
    rows = view_of(priced)["rows"]
    assert {row["name"]: "input" in row for row in rows} == {
        "price": False,
        "size": True,
        "code": True,
        "site": True,
        "receipt": False,
    }
    assert rows[0] == {"name": "price", "label": "Price", "text": "€12.50", "amount": True}


def test_an_answer_that_would_only_show_the_widget_again_is_not_offered(priced):
    assert view_of(priced)["inputs"][0]["options"] == [{"value": "done", "label": "done"}]


def test_a_private_value_is_nowhere_in_a_view(priced):
    assert "hush" not in repr(view_of(priced))


@pytest.mark.parametrize(("receipt", "links"), [(QUOTE["receipt"], [QUOTE["receipt"]]), ("javascript:alert(1)", [])])
def test_only_a_web_address_that_a_step_gave_is_a_link(scenario, receipt, links):
    talk = scenario(PRICED, quote=QUOTE | {"receipt": receipt})
    talk.start({"code": "hush", "site": "https://mine.example"})
    assert [row["link"] for row in view_of(talk)["rows"] if "link" in row] == links


def test_a_view_carries_the_pause_that_it_draws_even_beside_an_older_reply(priced):
    old = priced.reply
    newer = priced.reset({"size": "large"})
    priced.reply = old
    view = view_of(priced)
    assert (view["pauseId"], view["data"]["size"]) == (newer["pauseId"], "large")
    assert view["pauseId"] != old["pauseId"]


def test_what_a_person_is_shown_is_kept_from_the_sessions_caller(scenario):
    talk = scenario(HERE / "flows/expense")
    talk.start({"purpose": "Lunch"})
    view = view_of(talk)
    assert view["kind"] == "waiting"
    assert "for the manager alone" not in repr(view)


def test_nothing_can_be_corrected_after_a_refusal(scenario):
    talk = scenario(HERE / "flows/expense")
    talk.start({"purpose": "Lunch"})
    assert "input" in view_of(talk)["answers"][0]
    talk.reply = talk.decide("refused", "manager")
    assert "input" not in view_of(talk)["answers"][0]


def test_a_project_adds_a_language_to_the_pages_words(scenario, tmp_path):
    (folder := tmp_path / "flow0/locales/es/LC_MESSAGES").mkdir(parents=True)
    (folder / "heelwork.po").write_text('msgid "Continue"\nmsgstr "Continuar"\n')
    talk = scenario("language: es\nfields: {name: {}}\nsteps: [{ask: name}, {end: done}]")
    talk.start()
    assert view_of(talk)["words"] == {"Continue": "Continuar"}


@pytest.mark.parametrize("language", ["sv", "fr", "de"])
def test_each_catalogue_has_exactly_the_scripts_words_with_their_placeholders(language):
    files = [*bundle.FOLDER.rglob("*.js"), *Path(formats.__file__).parent.glob("*.py")]
    scripts = "".join(file.read_text("utf-8") for file in files)
    catalogue = catalogues()[language]
    assert set(catalogue) == set(re.findall(r'\bt\(\s*"([^"]+)"', scripts))
    assert all(set(PLACEHOLDER.findall(word)) == set(PLACEHOLDER.findall(said)) for word, said in catalogue.items())


def test_no_script_turns_text_into_markup_or_code():
    for file in bundle.FOLDER.rglob("*.js"):
        assert not re.search(r"HTML\b|document\.write|\beval\b|new Function", file.read_text("utf-8")), file


async def test_a_view_is_given_only_on_request(client):
    plain, viewed = [
        (await client.post(f"/v1/{at}/order", json={"action": "start"})).json() for at in ("flows", "views")
    ]
    assert viewed.keys() - plain.keys() == {"view"}


async def test_an_open_flow_is_no_way_to_another_flows_session(tmp_path):
    runtime = Runtime(load_flows(HERE / "flows"))
    id = (await runtime.call("expense", {"action": "start", "purpose": "Lunch"}))["sessionId"]
    add_key(tmp_path / "keys.yaml", "shop")
    app = create_app(runtime, keys=tmp_path / "keys.yaml", open=["order"], origin=["*"])
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://heelwork.test") as client:
        responses = [
            await client.get(f"/v1/views/order/{id}"),
            await client.get(f"/v1/views/expense/{id}"),
            await client.post("/v1/views/order", json={"action": "continue", "sessionId": id}),
            await client.post("/v1/views/order", json={"action": "nonsense", "sessionId": id}),
            await client.get("/web/inbox"),
        ]
    assert [each.status_code for each in responses] == [404, 401, 404, 400, 401]
    assert not any("Lunch" in each.text for each in responses)


async def test_a_keys_session_is_not_shown_to_a_visitor(client):
    id = (await client.post("/v1/views/order", json={"action": "start"}, headers=client.key)).json()["sessionId"]
    assert (await client.get(f"/v1/views/order/{id}", headers=client.key)).status_code == 200
    assert (await client.get(f"/v1/views/order/{id}")).status_code == 404


async def test_one_customer_is_not_shown_anothers_session_under_the_same_key(client):
    mine, theirs = (client.key | {"Heelwork-Host": f'{{"customerId": "{id}"}}'} for id in ("C-1", "C-2"))
    id = (await client.post("/v1/views/account", json={"action": "start"}, headers=mine)).json()["sessionId"]
    assert "C-1" in (await client.get(f"/v1/views/account/{id}", headers=mine)).text
    assert (await client.get(f"/v1/views/account/{id}", headers=theirs)).status_code == 403
    for action in ("continue", "nonsense"):
        reply = await client.post("/v1/views/account", json={"action": action, "sessionId": id}, headers=theirs)
        assert "view" not in reply.json()


def test_an_edges_text_is_the_views_notice(scenario):
    steps = "[{ask: name}, {goto: last, text: We skip ahead.}, {ask: age, id: last}, {end: done}]"
    talk = scenario(f"fields: {{name: {{}}, age: {{}}}}\nsteps: {steps}")
    talk.start({"name": "Ann"})
    assert view_of(talk)["notice"] == "We skip ahead."


async def test_pages_forbid_inline_code_and_framing_and_only_named_files_are_served(client):
    for path in ("/", "/inbox"):
        policy = (await client.get(path)).headers["content-security-policy"]
        assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))
    for path in ("/web/bundle.py", "/web/..%2Fapp.py", "/web/widgets/nothing.js"):
        assert (await client.get(path)).status_code == 404
    tag = (await client.get("/web/heelwork.js")).headers["etag"]
    assert (await client.get("/web/heelwork.js", headers={"If-None-Match": tag})).status_code == 304
