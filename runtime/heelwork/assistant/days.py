"""Which words of a message are a day."""

from itertools import pairwise

from heelwork.assistant.finder import Finder
from heelwork.assistant.mentions import Readings
from heelwork.assistant.message import Word
from heelwork.values.context import Unreadable
from heelwork.values.dates import read_date


def marked_day(finder: Finder, span: list[Word]) -> Readings | None:
    """Before times, since "March 5 in the evening" has no five o'clock, and "this evening at 8" names a day."""
    keys = [word.key for word in span]
    is_marked = _has_month(finder, span) or not finder.lexicon.day_articles.isdisjoint(keys)
    return day(finder, span) if len(span) > 1 and (is_marked or tuple(keys) in finder.known.named_days) else None


def day(finder: Finder, span: list[Word]) -> Readings | None:
    if _is_rank(finder, span) or _only_looks_like_one(finder, span):
        return None
    for text in dict.fromkeys((finder.message.quote(span), _as_day(finder, span))):
        readings = finder.readings("date", text)
        if readings or not isinstance(read_date(text, finder.context), Unreadable):
            # A field that cannot tell which Friday is meant gets the words, and says so itself.
            unread: Readings = {slot: [text] for slot in finder.slots if slot.kind == "date" and slot.is_asked}
            return unread | readings
    return None


def _is_rank(finder: Finder, span: list[Word]) -> bool:
    """As in "the second option" and "4-5 people"."""
    last, following = span[-1], finder.message.next(span[-1])
    is_number = last.key.replace("-", "", 1).isalnum()
    is_alone = all(word.roles for word in span[:-1]) and (last in finder.figures or last.key in finder.known.ordinals)
    has_noun = (following.is_free and following not in finder.periods) or "one" in following.roles
    return (is_number and is_alone and has_noun) or finder.counts_a_thing(last)


def _only_looks_like_one(finder: Finder, span: list[Word]) -> bool:
    """As "juillet au 9" and "am Morgen" do, and two numbers or small words."""
    is_morning = span[-1] in finder.periods and span[-1].key in finder.known.days_or_periods
    is_small = len(span) < 3 and all(word.roles for word in span) and not _has_month(finder, span)
    is_numbers = len(span) == 2 and all(word.key.isdecimal() for word in span)
    return is_morning or is_small or is_numbers or any("until" in word.roles for word in span[1:])


def _has_month(finder: Finder, span: list[Word]) -> bool:
    return any(word.key in finder.known.months for word in span)


def _as_day(finder: Finder, span: list[Word]) -> str:
    """With an ordinal for the number in "le cinq juin" and "den 12". Every reader knows the English ending."""
    articles, parts = finder.lexicon.day_articles, []
    for word in span:
        number = finder.whole_number(word)
        is_day = finder.message.previous(word).key in articles or finder.message.next(word).key in finder.known.months
        parts.append(f"{number}th" if number and number <= 31 and is_day else word.text)
    return " ".join(part for part in parts if part.lower() not in articles)


def share_months(finder: Finder) -> None:
    """In "from the 5th to the 9th of July", both days are in July."""
    days = sorted((each for each in finder.found if each.kind == "day"), key=lambda each: each.words[0].index)
    for pair in pairwise(days):
        bare, full = sorted(pair, key=lambda each: _has_month(finder, each.words))
        is_range = "until" in finder.message.next(pair[0].words[-1]).roles
        if is_range and _has_month(finder, full.words) and _is_day_of_month(finder, bare.words):
            month = next(word.text for word in full.words if word.key in finder.known.months)
            years = (word.key for word in full.words if word.key.isdecimal() and len(word.key) == 4)
            bare.readings = finder.readings("date", " ".join((_as_day(finder, bare.words), month, *years)))
            early, late = (max(each.readings.values(), default=[]) for each in pair)
            if not early < late:
                bare.readings = full.readings = {}


def _is_day_of_month(finder: Finder, span: list[Word]) -> bool:
    return not _has_month(finder, span) and (span[-1] in finder.figures or span[-1].key in finder.known.ordinals)
