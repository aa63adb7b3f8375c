"""The inbox page."""

import asyncio
import csv

import pytest
from playwright.async_api import expect

from web.visitor import MARKUP, chromium_only

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def signed_in(visit, home, key):
    person = await visit(f"{home}inbox")
    await person.answer({"Your key": key}, then="Sign in")
    return person


async def open_case(person, showing=""):
    await person.find(".case").filter(has_text=showing).locator("summary").click()


async def emptied(site, role):
    for item in (await site.runtime.inbox([role]))["items"]:
        await site.runtime.erase(item["sessionId"])


async def payout(site, payee, amount=500):
    site.later += 1
    return await site.runtime.call("payout", {"action": "start", "payee": payee, "amount": amount})


@pytest.fixture
def claim(site):
    """Makes the one claim that waits for the manager."""

    async def make(purpose):
        await emptied(site, "manager")
        return (await site.runtime.call("expense", {"action": "start", "purpose": purpose}))["sessionId"]

    return make


@chromium_only
async def test_an_advocate_finishes_a_referral_and_the_waiting_page_follows(visit, served):
    visitor = await visit(f"{served.url}/?flow=victim_support_referrals")
    for need in ("counseling", "Spanish"):
        await visitor.box(need).check()
    await visitor.press("Continue")
    await expect(visitor.button("Check for news")).to_be_visible()

    advocate = await signed_in(visit, f"{served.url}/", served.keys["person"])
    await open_case(advocate)
    await visitor.sees(f"Your case number is {await advocate.find('.reference').inner_text()}.")
    await advocate.sees("counseling, Spanish", ".row")
    async with advocate.page.expect_download() as download:
        await advocate.press("Download options.csv")
    sheet = list(csv.DictReader((await (await download.value).path()).read_text("utf-8-sig").splitlines()))
    await expect(advocate.find(".parts")).to_contain_text([row["service_name"] for row in sheet])
    assert sheet

    await advocate.press("Approve")
    for step in ("Safety planning", "Referral"):
        await expect(advocate.find(".case:not([open]) h2")).to_contain_text(step)
        await open_case(advocate)
        await advocate.press("Approve")
    await advocate.sees("Nothing waits for you right now.", ".count")
    await visitor.sees("The advocate has made the referral.")
    stored = await advocate.page.evaluate("JSON.stringify([sessionStorage, localStorage, document.cookie, location])")
    assert served.keys["person"] not in stored


async def test_a_wrong_key_is_told_so_and_signing_out_clears_the_page(visit, site, claim):
    await claim("Lunch")
    person = await signed_in(visit, site.home, "hw_gissning€")
    await expect(person.box("Your key")).to_have_accessible_description("This is not a person's key for this service.")
    await person.finds_it_accessible()
    await person.answer({"Your key": f" {site.manager} "}, then="Sign in")
    await open_case(person)
    await person.sees("Lunch")
    await person.press("Sign out")
    await expect(person.find(".case")).to_have_count(0)


async def test_a_record_is_checked_and_outlasts_a_change_to_what_was_shown(visit, site, claim):
    session = await claim(MARKUP)
    site.later += 7200
    person = await signed_in(visit, site.home, site.manager)
    await open_case(person)
    assert (await person.rows())["Purpose"] == MARKUP
    await person.sees("Overdue")
    await person.press("Approve")
    await person.sees("Please answer this question.", ".refusal")
    await person.answer({"Account": "12"}, then="Approve")
    await person.sees("It must be 4 digits.", ".notice")

    async def change_it_first(route):
        await site.runtime.call("expense", {"action": "reset", "sessionId": session, "purpose": "A yacht"})
        await route.continue_()

    await person.page.route("**/decisions", change_it_first, times=1)
    await person.answer({"Account": "1200"}, then="Approve")
    await person.sees("has changed. Open it to look again.", ".notice")
    await expect(person.button("Approve")).to_have_count(0)
    await person.keys("Enter")
    assert (await person.rows())["Purpose"] == "A yacht"
    await person.sees("“Not needed”, the flow goes on as if you had approved.")
    await person.press("Done with changes")
    await person.sees("your decision “Done with changes” is recorded.", ".notice")
    state = (await site.runtime.session(session))["state"]
    assert (state["approval"], state["review"]) == ("changed", {"account": "1200"})


async def test_a_queue_is_paged_searched_and_worked_through_by_keyboard(visit, site):
    await emptied(site, "cashier")
    cases = [await payout(site, f"Payee {number}", 100 * number) for number in range(1, 29)]
    person = await signed_in(visit, site.home, site.cashier)
    await person.sees("Showing 25 of 28", ".count")
    await expect(person.find(".case").first).to_contain_text(cases[0]["reference"])
    await person.button("Next").press("Enter")
    await person.sees("Showing 3 of 28", ".count")
    await person.keys("Tab", "Enter")
    await person.sees("€26", ".figure")
    await expect(person.group("Your decision").get_by_role("button")).to_have_text(["Pay it", "Wait", "Decline"])
    await person.keys("Tab", "h", "m", "Tab", "Tab", "Enter", "Enter")
    await person.sees("On hold", ".mark")
    await expect(person.find(".case summary").first).to_be_focused()
    await person.keys("Enter")
    await expect(person.find(".notice")).to_have_text("Cy put this on hold. hm")
    await person.finds_it_accessible_by_day_and_night()
    await person.keys("Tab", "Tab", "Enter")
    await person.sees(f"{cases[25]['reference']}: your decision “Pay it” is recorded.", ".notice")
    await expect(person.find(".case summary").filter(has_text="Payee 27")).to_be_focused()
    assert (await site.runtime.session(cases[25]["sessionId"]))["state"]["review"] == {
        "remark": "hm",
        "outcome": "done",
    }
    await person.page.get_by_role("searchbox").fill(cases[3]["reference"].lower())
    await expect(person.find(".main")).to_have_text(["Payee: Payee 4 · Limit: €1,000"])
    await person.box("Show").select_option("held")
    await person.sees("No case matches.", ".count")
    await person.page.reload()
    await person.answer({"Your key": site.cashier}, then="Sign in")
    await expect(person.box("Show")).to_have_value("held")


async def test_news_arrives_by_itself_and_says_who_decided_the_open_case(visit, site):
    await emptied(site, "cashier")
    ann = await payout(site, "Ann")
    person = await visit("about:blank")
    await person.page.clock.install()
    await person.page.goto(f"{site.home}inbox")
    await person.answer({"Your key": site.cashier}, then="Sign in")
    await open_case(person)
    await person.box("Remark (optional)").fill("Half a th")
    await payout(site, "Bo")
    await person.page.clock.fast_forward(6000)
    await expect(person.find(".case")).to_have_count(2)
    await expect(person.box("Remark (optional)")).to_be_focused()
    await site.runtime.decide(ann["sessionId"], ann["pauseId"], "refused", person=MARKUP, roles=["cashier"])
    await person.page.clock.fast_forward(6000)
    await person.sees(f"{ann['reference']}: {MARKUP} has already chosen “Decline”.", ".notice")
    await expect(person.find(".case:not([open])")).to_have_count(1)


async def test_a_decision_is_reported_as_it_stands_and_a_stuck_session_is_tried_again(visit, site):
    await emptied(site, "cashier")
    ann, closed, released = await payout(site, "Ann"), await payout(site, "Closed"), asyncio.Event()

    async def fail_slowly(route):
        await released.wait()
        await route.fulfill(status=500, json={"status": "error", "code": "flow_failed"})

    person = await signed_in(visit, site.home, site.cashier)
    await person.page.route("**/decisions", fail_slowly, times=1)
    await open_case(person, "Ann")
    await person.press("Pay it")
    await person.sees("your decision is being sent.", ".notice")
    for name in ("Decline", "Pay it", "Refresh"):
        await expect(person.button(name)).to_be_disabled()
    released.set()
    await person.sees("We could not reach the service.", ".notice")

    await person.loses_the_next_reply()
    await person.press("Decline", "Cancel", "Decline")
    assert (await site.runtime.session(ann["sessionId"]))["reply"]["status"] == "waiting"
    await person.press("Decline")
    await person.sees(f"{ann['reference']}: your decision “Decline” is recorded.", ".notice")

    await open_case(person, "Closed")
    await person.press("Pay it")
    await person.sees("is recorded. The next step failed.", ".notice")
    await person.find(".stuck summary").click()
    await person.sees("Step 'pay'", ".stuck")
    await person.finds_it_accessible_by_day_and_night()
    await person.press(f"Try again: {closed['reference']}")
    await person.sees("is no longer stuck.", ".notice")
    assert (await site.runtime.session(closed["sessionId"]))["reply"]["outcome"] == "paid"
