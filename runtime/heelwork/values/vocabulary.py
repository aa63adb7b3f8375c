"""A language's words beyond those that Babel has. They are data: one file in `words/` for each language."""

import re
import tomllib
from collections.abc import Callable, Iterable
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import msgspec
from babel import Locale

from heelwork.flow.language import locale_of
from heelwork.values.text import fold


class Vocabulary(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`words/en.toml` explains each key."""

    yes: list[str] = []
    no: list[str] = []
    conjunctions: list[str] = []
    articles: list[str] = []
    minus: list[str] = []
    point: list[str] = []
    half: list[str] = []
    numbers: dict[str, int] = {}
    scales: dict[str, int] = {}
    days: dict[str, int] = {}
    ahead: list[str] = []
    ago: list[str] = []
    next: list[str] = []
    weeks: dict[str, int] = {}
    months_from_now: dict[str, int] = {}
    months: dict[str, int] = {}
    ordinal_endings: list[str] = []
    date_fillers: list[str] = []
    time_fillers: list[str] = []
    times: dict[str, str] = {}
    minutes: dict[str, int] = {}
    periods: dict[str, str] = {}
    units: dict[str, list[str]] = {}
    durations: dict[str, str] = {}


@cache
def vocabulary(code: str) -> Vocabulary:
    """Of a language such as `sv`; empty if it has no file. Its words are written as `fold` gives them."""
    file = files(__package__) / "words" / f"{code}.toml"
    return msgspec.convert(tomllib.loads(file.read_text("utf-8")) if file.is_file() else {}, Vocabulary)


def understood(locale: Locale) -> tuple[Vocabulary, Vocabulary]:
    """A locale's own words, then the English ones: a model may pass on any user's answer in English."""
    return vocabulary(locale.language), vocabulary("en")


def any_of(words: Iterable[str]) -> str:
    """A pattern for one of these words, the longest first."""
    return "|".join(map(re.escape, sorted(filter(None, words), key=lambda word: (-len(word), word))))


class Token(NamedTuple):
    role: str
    number: int = 0
    digits: int = 0
    """How many it was written with."""


FILLER = Token("filler")
_FIGURE = re.compile("[0-9]{1,4}(?![0-9])")


class Lexicon:
    """Cuts a text into numbers and known words. A word may mean several things, as `mar` does in French."""

    def __init__(self, words: Iterable[tuple[str, Token]]) -> None:
        self._meanings: dict[str, set[Token]] = {}
        for word, token in set(words):
            if (key := fold(word) or word.strip()) and not key.isdecimal():
                self._meanings.setdefault(key, set()).add(token)
        self._lengths = sorted(set(map(len, self._meanings)), reverse=True)

    def scan(self, text: str) -> list[set[Token]] | None:
        """What each piece of a folded text can mean. None if a piece is unknown: it could change the meaning."""
        tokens = []
        while text := text.lstrip():
            piece = next((text[:length] for length in self._lengths if text[:length] in self._meanings), "")
            if piece:
                tokens.append(self._meanings[piece])
            elif figure := _FIGURE.match(text):
                piece = figure[0]
                tokens.append({Token("number", int(piece), len(piece))})
            else:
                return None
            text = text[len(piece) :]
        return tokens


Names = Callable[[Locale], Iterable[tuple[str, Token]]]


def with_english(names: Names, code: str) -> list[tuple[str, Token]]:
    """A locale's names for things, and the English ones that it does not use for another such thing."""
    own = _folded(names, code)
    taken = {(name, token.role) for name, token in own}
    return [*own, *((name, token) for name, token in _folded(names, "en") if (name, token.role) not in taken)]


@cache
def _folded(names: Names, code: str) -> list[tuple[str, Token]]:
    return [(fold(name), token) for name, token in set(names(locale_of(code)))]


def literals(template: str) -> list[str]:
    """The fixed words and marks of a pattern that Babel has parsed, such as `%(d)s de %(MMMM)s`."""
    return re.sub(r"%\(\w+\)s", " ", template).split()
