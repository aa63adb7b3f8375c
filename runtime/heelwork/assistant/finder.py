"""Tries runs of a message's words as one kind of value after another."""

from collections.abc import Callable, Iterator
from itertools import groupby, pairwise

from heelwork.assistant.mentions import Mention, Readings
from heelwork.assistant.message import Message, Word
from heelwork.assistant.slots import NUMBERS, Slot, counting
from heelwork.assistant.value_words import value_words
from heelwork.values.context import Context, Unreadable
from heelwork.values.number_words import read_number_words

_LONGEST = 8
"""Words in one value."""
_LONGEST_RUN = 16
"""More such words in a row are no sentence, and trying each part of them would take long."""

Reader = Callable[["Finder", list[Word]], Readings | None]
"""What a span means in each slot. None if it is no value of this kind."""


class Finder:
    def __init__(self, message: Message, slots: list[Slot], context: Context) -> None:
        self.message, self.lexicon, self.known = message, message.lexicon, value_words(message.lexicon)
        today = context.today.isoformat() if context.today else ""
        self.context = context._replace(allows=lambda day: day >= today)
        """For telling a day from other words, whichever slot it is for."""
        self.slots, self.counts = slots, [slot for slot in slots if slot.kind in NUMBERS]
        self.figures = set(filter(self._is_figure, message.words))
        self.periods = set(filter(self._is_period, message.words))
        self.found: list[Mention] = []

    def find(self, kind: str, keys: frozenset[str], read: Reader) -> None:
        """In each run of figures and of words with these keys, the longest spans that are a value."""
        runs = groupby(self.message.words, lambda word: not word.is_used and (word.key in keys or word in self.figures))
        for run in (list(words) for belongs, words in runs if belongs):
            for span in self._spans(run) if len(run) <= _LONGEST_RUN else ():
                if not any(word.is_used for word in span) and (readings := read(self, span)) is not None:
                    has_unit = kind == "amount" or span[-1].key.endswith("%")
                    self.found.append(Mention(span, readings, has_unit=has_unit, kind=kind).use())

    def readings(self, kind: str, text: str) -> Readings:
        values = ((slot, slot.reader.read(text, slot.context)) for slot in self.slots if slot.kind == kind)
        return {slot: [value] for slot, value in values if not isinstance(value, Unreadable)}

    def counts_a_thing(self, word: Word) -> bool:
        return word in self.figures and bool(counting(self.message.next(word), self.counts))

    def whole_number(self, word: Word) -> int | None:
        if word not in self.figures:
            return None
        number = int(word.key) if word.key.isdecimal() else read_number_words(word.key, self.lexicon.code)
        return None if number is None or number % 1 else int(number)

    def _is_figure(self, word: Word) -> bool:
        if not word.key.isalpha() and any(map(str.isdecimal, word.key)):
            return True
        return (not word.roles or "one" in word.roles) and read_number_words(word.key, self.lexicon.code) is not None

    def _is_period(self, word: Word) -> bool:
        if word.key not in self.known.days_or_periods:
            return word.key in self.known.periods
        before = self.message.previous(word).key
        return before in self.lexicon.day_articles or before in self.known.weekdays

    def _spans(self, run: list[Word]) -> Iterator[list[Word]]:
        """The longest first. None ends with an article or a preposition."""
        ends = [
            end
            for end, word in enumerate(run, 1)
            if word in self.figures or not word.roles or word.roles <= {"shift", "last"} or self._ends_value(word)
        ]
        for length in range(min(len(run), _LONGEST), 0, -1):
            for span in (run[end - length : end] for end in reversed(ends) if end >= length):
                if all(self._are_joined(*pair) for pair in pairwise(span)):
                    yield span

    def _ends_value(self, word: Word) -> bool:
        """As "am" and "now" do, though not in "for 2 am I"."""
        return word.roles == {"plain"} and word.index > 0 and "subject" not in self.message.next(word).roles

    def _are_joined(self, word: Word, following: Word) -> bool:
        if following.gap.strip() == ",":
            is_year = following.key.isdecimal() and len(following.key) == 4
            return is_year or not (word in self.figures or word.key in self.known.months)
        return word.clause is following.clause
