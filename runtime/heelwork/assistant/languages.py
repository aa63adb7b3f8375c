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
    keys = list(map(key_of, words))
    ours, foreign = _known(own).intersection(keys), set(keys) - _known(own)
    # A capital may be a name's: "Hans" is no Swedish word here.
    small = foreign.intersection(keys[:1] + [key for key, word in zip(keys, words, strict=True) if not word.istitle()])
    best, most = own, 1
    for other in lexicons().values():
        if theirs := (small if other.capitals_are_names else foreign) & _known(other):
            lead = len(theirs) + len(theirs & other.telltales) - 2 * len(ours - _known(other))
            if lead > most:
                best, most = other, lead
    return best


@cache
def _known(lexicon: Lexicon) -> frozenset[str]:
    words = value_words(lexicon)
    numbers = (fold(name) for name, _ in cardinals(lexicon.code, 21))
    known = frozenset((*lexicon.known, *lexicon.telltales, *words.days, *words.times, *numbers))
    return known.difference(*(each.name_links for each in lexicons().values()))
