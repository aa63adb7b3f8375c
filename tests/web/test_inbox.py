"""The inbox page."""

import asyncio
import csv

import pytest
from playwright.async_api import expect

from web.visitor import MARKUP

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def signed_in(visit, home, key):
    person = await visit(f"{home}inbox")
    await person.answer({"Your key": key}, then="Sign in")
    return person


async def open_case(person, showing=""):
    await person.find(".case").filter(has_text=showing).locator("summary").click()


async def waiting(site):
    return [item["data"]["purpose"] for item in (await site.runtime.inbox(["manager"]))["items"]]


@pytest.fixture
def claim(site):
    """Makes the one claim that waits for the manager."""

    async def make(purpose):
        for item in (await site.runtime.inbox(["manager"]))["items"]:
            await site.runtime.erase(item["sessionId"])
        return (await site.runtime.call("expense", {"action": "start", "purpose": purpose}))["sessionId"]

    return make


async def test_an_advocate_finishes_a_referral_and_the_waiting_page_follows(visit, served):
    visitor = await visit(f"{served.url}/?flow=victim_support_referrals")
    for need in ("counseling", "Spanish"):
        await visitor.box(need).check()
    await visitor.press("Continue")
    await expect(visitor.button("Check for news")).to_be_visible()

    advocate = await signed_in(visit, f"{served.url}/", served.keys["person"])
    await open_case(advocate)
    await advocate.sees("counseling, Spanish", ".row")
    await advocate.finds_it_accessible()
    async with advocate.page.expect_download() as download:
        await advocate.press("Download options.csv")
    sheet = list(csv.DictReader((await (await download.value).path()).read_text("utf-8-sig").splitlines()))
    await expect(advocate.find(".parts")).to_contain_text([row["service_name"] for row in sheet])
    assert sheet

    await advocate.press("Approve")
    for step in ("Safety planning", "Referral"):
        await expect(advocate.find(".case:not([open]) h2")).to_have_text(step)
        await open_case(advocate)
        await advocate.press("Approve")
    await advocate.sees("Nothing waits for you right now.")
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

    await site.runtime.call("expense", {"action": "reset", "sessionId": session, "purpose": "A yacht"})
    await person.answer({"Account": "1200"}, then="Approve")
    await person.sees("This has changed in the meantime.", ".notice")
    assert (await person.rows())["Purpose"] == "A yacht"
    await person.press("Done with changes")
    await person.sees("Your decision is recorded.", ".notice")
    state = (await site.runtime.session(session))["state"]
    assert (state["approval"], state["review"]) == ("changed", {"account": "1200"})


async def test_a_hold_keeps_the_case_and_a_refusal_asks_first(visit, site, claim):
    session = await claim("Lunch")
    person = await signed_in(visit, site.home, site.manager)
    await open_case(person)
    await person.press("Hold")
    await person.sees("It is on hold", ".notice")
    await person.press("Refuse", "Cancel", "Refuse")
    assert (await site.runtime.session(session))["reply"]["status"] == "waiting"
    await person.press("Refuse")
    await person.sees("Nothing waits for you right now.")
    assert (await site.runtime.session(session))["reply"]["outcome"] == "refused"


async def test_a_case_that_the_person_did_not_choose_is_never_opened(visit, site, claim):
    await claim("Held")
    other = (await site.runtime.call("expense", {"action": "start", "purpose": "Withdrawn"}))["sessionId"]
    person = await signed_in(visit, site.home, site.manager)
    await open_case(person, "Held")
    await person.press("Hold")
    await person.sees("It is on hold", ".notice")
    await open_case(person, "Withdrawn")
    await person.find(".case[open]").get_by_label("Account").fill("1200")
    await site.runtime.call("expense", {"action": "reset", "sessionId": other, "forget": ["purpose"]})
    await person.press("Approve")
    await person.sees("This has changed in the meantime.", ".notice")
    await expect(person.find(".case")).to_have_count(1)
    await expect(person.button("Approve")).to_have_count(0)
    assert await waiting(site) == ["Held"]


async def test_a_refresh_keeps_a_case_open_only_while_it_is_as_it_was_read(visit, site, claim):
    session = await claim("Lunch")
    person = await signed_in(visit, site.home, site.manager)
    await open_case(person)
    await site.runtime.call("expense", {"action": "start", "purpose": "A taxi"})
    await person.press("Refresh")
    await expect(person.find(".case")).to_have_count(2)
    await expect(person.find(".case[open]")).to_contain_text("Lunch")
    await site.runtime.call("expense", {"action": "reset", "sessionId": session, "purpose": "A yacht"})
    await person.press("Refresh")
    await expect(person.find(".case[open]")).to_have_count(0)


async def test_no_decision_can_be_made_while_another_is_under_way(visit, site, claim):
    session, released = await claim("Lunch"), asyncio.Event()

    async def slowly(route):
        await released.wait()
        await route.continue_()

    person = await signed_in(visit, site.home, site.manager)
    await person.page.route("**/decisions", slowly)
    await open_case(person)
    await person.press("Hold")
    await person.sees("Your decision is being sent.", ".notice")
    for name in ("Refuse", "Approve", "Refresh"):
        await expect(person.button(name)).to_be_disabled()
    released.set()
    await person.sees("It is on hold", ".notice")
    await person.press("Refuse", "Refuse")
    await person.sees("Your decision is recorded.", ".notice")
    assert (await site.runtime.session(session))["reply"]["outcome"] == "refused"


async def test_a_decision_that_failed_is_not_reported_as_recorded(visit, site, claim):
    await claim("Lunch")
    failure = {"status": "error", "code": "flow_failed"}
    person = await signed_in(visit, site.home, site.manager)
    await person.page.route("**/decisions", lambda route: route.fulfill(status=500, json=failure))
    await open_case(person)
    await person.press("Refuse", "Refuse")
    await person.sees("We could not reach the service.", ".notice")
    await expect(person.button("Approve")).to_be_enabled()
    assert await waiting(site) == ["Lunch"]


async def test_not_needed_says_that_the_flow_goes_on(visit, site, claim):
    session = await claim("Lunch")
    person = await signed_in(visit, site.home, site.manager)
    await open_case(person)
    await person.sees("“Not needed”, the flow goes on as if you had approved.")
    await person.answer({"Account": "1200"}, then="Not needed")
    await person.sees("Your decision is recorded.", ".notice")
    assert (await site.runtime.session(session))["reply"]["outcome"] == "paid"
