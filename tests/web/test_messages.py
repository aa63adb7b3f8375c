"""The text box beside the cards."""

import re

import pytest
from playwright.async_api import expect

from web.visitor import MARKUP, swedish_cat

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_message_fills_the_cards_and_the_page_shows_what_was_understood(visit, site):
    visitor = await visit(f"{site.home}?flow=pet_insurance_quote")
    box = visitor.box("Or write in your own words")
    await visitor.write("not Sweden")
    await visitor.sees("I did not understand", ".heard")
    await visitor.page.reload()
    await expect(box).to_have_value("not Sweden")
    await visitor.write("I have a cat in Sweden")
    await visitor.sees("Understood: Animal: Cat; Country: Sweden", ".heard")
    await visitor.sees("What is your pet's name?")
    await expect(box).to_have_value("")
    await expect(box).to_be_focused()
    await visitor.page.route("**/messages", lambda route: route.abort(), times=1)
    await visitor.write(f"Name: {MARKUP}")
    await visitor.press("Try again")
    await visitor.sees(MARKUP, ".heard")
    await visitor.finds_it_accessible()


async def test_a_message_answers_only_what_is_on_the_screen_and_is_reported_as_a_press_is(visit, site):
    visitor = await visit(f"{site.home}?flow=pet_insurance_quote")
    await swedish_cat(visitor)
    session = (await visitor.view())["sessionId"]
    await site.runtime.call("pet_insurance_quote", {"action": "reset", "sessionId": session, "petName": "Tiger"})
    await visitor.write("yes")
    await visitor.sees("This has changed in the meantime.", ".notice")
    await visitor.press("Change: Name")
    await expect(visitor.find(".composer")).to_be_hidden()
    await visitor.keys("Escape")
    await visitor.write("actually it is a dog")
    await expect(visitor.find(".notice")).to_have_text("Your change cleared these answers: Breed and Lives.")
    await expect(visitor.find(".heard")).to_have_text("Understood: Animal: Dog")
    await visitor.write("terrier")
    await expect(visitor.box("What breed is Tiger?")).to_have_accessible_description(re.compile("Which breed do you"))
