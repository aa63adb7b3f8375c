"""Reads a gettext .po file."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polib

from heelwork.flow.faults import Place, fault
from heelwork.flow.text_file import read_text

MAX_BYTES = 16 * 2**20
_KEYWORD = re.compile(r"(msgctxt|msgid|msgid_plural|msgstr|msgstr\[[0-9]\])\s+")
_QUOTED = re.compile(r'"(?:[^"\\]|\\["\\ntr])*+"')


class Message(NamedTuple):
    text: str
    translation: str
    context: str | None
    fuzzy: bool
    place: Place

    @property
    def is_finished(self) -> bool:
        return bool(self.translation.strip()) and not self.fuzzy


def read_messages(file: Path) -> list[Message]:
    """All entries but the header, the obsolete ones and the plurals, which no flow has. Raises FlowError."""
    text = "\n".join(_checked_lines(file))
    try:
        entries = polib.pofile(text, encoding="utf-8")
    except OSError as error:
        line = int(re.findall("[0-9]+", str(error))[0])
        raise fault(Place(file, line), "not a valid .po file: an entry is a msgid, then its msgstr") from None
    return [
        Message(
            entry.msgid,
            unicodedata.normalize("NFC", entry.msgstr),
            entry.msgctxt,
            entry.fuzzy,
            Place(file, entry.linenum or 1),
        )
        for entry in entries
        if entry.msgid and not entry.obsolete and not entry.msgid_plural
    ]


def quoted(text: str) -> str:
    return f'"{polib.escape(text)}"'


def _checked_lines(file: Path) -> Iterator[str]:
    """The lines, with comments left blank. polib would cut the ends off a text that lacks its quotes."""
    for number, line in enumerate(map(str.strip, read_text(file, MAX_BYTES).split("\n")), 1):
        if not line or line.startswith("#"):
            yield re.sub("^#,", "#, ", line) if line.startswith(("#,", "#~ ")) else ""
        elif _QUOTED.fullmatch(line, keyword.end() if (keyword := _KEYWORD.match(line)) else 0):
            # polib also ends a line at Unicode's separators, which a text may hold.
            yield r"\n".join(line.splitlines())
        else:
            fix = r'write msgid "TEXT" or msgstr "TEXT", in straight quotes, with \" for a quote and \\ for a backslash'
            raise fault(Place(file, number), f"not a valid .po file: {fix}")
