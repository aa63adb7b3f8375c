"""The tutorial and the page on testing, run from their own blocks."""

import re
import shlex
from pathlib import Path

from docs import bash, blocks, quoted_output
from servers import Serving

TUTORIAL, TESTING = "docs/tutorial.md", "docs/testing.md"


def apply(diff):
    head, *lines = diff.splitlines(keepends=True)
    file = Path(head.removeprefix("--- ").strip())
    old, new = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
    text = file.read_text("utf-8") if old else ""
    assert text.count(old) == 1
    file.write_text(text.replace(old, new), "utf-8")


def test_the_tutorial_goes_as_it_says(author, tmp_path):
    for block in blocks(TUTORIAL, "(?:console|diff|yaml)"):
        if block.startswith("$ heelwork "):
            command, _, printed = block.partition("\n")
            assert author.run(*shlex.split(command)[2:]) == (" failed" in printed, printed)
        elif block.startswith("--- "):
            apply(block)
        else:
            assert any(block in file.read_text("utf-8") for file in Path("table").rglob("*.yaml"))
    serve, calls = blocks(TUTORIAL, "sh")
    with Serving(re.match(r"heelwork serve (\S+) --port", serve)[1], cwd=tmp_path) as server:
        printed = bash(f"url={server.url}\n{calls}", tmp_path)
    assert printed.splitlines() == quoted_output(calls)


def test_the_examples_on_testing_work(author, conversation):
    author.run("init", "table")
    (dialogues,), (python,), (diagram,) = (blocks(TESTING, each) for each in ("yaml", "python", "mermaid"))
    Path("table/dialogues/manual.yaml").write_text(dialogues, "utf-8")
    assert author.run("test", "table/dialogues/manual.yaml") == (0, "table: 2 passed\n")
    assert author.run("graph", "table") == (0, diagram)
    exec(python, defined := {})
    defined["test_only_a_party_above_six_chooses_a_menu"](conversation)
