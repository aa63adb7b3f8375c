"""The words that a language builds its sentences with. They are data: `locales/en/assistant.toml` explains them."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from heelwork.flow import bundled
from heelwork.values.text import fold

_FILE = "assistant.toml"
_SHORTEST_STEM = 3
_WORD = r"""
      [\w.+-]{1,64}@[\w.-]*\w | https?://\S*[^\s.,!?]
    | (?:[$€£¥+\#]|(?<!\w)-(?=\d))? \w+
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
        self.people_endings = tuple(_listed(data["people_endings"]))
        self.name_links, self.knowing = set(_listed(data["name_links"])), set(_listed(data["knowing"]))
        self.exits_to_people = set(_listed(data.get("exits_to_people", "")))
        self.day_articles = set(_listed(data["day_articles"]))
        self.currencies = {word: code for code, words in data["currencies"].items() for word in _listed(words)}
        self._endings = tuple(sorted(_listed(data["endings"]), key=len, reverse=True))
        elisions = "".join(rf"\b{word}['’] |" for word in _listed(data["elisions"]))
        self.word = re.compile(elisions + _WORD, re.VERBOSE | re.IGNORECASE)
        self.roles = frozenset(data["roles"])
        self._phrases: dict[tuple[str, ...], frozenset[str]] = {}
        for role, phrases in data["roles"].items():
            for keys in map(self.keys, _listed(phrases)):
                self._phrases[keys] = self._phrases.get(keys, frozenset()) | {role}
        self._longest = {keys[0]: len(keys) for keys in sorted(self._phrases, key=len)}
        self._groups: dict[str, frozenset[str]] = {}
        for group, phrases in data["related"].items():
            for stems in (" ".join(map(self.stem, self.keys(each))) for each in _listed(phrases)):
                self._groups[stems] = self._groups.get(stems, frozenset()) | {group}

    def keys(self, text: str) -> tuple[str, ...]:
        return tuple(map(key_of, self.word.findall(text)))

    def stem(self, key: str) -> str:
        for ending in self._endings if key.endswith(self._endings) else ():
            if key.endswith(ending) and len(key) - len(ending) >= _SHORTEST_STEM:
                return key.removesuffix(ending)
        return key

    def phrase_at(self, keys: Sequence[str], start: int) -> Phrase:
        """The longest one that begins there."""
        for length in range(min(self._longest.get(keys[start], 0), len(keys) - start), 0, -1):
            if roles := self._phrases.get(tuple(keys[start : start + length])):
                return Phrase(roles, length)
        return NO_PHRASE

    def groups(self, *stems: str) -> frozenset[str]:
        """The groups of related words that a word, or a phrase, is in."""
        return self._groups.get(" ".join(stems), frozenset())

    def knows(self, key: str) -> bool:
        return (key,) in self._phrases


def key_of(word: str) -> str:
    """The form in which a word is looked up."""
    return word.lower() if word.isascii() and word.isalnum() else fold(word).removesuffix("'s")


@cache
def lexicons() -> dict[str, Lexicon]:
    return {file.parent.name: Lexicon(file.parent.name) for file in sorted(bundled.LOCALES.glob(f"*/{_FILE}"))}


def _listed(words: str) -> Iterator[str]:
    return filter(None, map(fold, words.split(",")))
