"""The page at /."""

import pytest
from playwright.async_api import expect

from web.other_site import OPEN
from web.visitor import MARKUP, chromium_only, swedish_cat, whole_quote

pytestmark = pytest.mark.asyncio(loop_scope="session")

PET = "?flow=pet_insurance_quote"


async def test_a_quote_is_made_corrected_and_adjusted_and_a_name_stays_text(visit, served):
    visitor = await visit(served.url)
    await visitor.page.get_by_role("link", name="Start: Pet insurance quote").click()
    await whole_quote(visitor, MARKUP)
    assert len({call.headers["idempotency-key"] for call in visitor.calls}) == len(visitor.calls)


async def test_a_flow_that_was_written_with_no_screen_in_mind_works(visit, served):
    visitor = await visit(f"{served.url}/?flow=repair")
    await visitor.press("bike")
    await visitor.answer({"How many years old is it?": "2.5", "Whose is it?": "Kari"})
    await visitor.answer({"Which frame number has Kari noted?": "0150"})
    await visitor.press("Change: Kind")
    await visitor.answer(choices={"What needs repairing?": "scooter"}, then="Save")
    await visitor.sees("Your change cleared these answers", ".notice")
    await visitor.answer({"Which frame number has Kari noted?": "0777"})
    await visitor.finds_it_accessible()
    await visitor.press("Confirm")
    assert list((await visitor.rows()).values()) == ["0777", "2.5"]


async def test_the_list_says_which_flows_a_visitor_cannot_start(visit, site):
    visitor = await visit(site.home)
    await expect(visitor.page.get_by_role("link", name="Start: ")).to_have_count(len(OPEN))
    await expect(
        visitor.find(
            "li",
        ).filter(has_text="Your account")
    ).to_contain_text("For signed-in customers only")
    await visitor.finds_it_accessible()
    await visitor.page.goto(f"{site.home}?flow=account")
    await visitor.sees("This service is not open to visitors here.", ".notice")


async def test_the_browsers_language_is_spoken_and_another_loses_nothing(visit, site):
    visitor = await visit(site.home + PET, locale="sv-SE")
    await visitor.press("Sverige")
    await visitor.find("[data-key=petName]").fill("Misse")
    for code, restart in {"fr": "Recommencer", "de": "Neu beginnen", "en": "Start over"}.items():
        await visitor.find("select").select_option(code)
        await expect(visitor.button(restart)).to_be_visible()
        await expect(visitor.find("html")).to_have_attribute("lang", code)
    await visitor.sees("Sweden", ".transcript")
    await expect(visitor.box("What is your pet's name?")).to_have_value("Misse")
    await visitor.page.goto(f"{site.home}{PET}&lang=de")
    await visitor.sees("Schweden", ".transcript")


async def test_a_refusal_stands_beside_its_field_which_keeps_what_was_typed(visit, site):
    visitor = await visit(site.home + PET)
    await swedish_cat(visitor)
    await visitor.press("Change: Date of birth")
    await expect(visitor.button("Confirm")).to_have_count(0)
    await visitor.answer({"When was Misse born?": "2999-01-01"}, then="Save")
    box = visitor.box("When was Misse born?")
    await expect(box).to_have_accessible_description("A date of birth cannot be in the future.")
    await expect(box).to_have_value("2999-01-01")
    await expect(box).to_be_focused()
    await visitor.finds_it_accessible()
    await visitor.page.keyboard.press("Escape")
    await expect(visitor.button("Change: Date of birth")).to_be_focused()
    assert (await visitor.rows())["Date of birth"] == "April 3, 2021"


async def test_a_keyboard_is_enough(visit, site):
    visitor = await visit(site.home + PET)
    keys = visitor.keys
    await expect(visitor.button("Sweden")).not_to_be_focused()
    await visitor.button("Sweden").focus()
    await keys("Enter")
    await keys("Space", "Tab", "R", "e", "x", "Tab", "ArrowRight", "Enter")
    await expect(visitor.group("Is your pet insured today?")).to_have_accessible_description(
        "Please answer this question."
    )
    await keys("Space", "Enter")
    await expect(visitor.box("What breed is Rex?")).to_be_focused()
    await keys("Shift+Tab", "Enter", "ArrowRight", "Enter")
    await expect(visitor.button("No (Change: Insured today)")).to_be_focused()


@chromium_only
async def test_a_phone_in_the_dark_fits_every_card_and_hears_the_new_price(visit, site):
    visitor = await visit(site.home + PET, viewport={"width": 320, "height": 640}, color_scheme="dark")

    async def check():
        await visitor.finds_it_accessible()
        assert await visitor.page.evaluate("document.documentElement.scrollWidth") == 320
        assert await visitor.find(".body").evaluate("body => body.scrollWidth <= body.clientWidth")

    await swedish_cat(visitor, "M" * 60)
    await expect(visitor.find(".card")).to_have_css("background-color", "rgb(27, 34, 33)")
    await visitor.find("summary").click()
    await check()
    await visitor.press("Confirm")
    await visitor.choose("Your share of each bill", "15%")
    await expect(visitor.box("15%")).to_be_focused()
    await expect(visitor.page.get_by_role("status")).to_contain_text(await visitor.find(".figure strong").inner_text())
    await check()
    await visitor.press("Choose this cover")
    await check()


async def test_a_double_click_does_not_answer_the_next_card(visit, site):
    visitor = await visit(f"{site.home}?flow=order")
    await visitor.answer({"Which flavour?": "lemon"})
    await visitor.press("Continue")
    await visitor.button("Confirm").dispatch_event("click", {"detail": 2})
    await visitor.settled()
    await expect(visitor.button("Confirm")).to_be_visible()


async def test_starting_over_asks_first(visit, site):
    visitor = await visit(site.home + PET)
    await visitor.press("Sweden", "Start over", "Go back")
    await visitor.sees("Sweden", ".transcript")
    await visitor.press("Start over")
    await visitor.find(".notice").get_by_role("button", name="Start over").click()
    await expect(visitor.button("France")).to_be_visible()
