"""The text box beside the cards."""

import pytest
from playwright.async_api import expect

from web.visitor import MARKUP

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_message_fills_the_cards_and_the_page_shows_what_was_understood(visit, served):
    visitor = await visit(f"{served.url}/?flow=pet_insurance_quote")
    box = visitor.box("Or write in your own words")

    async def write(text):
        await box.fill(text)
        await box.press("Enter")

    await write("not Sweden")
    await visitor.sees("I did not understand", ".heard")
    await expect(box).to_have_value("not Sweden")
    await write("I have a cat in Sweden")
    await visitor.sees("Understood: Animal: Cat; Country: Sweden", ".heard")
    await visitor.sees("What is your pet's name?")
    await expect(box).to_have_value("")
    await expect(box).to_be_focused()
    await write(f"Name: {MARKUP}")
    await visitor.sees(MARKUP, ".heard")
    await visitor.finds_it_accessible()
