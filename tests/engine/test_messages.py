"""Everything that the engine says to a person is in Heelwork's own catalogues."""

import ast
import re

import pytest

from docs import ROOT
from heelwork.flow.catalogues import read_catalogue
from heelwork.flow.language import PLACEHOLDER

SOURCES = [
    file for name in ("engine", "presentation", "values") for file in (ROOT / "runtime/heelwork" / name).rglob("*.py")
]
SOURCES += [ROOT / "runtime/heelwork/assistant" / name for name in ("assistant.py", "speech.py")]
SOURCES.append(ROOT / "runtime/heelwork/flow/authored.py")
SOURCES.remove(ROOT / "runtime/heelwork/values/hints.py")  # For models, in English.
SAYS = re.compile(r"(say|\.refuse|Refuse|_KEYWORDS\.get)$")


def messages():
    found = set()
    for file in SOURCES:
        tree = ast.parse(file.read_text("utf-8"))
        said = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and SAYS.search(ast.unparse(node.func))]
        tables = [node for node in tree.body if isinstance(node, ast.Assign)]
        texts = [node.value for each in said + tables for node in ast.walk(each) if isinstance(node, ast.Constant)]
        found |= {text for text in texts if isinstance(text, str) and re.match(r"[A-Z][a-z ]|\{", text)}
    return found


@pytest.mark.parametrize("code", ["sv", "fr", "de"])
def test_each_message_is_translated_with_its_placeholders(code):
    catalogue = read_catalogue(ROOT / "locales" / code / "LC_MESSAGES/heelwork.po")
    assert catalogue.keys() == messages()
    for source, translation in catalogue.items():
        assert sorted(PLACEHOLDER.findall(source)) == sorted(PLACEHOLDER.findall(translation))
