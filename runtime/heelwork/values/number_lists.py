"""Lists of numbers in one text, where a comma or a space between digits may lie within a number or between two."""

import re

from heelwork.values.context import Context, Unreadable
from heelwork.values.kinds import Kind
from heelwork.values.numbers import read_digits
from heelwork.values.text import fold

_FIGURE = r"[-+]?\d+(?:\.\d+)?"
_BARE = re.compile(f"{_FIGURE}(?:[, ]{_FIGURE})+")
_PADDED = re.compile(r"[, ]0\d")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([,. ])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[,.][0-9]+)?")
_SEPARATOR = re.compile(r"(?<![^\W\d]), |[;；、]")
_MARKS = str.maketrans({"，": ",", "،": ",", "؛": ";", "；": ";", "\n": ";", "\r": ";", "\t": ";"})


def with_plain_marks(text: str) -> str:
    """A line or a spreadsheet's cell always ends a number."""
    return text.translate(_MARKS)


def numbers_in(text: str, items: list[str], kind: Kind, context: Context) -> list[str] | Unreadable:
    """Cuts the items of a text further, at bare commas or spaces. A text with clearer separators uses only those."""
    if _SEPARATOR.search(text):
        return items
    found = []
    for item in items:
        figures = item.rstrip(".!")
        if not _could_be_several(figures, kind, context):
            found.append(item)
        elif _could_be_one(fold(figures), context):
            return context.refuse("This could be one number or several. Put a semicolon after each number.")
        else:
            found += re.split("[, ]", figures)
    return found


def _could_be_several(text: str, kind: Kind, context: Context) -> bool:
    """Not `10,000`, since nobody writes 000. Nor the German `1,5`, which is the only way to write that number."""
    if not _BARE.fullmatch(text) or _PADDED.search(text):
        return False
    number = kind.read(text, context)
    return isinstance(number, Unreadable) or kind.write(number, context.in_list()) != fold(text)


def _could_be_one(text: str, context: Context) -> bool:
    """As this language writes a number or a price, or as another groups one."""
    is_price = context.currency is not None and re.search(",[0-9]{1,2}$", text) and text.count(",") == 1
    is_mixed = "," in text and " " in text
    return bool(is_price or is_mixed or _GROUPED.fullmatch(text)) or read_digits(text, context) is not None
