"""What an `http` step sends, where to, and what is logged of it."""

import json
import logging
from urllib.parse import parse_qsl, unquote

import httpx
import pytest
from httpx import Response

from heelwork import FlowError, Runtime, load_flows
from scenario import asked, rejected, write_flow
from steps.shop import FLOW, OFFER, RETRYING, SECRET, answer_with


def test_a_request_has_its_path_query_headers_and_body(scenario, shop):
    reply = scenario(FLOW).start({"name": "hat", "tags": ["a b", True, {"k": 1}]})
    assert reply["result"] == {"price": 7}
    (request,) = shop.requests
    assert (request.method, request.url.path) == ("POST", "/items/hat/price")
    assert request.url.params.multi_items() == [
        ("v", "2"),
        ("q", "hat"),
        ("tag", "a b"),
        ("tag", "true"),
        ("tag", '{"k":1}'),
    ]
    assert (request.headers["Authorization"], request.headers["Accept-Language"]) == (f"Bearer {SECRET}", "en")
    assert json.loads(request.content) == {"name": "hat"}


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_a_request_that_needs_no_body_has_none(scenario, shop, method):
    scenario(FLOW.replace("POST", method).replace("with: [name, pin]", "")).start({"name": "hat"})
    assert [(request.method, request.content) for request in shop.requests] == [(method, b"")]


@pytest.mark.parametrize(
    "name",
    [
        "a?v=3&q=1",
        "a#b",
        "a b+c",
        "50%",
        "%2e%2e",
        "a@b:1",
        "a\r\nb: c",
        "a\\b",
        "å😀",
        "...",
        "{pin}",
        "${SHOP_TOKEN}",
    ],
)
def test_a_value_stays_inside_its_segment_and_its_parameter(scenario, shop, name):
    scenario(FLOW).start({"name": name})
    (target,) = shop.targets
    _, items, segment, price = target.partition("?")[0].split("/")
    assert (items, unquote(segment), price) == ("items", name, "price")
    assert shop.requests[0].url.params.multi_items() == [("v", "2"), ("q", name)]


@pytest.mark.parametrize("name", [".", "..", "../a", "a/..", "..;a", "a\\..\\b", pytest.param("a" * 3000, id="long")])
def test_a_value_that_no_segment_can_hold_is_refused_and_not_sent(scenario, shop, name):
    reply = scenario(FLOW.replace("name: {}", "name: {pattern: '.', maxLength: 4000}")).start({"name": name})
    assert (asked(reply), rejected(reply), shop.requests) == (["name"], {"name": "invalid"}, [])


@pytest.mark.parametrize("rules", ["{}", "{maxLength: 9}", "{cases: [{when: pin != null, pattern: '/'}]}"])
def test_a_slash_is_refused_since_it_may_reach_another_route(scenario, shop, rules):
    reply = scenario(FLOW.replace("name: {}", f"name: {rules}")).start({"name": "7/refund"})
    assert (rejected(reply), shop.requests) == ({"name": "invalid"}, [])


@pytest.mark.parametrize("rules", ["{pattern: '^[0-9/]+$'}", "{enum: [7/24]}", "{choices: \"['7/24']\"}"])
def test_a_slash_that_the_fields_own_rules_allow_is_sent_escaped(scenario, shop, rules):
    scenario(FLOW.replace("name: {}", f"name: {rules}")).start({"name": "7/24"})
    assert shop.targets[0].startswith("/items/7%2F24/price")


def typed(content_type):
    return FLOW.replace("headers: {", f"headers: {{content-type: '{content_type}', ")


def test_a_form_is_sent_as_a_form(scenario, shop):
    inputs = """{a: name, b.c: "true", d: tags, e: "[1, 2]", f: pin}"""
    flow = typed("application/x-www-form-urlencoded; charset=UTF-8").replace("[name, pin]", inputs)
    scenario(flow).start({"name": "å&b=c d", "tags": [{"k": 1}, {"k": 2}]})
    (request,) = shop.requests
    assert request.headers["Content-Type"] == "application/x-www-form-urlencoded; charset=UTF-8"
    pairs = [("a", "å&b=c d"), ("b[c]", "true"), ("d[0][k]", "1"), ("d[1][k]", "2"), ("e", "1"), ("e", "2")]
    assert parse_qsl(request.content.decode()) == pairs


@pytest.mark.parametrize("kind", ["Application/JSON; charset=utf-8", "application/merge-patch+json"])
def test_json_is_sent_under_any_of_its_names(scenario, shop, kind):
    scenario(typed(kind)).start({"name": "hat"})
    (request,) = shop.requests
    assert (request.headers["Content-Type"], json.loads(request.content)) == (kind, {"name": "hat"})


@pytest.mark.parametrize("kind", ["text/xml", "multipart/form-data", "application/json; charset=latin-1", "${KIND}"])
def test_a_type_of_body_that_cannot_be_sent_does_not_load(tmp_path, kind):
    with pytest.raises(FlowError, match=r"flow\.yaml:\d+: a body is JSON or a form"):
        load_flows(write_flow(tmp_path, typed(kind)))


def test_a_request_without_a_value_for_its_path_is_not_sent(scenario, shop):
    reply = scenario(FLOW.replace("{name}", "{pin}")).start({"name": "hat"})
    assert ("no 'pin'" in reply["error"], shop.requests) == (True, [])


def test_a_query_too_long_to_send_fails_without_locking(scenario, shop):
    chat = scenario(FLOW.replace("retries: 0", "once: true"))
    assert "too long" in chat.start({"name": "hat", "tags": ["a" * 7000] * 10})["error"]
    assert chat.reset({"tags": []})["status"] == "complete"


@pytest.mark.parametrize(
    "address", ["http://{name}/a", "http://127.0.0.1:{name}/a", "${SHOP_URL}{name}", "${SHOP_URL}/a?b={name}"]
)
def test_a_flow_that_lets_a_value_out_of_the_path_does_not_load(tmp_path, address):
    with pytest.raises(FlowError, match="only stand in the URL's path"):
        load_flows(write_flow(tmp_path, FLOW.replace("${SHOP_URL}/items/{name}/price?v=2", address)))


@pytest.mark.parametrize(
    "name, value, fault",
    [
        ("SHOP_URL", "", "has no SHOP_URL"),
        ("SHOP_TOKEN", " ", "has no SHOP_TOKEN"),
        ("SHOP_URL", "127.0.0.1:8000", "must begin with"),
        ("SHOP_URL", "http://", "and a host"),
        ("SHOP_URL", "http://127.0.0.1:port", "and a host"),
        ("SHOP_URL", "http://127.0.0.1:70000", "and a host"),
        ("SHOP_URL", "example://shop", "there is no .*example.py"),
        ("SHOP_TOKEN", f"{SECRET}\nmore", "one line of ASCII"),
        ("SHOP_TOKEN", f"{SECRET}é", "one line of ASCII"),
    ],
)
def test_a_setting_that_cannot_work_stops_the_start(tmp_path, shop, monkeypatch, name, value, fault):
    monkeypatch.setenv(name, value)
    with pytest.raises(FlowError, match=rf"flow\.yaml:\d+: .*{fault}") as error:
        Runtime(load_flows(write_flow(tmp_path, FLOW)))
    assert SECRET not in str(error.value)


def test_no_setting_leaves_the_host_to_a_value(tmp_path, shop, monkeypatch):
    monkeypatch.setenv("SHOP_URL", "http:")
    with pytest.raises(FlowError, match="and a host"):
        Runtime(load_flows(write_flow(tmp_path, FLOW.replace("/items/", "//"))))


def test_settings_are_taken_as_people_type_them(scenario, shop, monkeypatch):
    monkeypatch.setenv("SHOP_URL", f"{shop.url}/api/")
    monkeypatch.setenv("SHOP_TOKEN", f"{SECRET}\n")
    scenario(FLOW).start({"name": "hat"})
    (request,) = shop.requests
    assert (request.url.path, request.headers["Authorization"]) == ("/api/items/hat/price", f"Bearer {SECRET}")


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(scenario, shop, status):
    answer_with(shop, Response(status, headers={"Location": f"{shop.url}/elsewhere"}))
    assert f"answered {status}" in scenario(RETRYING).start({"name": "hat"})["error"]
    assert len(shop.requests) == 1


def test_one_sessions_cookie_never_reaches_another(scenario, shop):
    answer_with(shop, Response(200, json=OFFER, headers={"Set-Cookie": "user=ann; Path=/"}))
    chat = scenario(FLOW)
    chat.start({"name": "hat"})
    chat.start({"name": "hat"})
    assert ["Cookie" in request.headers for request in shop.requests] == [False, False]


@pytest.mark.parametrize(
    "response", [Response(200, json=OFFER), Response(401, headers={"X-Got": SECRET}, text=SECRET), None]
)
def test_no_log_level_shows_an_address_a_secret_or_a_value(scenario, shop, caplog, response):
    answer_with(shop, response)
    caplog.set_level(logging.DEBUG)
    chat = scenario(FLOW)
    reply = chat.start({"name": "my-name", "pin": "my-pin"})
    assert len(shop.requests) == 1
    assert [word for word in (SECRET, "my-name", "my-pin", "127.0.0.1", chat.id) if word in caplog.text] == []
    assert SECRET not in str(reply)


def test_the_hosts_own_requests_are_still_logged(scenario, shop, caplog):
    caplog.set_level(logging.INFO)
    scenario(FLOW).start({"name": "hat"})
    httpx.get(f"{shop.url}/its-own")
    assert "/its-own" in caplog.text


def with_example(tmp_path, monkeypatch, source):
    monkeypatch.setenv("SHOP_URL", "example://shop")
    (write_flow(tmp_path, FLOW) / "example.py").write_text(source)
    return tmp_path


@pytest.mark.parametrize(
    "source, fault", [("def shopp(request): ...", "did you mean 'shopp'"), ("1 / 0", "ZeroDivisionError")]
)
def test_a_broken_example_stops_the_start(tmp_path, shop, monkeypatch, source, fault):
    with pytest.raises(FlowError, match=fault):
        Runtime(load_flows(with_example(tmp_path, monkeypatch, source)))


@pytest.mark.parametrize("body", ["raise ValueError(request.headers['Authorization'])", "return {}"])
def test_an_example_that_fails_is_the_flows_fault(scenario, tmp_path, shop, monkeypatch, caplog, body):
    chat = scenario(with_example(tmp_path, monkeypatch, f"def shop(request): {body}"))
    assert chat.start({"name": "hat"})["code"] == "flow_failed"
    assert "Traceback" in caplog.text
    assert SECRET not in caplog.text
