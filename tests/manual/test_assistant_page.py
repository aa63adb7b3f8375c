"""The conversations of the README and of the assistant's page are real."""

import re
import runpy

from typer.testing import CliRunner

from docs import blocks
from heelwork_api.cli import app


def test_the_readmes_conversation_is_real():
    conversation = blocks("README.md", "console")[0].partition("\n")[2].strip()
    typed = "".join(f"{line}\n" for line in re.findall("^> (.*)", conversation, re.MULTILINE))
    assert conversation in CliRunner().invoke(app, ["chat", "--store=memory://"], input=typed).output


def test_the_first_example_prints_what_it_says(tmp_path, capsys):
    (file := tmp_path / "example.py").write_text(example := blocks("docs/assistant.md", "python")[0])
    runpy.run_path(str(file))
    assert capsys.readouterr().out.splitlines() == re.findall(r"^ +# (.*)", example, re.MULTILINE)
