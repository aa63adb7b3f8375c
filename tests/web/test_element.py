"""<heelwork-chat> on another origin, under that site's own strict policy."""

import httpx
import pytest
from playwright.async_api import expect

from docs import blocks
from servers import add_key, bearer
from web.visitor import MARKUP, chromium_only, swedish_cat

pytestmark = pytest.mark.asyncio(loop_scope="session")
FOR_VISITORS, FOR_CUSTOMERS = blocks("docs/how-to/add-the-chat-to-a-site.md", "html")


def embed(site, server, markup=None):
    markup = markup or FOR_VISITORS
    site.embedding = (markup.replace("https://flows.example.com", server), server + "/")
    return f"{site.url}/embedding"


async def test_the_manuals_two_tags_reach_a_summary_on_another_origin(visit, site, served):
    visitor = await visit(embed(site, served.url))
    await swedish_cat(visitor, MARKUP)
    assert (await visitor.rows())["Name"] == MARKUP
    await visitor.finds_it_accessible()
    assert not any("authorization" in call.headers for call in visitor.calls)


async def test_a_site_themes_it_and_its_other_styles_stay_out(visit, site, served):
    visitor = await visit(embed(site, served.url), color_scheme="dark")
    css = blocks("docs/front-ends.md", "css")[0] + "button { display: none }"
    adopt = (
        "css => { const sheet = new CSSStyleSheet(); sheet.replaceSync(css); document.adoptedStyleSheets = [sheet] }"
    )
    await visitor.page.evaluate(adopt, css)
    await visitor.press("Sweden")
    await expect(visitor.button("Continue")).to_have_css("background-color", "rgb(91, 33, 182)")
    await expect(visitor.find(".card")).to_have_css("background-color", "rgb(255, 255, 255)")
    await visitor.page.evaluate(adopt, css + ":root { color-scheme: dark; background: #111; color: #eee }")
    await visitor.finds_it_accessible()
    await visitor.page.set_viewport_size({"width": 320, "height": 640})
    for layout in ("main { display: flex }", "heelwork-chat { float: right }", "heelwork-chat { position: fixed }"):
        await visitor.page.evaluate(adopt, layout + "h1 { display: none }")
        assert 280 <= (await visitor.find(".chat").bounding_box())["width"] <= 320


async def test_with_a_height_it_resumes_at_its_card(visit, site, served):
    visitor = await visit(embed(site, served.url))
    await visitor.press("Sweden")
    await visitor.find("heelwork-chat").evaluate(
        "chat => { chat.style.height = '11rem'; chat.replaceWith(chat.cloneNode()) }"
    )
    await expect(visitor.find("legend").first).to_be_in_viewport(ratio=1)


async def test_the_page_hears_each_call_and_reply(visit, site, served):
    visitor = await visit(embed(site, served.url))
    await visitor.button("Sweden").wait_for()
    await visitor.page.evaluate(
        """heard = [];
        for (const type of ["heelwork-call", "heelwork-reply"])
          document.addEventListener(type, ({ detail }) => heard.push({ type, ...detail }))"""
    )
    await visitor.press("Somewhere else")
    call, reply = await visitor.page.evaluate("heard")
    assert (call["type"], call["call"]["stateUpdates"]) == ("heelwork-call", {"country": "OTHER"})
    assert call["idempotencyKey"] == visitor.calls[-1].headers["idempotency-key"]
    assert (reply["call"], reply["reply"]["outcome"]) == (call["call"], "unsupported_country")
    assert reply["view"]["kind"] == "complete"
    assert "view" not in reply["reply"]


async def test_the_manuals_widget_adds_to_the_standard_card(visit, site):
    visitor = await visit(f"{site.home}?flow=pet_insurance_quote")
    await swedish_cat(visitor)
    await visitor.press("Confirm")
    await visitor.page.evaluate(blocks("docs/front-ends.md", "js")[0])
    await visitor.press("Give me the lowest share")
    await expect(visitor.box("15%")).to_be_checked()


async def test_a_site_that_was_not_named_is_turned_away(visit, site, served):
    visitor = await visit(embed(site, served.url).replace("127.0.0.1", "localhost"))
    await visitor.sees("We could not reach the service.", ".notice")
    await expect(visitor.find(".card")).to_have_count(0)
    visitor.faults[:] = [each for each in visitor.faults if "CORS" not in each]  # Firefox reports each refusal.


@chromium_only
async def test_a_sites_own_back_end_names_the_customer_and_the_next_one_begins_anew(visit, site):
    headers = bearer(add_key(site.keys, "shop")) | {"Heelwork-Host": '{"customerId": "C-7"}'}

    async def back_end(route):
        address = route.request.url.replace(f"{site.url}/help/", site.home)
        async with httpx.AsyncClient(trust_env=False) as client:
            reply = await client.request(
                route.request.method, address, json=route.request.post_data_json, headers=headers
            )
        await route.fulfill(status=reply.status_code, json=reply.json())

    visitor = await visit("about:blank")
    await visitor.page.route("**/help/v1/views/**", back_end)
    await visitor.page.goto(embed(site, site.home.rstrip("/"), FOR_CUSTOMERS.replace("order_refund", "account")))
    await visitor.box("What is it about, C-7?").fill("A bill")
    assert "A bill" not in await visitor.stored()
    await visitor.press("Continue")
    await visitor.sees("All done.")
    headers["Heelwork-Host"] = '{"customerId": "C-8"}'
    await visitor.page.reload()
    await expect(visitor.box("What is it about, C-8?")).to_have_value("")
