"""The README, the protocol and the Python page say what the product does, and every page's links lead somewhere."""

import json
import re
import runpy
from importlib import import_module

import pytest

from docs import ROOT, bash, blocks
from heelwork.errors import CODES
from heelwork.flow import bundled
from servers import Serving

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def part_of(reply, quoted):
    """As much of a reply as a page quotes."""
    if isinstance(quoted, dict):
        return {key: part_of(reply.get(key), each) for key, each in quoted.items()}
    if isinstance(quoted, list):
        return [part_of(*pair) for pair in zip(reply, quoted, strict=True)]
    return reply


def replay(chat, exchange):
    turns = re.findall(r"→ ([^←]*)← ([^→]*)", exchange)
    assert turns
    for call, quoted in (map(json.loads, turn) for turn in turns):
        assert part_of(chat.send(call.pop("action"), **call), quoted) == quoted


def test_the_readmes_exchange_is_real(scenario):
    (flow,), (exchange,) = blocks("README.md", "yaml"), blocks("README.md", "text")
    chat = scenario(flow, book={})
    replay(chat, exchange)
    chat.say({"agreed": True})
    assert chat.inputs("book") == [{"guests": 4}]


def test_the_readmes_curl_lines_reach_a_price(store_url, tmp_path):
    with Serving("--store", store_url, cwd=tmp_path) as server:
        script = blocks("README.md", "sh")[1].replace("http://127.0.0.1:8000", server.url)
        reply = json.loads(bash(script, tmp_path))
    assert (reply["tool"], reply["data"]["currency"]) == ("show_pricing", "SEK")
    assert reply["data"]["price"] > 0


@pytest.mark.parametrize("exchange", blocks("docs/protocol.md", "text"))
def test_the_protocols_exchanges_are_real(scenario, exchange):
    replay(scenario(bundled.FLOWS / "pet_insurance_quote"), exchange)


def test_the_protocol_gives_every_error_with_its_status():
    page = (ROOT / "docs/protocol.md").read_text("utf-8")
    for code, (status, _) in CODES.items():
        assert re.search(rf"^\|[^|]*{status}[^|]*\|[^|]*`{code}`", page, re.MULTILINE), code


def run_example(text, folder):
    (folder / "example.py").write_text(text)
    return runpy.run_path(str(folder / "example.py"))


def test_the_python_example_prints_what_it_says(tmp_path, capsys):
    run_example(example := blocks("docs/python.md", "python")[0], tmp_path)
    assert capsys.readouterr().out.splitlines() == re.findall(r"^ +# (.*)", example, re.MULTILINE)


def test_the_names_that_imported_flows_use_are_still_there():
    for line in blocks("docs/python.md", "text")[0].splitlines():
        module, names = line.split(": ")
        assert all(callable(getattr(import_module(module), name)) for name in names.split(", "))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []
