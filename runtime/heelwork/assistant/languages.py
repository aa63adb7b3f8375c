"""Which language a message is in."""

from functools import cache

from heelwork.assistant.lexicon import Lexicon, key_of, lexicons
from heelwork.assistant.value_words import value_words
from heelwork.values.number_words import cardinals
from heelwork.values.text import fold


def lexicon_of(language: str) -> Lexicon:
    return lexicons().get(language) or lexicons()["en"]


def lexicon_for(text: str, usual: str) -> Lexicon:
    """That of the `usual` language, unless another has clearly more words of its own in the text."""
    own, words = lexicon_of(usual), lexicon_of("fr").word.findall(text)
    # A capital may be a name's: "Hans" is no Swedish word here.
    small = {key_of(word) for index, word in enumerate(words) if index == 0 or not word.istitle()}
    every = set(map(key_of, words))
    ours = every & _known(own)
    leads = {}
    for other in lexicons().values():
        theirs = (small if other.capitals_are_names else every) & _known(other)
        leads[other] = len(theirs - ours) + len((theirs - ours) & other.telltales) - 2 * len(ours - theirs)
    best = max(leads, key=leads.__getitem__)
    return best if leads[best] >= 2 else own


@cache
def _known(lexicon: Lexicon) -> frozenset[str]:
    words = value_words(lexicon)
    numbers = (fold(name) for name, _ in cardinals(lexicon.code, 21))
    known = frozenset((*lexicon.known, *lexicon.telltales, *words.days, *words.times, *numbers))
    return known.difference(*(each.name_links for each in lexicons().values()))
