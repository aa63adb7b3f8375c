"""Gives each mention to the one slot that it is for: by the words around it, or else by what was asked."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

from heelwork.assistant.mentions import Mention
from heelwork.assistant.message import Message, Word
from heelwork.assistant.slots import NUMBERS, Slot, counting
from heelwork.payloads import Json, same

_WAYS = frozenset({"origin", "destination"})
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
    in_order = sorted(mentions, key=lambda each: each.words[0].index)
    cued = {each: _cued(message, each) for each in in_order if each.is_stated and each.readings}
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
    if slots[0].kind == "boolean" or mention.kind == "none":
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
    """The slots that count what a number stands beside: none for "2 dogs", if none counts dogs. None without a noun."""
    slots, before, after = list(number.readings), message.previous(number.words[0]), message.next(number.words[-1])
    nouns = message.nouns_after(number.words[-1])
    # In "adults 2 children 1", each noun comes first.
    is_heading = before.is_free and (before is before.clause.words[0] or message.previous(before).key.isdecimal())
    for noun in [before, *nouns] if is_heading else nouns:
        if counted := counting(noun, slots):
            noun.is_used = True
            return [slot for slot in counted if not _is_part_of_party(message, slot)]
    if nouns and nouns[0].is_free:
        return []
    people = [slot for slot in slots if slot.counts_people]
    return people if people and "heads" in before.roles | after.roles else None


def _is_part_of_party(message: Message, slot: Slot) -> bool:
    """In "2 adults and 2 children", neither number is that of all the guests."""
    is_everyone = slot.counts_people and slot.groups.isdisjoint(("adults", "children"))
    present = (word for word in message.words if "zero" not in message.previous(word).roles)
    return is_everyone and any("children" in message.lexicon.groups(word.stem) for word in present)


def _neighbours(message: Message, mention: Mention) -> Iterator[Word]:
    """Those before it, the nearest first, as far as the last value. Then those after, if no value follows them."""
    yield from takewhile(lambda word: not word.is_used, message.before(mention.words[0], _REACH))
    after = message.after(mention.words[-1], _REACH)
    if not any(word.is_used for word in after):
        yield from (word for word in takewhile(lambda word: "and" not in word.roles, after[:4]) if not word.roles)


def _points_to(message: Message, word: Word, slot: Slot, first: Word) -> bool:
    groups = message.lexicon.groups(word.stem) & slot.groups
    if word.roles:
        # A preposition tells texts apart, and only the one that it stands before.
        is_title = "article" in first.roles and groups == {"place"} and not slot.is_asked
        return (
            slot.kind == "text" and bool(groups) and (word is message.lead(first) or "name" in groups) and not is_title
        )
    cues = slot.label.things if slot.kind in ("text", *NUMBERS) and not slot.is_asked else slot.cues
    return bool(groups) or any(
        word.stem == cue or (len(cue) > 3 and message.lexicon.is_alike(word.stem, cue)) for cue in cues
    )


def _by_order(message: Message, first: Word, slots: list[Slot]) -> tuple[list[Slot], bool]:
    """Of two days or times, "from" means the one that the flow has first, and "until" the other."""
    roles = first.roles | message.previous(first).roles | message.lead(first).roles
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
    has_rival = any(slot.kind == "text" for slot in taken)
    # "To Oslo to see Kim" does not come from Kim.
    is_object = has_rival and message.previous(mention.words[0]).roles.isdisjoint(("edge", "and", "leads"))
    barred = {slot for slot in mention.readings if slot in taken or (is_object and slot.groups & _WAYS)}
    able = (slot for slot in mention.readings if slot.kind != "text" or slot not in barred)
    return [slot for slot in able if _takes_unbidden(message, mention, slot, is_correcting)]


def _takes_unbidden(message: Message, mention: Mention, slot: Slot, is_correcting: bool) -> bool:
    """Whether a slot takes a value that no word points to."""
    lead = message.lead(mention.words[0])
    if slot.is_asked:
        return not points_elsewhere(message, mention.words[0], slot)
    if not mention.is_plain or slot.groups & {"birth", "return"} or (slot.has_value and not is_correcting):
        return False
    if slot.kind in NUMBERS and not mention.has_unit:
        is_for_people = "with" in lead.roles and "until" not in lead.roles
        is_announced = bool(lead.roles & {"counting", "change", "edge", "no"})
        if not is_announced or not (slot.has_value or (is_for_people and slot.counts_people)):
            return False
    return slot.has_value or any(map(slot.fits, mention.readings[slot]))


def points_elsewhere(message: Message, first: Word, slot: Slot) -> bool:
    """Whether the words before a value show that it does not answer this question."""
    if slot.kind == "date" and "birth" in slot.groups:
        # "He was neutered on 3 April."
        return any(not word.roles for word in message.before(first, _REACH))
    if slot.kind != "text":
        return False
    if "name" in slot.groups and message.previous(first).roles >= {"article", "leads"}:
        # "A rabbit" is no name.
        return True
    # Who is asked where from, and says "to Oslo", has not answered.
    said, meant = message.lexicon.groups(message.lead(first).stem) & _WAYS, slot.groups & _WAYS
    return bool(said and meant and said.isdisjoint(meant))


def _likeliest(slots: list[Slot], taken: set[Slot]) -> list[Slot]:
    free = [slot for slot in slots if slot not in taken] or slots
    return [slot for slot in free if slot.is_asked] or free


def _settled(message: Message, rivals: list[Found]) -> list[Found]:
    """What is left of the values for one slot. A list takes all, and "no wait" takes back those before it."""
    slot = rivals[0].slot
    if slot.is_list and rivals[0].value != []:
        values = list(dict.fromkeys(each.value for each in rivals))
        return [Found(slot, values, [word for each in rivals for word in each.words])]
    rivals = sorted(rivals, key=lambda each: each.words[0].index)
    distinct = list({repr(each.value): each for each in rivals}.values())
    if len(distinct) == 1:
        return distinct
    between = message.words[rivals[-2].words[-1].index + 1 : rivals[-1].words[0].index]
    roles = {role for word in between for role in word.roles}
    if "or" in roles:
        return distinct
    if roles & {"no", "change"}:
        return rivals[-1:]
    return [each for each in distinct if not same(each.value, slot.input.value)]
