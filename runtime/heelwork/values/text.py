"""Text and email addresses, and the forms in which texts are compared."""

import json
import re
import unicodedata

from heelwork.payloads import Json
from heelwork.values.context import Context, Unreadable

# Variation selectors and tag characters are not among these: they end an emoji.
_INVISIBLE = (
    "\u00ad\u034f\u061c\u115f\u1160\u180e\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e"
    "\u2060\u2061\u2062\u2063\u2064\u2066\u2067\u2068\u2069\u2800\u3164\ufeff\uffa0"
)
_BLANK = _INVISIBLE + "".join(filter(str.isspace, map(chr, range(0x3001))))
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")
_TYPOGRAPHY = (
    dict.fromkeys(map(ord, _INVISIBLE), "")
    | dict.fromkeys(map(ord, "‘’‛ʼ´`′"), "'")
    | dict.fromkeys(map(ord, "“”„"), '"')
    | dict.fromkeys(map(ord, "‐‑‒–—−"), "-")
    | {wide: chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)}
)
_ACCENTS = dict.fromkeys(range(0x300, 0x370), "") | str.maketrans("øłđı", "oldi") | {ord("æ"): "ae", ord("œ"): "oe"}
_DIGIT = re.compile(r"\d")
_NAMED_ADDRESS = re.compile(r'(?:"[^"]*" ?|(?P<name>[^<>"]*))<(?P<address>[^<>]+)>')
_BARE_ADDRESS = re.compile(r'(?:"[^"]*"|[^\s<>@"]+)@[^\s<>@"]+')


def clean(text: str) -> str:
    """Text as it is stored: composed, and with nothing invisible at its ends."""
    return unicodedata.normalize("NFC", text.strip(_BLANK))


def one_line(text: str) -> str:
    """Text as it is shown. A line break could pass for another row of a summary, and an override could reverse one."""
    return " ".join((text if text.isascii() else _REORDERING.sub("", text)).split())


def caseless(text: str) -> str:
    """Text without regard to case, spacing, typography or the script of its digits."""
    if not text.isascii():
        text = _DIGIT.sub(lambda digit: str(int(digit[0])), unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY))
    return " ".join(text.casefold().split())


def fold(text: str) -> str:
    """Text without regard to its accents either, or to the mark that ends a sentence."""
    text = caseless(text)
    if not text.isascii():
        text = unicodedata.normalize("NFD", text).translate(_ACCENTS)
    return text.rstrip(" .!。")


def spelled(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def read_text(text: str, _: Context) -> str | Unreadable:
    return clean(text)


def read_email(text: str, context: Context) -> str | Unreadable:
    """The address alone, without the name or the scheme that it was copied with."""
    text = clean(text).removesuffix(".")
    named = _NAMED_ADDRESS.fullmatch(text)
    address = clean(named["address"] if named else text).removeprefix("mailto:")
    # Mail programs name a stranger by the address. Any other address in the name is a second one.
    name = (named["name"] or "") if named else ""
    if _BARE_ADDRESS.fullmatch(address) and "@" not in name.casefold().replace(address.casefold(), ""):
        return address
    return context.refuse("Give an email address, such as name@example.com.")
