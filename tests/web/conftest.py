"""One browser and two servers for the whole run. Playwright's async API leaves other tests' event loops alone."""

import shutil

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from heelwork.flow.bundled import FLOWS
from servers import Serving
from web.other_site import HERE, Site
from web.visitor import FIREFOX, PATIENCE, Visitor

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# Without motion, a colour is never measured halfway through its change.
USUAL = {"locale": "en-GB", "reduced_motion": "reduce"}


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser():
    """Chromium, or the Firefox that TEST_FIREFOX names."""
    program = shutil.which(FIREFOX) if FIREFOX else shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip(f"there is no {FIREFOX or 'chromium'} on PATH")
    expect.set_options(timeout=PATIENCE)
    async with async_playwright() as playwright:
        if FIREFOX:
            yield await playwright.firefox.launch(executable_path=program, channel="moz-firefox")
        else:
            yield await playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def site(tmp_path_factory):
    async with Site(tmp_path_factory.mktemp("site")).running() as running:
        yield running


@pytest.fixture(scope="session")
def served(site, tmp_path_factory):
    """`heelwork serve` with the bundled flows and an author's own, which the site may call."""
    with Serving(FLOWS, HERE / "plain", "--origin", site.url, cwd=tmp_path_factory.mktemp("served")) as server:
        yield server


@pytest_asyncio.fixture(loop_scope="session")
async def visit(browser):
    """Opens an address in a new profile. A script's error or a breach of the page's policy fails the test."""
    contexts, faults = [], []

    async def open_page(address, **options):
        contexts.append(context := await browser.new_context(**USUAL | options))
        context.set_default_timeout(PATIENCE)
        page = await context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        visitor = Visitor(page, faults)
        await page.goto(address)
        return visitor

    yield open_page
    for context in contexts:
        await context.close()
    assert not faults
