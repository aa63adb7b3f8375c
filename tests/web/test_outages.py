"""A reload, a lost connection or an expired session loses nothing, and leaves a way on."""

import asyncio

import pytest
from playwright.async_api import expect

from web.visitor import chromium_only, swedish_cat

pytestmark = pytest.mark.asyncio(loop_scope="session")

CALLS = "**/v1/views/**"
PET = "?flow=pet_insurance_quote"
NAME = "What is your pet's name?"


async def test_a_reload_resumes_with_what_was_typed(visit, site):
    visitor = await visit(site.home + PET)
    await visitor.press("Sweden")
    await visitor.box(NAME).fill("Mis")
    await visitor.choose("Is your pet a dog or a cat?", "Cat")
    await visitor.page.reload()
    await expect(visitor.box(NAME)).to_have_value("Mis")
    await expect(visitor.box("Cat")).to_be_checked()
    assert len(visitor.calls) == 2


@chromium_only
@pytest.mark.parametrize("way_on", ["Try again", "Continue", "a reload"])
async def test_a_call_whose_reply_was_lost_is_sent_again_under_the_same_key(visit, site, way_on):
    visitor = await visit(f"{site.home}?flow=order")
    await visitor.box("Which flavour?").wait_for()
    await visitor.loses_the_next_reply()
    await visitor.answer({"Which flavour?": "lemon"})
    await visitor.sees("We could not reach the service.", ".notice")
    await expect(visitor.button("Try again")).to_be_focused()
    await expect(visitor.find(".card input")).to_have_value("lemon")
    await (visitor.page.reload() if way_on == "a reload" else visitor.press(way_on))
    await visitor.sees("Cakes cannot be returned.")
    _, lost, again = visitor.calls
    assert (again.headers["idempotency-key"], again.post_data) == (lost.headers["idempotency-key"], lost.post_data)
    assert lost.post_data_json["pauseId"]


async def test_a_proxys_error_page_and_a_rate_limit_can_be_tried_again(visit, site):
    visitor = await visit(site.home + PET)
    await visitor.button("Sweden").wait_for()
    limited = {"status": "error", "code": "rate_limited"}
    await visitor.page.route(CALLS, lambda route: route.fulfill(status=429, json=limited), times=1)
    await visitor.page.route(CALLS, lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>"), times=1)
    await visitor.press("Sweden")
    await visitor.sees("We could not reach the service.", ".notice")
    await visitor.press("Try again")
    await visitor.sees("Wait a moment", ".notice")
    await visitor.finds_it_accessible()
    await visitor.press("Try again")
    await expect(visitor.box(NAME)).to_be_visible()


@pytest.mark.parametrize("reloads", [False, True])
async def test_a_failed_step_can_be_tried_again(visit, site, reloads):
    visitor = await visit(f"{site.home}?flow=order")
    await visitor.answer({"Which flavour?": "burnt"})
    await visitor.press("Continue", "Confirm")
    await visitor.sees("Something went wrong on our side. Your answers are kept.")
    await (visitor.page.reload() if reloads else visitor.press("Try again"))
    await visitor.sees("Five stars for burnt")


@pytest.mark.parametrize("reloads", [False, True])
async def test_an_expired_session_goes_on_with_its_answers_and_what_was_typed(visit, site, reloads):
    visitor = await visit(site.home + PET)
    await visitor.press("Germany")
    choices = {"Is your pet a dog or a cat?": "Cat", "Is your pet a mixed breed?": "No"}
    await visitor.answer({NAME: "Minka"}, choices | {"Is your pet insured today?": "No"})
    breed = visitor.find("input[data-key=breed]")
    await breed.fill("Bengal")
    site.later += 2 * 86400
    await (visitor.page.reload() if reloads else visitor.press("Continue"))
    await visitor.sees("This conversation has expired", ".notice")
    await visitor.press("Continue with my answers")
    await expect(breed).to_have_value("Bengal")
    await expect(visitor.find(".said")).to_contain_text(["Germany", "Cat", "Minka", "No", "No"])
    await visitor.press("Continue")
    await visitor.sees("Is Minka neutered?")


async def test_a_yes_to_a_summary_that_has_changed_elsewhere_does_not_count(visit, site):
    visitor = await visit(site.home + PET)
    await swedish_cat(visitor)
    session = (await visitor.view())["sessionId"]
    await site.runtime.call("pet_insurance_quote", {"action": "reset", "sessionId": session, "petName": "Tiger"})
    await visitor.press("Confirm")
    await visitor.sees("Look again before you answer.", ".refusal")
    assert (await visitor.rows())["Name"] == "Tiger"


async def test_options_moved_during_a_call_are_all_priced_and_no_yes_slips_in(visit, site):
    visitor = await visit(site.home + PET)
    await swedish_cat(visitor)
    await visitor.press("Confirm")
    released = asyncio.Event()

    async def hold(route):
        await released.wait()
        await route.continue_()

    await visitor.page.route(CALLS, hold, times=1)
    await visitor.box("15%").check()
    await visitor.group("Cover a year").get_by_role("radio").last.check()
    await visitor.button("Choose this cover").click()
    released.set()
    await visitor.settled()
    view = await visitor.view()
    assert (view["kind"], view["data"]["copay"], view["data"]["limit"]) == ("widget", 0.15, 16000000)
