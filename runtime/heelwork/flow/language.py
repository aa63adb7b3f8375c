"""One language of one flow: its translations, and the locale by which its values are read and written."""

import re
from collections.abc import Mapping
from functools import cache

from babel import Locale, lists

PLACEHOLDER = re.compile(r"\{([^\W\d][\w.-]*)\}")


def fill(template: str, values: Mapping[str, object]) -> str:
    """In one pass, so that a value is never read as a template."""
    pieces = PLACEHOLDER.split(template)
    pieces[1::2] = [str(values[name]) if name in values else f"{{{name}}}" for name in pieces[1::2]]
    return "".join(pieces)


def without_placeholders(text: str) -> str:
    """Someone else's text, fit to stand in a flow: {name} would be a placeholder, and { name } is not."""
    return PLACEHOLDER.sub(r"{ \1 }", text)


@cache
def locale_of(code: str) -> Locale:
    return Locale.parse(code)


class Language:
    def __init__(self, code: str, messages: Mapping[str, str]) -> None:
        self.code = code
        self.locale = locale_of(code)
        self.messages = messages
        self._of_subflows: dict[str, Language] = {}

    def take_in(self, flow: str, theirs: "Language") -> None:
        """Adds a sub-flow's translations. Its own come first for its texts, and last for any other."""
        self._of_subflows[flow] = Language(self.code, {**self.messages, **theirs.messages})
        self.messages = {**theirs.messages, **self.messages}

    def of(self, flow: str) -> "Language":
        return self._of_subflows.get(flow, self)

    def say(self, message: str, /, **values: object) -> str:
        """Translates, then fills the placeholders."""
        text = self.messages.get(message, message)
        return fill(text, values) if values else text

    def either(self, options: list[str]) -> str:
        return lists.format_list(options, "or", self.locale)
