"""The words that a language builds its sentences with. They are data: `locales/en/assistant.toml` explains them."""

import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from heelwork.flow import bundled
from heelwork.values.text import fold

Key = TypeVar("Key")

_FILE = "assistant.toml"
_SHORTEST_STEM = 3
_LONGEST_WORD = 50
_NEVER = "(?!)"
_WORD = r"""
      [\w.+-]{1,64}@[\w.-]*\w | https?://\S*[^\s.,!?]
    | (?:[$€£¥+\#]|(?<![\w.])-(?=\d))? \w+
      (?: (?: ['’&/] | (?<=\D)- | -(?=\d)                # don't, twenty-one, 2026-06-05
            | (?<=\d)[.,:](?=\d) | (?<=\d):(?=[ae]\b)    # 7:30, 5:e
            | (?<=\b[^\W\d])\.(?=\w\b)                   # p.m
          ) \w+ )* %?
    | [$€£¥%&]
"""


class Phrase(NamedTuple):
    roles: frozenset[str]
    length: int


NO_PHRASE = Phrase(frozenset(), 1)


class Lexicon:
    def __init__(self, code: str) -> None:
        data = tomllib.loads((bundled.LOCALES / code / _FILE).read_text("utf-8"))
        self.code = code
        self.capitals_are_names: bool = data["capitals_are_names"]
        self.has_ordinal_point: bool = data["has_ordinal_point"]
        self.joins_words: bool = data["joins_words"]
        self.inversion = re.compile(data["inversion"] or _NEVER)
        self.parties: dict[str, int] = {fold(phrase): size for phrase, size in data["parties"].items()}
        self.people_endings = tuple(_listed(data["people_endings"]))
        self.name_links, self.knowing = set(_listed(data["name_links"])), set(_listed(data["knowing"]))
        self.telltales = set(_listed(data["telltales"]))
        self.exits_to_people = set(_listed(data.get("exits_to_people", "")))
        self.day_articles = set(_listed(data["day_articles"]))
        self.currencies = {word: code for code, words in data["currencies"].items() for word in _listed(words)}
        # A lone n, r or t belongs to a short word: "barn", "plan".
        endings = (f"(?<=....){each}" if each in ("n", "r", "t") else each for each in _listed(data["endings"]))
        self._ending = re.compile(f"(?:{'|'.join(endings)})$")
        self.word = re.compile(rf"\b(?:{data['leaning'] or _NEVER}) | {_WORD}", re.VERBOSE | re.IGNORECASE)
        self.roles = frozenset(data["roles"])
        parties = {"party": ",".join(self.parties)}
        self._phrases = _inverted(self.keys, data["roles"] | parties)
        self._longest = {keys[0]: len(keys) for keys in sorted(self._phrases, key=len)}
        self._groups = _inverted(self.stem, data["related"])
        self.known = {keys[0] for keys in self._phrases if len(keys) == 1}.union(
            *map(_listed, data["related"].values())
        )

    def keys(self, text: str) -> tuple[str, ...]:
        return tuple(map(key_of, self.word.findall(text)))

    def stem(self, key: str) -> str:
        """Endings come off until none is left, so that "person" and "personer" end up the same."""
        while len(key) <= _LONGEST_WORD and (ending := self._ending.search(key, _SHORTEST_STEM)):
            key = key[: ending.start()]
        return key

    def is_alike(self, stem: str, other: str) -> bool:
        """One may be a compound or a longer form of the other."""
        short, long = sorted((stem, other), key=len)
        if len(short) < _SHORTEST_STEM:
            return short == long
        is_part = len(long) >= len(short) + _SHORTEST_STEM if self.joins_words else len(short) >= 5
        return long.startswith(short) or (is_part and long.endswith(short))

    def phrase_at(self, keys: Sequence[str], start: int) -> Phrase:
        """The longest one that begins there."""
        for length in range(min(self._longest.get(keys[start], 0), len(keys) - start), 0, -1):
            if roles := self._phrases.get(tuple(keys[start : start + length])):
                return Phrase(roles, length)
        return NO_PHRASE

    def groups(self, stem: str) -> frozenset[str]:
        """The groups of related words that a word is in."""
        return self._groups.get(stem, frozenset())


def key_of(word: str) -> str:
    """The form in which a word is looked up."""
    return word.lower() if word.isascii() and word.isalnum() else fold(word).removesuffix("'s")


@cache
def lexicons() -> dict[str, Lexicon]:
    return {file.parent.name: Lexicon(file.parent.name) for file in sorted(bundled.LOCALES.glob(f"*/{_FILE}"))}


def _inverted(key: Callable[[str], Key], lists: dict[str, str]) -> dict[Key, frozenset[str]]:
    """The names of the lists that each entry is in."""
    names: dict[Key, frozenset[str]] = {}
    for name, entries in lists.items():
        for each in map(key, _listed(entries)):
            names[each] = names.get(each, frozenset()) | {name}
    return names


def _listed(words: str) -> Iterator[str]:
    return filter(None, map(fold, words.split(",")))
