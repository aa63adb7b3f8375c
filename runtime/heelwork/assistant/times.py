"""Which words of a message are a time of day."""

from heelwork.assistant.finder import Finder
from heelwork.assistant.mentions import Readings
from heelwork.assistant.message import Word
from heelwork.assistant.slots import NUMBERS
from heelwork.payloads import Json
from heelwork.values.times import times_in


def time(finder: Finder, span: list[Word]) -> Readings | None:
    """The "am" of "I am 5" begins none."""
    is_small = all(word.roles and word not in finder.figures for word in span)
    if is_small or span[0].roles == {"plain"} or _has_count(finder, span):
        return None
    text = finder.message.quote(span)
    meant = _on_the_clock(finder, text, span) if _is_clock(finder, span) else _times(finder, [text])
    slots = [slot for slot in finder.slots if slot.kind == "time"]
    return {slot: list(filter(slot.fits, meant)) or meant for slot in slots} if meant else None


def _on_the_clock(finder: Finder, text: str, span: list[Word]) -> list[Json]:
    """In the part of the day that is named nearby, or else as it stands, or else in either half."""
    numbers = [finder.whole_number(word) or 0 for word in span if word in finder.figures]
    hours = [f"{numbers[0]}:00"] if len(numbers) == 1 and numbers[0] > 12 and len(span) <= 3 else []
    nearby = [f"{text} {period}" for period in _periods_near(finder, span)]
    return _times(finder, nearby) or _times(finder, [text]) or _times(finder, [f"{text} am", f"{text} pm", *hours])


def _has_count(finder: Finder, span: list[Word]) -> bool:
    """As in "for 2 at 11 am", "à 10 minutes", "19 Uhr 10 Personen" and "one night"."""
    figures = [word.index for word in span if word in finder.figures]
    following = finder.message.next(span[-1])
    has_unit = following.is_free and following.key in finder.known.durations and following.key not in finder.known.times
    if has_unit or any(map(finder.counts_a_thing, span)):
        return True
    if "one" in span[0].roles and len(span) == 2 and span[1].is_free and len(span[1].key) > 3:
        return "at" not in finder.message.previous(span[0]).roles
    return any("at" in word.roles and figures[0] < word.index < figures[-1] for word in span if figures)


def _is_clock(finder: Finder, span: list[Word]) -> bool:
    """Whether it is a time of day by its form or its place, even without its half of the day."""
    if finder.figures.isdisjoint(span):
        return False
    if len(span) > 1:
        return any(word.key in finder.known.times - finder.known.periods or "at" in word.roles for word in span)
    asked = {slot.kind for slot in finder.slots if slot.is_asked}
    is_alone = len(finder.figures) == 1 and not span[0].roles and not finder.message.next(span[0]).is_free
    is_count = "counting" in finder.message.previous(span[0]).roles and bool(finder.counts)
    return ":" in span[0].key or ("time" in asked and asked.isdisjoint(NUMBERS) and is_alone and not is_count)


def _periods_near(finder: Finder, span: list[Word]) -> list[str]:
    """As in "at 10:30 tomorrow evening"."""
    first, last, words = span[0].index, span[-1].index, finder.message.words
    nearby = [*words[last + 1 : last + 7], *reversed(words[max(first - 6, 0) : first])]
    in_days = {word for each in finder.found if each.kind == "day" for word in each.words[1:]}
    periods = (word for word in nearby if word in finder.periods and word.is_stated)
    return [word.text for word in periods if word.is_free or word in in_days]


def _times(finder: Finder, texts: list[str]) -> list[Json]:
    return [times[0] for text in texts if len(times := times_in(text, finder.context)) == 1]
