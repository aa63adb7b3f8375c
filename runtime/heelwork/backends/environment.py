"""The ${NAME}s of `http` steps. Their values are secrets, as far as anyone here can tell.

A secret can come back shortened or encoded, so searching for it does not work. Of a back end that was sent one, only
what is known to be harmless is passed on: words, short figures, and the values that it was sent.
"""

import re
import string
from collections.abc import Mapping

from heelwork.flow.authored import MASK
from heelwork.flow.step_kinds import Http
from heelwork.flow.steps import ENVIRONMENT

_ORIGIN = re.compile(r"\w+://[\w.:\[\]-]+/?")
_UNSPACED = re.compile(r"[!-~]+")
_PUNCTUATION = "".join(set(string.punctuation) - set("%&\\"))
"""Those that are left out begin an escape."""
_WORDS = re.compile(r"[A-Z]?[a-z]{1,24}([-'/.][A-Z]?[a-z]{1,24})?")
_FIGURE = re.compile(r"([A-Z0-9][-.,:/]?){1,7}([a-z]{1,2}|%)?|[0-9]{4}-[0-9]{2}-[0-9]{2}|&")


class Environment:
    def __init__(self, variables: Mapping[str, str]) -> None:
        # A secret that was read from a file tends to end in a line break.
        self._values = {name: value.strip() for name, value in variables.items()}

    def missing(self, step: Http) -> list[str]:
        return [name[1] for name in _names(step) if name[2] is None and not self._values.get(name[1])]

    def expand(self, text: str) -> str:
        return ENVIRONMENT.sub(lambda name: self._values.get(name[1]) or name[2] or "", text)

    def settings(self, step: Http) -> list[str]:
        """Those that the step is given, the longest first. A default stands in the flow, and is no secret."""
        return sorted(filter(None, (self._values.get(name[1]) for name in _names(step))), key=len, reverse=True)

    def masked(self, message: str, step: Http, sent: str) -> str:
        """What may be shown of a back end's message. `sent` holds the session's values that it was given."""
        settings = self.settings(step)
        for setting in settings:
            message = re.sub(rf"(?<![^\W_]){re.escape(setting)}(?![^\W_])", MASK, message, flags=re.I | re.ASCII)
        if all(map(_ORIGIN.fullmatch, settings)):
            return message
        return _UNSPACED.sub(lambda piece: _if_harmless(piece[0], sent), message)


def _names(step: Http) -> list[re.Match[str]]:
    return list(ENVIRONMENT.finditer(" ".join([step.url.source, *step.headers.values()])))


def _if_harmless(piece: str, sent: str) -> str:
    core = piece.strip(_PUNCTUATION)
    return piece if core in sent or _WORDS.fullmatch(core) or _FIGURE.fullmatch(core) else piece.replace(core, MASK)
