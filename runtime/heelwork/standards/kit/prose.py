"""The only ways in which a pack's text enters a flow. Conditions and code never come from a pack."""

import re
import textwrap

from heelwork.flow.language import without_placeholders
from heelwork.payloads import Json
from heelwork.standards.kit.actions import as_text

_JOINERS = "\u200c\u200d"  # Invisible, but part of the spelling in Persian, Hindi and emoji.


def identifier(slug: str) -> str:
    name = "_".join(re.findall("[a-z0-9]+", slug.lower()))
    return (name if name[:1].isalpha() else f"the_{name}")[:56]


def line(text: object) -> str:
    return " ".join("".join(char if char.isprintable() or char in _JOINERS else " " for char in str(text)).split())


def for_people(*lines: object) -> str:
    """A question or a step's text."""
    return without_placeholders("\n".join(filter(None, map(line, lines))))


def for_models(*paragraphs: object) -> str:
    """A hint or a description, which is never a template. It is wrapped for whoever reads the file."""
    wrapper = textwrap.TextWrapper(110, break_long_words=False, break_on_hyphens=False)
    return "\n".join(wrapper.fill(text) for text in map(line, paragraphs) if text)


def statements(value: Json) -> list[str]:
    """A text, a list or an object of a pack, as lines to be read. A table's rows keep their cells apart."""
    if isinstance(value, dict):
        return [f"{key}: {as_text(item)}" for key, item in value.items()]
    return [as_text(item) for item in (value if isinstance(value, list) else [value]) if item]
