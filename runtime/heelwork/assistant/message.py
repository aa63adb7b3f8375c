"""A message as words and clauses, and whether the user states each word or only denies, asks or supposes it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from heelwork.assistant.lexicon import Lexicon, key_of
from heelwork.values.text import clean

_SENTENCE_END = re.compile(r"[.!?;\n…]")
_MISTYPED_APOSTROPHE = re.compile(r'(?<=[^\W\d])"(?=[^\W\d])')
_PAUSE = re.compile(r"[,(–—)]| - ")
_OPENS_AFTER_AND = frozenset({"subject", "enquires", "request", "yes", "change", "no"})
_JOINS = frozenset({"and", "but", "because"})
_TOPICS = frozenset({"stop", "change", "prose", "errand", "remove"})
DENIALS = frozenset({"negation", "contrast", "remove"})


@dataclass(slots=True, eq=False)
class Word:
    index: int
    text: str
    start: int
    gap: str
    """What stands between it and the word before."""
    key: str
    stem: str
    roles: frozenset[str] = frozenset()
    """Those of the phrase that it is part of. A word without any names a thing."""
    is_first: bool = False
    """Whether it begins a sentence, where a capital letter says nothing."""
    is_denied: bool = False
    is_aside: bool = False
    """Whether it is in a question, a supposition, or a remark about someone else."""
    is_used: bool = False
    """Whether it has been read as part of a value."""
    clause: "Clause" = field(init=False)

    @property
    def is_stated(self) -> bool:
        return not (self.is_denied or self.is_aside)

    @property
    def is_free(self) -> bool:
        """Whether it names something that has not been read."""
        return not (self.roles or self.is_used)

    @property
    def is_capital(self) -> bool:
        """Whether it has a capital letter that neither its place nor being "I" explains."""
        return self.text[:1].isupper() and not self.is_first and self.roles.isdisjoint(("subject", "request"))

    @property
    def is_topic(self) -> bool:
        """Whether it can say what a flow is about, as "cancel" does, and "the" does not."""
        return self.roles <= _TOPICS


@dataclass(slots=True, eq=False)
class Clause:
    words: list[Word] = field(default_factory=list)
    roles: set[str] = field(default_factory=set)
    is_question: bool = False


NO_WORD = Word(-1, "", 0, "", "", "", frozenset({"edge"}))


class Message:
    def __init__(self, text: str, lexicon: Lexicon) -> None:
        self.text, self.lexicon = _MISTYPED_APOSTROPHE.sub("'", clean(text)), lexicon
        self.words = words_of(self.text, lexicon)
        self.has_capitals = lexicon.capitals_are_names and not self.text.isupper()
        """Whether capital letters mark its names."""
        self.clauses: list[Clause] = []
        for sentence in _sentences(self.words, lexicon):
            has_mark = "?" in self.gap_after(sentence[-1])
            clauses = _clauses(sentence, _OPENS_AFTER_AND | {"asks"} if has_mark else _OPENS_AFTER_AND)
            _mark_questions(clauses, has_mark, lexicon)
            self.clauses += clauses
        self.mark_stances()

    def mark_stances(self) -> None:
        """Again once values are found, since a word inside one denies and supposes nothing."""
        for clause in self.clauses:
            _mark_stance(clause)

    def has(self, *roles: str) -> bool:
        return any(not word.is_used and not word.roles.isdisjoint(roles) for word in self.words)

    def gap_after(self, word: Word) -> str:
        following = self.words[word.index + 1 : word.index + 2]
        return following[0].gap if following else self.text[word.start + len(word.text) :]

    def quote(self, words: list[Word]) -> str:
        """These words, as the user wrote them."""
        return self.text[words[0].start : words[-1].start + len(words[-1].text)]

    def before(self, word: Word, most: int) -> list[Word]:
        """Its neighbours in its clause, the nearest first."""
        return [each for each in self.words[max(word.index - most, 0) : word.index] if each.clause is word.clause][::-1]

    def after(self, word: Word, most: int) -> list[Word]:
        return [each for each in self.words[word.index + 1 : word.index + 1 + most] if each.clause is word.clause]

    def previous(self, word: Word) -> Word:
        return self.words[word.index - 1] if word is not NO_WORD and word is not word.clause.words[0] else NO_WORD

    def next(self, word: Word) -> Word:
        return self.words[word.index + 1] if word is not NO_WORD and word is not word.clause.words[-1] else NO_WORD

    def nouns_after(self, word: Word) -> list[Word]:
        """What a number before them could count: "2 large rooms"."""
        return list(takewhile(lambda each: each.roles <= {"relative", "party"}, self.after(word, 4)))

    def lead(self, word: Word) -> Word:
        """The word before it, past an article."""
        return next((each for each in self.before(word, 2) if "article" not in each.roles), NO_WORD)

    def is_name(self, word: Word) -> bool:
        """Whether its capital letter marks it as a name, or as part of one."""
        return word.is_capital and not word.roles and self.has_capitals


def words_of(text: str, lexicon: Lexicon) -> list[Word]:
    words: list[Word] = []
    end = 0
    for found in lexicon.word.finditer(text):
        key = key_of(found[0])
        words.append(Word(len(words), found[0], found.start(), text[end : found.start()], key, lexicon.stem(key)))
        end = found.end()
    keys, index = [word.key for word in words], 0
    while index < len(words):
        roles, length = lexicon.phrase_at(keys, index)
        if length > 1 and any(word.gap.strip() for word in words[index + 1 : index + length]):
            # "No, problem" is not "no problem".
            roles, length = lexicon.phrase_at(keys[index : index + 1], 0)
        for word in words[index : index + length]:
            word.roles = roles
        index += length
    return words


def _sentences(words: list[Word], lexicon: Lexicon) -> Iterator[list[Word]]:
    start = 0
    for word in words[1:]:
        if _SENTENCE_END.search(word.gap) and not _is_abbreviation(words[word.index - 1], word, lexicon):
            yield words[start : word.index]
            start = word.index
    if words:
        yield words[start:]


def _is_abbreviation(word: Word, following: Word, lexicon: Lexicon) -> bool:
    """Whether the point between the two ends no sentence: "St. Anne", "kl. 14", "3. März"."""
    if following.gap.strip() != "." or (following.roles and not following.text.islower()):
        return False
    if word.key.isdecimal():
        return lexicon.has_ordinal_point and len(word.key) <= 2
    return "at" in word.roles or (not word.roles and len(word.key) <= (4 if following.key.isdecimal() else 2))


def _clauses(sentence: list[Word], opens_after_and: frozenset[str]) -> list[Clause]:
    sentence[0].is_first = True
    clauses: list[Clause] = []
    for word, following in zip(sentence, [*sentence[1:], NO_WORD], strict=True):
        if word.roles >= {"because", "contrast"}:
            # Swedish "utan" is "but" after a negation, and else "without".
            is_turn = clauses and "negation" in clauses[-1].roles
            word.roles = frozenset({"because"}) if is_turn else word.roles - {"because"}
        is_join = word.roles & {"but", "because"} or ("and" in word.roles and following.roles & opens_after_and)
        if not clauses or is_join or _PAUSE.search(word.gap):
            clauses.append(Clause())
        word.clause = clauses[-1]
        word.clause.words.append(word)
        word.clause.roles |= word.roles
    return clauses


def _mark_questions(clauses: list[Clause], has_mark: bool, lexicon: Lexicon) -> None:
    """A question lasts to the end of its sentence, or until a request. The mark alone makes one of the last clause."""
    is_question = is_request = False
    for clause in clauses:
        opening = next((word.roles for word in clause.words if not word.roles & {*_JOINS, "yes", "no"}), frozenset())
        is_request = is_request or "request" in clause.roles
        is_inverted = bool(lexicon.inversion.search(" ".join(word.key for word in clause.words)))
        is_question = "asks" in opening or ((is_question or is_inverted) and "request" not in clause.roles)
        clause.is_question = is_question
        is_question = is_question or "enquires" in clause.roles
    if has_mark and not is_request:
        clauses[-1].is_question = True


def _mark_stance(clause: Clause) -> None:
    """Each mark holds from its word to the end of the clause."""
    is_aside = (clause.is_question and not _opens_with_answer(clause)) or _is_about_another(clause)
    is_denied = False
    for word in clause.words:
        roles = frozenset() if word.is_used else word.roles
        is_asking = clause.is_question and not roles & {"yes", "no"}
        is_aside = is_aside or is_asking or not roles.isdisjoint(("unsure", "enquires"))
        word.is_aside, word.is_denied = is_aside, is_denied
        is_denied = is_denied or not roles.isdisjoint(DENIALS)


def _is_about_another(clause: Clause) -> bool:
    """Not if they only come along or receive: "with my sister", "send my sister"."""
    marks = (word for word in clause.words if word.roles & {"relative", "with", "errand"} and not word.is_used)
    return "relative" in next(marks, NO_WORD).roles


def _opens_with_answer(clause: Clause) -> bool:
    """As in "yes what does it cost", but not in "ok?"."""
    return not clause.words[0].roles.isdisjoint(("yes", "no")) and not clause.roles.isdisjoint(("asks", "enquires"))
