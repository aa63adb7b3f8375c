"""Finds numbers, amounts, days, times and durations in a message. The readers of `values` say what each one means."""

from collections.abc import Callable, Iterator
from itertools import groupby, pairwise

from heelwork.assistant.mentions import Mention, Readings, is_inside_name
from heelwork.assistant.message import NO_WORD, Message, Word
from heelwork.assistant.slots import NUMBERS, Slot
from heelwork.assistant.value_words import value_words
from heelwork.payloads import Json
from heelwork.values.context import Context, Unreadable
from heelwork.values.dates import read_date
from heelwork.values.money import in_major_units, read_money
from heelwork.values.number_words import read_number_words
from heelwork.values.text import fold
from heelwork.values.times import times_in

_LONGEST = 8
"""Words in one value."""
_LONGEST_RUN = 16
"""More such words in a row are no sentence, and trying each part of them would take long."""


def quantities(message: Message, slots: list[Slot], context: Context) -> list[Mention]:
    """Days and times are found even if no slot takes them, so that their figures are not taken for numbers."""
    finder, known = _Finder(message, slots, context), value_words(message.lexicon)
    kinds = {slot.kind for slot in slots}
    passes = [
        (known.days | known.times if "date-time" in kinds else None, finder.instant),
        (known.days if finder.has_month_or_article() else None, finder.day_of_month),
        (known.durations if "duration" in kinds else None, finder.duration),
        (known.times, finder.time),
        (known.days, finder.day),
        (finder.beside_figures() if "money" in kinds else None, finder.amount),
        (finder.within_numbers() if finder.figures else None, finder.number),
    ]
    found = [mention for keys, read in passes if keys is not None for mention in finder.find(keys, read)]
    for mention in found:
        mention.may_be_name = not finder.figures.isdisjoint(mention.words) and is_inside_name(message, mention.words)
        if mention.may_be_name or _is_shifted(message, mention.words):
            mention.readings = {}
    return found


def _is_shifted(message: Message, span: list[Word]) -> bool:
    """Whether a neighbour makes it another value: "after 7 pm", "last Friday"."""
    return any("shift" in word.roles and not word.is_used for word in (message.lead(span[0]), message.next(span[-1])))


class _Finder:
    def __init__(self, message: Message, slots: list[Slot], context: Context) -> None:
        self.message, self.lexicon, self.known = message, message.lexicon, value_words(message.lexicon)
        today = context.today.isoformat() if context.today else ""
        self.context = context._replace(allows=lambda day: day >= today)
        """For telling a day from other words, whichever slot it is for."""
        self.slots, self.counts = slots, [slot for slot in slots if slot.kind in NUMBERS]
        self.figures = set(filter(self._is_figure, message.words))

    def _is_figure(self, word: Word) -> bool:
        if not word.key.isalpha() and any(map(str.isdecimal, word.key)):
            return True
        return (not word.roles or "one" in word.roles) and read_number_words(word.key, self.lexicon.code) is not None

    def has_month_or_article(self) -> bool:
        return any(
            word.key in self.known.months or word.key in self.lexicon.day_articles for word in self.message.words
        )

    def beside_figures(self) -> frozenset[str]:
        """Any of these words could be a currency."""
        neighbours = (each for word in self.figures for each in (self.message.previous(word), self.message.next(word)))
        return frozenset(word.key for word in neighbours if not word.roles) | self.within_numbers()

    def within_numbers(self) -> frozenset[str]:
        joining = (word.key for word in self.message.words if word.roles & {"and", "article"})
        return self.known.fractions.union(joining, "%")

    def find(self, keys: frozenset[str], read: Callable[[list[Word]], Readings | None]) -> Iterator[Mention]:
        """In each run of figures and of words with these keys, the longest spans that are a value."""
        runs = groupby(self.message.words, lambda word: not word.is_used and (word.key in keys or word in self.figures))
        for run in (list(words) for belongs, words in runs if belongs):
            for span in self._spans(run) if len(run) <= _LONGEST_RUN else ():
                if not any(word.is_used for word in span) and (readings := read(span)) is not None:
                    has_unit = read == self.amount or span[-1].key.endswith("%")
                    yield Mention(span, {} if self._is_in_range(span) else readings, has_unit=has_unit).use()

    def _spans(self, run: list[Word]) -> Iterator[list[Word]]:
        """The longest first. None ends with an article or a preposition."""
        ends = [
            end
            for end, word in enumerate(run, 1)
            if word in self.figures or not word.roles or word.roles <= {"shift"} or self._ends_value(word)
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
            return word not in self.figures or (following.key.isdecimal() and len(following.key) == 4)
        return word.clause is following.clause

    def _is_in_range(self, span: list[Word]) -> bool:
        """Whether it is either end of "4 to 6", or of "ten to seven"."""
        before, after = self.message.lead(span[0]), self.message.next(span[-1])
        if len(span) == 1 and self._is_plain_number(span[0]) and "until" in after.roles:
            return self.message.next(after) in self.figures
        minutes = self.message.previous(before) if "until" in before.roles else NO_WORD
        is_loose = self._is_plain_number(minutes) and not minutes.is_used
        return is_loose and "from" not in self.message.lead(minutes).roles

    def _is_plain_number(self, word: Word) -> bool:
        return word in self.figures and (word.key.isdecimal() or word.key.isalpha())

    def _readings(self, kind: str, text: str) -> Readings:
        values = ((slot, slot.reader.read(text, slot.context)) for slot in self.slots if slot.kind == kind)
        return {slot: [value] for slot, value in values if not isinstance(value, Unreadable)}

    # What a span means. None if it is no such value.

    def instant(self, span: list[Word]) -> Readings | None:
        return self._readings("date-time", self.message.quote(span)) or None

    def duration(self, span: list[Word]) -> Readings | None:
        if "at" in self.message.previous(span[0]).roles:
            return None
        return self._readings("duration", self.message.quote(span)) or None

    def day_of_month(self, span: list[Word]) -> Readings | None:
        """Before times, since "March 5 in the evening" has no five o'clock."""
        is_marked = span[0].key in self.lexicon.day_articles or any(word.key in self.known.months for word in span)
        return self.day(span) if len(span) > 1 and is_marked else None

    def day(self, span: list[Word]) -> Readings | None:
        text = self.message.quote(span)
        if len(span) > 1 and span[-2].key in self.lexicon.day_articles and span[-1].key.isdecimal():
            text += "th"  # Every language's reader knows the English ending.
        following = self.message.next(span[-1])
        is_rank = (following.is_free or "one" in following.roles) and self._is_ordinal(span)
        if is_rank or all(word.roles and word.key not in self.known.months for word in span):
            return None
        readings = self._readings("date", text)
        if not readings and isinstance(read_date(text, self.context), Unreadable):
            return None
        # A field that cannot tell which Friday is meant gets the words, and says so itself.
        unread: Readings = {slot: [text] for slot in self.slots if slot.kind == "date" and slot.is_asked}
        return unread | readings

    def _is_ordinal(self, span: list[Word]) -> bool:
        """Whether it is "the second" and no more, which ranks the word that follows."""
        return all(word.roles for word in span[:-1]) and span[-1].key in self.known.ordinals

    def time(self, span: list[Word]) -> Readings | None:
        if self._has_count_first(span) or all(word.roles and word not in self.figures for word in span):
            return None
        text, is_clock = self.message.quote(span), self._is_clock(span)
        nearby = [f"{text} {period}" for period in self._periods_near(span)] if is_clock else []
        meant = self._times(nearby) or self._times([text])
        if is_clock and not meant:
            meant = self._times([f"{text} am", f"{text} pm"])
        slots = [slot for slot in self.slots if slot.kind == "time"]
        return {slot: list(filter(slot.fits, meant)) or meant for slot in slots} if meant else None

    def _has_count_first(self, span: list[Word]) -> bool:
        """As in "for 2 at 11 am", which is not 2:11."""
        figures = [word.index for word in span if word in self.figures]
        return any("at" in word.roles and figures[0] < word.index < figures[-1] for word in span if figures)

    def _is_clock(self, span: list[Word]) -> bool:
        """Whether it is a time of day by its form or its place, even without its half of the day."""
        if self.figures.isdisjoint(span):
            return False
        if len(span) > 1:
            return any(word.key in self.known.times - self.known.periods or "at" in word.roles for word in span)
        asked = {slot.kind for slot in self.slots if slot.is_asked}
        is_alone = len(self.figures) == 1 and not span[0].roles and not self.message.next(span[0]).is_free
        is_count = "counting" in self.message.previous(span[0]).roles and bool(self.counts)
        return ":" in span[0].key or ("time" in asked and asked.isdisjoint(NUMBERS) and is_alone and not is_count)

    def _periods_near(self, span: list[Word]) -> list[str]:
        """As in "at 10:30 tomorrow evening"."""
        nearby = [*self.message.after(span[-1], 6), *self.message.before(span[0], 6)]
        return [word.text for word in nearby if word.is_free and word.key in self.known.periods]

    def _times(self, texts: list[str]) -> list[Json]:
        return [times[0] for text in texts if len(times := times_in(text, self.context)) == 1]

    def amount(self, span: list[Word]) -> Readings | None:
        """One with its currency. A figure alone is a `number`."""
        if self.figures.issuperset(span) and all(word.key[0].isalnum() and word.key[-1].isdecimal() for word in span):
            return None
        if read_number_words(fold(self.message.quote(span)), self.lexicon.code) is not None:
            return None
        slang = self.lexicon.currencies.get(span[-1].key)
        text = f"{self.message.quote(span[:-1])} {slang}" if slang and len(span) > 1 else self.message.quote(span)
        return self._readings("money", text) or None

    def number(self, span: list[Word]) -> Readings | None:
        text, readings = self.message.quote(span), {}
        if "and" in span[0].roles or self.figures.isdisjoint(span):
            return None
        for slot in self.counts:
            if currency := slot.context.currency:
                value = read_money(in_major_units(text, currency), slot.context)
            else:
                value = slot.reader.read(text, slot.context)
            if not isinstance(value, Unreadable):
                readings[slot] = [value]
        return readings or None
