"""A person at the screen: finds things by their role and their words, as a screen reader does."""

import asyncio
import os

import pytest
from axe_playwright_python.async_playwright import Axe
from playwright.async_api import expect

MARKUP = "<img src=x onerror=alert(1)>"
PATIENCE = 90_000
"""Milliseconds. Only a test that fails waits so long."""
FIREFOX = os.environ.get("TEST_FIREFOX")
chromium_only = pytest.mark.skipif(bool(FIREFOX), reason="Playwright cannot do this in Firefox")
"""For request bodies, dark mode, downloads, and clicks in another origin's frame."""

LOSE_A_REPLY = """() => {
  const send = fetch;
  window.fetch = async (address, options) => {
    if (options.method !== "POST") return send(address, options);
    window.fetch = send;
    await send(address, options);
    throw new TypeError("The reply was lost.");
  };
}"""

BROKEN_WORDS = """chat => {
  const [texts, broken] = [document.createTreeWalker(chat.shadowRoot, NodeFilter.SHOW_TEXT), []];
  for (let text; (text = texts.nextNode()); ) {
    if (text.parentElement.closest(".unseen")) continue;
    for (const { 0: word, index } of text.data.matchAll(/\\p{L}{2,20}/gu)) {
      const range = new Range();
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      if (range.getClientRects().length > 1) broken.push(word);
    }
  }
  return broken;
}"""


class Visitor:
    def __init__(self, page, faults):
        self.page = self.screen = page
        """`screen` is where the cards are: the page, or a frame in it."""
        self.faults = faults
        self.calls = []
        page.on("request", lambda request: request.method == "POST" and self.calls.append(request))

    def find(self, selector):
        return self.screen.locator(selector)

    def button(self, name):
        return self.screen.get_by_role("button", name=name, exact=True)

    def box(self, question):
        return self.screen.get_by_label(question, exact=True)

    def group(self, question):
        return self.screen.get_by_role("group", name=question, exact=True)

    async def settled(self):
        await expect(self.find(".busy")).to_have_count(0)

    async def press(self, *names):
        for name in names:
            await self.button(name).click()
            await self.settled()

    async def keys(self, *names):
        for name in names:
            await self.page.keyboard.press(name)
        await self.settled()

    async def choose(self, question, option):
        await self.group(question).get_by_label(option, exact=True).check()
        await self.settled()

    async def answer(self, texts=None, choices=None, then="Continue"):
        for question, text in (texts or {}).items():
            await self.box(question).fill(text)
        for question, option in (choices or {}).items():
            await self.choose(question, option)
        await self.press(then)

    async def sees(self, text, within=".card"):
        await expect(self.find(within).filter(has_text=text, visible=True).first).to_be_visible()

    async def write(self, text):
        await self.box("Or write in your own words").fill(text)
        await self.keys("Enter")

    async def view(self):
        return await self.find("heelwork-chat").evaluate("chat => chat.view")

    async def loses_the_next_reply(self):
        await self.page.evaluate(LOSE_A_REPLY)

    async def stored(self):
        return await self.page.evaluate("JSON.stringify([sessionStorage, localStorage])")

    async def until(self, condition, argument=None):
        """As `wait_for_function`, which the pages' policy forbids."""
        await eventually(lambda: self.page.evaluate(condition, argument))

    async def in_a_new_tab(self):
        """Closes the tab and opens the same address."""
        await self.page.evaluate("sessionStorage.clear()")
        await self.page.reload()

    async def rows(self):
        await expect(self.find(".row").first).to_be_visible()
        labels, values = [await self.find(part).all_inner_texts() for part in (".row > dt", ".row .value")]
        return {label: " ".join(value.split()) for label, value in zip(labels, values, strict=True)}

    async def finds_no_word_broken(self):
        assert await self.find("heelwork-chat").evaluate(BROKEN_WORDS) == []
        assert await self.find(".body").evaluate("body => body.scrollWidth <= body.clientWidth")

    async def finds_it_accessible_by_day_and_night(self):
        for scheme in ("dark", "light"):
            await self.page.emulate_media(color_scheme=scheme)
            await self.finds_it_accessible()

    async def finds_it_accessible(self):
        # Preloading copies style sheets inline, which the pages' policy forbids.
        rules = {"page-has-heading-one": {"enabled": self.screen is self.page}}
        results = await Axe().run(
            self.screen, options={"preload": False, "resultTypes": ["violations"], "rules": rules}
        )
        assert not results.response["violations"], results.generate_report()


async def eventually(check):
    async with asyncio.timeout(PATIENCE / 1000):
        while not await check():  # noqa: ASYNC110 - another process has no event to wait for.
            await asyncio.sleep(0.02)


async def swedish_cat(visitor, name="Misse"):
    """From the pet flow's first question to its summary."""
    await visitor.press("Sweden")
    choices = {"Is your pet a dog or a cat?": "Cat", "Is your pet a mixed breed?": "No"}
    await visitor.answer({"What is your pet's name?": name}, choices | {"Is your pet insured today?": "No"})
    await visitor.answer({f"What breed is {name}?": "maine coon"})
    choices = {f"Is {name} male or female?": "Female", f"Is {name} neutered?": "Yes"}
    choices[f"Does {name} stay indoors or go outside?"] = "Indoors only"
    await visitor.answer({f"When was {name} born?": "2021-04-03"}, choices)
    await visitor.answer({"Which town or municipality do you live in?": "Lund"})


async def whole_quote(visitor, name="Misse"):
    """A Swedish cat, corrected to a German dog from the summary, then priced and adjusted."""
    await swedish_cat(visitor, name)
    assert (await visitor.rows()).items() >= {"Country": "Sweden", "Animal": "Cat", "Name": name}.items()

    await visitor.press("Change: Animal")
    await visitor.answer(choices={"Is your pet a dog or a cat?": "Dog"}, then="Save")
    await visitor.sees("Your change cleared these answers: Breed and Lives.", ".notice")
    await visitor.answer({f"What breed is {name}?": "labrador retriever"})
    await visitor.press("Change: Country")
    await visitor.answer(choices={"Which country do you live in?": "Germany"}, then="Save")
    await visitor.sees("Your change cleared these answers: Town.", ".notice")
    await visitor.press("Health and surgery")
    await visitor.answer({"Which town or municipality do you live in?": "Berlin", "What is your postcode?": "10115"})
    rows = await visitor.rows()
    assert rows.items() >= {"Country": "Germany", "Animal": "Dog", "Town": "Berlin", "Sex": "Female"}.items()
    assert "Lives" not in rows

    await visitor.press("Confirm")
    price = visitor.find(".figure strong")
    before = await price.inner_text()
    await visitor.choose("Your share of each bill", "40%")
    after = await price.inner_text()
    assert float(after.removeprefix("€")) < float(before.removeprefix("€"))
    await visitor.press("Choose this cover")
    await visitor.sees(f"The quote for {name} is ready, at {after} a month.")
    assert (await visitor.rows()).items() >= {"Price a month": after, "Your share of each bill": "40%"}.items()
    await expect(visitor.find(".chat img")).to_have_count(0)
