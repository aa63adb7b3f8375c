"""Joins a script with what it imports, since an MCP host takes one document and a site wants one script tag.

The sources are standard modules that keep to two forms: `import { a } from "./file.js";` with `export` before a
declaration, and `import name from "./file.css" with { type: "css" };`. Their top-level names share one scope.
"""

import json
import posixpath
import re
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent

_IMPORT = re.compile(r'^import (\{[^}]*\}|\w+) from "(\.[\w./-]+)"[^;]*;\n', re.MULTILINE)


@cache
def script(entry: str) -> str:
    return f'(() => {{\n"use strict";\n{_joined(entry, set())}}})();\n'


def _joined(file: str, seen: set[str]) -> str:
    def imported(match: re.Match[str]) -> str:
        name, relative = match.groups()
        other = posixpath.normpath(posixpath.join(posixpath.dirname(file), relative))
        if other in seen:
            return ""
        seen.add(other)
        if other.endswith(".js"):
            return _joined(other, seen)
        return f"const {name} = new CSSStyleSheet();\n{name}.replaceSync({json.dumps(read(other))});\n"

    return _IMPORT.sub(imported, re.sub(r"^export ", "", read(file), flags=re.MULTILINE))


@cache
def read(file: str) -> str:
    return (FOLDER / file).read_text("utf-8")


def widgets_of(folder: Path) -> str:
    """A flow's own widgets, if it has any."""
    file = folder / "widgets.js"
    return file.read_text("utf-8-sig") if file.is_file() else ""
