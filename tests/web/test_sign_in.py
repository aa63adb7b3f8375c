"""The pages under the sign-in of the app that mounts them."""

import pytest
from playwright.async_api import expect

from web.other_site import MEMBERS

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_customer_claims_and_a_manager_decides_with_no_key(visit, site):
    def signed_in(name):
        return {"extra_http_headers": {"X-User": name}}

    home = f"{site.url}{MEMBERS}/"
    customer = await visit(f"{home}?flow=expense", **signed_in("ann"))
    await customer.answer({"What was it for?": "A telescope"})
    await expect(customer.button("Check for news")).to_be_visible()
    assert "telescope" not in await customer.page.evaluate("JSON.stringify(sessionStorage)")
    await customer.page.goto(f"{home}inbox")
    await customer.sees("Sign in to see what waits", ".intro")
    await expect(customer.find("form")).to_have_count(0)

    manager = await visit(f"{home}inbox", **signed_in("ada"))
    await manager.find(".case").filter(has_text="A telescope").locator("summary").click()
    await expect(manager.button("Sign out")).to_have_count(0)
    await manager.answer({"Account": "1200"}, then="Approve")
    await manager.sees("is recorded.", ".notice")
    assert [each["status"] for each in (await site.runtime.sessions(subject="ann"))["sessions"]] == ["complete"]
