"""The ${NAME}s of `http` steps. Their values are secrets, as far as anyone here can tell."""

import base64
import html
import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote_plus

from heelwork.flow.steps import ENVIRONMENT

_TRACE = 8
"""This many characters in a row give a secret away. A shorter setting, such as `eu`, is none."""
_PLAIN_WORDS = re.compile(r"(?:[A-Z]?[a-z]+|[\W_])+")


class Environment:
    def __init__(self, variables: Mapping[str, str]) -> None:
        # A secret that was read from a file tends to end in a line break.
        self._values = {name: value.strip() for name, value in variables.items()}
        self._traces: dict[str, set[str]] = {}

    def missing(self, text: str) -> list[str]:
        return [name[1] for name in ENVIRONMENT.finditer(text) if name[2] is None and not self._values.get(name[1])]

    def expand(self, text: str) -> str:
        return ENVIRONMENT.sub(self._value, text)

    def is_quoted(self, text: str) -> bool:
        """Whether someone else's text holds a trace of a setting that was used. None of such a text is passed on."""
        readings = "\n".join([text, unquote_plus(text), html.unescape(text)]).lower()
        return any(trace in readings for traces in list(self._traces.values()) for trace in traces)

    def _value(self, name: re.Match[str]) -> str:
        value = self._values.get(name[1], "")
        if len(value) >= _TRACE and value not in self._traces:
            self._traces[value] = {trace.lower() for trace in _traces(value)}
        return value or name[2] or ""


def _traces(secret: str) -> Iterator[str]:
    """The secret, and each stretch of it, of its hex and of its Base64 that no ordinary sentence would hold."""
    yield secret
    raw = secret.encode(errors="replace")
    # Base64 spells a text in one of three ways, by where it begins.
    for spelling in (secret, raw.hex(), *(base64.b64encode(raw[shift:]).decode() for shift in range(3))):
        stretches = (spelling[start : start + _TRACE] for start in range(len(spelling) - _TRACE + 1))
        yield from (each for each in stretches if not _PLAIN_WORDS.fullmatch(each))
