"""The ${NAME}s of `http` steps. Their values are secrets, as far as anyone here can tell."""

import re
from collections.abc import Mapping

from heelwork.flow.steps import ENVIRONMENT
from heelwork.values.wording import MASK

_SHORTEST_SECRET = 8
"""Masking a value such as `eu` or `2` would only garble the words around it."""


class Environment:
    def __init__(self, variables: Mapping[str, str]) -> None:
        # A secret that was read from a file tends to end in a line break.
        self._values = {name: value.strip() for name, value in variables.items()}
        self._secrets: set[str] = set()

    def missing(self, text: str) -> list[str]:
        return [name[1] for name in ENVIRONMENT.finditer(text) if name[2] is None and not self._values.get(name[1])]

    def expand(self, text: str) -> str:
        return ENVIRONMENT.sub(self._value, text)

    def masked(self, text: str) -> str:
        """Someone else's words, without the values that they may quote."""
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, MASK)
        return text

    def _value(self, name: re.Match[str]) -> str:
        value = self._values.get(name[1], "")
        if len(value) >= _SHORTEST_SECRET:
            self._secrets.add(value)
        return value or name[2] or ""
