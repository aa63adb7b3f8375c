"""Numbers in words. CLDR names those below a hundred, and a language's scales join them."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache

from unicode_rbnf import FormatPurpose, RbnfEngine

from heelwork.values.text import fold
from heelwork.values.vocabulary import Vocabulary, vocabulary

_SCALES = (1_000_000, 1000, 100)
# "Twelve hundred" is said. "Dix cents" and "cinquante cents" are coins.
_HUNDREDS = frozenset(range(1, 20)) - {10}


def read_number_words(text: str, code: str) -> Decimal | None:
    """`text` is folded, and `code` is a language such as `sv`."""
    words = vocabulary(code)
    first, _, rest = text.partition(" ")
    sign = "-" * (first in words.minus)
    whole, decimals = _cut(rest if sign else text, code)
    number = _number(_joined(whole, words), code, _SCALES)
    return None if number is None or decimals is None else Decimal(f"{sign}{number}.{decimals}")


def _cut(text: str, code: str) -> tuple[str, str | None]:
    """The words of the whole number, and the digits of its decimals. None for decimals that cannot be read."""
    words = vocabulary(code)
    for half in filter(text.endswith, words.half):
        whole = text.removesuffix(half).strip()
        # In "a million and a half", the half is of a million.
        return whole, None if whole.endswith(tuple(words.scales)) else "5"
    for point in words.point:
        whole, found, rest = text.partition(f" {point} ")
        if found:
            return whole, _decimals(rest, code)
    return text, ""


def _decimals(text: str, code: str) -> str | None:
    """They are said as one number below a hundred, or digit by digit."""
    if (number := _small(code).get(_joined(text, vocabulary(code)))) is not None:
        return str(number)
    digits = [_small(code).get(word, 10) for word in text.split()]
    return "".join(map(str, digits)) if all(digit < 10 for digit in digits) else None


def cardinals(code: str, below: int) -> Iterator[tuple[str, int]]:
    return ((name, number) for name, number in _names(code, FormatPurpose.CARDINAL, 100) if number < below)


def days_of_month(code: str) -> Iterator[tuple[str, int]]:
    return ((name, number) for name, number in _names(code, FormatPurpose.ORDINAL, 32) if number)


@cache
def _names(code: str, purpose: FormatPurpose, below: int) -> list[tuple[str, int]]:
    if not vocabulary(code).scales:
        return []
    engine = RbnfEngine.for_language(code)
    spellings = [(n, engine.format_number(n, purpose).text_by_ruleset.values()) for n in range(below)]
    return [(each, n) for n, names in spellings for name in names for each in (name, name.replace("-", " "))]


@cache
def _small(code: str) -> dict[str, int]:
    words = vocabulary(code)
    return {_joined(fold(name), words): number for name, number in (*cardinals(code, 100), *words.numbers.items())}


def _joined(text: str, words: Vocabulary) -> str:
    """Languages and writers differ in what they join, hyphenate or space."""
    return "".join(word for word in re.split("[ -]", text) if word not in words.conjunctions)


def _number(text: str, code: str, scales: tuple[int, ...]) -> int | None:
    if not scales:
        return _small(code).get(text)
    names = [name for name, size in vocabulary(code).scales.items() if size == scales[0] and name in text]
    if not names:
        return _number(text, code, scales[1:])
    # "Cent six", once joined, also has "cents" in it.
    readings = (_scaled(*text.split(name, 1), code=code, scales=scales) for name in names)
    return next(filter(None, readings), None)


def _scaled(before: str, after: str, *, code: str, scales: tuple[int, ...]) -> int | None:
    """So many of the first of these scales, and the rest."""
    scale, smaller, words = scales[0], scales[1:], vocabulary(code)
    for conjunction in words.conjunctions:
        after = after.removeprefix(conjunction)
    times = 1 if before in ("", *words.articles) else _number(before, code, smaller)
    rest = _number(after, code, smaller) if after else 0
    if not times or rest is None or rest >= scale or (scale == 100 and times not in _HUNDREDS):
        return None
    return times * scale + rest
