"""Quantities that the words around them turn into something else: a bound, a range, a difference, a part of a name."""

from heelwork.assistant.finder import Finder
from heelwork.assistant.mentions import Mention, is_inside_name
from heelwork.assistant.message import Message, Word


def drop_inexact(finder: Finder) -> None:
    """They stay mentions, so that they still take back a yes, but no slot gets them."""
    message = finder.message
    by_word = {word: each for each in finder.found for word in each.words}
    unread = {word.key for word in message.words if not word.is_used and word.roles <= {"shift"}}
    for each in finder.found:
        each.may_be_name = _is_in_name(finder, each)
        is_vague = each.kind == "day" and _is_vague(finder, each, unread)
        if each.may_be_name or is_vague or _is_shifted(message, each) or _is_difference(message, each):
            each.readings = {}
        for end in _range_ending_in(finder, each, by_word):
            end.readings = {}


def _is_in_name(finder: Finder, mention: Mention) -> bool:
    """As in "Pier 4" and "Big Four", but not in "send Kim fifty"."""
    figures = finder.figures.intersection(mention.words)
    is_marked = any(word.is_capital or not word.key.isalpha() for word in figures)
    return is_marked and not mention.has_unit and is_inside_name(finder.message, mention.words)


def _is_vague(finder: Finder, day: Mention, unread: set[str]) -> bool:
    """As in "a Friday in July" and "next week, on Friday"."""
    is_weekday = day.words[-1].key in finder.known.weekdays
    return not unread.isdisjoint(finder.known.months) or (is_weekday and not unread.isdisjoint(finder.known.weeks))


def _is_shifted(message: Message, mention: Mention) -> bool:
    """As in "after 7 pm" and "last Friday"."""
    neighbours = (message.lead(mention.words[0]), message.next(mention.words[-1]))
    return any("shift" in word.roles and not word.is_used for word in neighbours)


def _is_difference(message: Message, mention: Mention) -> bool:
    """As in "2 more", "2 + 1", "me and 3 friends" and "en person till"."""
    if mention.kind not in ("number", "amount"):
        return False
    after = message.after(mention.words[-1], 3)
    is_dangling = 0 < len(after) < 3 and "until" in after[-1].roles
    is_sum = any("+" in word.gap + word.text for word in (mention.words[0], *after[:1]))
    return is_dangling or is_sum or any("more" in word.roles for word in (message.lead(mention.words[0]), *after[:2]))


def _range_ending_in(finder: Finder, last: Mention, by_word: dict[Word, Mention]) -> list[Mention]:
    """The inexact ends of "4 to 6", "7 or 8 pm" or "ten to seven", where one word links a bare number to a mention."""
    link = finder.message.lead(last.words[0])
    number = finder.message.previous(link)
    first = by_word.get(number, Mention([number], {}, kind="number"))
    if number not in finder.figures or first.kind != "number":
        return []
    if "or" in link.roles:
        # Two numbers are a doubt, which the user is asked about.
        return [] if last.kind == "number" else [first, last]
    if last.kind in ("number", "amount"):
        return _linked_numbers(finder.message, first, link, last)
    is_minutes = last.kind == "time" and link.key in finder.known.times and link.roles.isdisjoint(("at", "and"))
    if is_minutes or "until" in link.roles:
        return [first] if "from" in finder.message.lead(number).roles else [first, last]
    return []


def _linked_numbers(message: Message, first: Mention, link: Word, last: Mention) -> list[Mention]:
    if link.roles & {"until", "at"}:
        return [first] if "change" in link.clause.roles else [first, last]
    # The 5 in "5 and 7 years" counts years too.
    return [first] if "and" in link.roles and not message.next(last.words[-1]).roles else []
