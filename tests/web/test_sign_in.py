"""The pages under the sign-in of the app that mounts them."""

import pytest
from playwright.async_api import expect

from web.other_site import MEMBERS

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def sign_in(visitor, site, name):
    await visitor.page.context.add_cookies([{"name": "user", "value": name, "url": site.url}])


async def signed_in(visit, site, name, page):
    visitor = await visit("about:blank")
    await sign_in(visitor, site, name)
    await visitor.page.goto(f"{site.url}{MEMBERS}/{page}")
    return visitor


async def test_typing_and_a_waiting_request_come_back_to_their_customer_and_to_no_other(visit, site):
    customer = await signed_in(visit, site, "bo", "?flow=expense")
    box = customer.box("What was it for?")
    await box.wait_for()
    await customer.until("Object.values(sessionStorage).join().includes('sealed')")
    before = len(await customer.stored())
    await box.fill("A microscope")
    await customer.until("before => JSON.stringify([sessionStorage, localStorage]).length > before", before)
    assert "microscope" not in await customer.stored()
    await customer.page.reload()
    await expect(box).to_have_value("A microscope")

    await sign_in(customer, site, "nobody")
    await customer.press("Continue")
    await customer.sees("You are no longer signed in.", ".notice")
    await sign_in(customer, site, "bo")
    await customer.press("Try again")
    await customer.until("localStorage.length")
    await sign_in(customer, site, "cy")
    await customer.page.reload()
    await expect(box).to_have_value("")
    await sign_in(customer, site, "bo")
    await customer.in_a_new_tab()
    await customer.press("Cancel", "Yes, cancel")
    await customer.sees("This was cancelled.")


async def test_a_customer_claims_and_a_manager_decides_with_no_key(visit, site):
    customer = await signed_in(visit, site, "ann", "?flow=expense")
    await customer.answer({"What was it for?": "A telescope"})
    await expect(customer.button("Check for news")).to_be_visible()
    await customer.page.goto(f"{site.url}{MEMBERS}/inbox")
    await customer.sees("Sign in to see what waits", ".intro")
    await expect(customer.find("form")).to_have_count(0)

    manager = await signed_in(visit, site, "ada", "inbox")
    await manager.find(".case").filter(has_text="A telescope").locator("summary").click()
    await expect(manager.button("Sign out")).to_have_count(0)
    await sign_in(manager, site, "nobody")
    await manager.answer({"Account": "1200"}, then="Approve")
    await manager.sees("You are no longer signed in.", ".case .notice")
    await sign_in(manager, site, "ada")
    await manager.press("Approve")
    await manager.sees("is recorded.", ".notice")
    assert [each["status"] for each in (await site.runtime.sessions(subject="ann"))["sessions"]] == ["complete"]
