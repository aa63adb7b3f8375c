"""The MCP Apps resource, under a host that follows the specification and uses the real client and server."""

import json

import pytest
from playwright.async_api import expect

from web.visitor import MARKUP, chromium_only, whole_quote

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def in_a_host(visit, site, flow, arguments, **context):
    visitor = await visit(f"{site.url}/host.html")
    await visitor.page.evaluate("given => modelCalls(...given)", [flow, arguments, context])
    await visitor.page.wait_for_function("heard.some(({ method }) => method === 'ui/notifications/size-changed')")
    visitor.screen = visitor.page.frames[-1]
    return visitor


async def heard(visitor, method):
    await visitor.page.wait_for_function("name => heard.some(({ method }) => method === name)", arg=method)
    return [each["params"] for each in await visitor.page.evaluate("heard") if each.get("method") == method]


@chromium_only
async def test_a_quote_is_made_in_the_card_and_the_model_is_told(visit, site):
    visitor = await in_a_host(visit, site, "pet_insurance_quote", {"action": "start"})
    await whole_quote(visitor, MARKUP)
    await visitor.finds_it_accessible()

    await visitor.screen.get_by_role("link").click()
    assert (await heard(visitor, "ui/open-link"))[0]["url"].startswith("https://insurer.example/quotes/")
    text = (await heard(visitor, "ui/update-model-context"))[-1]["content"][0]["text"]
    reply = json.loads(text[text.index("{") :])
    assert (reply["outcome"], reply["result"]["copay"]) == ("quoted", 0.4)
    assert "- reset: copay = 0.4 (widget)" in text
    assert await visitor.screen.evaluate("document.body.scrollHeight - innerHeight") <= 0


async def test_the_card_takes_the_hosts_look_and_answers_its_requests(visit, site):
    styles = {"variables": {"--color-background-primary": "light-dark(#fffff0, #101020)"}}
    visitor = await in_a_host(visit, site, "order", {"action": "start"}, theme="dark", styles=styles)
    await expect(visitor.find(".card")).to_have_css("background-color", "rgb(16, 16, 32)")
    for message in (
        {"method": "ui/notifications/host-context-changed", "params": {"theme": "light"}},
        {"id": 1, "method": "constructor"},
        {"id": 2, "method": "ui/resource-teardown", "params": {}},
    ):
        await visitor.page.evaluate("message => post(message)", message)
    await expect(visitor.find(".card")).to_have_css("background-color", "rgb(255, 255, 240)")
    await visitor.page.wait_for_function("heard.some((message) => message.result)")
    unknown, teardown = [each for each in await visitor.page.evaluate("heard") if "method" not in each]
    assert (unknown["error"]["code"], teardown) == (-32601, {"jsonrpc": "2.0", "id": 2, "result": {}})


@chromium_only
async def test_a_call_that_the_host_drops_is_tried_again_and_a_flows_widget_is_drawn(visit, site):
    visitor = await in_a_host(visit, site, "order", {"action": "start", "flavour": "lemon"})
    await visitor.page.route("**/mcp-client", lambda route: route.abort(), times=1)
    await visitor.press("Continue", "Try again", "Confirm", "Five stars for lemon </script>")
    assert (await visitor.rows())["Stars"] == "5"
    dropped, again, *_ = await heard(visitor, "tools/call")
    assert dropped == again


@chromium_only
async def test_an_old_card_changes_nothing_and_the_model_hears_no_private_value(visit, site):
    visitor = await in_a_host(visit, site, "note", {"action": "start"})
    await visitor.answer({"Name?": "Ann", "Note? (optional)": "secret words"})
    told = (await heard(visitor, "ui/update-model-context"))[-1]["content"][0]["text"]
    assert '- continue: name = "Ann", note = ••• (widget)' in told and "secret" not in told
    session = (await heard(visitor, "tools/call"))[0]["arguments"]["sessionId"]
    await site.runtime.call("note", {"action": "continue", "sessionId": session, "ok": True})
    await visitor.press("Change: Name")
    await visitor.answer({"Name?": "Bo"}, then="Save")
    await visitor.sees("This has changed in the meantime.", ".notice")
    await visitor.sees("It did not work.")
    assert (await site.runtime.session(session))["reply"]["result"] == {"name": "Ann"}


async def test_a_call_that_made_no_session_takes_no_room(visit, site):
    visitor = await in_a_host(visit, site, "order", {"action": "continue", "sessionId": "gone"})
    await visitor.page.wait_for_function("heard.at(-1).params.height === 0")
    await expect(visitor.find("main")).to_be_hidden()
