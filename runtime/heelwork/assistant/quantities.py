"""Finds numbers, amounts, days, times and durations in a message. The readers of `values` say what each one means."""

from heelwork.assistant import days, times
from heelwork.assistant.finder import Finder
from heelwork.assistant.inexact import drop_inexact
from heelwork.assistant.mentions import Mention, Readings
from heelwork.assistant.message import Message, Word
from heelwork.assistant.slots import Slot, counting
from heelwork.values.context import Context, Unreadable
from heelwork.values.money import in_major_units, read_money
from heelwork.values.number_words import read_number_words
from heelwork.values.text import fold


def quantities(message: Message, slots: list[Slot], context: Context) -> list[Mention]:
    """Days and times are found even if no slot takes them, so that their figures are not taken for numbers."""
    finder, kinds = Finder(message, slots, context), {slot.kind for slot in slots}
    known = finder.known
    if "date-time" in kinds:
        finder.find("instant", known.days | known.times, _instant)
    finder.find("day", known.days, days.marked_day)
    if "duration" in kinds:
        finder.find("duration", known.durations, _duration)
    finder.find("time", known.times, times.time)
    finder.find("day", known.days, days.day)
    if finder.figures and "money" in kinds:
        finder.find("amount", _beside_figures(finder), _amount)
    if finder.figures:
        finder.find("number", _within_numbers(finder), _number)
    days.share_months(finder)
    drop_inexact(finder)
    return finder.found


def _instant(finder: Finder, span: list[Word]) -> Readings | None:
    return finder.readings("date-time", finder.message.quote(span)) or None


def _duration(finder: Finder, span: list[Word]) -> Readings | None:
    if "at" in finder.message.previous(span[0]).roles:
        return None
    return finder.readings("duration", finder.message.quote(span)) or None


def _amount(finder: Finder, span: list[Word]) -> Readings | None:
    """One with its currency. A figure alone is a `number`."""
    if finder.figures.issuperset(span) and all(word.key[0].isalnum() and word.key[-1].isdecimal() for word in span):
        return None
    if read_number_words(fold(finder.message.quote(span)), finder.lexicon.code) is not None:
        return None
    slang = finder.lexicon.currencies.get(span[-1].key)
    text = f"{finder.message.quote(span[:-1])} {slang}" if slang and len(span) > 1 else finder.message.quote(span)
    return finder.readings("money", text) or None


def _number(finder: Finder, span: list[Word]) -> Readings | None:
    text, readings = finder.message.quote(span), {}
    if "and" in span[0].roles or finder.figures.isdisjoint(span) or _is_article(finder, span):
        return None
    for slot in finder.counts:
        if currency := slot.context.currency:
            value = read_money(in_major_units(text, currency), slot.context)
        else:
            value = slot.reader.read(text, slot.context)
        if not isinstance(value, Unreadable):
            readings[slot] = [value]
    return readings or None


def _is_article(finder: Finder, span: list[Word]) -> bool:
    """Whether it is a "one" that counts nothing: "that one", "un instant"."""
    if not all("one" in word.roles for word in span):
        return False
    lead, after = finder.message.lead(span[0]), finder.message.after(span[-1], 2)
    if any(counting(noun, finder.counts) for noun in finder.message.nouns_after(span[-1])):
        return False
    is_last = all(word.roles & {"party", "thanks", "subject"} for word in after)
    if "counting" in lead.roles:
        return "article" in span[0].roles and not is_last and after[0].roles.isdisjoint(("at", "from"))
    return not ("edge" in lead.roles and is_last)


def _beside_figures(finder: Finder) -> frozenset[str]:
    """Any of these words could be a currency."""
    neighbours = (
        each for word in finder.figures for each in (finder.message.previous(word), finder.message.next(word))
    )
    return frozenset(word.key for word in neighbours if not word.roles) | _within_numbers(finder)


def _within_numbers(finder: Finder) -> frozenset[str]:
    joining = (word.key for word in finder.message.words if word.roles & {"and", "article"})
    return finder.known.fractions.union(joining, "%")
