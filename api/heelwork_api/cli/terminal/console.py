"""Lines in and out. All that is printed passes through here, so no one's text can steer the terminal."""

import getpass
import io
import re
import sys
from contextlib import suppress
from functools import cache
from typing import Any

import typer

from heelwork.flow import bundled
from heelwork.flow.authored import MASK
from heelwork.flow.catalogues import read_catalogue
from heelwork.flow.language import Language

# Control characters but the line feed, and those that reorder text.
_STEERING = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _STEERING.sub(lambda char: ascii(char[0])[1:-1], text)


class Console:
    def __init__(self) -> None:
        self.language = Language("en", {})
        self.is_live = sys.stdin.isatty()
        if self.is_live:
            with suppress(ImportError):
                import readline  # noqa: F401  Importing it gives `input` line editing.
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding=None if self.is_live else "utf-8-sig", errors="replace")
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")

    def say(self, message: str, **values: object) -> str:
        """One of the chat's own messages, in the session's language. A project's catalogue overrides it."""
        said = self.language.messages.get(message) or _catalogue(self.language.locale.language).get(message, message)
        return Language(self.language.code, {}).say(said, **values)

    def write(self, text: str = "", **style: Any) -> None:
        typer.secho(printable(text), **style)

    def note(self, message: str, **values: object) -> None:
        self.write(self.say(message, **values), dim=True)

    def warn(self, text: str) -> None:
        self.write(text, fg="yellow")

    def read(self, secret: bool = False) -> str:
        """Raises EOFError. Piped input is echoed, so that the output reads as a conversation."""
        if self.is_live:
            return (getpass.getpass("> ") if secret else input("> ")).strip()
        line = input().strip()
        self.write(f"> {MASK if secret and line else line}")
        return line


@cache
def _catalogue(language: str) -> dict[str, str]:
    # No flow's id has a dot, so this is never taken for a flow's catalogue.
    return read_catalogue(bundled.LOCALES / language / "LC_MESSAGES" / "heelwork.chat.po")
