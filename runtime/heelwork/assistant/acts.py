"""What a message does besides giving values: it agrees, declines, or asks to stop, for a person or for a change."""

from collections.abc import Iterable
from typing import Literal

from heelwork.assistant.mentions import Mention
from heelwork.assistant.message import Clause, Message, Word
from heelwork.assistant.slots import Scene, Slot
from heelwork.payloads import same

Wish = Literal["", "stop", "person"]

_OBJECTIONS = frozenset(
    {"no", "negation", "contrast", "but", "change", "unsure", "stop", "skip", "person", "shift", "more", "remove"}
)


def _left(clause: Clause, scene: Scene) -> list[Word]:
    """The words that name something other than the flow's own subject."""
    return [word for word in clause.words if word.is_free and word.stem not in scene.subject]


def wish(message: Message, scene: Scene) -> Wish:
    """It must be all that its clause says: "stop at the station" is no wish to stop."""
    # "Cancel that, make it Friday" takes back a value, and not the whole errand.
    has_value = any(word.is_used or word.key[0].isdecimal() for word in message.words)
    for clause in message.clauses:
        said = _roles(word for word in clause.words if word.is_stated)
        if _left(clause, scene) or "negation" in clause.roles:
            continue
        if "person" in said or ("stop" in said and not has_value):
            return "person" if "person" in said else "stop"
    return ""


def _roles(words: Iterable[Word]) -> set[str]:
    return {role for word in words if not word.is_used for role in word.roles}


def yes_or_no(message: Message) -> bool | None:
    """The answer to a question that is not a summary. None if the message has neither, or both."""
    truths = {truth for clause in message.clauses if (truth := _truth(clause)) is not None}
    return truths.pop() if len(truths) == 1 and not message.has("unsure") else None


def _truth(clause: Clause) -> bool | None:
    """A clause that has a value in it praises that value, unless it opens with the yes: "Friday is fine"."""
    first = clause.words[0]
    is_bare = all(word.roles and not (word.is_aside or word.is_used) for word in clause.words)
    roles = clause.roles if is_bare else _roles([] if first.is_aside else [first]) - {"negation"}
    if roles & {"no", "negation"}:
        return False
    return True if "yes" in roles else None


def declines(message: Message) -> bool:
    """Whether it is a no or a skip, and nothing else."""
    is_bare = all(word.roles or word.key in message.lexicon.knowing for word in message.words)
    is_no = message.has("skip", "no", "zero") or (message.has("negation") and not message.has("yes"))
    return is_bare and is_no and not message.has("change") and "?" not in message.text


def verdict(message: Message, mentions: list[Mention], scene: Scene) -> bool | None:
    """The answer to a summary. A yes must be a clause of its own, and nothing else in the message may take it back."""
    if declines(message) or (yes_or_no(message) is False and not _has_more(message, scene)):
        return False
    if any(_objects(clause, scene) for clause in message.clauses) or any(map(_is_news, mentions)):
        return None
    return True if any(_is_assent(clause, scene) for clause in message.clauses) else None


def _has_more(message: Message, scene: Scene) -> bool:
    return message.has("change", "yes") or any(word.is_used or word.is_free for word in message.words)


def _is_news(mention: Mention) -> bool:
    """Whether it is a value that the summary does not have. In a question, only a day, a time or a number counts."""
    if any(same(value, slot.input.value) for slot, values in mention.readings.items() for value in values):
        return not mention.is_stated and not mention.words[0].is_aside
    kinds = {slot.kind for slot in mention.readings}
    return not mention.words[0].is_aside or not kinds <= {"boolean", "option", "text"}


def _objects(clause: Clause, scene: Scene) -> bool:
    """A remark that was not understood could be a condition or a change. A question after a yes is neither."""
    roles = _roles(clause.words)
    if clause.is_question or "enquires" in roles:
        return not roles.isdisjoint(("but", "change", "stop", "no"))
    left = {word.stem for word in _left(clause, scene)}
    if roles & _OBJECTIONS or any(left & slot.label.things for slot in scene.slots):
        return True
    return bool(left) and roles.isdisjoint(("yes", "thanks", "request"))


def _is_assent(clause: Clause, scene: Scene) -> bool:
    stated = [word for word in clause.words if not word.is_aside]
    is_plain = not any(word.is_free and word.stem not in scene.subject for word in stated)
    if "yes" in clause.words[0].roles and "enquires" in clause.roles:
        stated, is_plain = stated[:1], True
    return is_plain and any("yes" in word.roles and not word.is_used for word in stated)


def to_change(message: Message, scene: Scene) -> Slot | None:
    """The answer that the message names without a new value: "change the day", "the name is wrong"."""
    is_meant = message.has("change", "no") or (scene.is_reviewing and not message.has("yes", "negation"))
    if not is_meant or any(word.is_used or word.is_aside for word in message.words):
        return None
    # "Name" leads to a value as "is" does, and is a label too.
    stems = {word.stem for word in message.words if word.is_free or "name" in message.lexicon.groups(word.stem)}
    named = _called(stems, [slot for slot in scene.slots if slot.has_value]) if stems else []
    return named[0] if len(named) == 1 else None


def _called(stems: set[str], slots: list[Slot]) -> list[Slot]:
    """By their whole label, or else by a part of it, or else by their question."""
    by_label = [slot for slot in slots if stems <= set(slot.label.stems)]
    by_whole = [slot for slot in by_label if len(stems) == len(slot.label.stems)]
    return by_whole or by_label or [slot for slot in slots if stems <= slot.cues]
