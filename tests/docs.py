"""Reads the examples out of a page of the manual, so that tests can run them."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from servers import COMMAND, environment

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    """The text of each fenced block in this language, in order."""
    found = re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text("utf-8"), re.MULTILINE | re.DOTALL)
    assert found, f"{page} has no {language} example"
    return found


def bash(script, cwd):
    """What an example prints. Its test is skipped on a machine without a program that it uses."""
    for program in re.findall(r"\b(curl|jq) ", script):
        if not shutil.which(program):
            pytest.skip(f"{program} is not on PATH")
    variables = environment({"PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}", "no_proxy": "*"})
    return subprocess.check_output(["bash", "-ec", script], cwd=cwd, env=variables, encoding="utf-8")


def quoted_output(script):
    """The lines that an example's comments say it prints."""
    return re.findall(r"^# (.*)", script, re.MULTILINE)
