"""What a hurried customer can rely on: no typing is lost, there is a way back, and starting over is honest."""

import asyncio
from datetime import date, timedelta

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")

CALLS = "**/v1/views/**"
WHO = "Who is coming?"


async def test_a_correction_outlasts_a_reload_and_stays_with_its_item(visit, site):
    visitor = await visit(f"{site.home}?flow=party")
    for name in ("Ann", "Bo"):
        await visitor.answer({WHO: name})
        await visitor.press("Yes")
    await visitor.press("Remove: Guests · 3", "Yes")
    await visitor.answer({WHO: "Cy"})
    await visitor.press("Change: Name (2)")
    await visitor.box(WHO).fill("Bob")
    await visitor.page.reload()
    await expect(visitor.box(WHO)).to_have_value("Bob")
    await visitor.press("Remove: Guests · 1")
    await expect(visitor.find(".transcript > li").first.get_by_label(WHO)).to_have_value("Bob")
    await visitor.press("Remove: Guests · 1", "No", "Change: Name (1)")
    await expect(visitor.box(WHO)).to_have_value("Cy")


async def test_a_private_note_is_asked_for_again_and_an_empty_save_keeps_it(visit, site):
    visitor = await visit(f"{site.home}?flow=note")
    await visitor.box("Note? (optional)").wait_for()
    await visitor.page.route(CALLS, lambda route: route.abort(), times=1)
    await visitor.answer({"Name?": "Ann", "Note? (optional)": "secret words"})
    stored = await visitor.stored()
    assert "Ann" in stored and "secret" not in stored
    await visitor.page.reload()
    again = "For your privacy, this was not kept. Enter it again."
    await expect(visitor.box("Note? (optional)")).to_have_accessible_description(again)
    await visitor.answer({"Note? (optional)": "secret words"})
    await visitor.press("Change: Note", "Save")
    assert await visitor.rows() == {"Name": "Ann", "Note": "•••"}
    await visitor.press("Change: Note", "Remove")
    assert (await visitor.rows())["Note"] == "–"
    await visitor.press("Confirm")
    await expect(visitor.find(".status.alert")).to_have_text("It did not work.")


async def test_a_press_that_was_not_sent_is_never_dropped_in_silence(visit, site):
    visitor, released = await visit(f"{site.home}?flow=party"), asyncio.Event()

    async def slowly(route):
        await released.wait()
        await route.continue_()

    await visitor.box(WHO).fill("Ann")
    await visitor.page.context.set_offline(True)
    await visitor.press("Continue")
    await visitor.sees("You are offline.", ".notice")
    await visitor.press("Continue")
    await visitor.sees("We have tried 2 times", ".notice")
    await visitor.page.context.set_offline(False)
    await visitor.button("Yes").wait_for()
    await visitor.page.route(CALLS, slowly, times=1)
    await visitor.button("Yes").click()
    await visitor.button("No").click()
    await visitor.sees("We are still working on it.", ".notice")
    released.set()
    await visitor.box(WHO).wait_for()
    await expect(visitor.find(".notice")).to_have_text("What you pressed while we were busy was not sent.")
    await visitor.press("Cancel", "Yes, cancel")
    await visitor.sees("This was cancelled.")


async def test_a_waiting_request_is_found_by_its_number_alone_followed_through_an_outage_and_withdrawn(visit, site):
    visitor = await visit(f"{site.home}?flow=expense")
    await visitor.answer({"What was it for?": "A kite"})
    first = await visitor.view()
    await visitor.until("localStorage.length")
    await visitor.in_a_new_tab()
    await expect(visitor.box("What was it for?")).to_have_value("")
    stored = await visitor.stored()
    assert first["sessionId"] not in stored and first["reference"] not in stored
    await visitor.press("I have a case number")
    await visitor.answer({"Case number": "222-222"}, then="Open")
    await visitor.sees("No request with that number", ".refusal")
    await visitor.finds_it_accessible()
    await visitor.answer({"Case number": first["reference"].lower().replace("-", " ")}, then="Open")
    await visitor.sees(f"Your case number is {first['reference']}.")
    await visitor.press("Start over")
    await visitor.sees("Starting over withdraws your request.", ".notice")
    await visitor.finds_it_accessible_by_day_and_night()
    await visitor.keys("Shift+Tab", "Enter")
    await visitor.answer({"What was it for?": "A sledge"})
    assert (await site.runtime.session(first["sessionId"]))["reply"]["outcome"] == "cancelled"

    second = await visitor.view()
    await visitor.page.route(CALLS, lambda route: route.abort(), times=1)
    await visitor.press("Check for news")
    await site.runtime.decide(second["sessionId"], second["pauseId"], "refused", person="Ada", roles=["manager"])
    await visitor.sees("This was not approved.")
    await expect(visitor.find(".notice")).to_have_count(0)
    await visitor.until("!localStorage.length")


async def test_a_booking_is_not_discarded_unasked_and_leads_on_to_its_cancellation(visit, served):
    visitor = await visit(f"{served.url}/?flow=lapwing_inn_booking", viewport={"width": 320, "height": 640})
    arrival, departure = (str(date.today() + timedelta(days)) for days in (30, 32))
    await visitor.box("Walking holiday").check()
    stay = {"Which day do you arrive?": arrival, "Which day do you leave?": departure}
    await visitor.answer(stay | {"How many of you are there?": "2"})
    await visitor.page.get_by_role("button", name="Garden Room").click()
    email = {"What is your email address?": "robin@example.com"}
    await visitor.answer({"Whose name should the booking be in?": "Robin"} | email)
    await visitor.finds_no_word_broken()
    await visitor.loses_the_next_reply()
    await visitor.press("Confirm", "Start over")
    await visitor.sees("may have gone through", ".notice")
    await visitor.press("Find out", "Start over")
    await visitor.sees("Note down what you need first.", ".notice")
    await visitor.finds_no_word_broken()
    await visitor.press("Go back")
    reference = (await visitor.rows())["Booking reference"]
    await visitor.page.reload()
    await visitor.sees("Later changes are not shown here.")

    await visitor.press("Change or cancel this booking", "Cancel the booking")
    assert (await visitor.rows()).items() >= {"Room": "Garden Room", "Guests": "2"}.items()
    await visitor.press("Confirm")
    await visitor.page.reload()
    await visitor.sees(f"Booking {reference} is cancelled.")

    await visitor.page.goto(f"{served.url}/?flow=lapwing_inn_changes")
    typed = {
        "What is your booking reference?": reference,
        "Which email address was the booking made with?": "a@b.example",
    }
    await visitor.answer(typed, {"What would you like to do?": "Change the dates or the party"})
    await visitor.answer(stay | {"How many of you are there?": "2"})
    await visitor.sees("No booking has that reference", ".refusal")
    for question, text in typed.items():
        await expect(visitor.box(question)).to_have_value(text)
