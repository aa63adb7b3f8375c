"""What a message does to a list: it names a place in it, or adds or removes an item or an option."""

from typing import NamedTuple

from heelwork.assistant.matching import Found
from heelwork.assistant.mentions import Mention
from heelwork.assistant.message import Message, Word
from heelwork.assistant.slots import Scene, Slot, terms
from heelwork.assistant.value_words import value_words


def naming_words(message: Message) -> list[Word]:
    """Those that name a thing, or a place in a list."""
    ordinals = value_words(message.lexicon).ordinals
    return [word for word in message.words if word.is_free or "last" in word.roles or word.key in ordinals]


def place_of(word: Word, message: Message, length: int) -> int | None:
    """The index that "second" or "last" means in a list of this length."""
    place = length if "last" in word.roles else value_words(message.lexicon).ordinals.get(word.key, 0)
    return place - 1 if 1 <= place <= length else None


class Item(NamedTuple):
    path: str
    slots: list[Slot]
    """Those that have an answer."""


def item_to_remove(message: Message, scene: Scene) -> Item | None:
    """The one item that all of the message names: "remove Kim", "delete the second driver"."""
    if not _only_asks_to("remove", message):
        return None
    named = [item for field in scene.standing.flow.lists for item in _items_named(field.path, message, scene)]
    return named[0] if len(named) == 1 else None


def item_to_add(message: Message, scene: Scene) -> Found | None:
    """A yes to a list's question whether there is one more, as in "add another driver"."""
    flow, stems = scene.standing.flow, {word.stem for word in naming_words(message)}
    if not stems or not _only_asks_to("more", message) or message.has("remove", "no", "zero"):
        return None
    match [asked for asked, path in flow.another.items() if stems <= _nouns(path, _items(path, scene), message, scene)]:
        case [asked]:
            slot = Slot(scene.standing.input(flow.fields[asked]), scene.wording, message.lexicon, False)
            return Found(slot, True, message.words)
    return None


def _only_asks_to(role: str, message: Message) -> bool:
    is_said = any(role in word.roles and not word.is_aside for word in message.words)
    return is_said and not message.has("negation", "contrast", "or", "and")


def _items(path: str, scene: Scene) -> list[Item]:
    items: list[Item] = []
    while (item := f"{path}.{len(items)}") in scene.standing.flow.groups:
        items.append(Item(item, [slot for slot in scene.slots if slot.has_value and slot.path.startswith(f"{item}.")]))
    return [item for item in items if item.slots]


def _nouns(path: str, items: list[Item], message: Message, scene: Scene) -> frozenset[str]:
    """What a list's items are called: by its label, or by that of their first field."""
    label = terms(scene.wording.label(path, scene.standing.flow.fields[path]), message.lexicon)
    return label.things.union(*(item.slots[0].label.things for item in items)) - {str(n + 1) for n in range(len(items))}


def _items_named(path: str, message: Message, scene: Scene) -> list[Item]:
    """By their place, or by a text that they hold."""
    items = _items(path, scene)
    nouns = _nouns(path, items, message, scene)
    words = [word for word in naming_words(message) if word.stem not in nouns]
    if len(words) == 1 and (place := _place(words[0], message, len(items))) is not None:
        return [items[place]]
    stems = {word.stem for word in words}
    return [item for item in items if stems and any(stems <= _stems(slot, message) for slot in item.slots)]


def _stems(slot: Slot, message: Message) -> set[str]:
    text = slot.input.text if slot.kind in ("text", "option") else ""
    return set(map(message.lexicon.stem, message.lexicon.keys(text)))


def _place(word: Word, message: Message, length: int) -> int | None:
    """A number is one after its noun: "driver 2", but not "2 drivers"."""
    if word.key.isdecimal() and message.previous(word).is_free and len(word.key) < 4:
        return int(word.key) - 1 if 1 <= int(word.key) <= length else None
    return place_of(word, message, length)


def edited(message: Message, mentions: list[Mention], found: list[Found]) -> list[Found]:
    """The options of a list that has an answer replace it, unless they are added or removed."""
    if not message.has("more", "remove"):
        return found
    edits = {each.slot: each for each in found}
    for slot, each in edits.items():
        if slot.is_list and slot.input.value:
            edits[slot] = each._replace(value=list(dict.fromkeys([*slot.input.value, *each.value])))
    for mention in filter(_is_removed, mentions):
        for slot, values in mention.readings.items():
            if slot.is_list and (held := edits[slot].value if slot in edits else slot.input.value):
                edits[slot] = Found(slot, [value for value in held if value not in values], mention.words)
    return list(edits.values())


def _is_removed(mention: Mention) -> bool:
    first = mention.words[0]
    is_meant = "remove" in first.clause.roles and first.clause.roles.isdisjoint(("negation", "contrast", "more"))
    return is_meant and not (mention.is_stated or first.is_aside)
