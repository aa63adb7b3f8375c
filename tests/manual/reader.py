"""Does what a teaching page says, block by block, in the current folder."""

import re
import shlex
import subprocess
from pathlib import Path

from typer.testing import CliRunner

from docs import blocks
from heelwork_api.cli import app

MOMENT = r"\d{4}-\d\d-\d\dT[\d:]+\+00:00"


def heelwork(command, typed=None):
    """A command line's result, without the cost of a process."""
    return CliRunner().invoke(app, shlex.split(command)[1:], input=typed, catch_exceptions=False)


def follow(page):
    for block in blocks(page, "(?:console|diff|yaml)"):
        if block.startswith("$ "):
            run(block)
        elif block.startswith("--- "):
            apply(block)
        elif block.startswith("# "):
            save(block)
        else:
            assert any(block in file.read_text("utf-8") for file in Path().rglob("*.yaml"))


def run(block):
    """Each command prints what the page shows, but for the time. Of a chat, a page may show a part."""
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        if not command.startswith("heelwork "):
            subprocess.run(shlex.split(command), check=True)
        elif typed := "".join(re.findall(r"^> (.*\n)", shown, re.MULTILINE)):
            assert shown in heelwork(command, typed).output
        else:
            result = heelwork(command)
            assert not shown or re.sub(MOMENT, "", result.output) == re.sub(MOMENT, "", shown), result.output
            assert result.exit_code == (" failed\n" in shown), result.output


def apply(diff):
    head, *lines = diff.splitlines(keepends=True)
    file = Path(head.removeprefix("--- ").strip())
    old, new = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
    text = file.read_text("utf-8") if old else ""
    assert text.count(old) == 1
    file.write_text(text.replace(old, new), "utf-8")


def save(block):
    """Its first line is a comment with the file's name."""
    file = Path(block.split()[1])
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(block, "utf-8")
