"""Gives each mention to the one slot that it is for: by the words around it, or else by what was asked."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

from heelwork.assistant.mentions import Mention
from heelwork.assistant.message import Message, Word
from heelwork.assistant.slots import NUMBERS, Slot
from heelwork.payloads import Json, same

_REACH = 8
"""How many words away a cue may stand."""


class Found(NamedTuple):
    slot: Slot
    value: Json
    words: list[Word]
    by: Literal["rules", "model"] = "rules"

    @property
    def is_clear(self) -> bool:
        """Whether it is an answer beyond doubt. Any words could be a text."""
        return self.slot.is_asked and self.slot.kind != "text"


class Matches(NamedTuple):
    found: list[Found]
    doubts: list[list[Found]]
    """Each is the readings of which the user must choose one."""


def match(message: Message, mentions: list[Mention], is_reviewing: bool) -> Matches:
    """While the user `is_reviewing` their answers, a value alone corrects one."""
    is_correcting = is_reviewing or message.has("no", "change") or not any(word.is_free for word in message.words)
    cued = {each: _cued(message, each) for each in mentions if each.is_stated and each.readings}
    taken = {slots[0] for slots, is_cued in cued.values() if is_cued and len(slots) == 1}
    choices = []
    for each, (slots, is_cued) in cued.items():
        able = slots if is_cued else _unbidden(message, each, taken, is_correcting)
        choices.append(
            [Found(slot, value, each.words) for slot in _likeliest(able, taken) for value in each.readings[slot]]
        )
    return _sorted_out(message, choices)


def _sorted_out(message: Message, choices: list[list[Found]]) -> Matches:
    """A mention with two readings is a doubt, and so is a slot with two values."""
    claims: dict[Slot, list[Found]] = {}
    for (only,) in (each for each in choices if len(each) == 1):
        claims.setdefault(only.slot, []).append(only)
    settled = [_settled(message, rivals) for rivals in claims.values()]
    doubts = [each for each in (*choices, *settled) if len(each) > 1]
    return Matches([each[0] for each in settled if len(each) == 1], doubts)


def _cued(message: Message, mention: Mention) -> tuple[list[Slot], bool]:
    """The slots that the words around a mention leave open, and whether those words point to them."""
    slots, first = list(mention.readings), mention.words[0]
    if slots[0].kind == "boolean":
        return slots, True
    if slots[0].kind in NUMBERS and not mention.has_unit and (counted := _by_noun(message, mention)) is not None:
        return counted, True
    is_cued = False
    for word in _neighbours(message, mention):
        pointed = [slot for slot in slots if _points_to(message, word, slot, first)]
        if pointed and (len(pointed) < len(slots) or len(slots) == 1):
            slots, is_cued = pointed, True
    return (slots, is_cued) if is_cued else _by_order(message, first, slots)


def _by_noun(message: Message, number: Mention) -> list[Slot] | None:
    """The slots that count what follows a number: none for "2 dogs", if none counts dogs. None if nothing follows."""
    nouns = list(takewhile(_may_be_counted, message.after(number.words[-1], 4)))
    if counted := _counted(nouns, list(number.readings)):
        return counted
    is_pronoun = all("one" in word.roles for word in number.words) and not _counts(message, number.words[0])
    return [] if is_pronoun or (nouns and nouns[0].is_free) else None


def _may_be_counted(word: Word) -> bool:
    return not word.roles or "relative" in word.roles


def _counted(nouns: list[Word], slots: list[Slot]) -> list[Slot]:
    """The slots that count the first of these words that any does."""
    for noun in nouns:
        lexicon = slots[0].lexicon
        named = [slot for slot in slots if any(_is_alike(noun.stem, stem) for stem in slot.counted)]
        if not named and ("people" in lexicon.groups(noun.stem) or noun.key.endswith(lexicon.people_endings)):
            named = [slot for slot in slots if slot.counts_people]
        if named:
            noun.is_used = True
            return named
    return []


def _is_alike(stem: str, other: str) -> bool:
    """One may be a compound or a longer form of the other."""
    short, long = sorted((stem, other), key=len)
    return long == short or (len(short) >= 3 and long.startswith(short)) or (len(short) >= 5 and long.endswith(short))


def _counts(message: Message, one: Word) -> bool:
    """Whether "one" is a number here, and no pronoun or article."""
    lead = message.lead(one)
    return "counting" in lead.roles or ("edge" in lead.roles and "edge" in message.next(one).roles and one.is_stated)


def _neighbours(message: Message, mention: Mention) -> Iterator[Word]:
    """Those before it, the nearest first, as far as the last value. Then those after, if no value follows them."""
    yield from takewhile(lambda word: not word.is_used, message.before(mention.words[0], _REACH))
    after = message.after(mention.words[-1], _REACH)
    if not any(word.is_used for word in after):
        yield from (word for word in after[:4] if not word.roles)


def _points_to(message: Message, word: Word, slot: Slot, first: Word) -> bool:
    groups = message.lexicon.groups(word.stem) & slot.groups
    if word.roles:
        # A preposition tells texts apart, and only the one that it stands before.
        return slot.kind == "text" and bool(groups) and (word is message.lead(first) or "name" in groups)
    cues = slot.label.things if slot.kind in ("text", *NUMBERS) and not slot.is_asked else slot.cues
    return bool(groups) or any(word.stem == cue or (len(cue) > 3 and _is_alike(word.stem, cue)) for cue in cues)


def _by_order(message: Message, first: Word, slots: list[Slot]) -> tuple[list[Slot], bool]:
    """Of two days or times, "from" means the one that the flow has first, and "until" the other."""
    roles = message.previous(first).roles | message.lead(first).roles
    is_change = "change" in first.clause.roles
    if len(slots) != 2 or slots[0].kind not in ("date", "time", "date-time") or is_change:
        return slots, False
    order = list(slots[0].wording.flow.fields)
    early, late = sorted(slots, key=lambda slot: order.index(slot.path))
    if roles & {"from", "until"}:
        return [early if "from" in roles else late], True
    return slots, False


def _unbidden(message: Message, mention: Mention, taken: set[Slot], is_correcting: bool) -> list[Slot]:
    """A text that was pointed to has no rival in one that was not."""
    able = (slot for slot in mention.readings if slot.kind != "text" or slot not in taken)
    return [slot for slot in able if _takes_unbidden(message, mention, slot, is_correcting)]


def _takes_unbidden(message: Message, mention: Mention, slot: Slot, is_correcting: bool) -> bool:
    """Whether a slot takes a value that no word points to."""
    lead = message.lead(mention.words[0])
    if slot.is_asked:
        return slot.kind != "text" or not points_elsewhere(message, mention.words[0], slot)
    if not mention.is_plain or "birth" in slot.groups or (slot.has_value and not is_correcting):
        return False
    if slot.kind in NUMBERS and not mention.has_unit:
        is_for_people = "with" in lead.roles and "until" not in lead.roles
        is_announced = bool(lead.roles & {"counting", "change", "edge", "no"})
        if not is_announced or not (slot.has_value or (is_for_people and slot.counts_people)):
            return False
    return slot.has_value or any(map(slot.fits, mention.readings[slot]))


def points_elsewhere(message: Message, first: Word, slot: Slot) -> bool:
    """Who is asked where from, and says "to Oslo", has not answered."""
    ways = {"origin", "destination"}
    said, meant = message.lexicon.groups(message.lead(first).stem) & ways, slot.groups & ways
    return bool(said and meant and said.isdisjoint(meant))


def _likeliest(slots: list[Slot], taken: set[Slot]) -> list[Slot]:
    free = [slot for slot in slots if slot not in taken] or slots
    return [slot for slot in free if slot.is_asked] or free


def _settled(message: Message, rivals: list[Found]) -> list[Found]:
    """What is left of the values for one slot. A list takes all, and "no wait" takes back those before it."""
    slot = rivals[0].slot
    if slot.is_list:
        values = list(dict.fromkeys(each.value for each in rivals))
        return [Found(slot, values, [word for each in rivals for word in each.words])]
    rivals = sorted(rivals, key=lambda each: each.words[0].index)
    distinct = list({repr(each.value): each for each in rivals}.values())
    if len(distinct) == 1:
        return distinct
    between = message.words[rivals[-2].words[-1].index + 1 : rivals[-1].words[0].index]
    if any(word.roles & {"no", "change"} for word in between) and not any("or" in word.roles for word in between):
        return rivals[-1:]
    if any("or" in word.roles for word in between):
        return distinct
    return [each for each in distinct if not same(each.value, slot.input.value)]
