"""What a message says to a session: values, a yes or a no, or a wish."""

from dataclasses import dataclass, field

from heelwork.assistant import acts
from heelwork.assistant.matching import Found, match
from heelwork.assistant.mentions import Mention, codes, mark_denied, options, topics
from heelwork.assistant.message import Message
from heelwork.assistant.names import is_whole, names
from heelwork.assistant.quantities import quantities
from heelwork.assistant.slots import MAX_LISTED, NUMBERS, Scene, Slot, terms
from heelwork.assistant.value_words import value_words
from heelwork.payloads import same
from heelwork.values.context import Unreadable


@dataclass(slots=True)
class Reading:
    found: list[Found] = field(default_factory=list)
    doubts: list[list[Found]] = field(default_factory=list)
    agrees: bool | None = None
    """The answer to a summary."""
    skip: Slot | None = None
    forget: Slot | None = None
    wish: acts.Wish = ""

    def __bool__(self) -> bool:
        return bool(self.found or self.doubts or self.is_act)

    @property
    def is_act(self) -> bool:
        return bool(self.skip or self.forget or self.wish) or self.agrees is not None

    @property
    def changes(self) -> list[Found]:
        return [each for each in self.found if not same(each.value, each.slot.input.value)]


def read(message: Message, scene: Scene) -> Reading:
    if whole := _labelled(message, scene) or _whole_answer(message, scene) or _ranked(message, scene):
        return Reading([whole])
    mentions = [
        *codes(message, scene.slots),
        *options(message, scene.slots),
        *topics(message, scene.slots, scene.subject),
        *quantities(message, scene.slots, scene.wording.context()),
    ]
    if wish := acts.wish(message, scene):
        return Reading(wish=wish)
    reading = Reading()
    _take(reading, message, mentions, scene)
    if prose := _prose(message, scene, reading):
        return Reading([prose])
    filled = {each.slot for each in reading.found}
    texts = names(message, [slot for slot in scene.slots if slot not in filled])
    _take(reading, message, texts, scene)
    unread = {each.words[0].index for each in texts if not each.words[0].is_used and not each.words[0].is_first}
    reading.found = [each for each in reading.found if each.slot.kind != "text" or _keep(each, unread)]
    _add_acts(reading, message, mentions + texts, scene)
    return reading


def _labelled(message: Message, scene: Scene) -> Found | None:
    """A message of the form "Label: value", by which a user can give any field any value."""
    label, _, rest = message.text.partition(":")
    if not rest.strip():
        return None
    stems = tuple(word.stem for word in message.words if word.start < len(label))
    named = [slot for slot in scene.slots if stems and slot.label.stems == stems]
    match [slot for slot in named if slot.is_asked] or named:
        case [slot] if slot.kind == "text" or not isinstance(slot.read(rest), Unreadable):
            return _whole(message, slot, rest.strip())
    return None


def _whole_answer(message: Message, scene: Scene) -> Found | None:
    """A message that is a value and no more. So an option may be called "Cancel", or "Not sure"."""
    if not message.words or message.text.endswith("?"):
        return None
    # A loose pattern would take a whole sentence.
    is_code = not any(word.roles for word in message.words)
    kinds = {"option", "code"} if is_code else {"option"}
    if len(scene.asked) == 1 and len(message.words) <= 2:
        kinds |= {"date", "time", "date-time", "duration"}
    able = [slot for slot in scene.asked if slot.kind in kinds and not isinstance(slot.read(message.text), Unreadable)]
    return _whole(message, able[0], message.text) if len(able) == 1 else None


def _ranked(message: Message, scene: Scene) -> Found | None:
    """As in "the second one", when one question is open and its options were listed."""
    ordinals = value_words(message.lexicon).ordinals
    match scene.asked, [word for word in message.words if word.is_free]:
        case [slot], [word] if slot.kind == "option" and word.key in ordinals and not scene.is_reviewing:
            is_named = any(word.stem in terms(option.label, slot.lexicon).stems for option in slot.options)
            is_plain = word.is_stated and not message.has("negation", "shift", "or") and not is_named
            if is_plain and ordinals[word.key] <= len(slot.options) <= MAX_LISTED:
                return _whole(message, slot, slot.options[ordinals[word.key] - 1].label)
    return None


def _whole(message: Message, slot: Slot, text: str) -> Found:
    for word in message.words:
        word.is_used = True
    value = slot.read(text)
    return Found(slot, text if isinstance(value, Unreadable) else value, message.words)


def _take(reading: Reading, message: Message, mentions: list[Mention], scene: Scene) -> None:
    """The words of a mention that nothing took may yet be part of a name."""
    mark_denied(message, mentions)
    found, doubts = match(message, mentions, scene.is_reviewing)
    reading.found += found
    reading.doubts += doubts
    taken = {word for each in (*found, *(each for doubt in doubts for each in doubt)) for word in each.words}
    for mention in mentions:
        is_loose = mention.may_be_name or any(slot.kind in ("option", *NUMBERS) for slot in mention.readings)
        if is_loose and mention.is_stated and mention.words[0] not in taken:
            for word in mention.words:
                word.is_used = False


def _keep(found: Found, unread: set[int]) -> bool:
    for word in found.words:
        word.is_used = is_whole(found.words, unread)
    return found.words[0].is_used


def _prose(message: Message, scene: Scene, reading: Reading) -> Found | None:
    """A question that asks for sentences takes the whole message, unless that is about something else."""
    slot = next((slot for slot in scene.asked if slot.is_prose), None)
    if not slot or not message.words or message.text.endswith("?") or acts.declines(message):
        return None
    is_left = any(word.is_free for word in message.words)
    is_other = reading and (not is_left or any(each.slot.is_asked for each in reading.found))
    is_empty = not is_left and len(message.words) <= 2
    return None if is_other or is_empty else _whole(message, slot, message.text)


def _add_acts(reading: Reading, message: Message, mentions: list[Mention], scene: Scene) -> None:
    if not reading and (slot := acts.to_change(message, scene)):
        reading.forget = slot
    elif scene.is_reviewing:
        reading.agrees = None if reading.changes or reading.doubts else acts.verdict(message, mentions, scene)
    else:
        _add_truth(reading, message, scene)
        if not reading and acts.declines(message):
            optional = [slot for slot in scene.asked if slot.input.optional]
            reading.skip = next(iter(optional or (scene.asked if message.has("skip") else ())), None)


def _add_truth(reading: Reading, message: Message, scene: Scene) -> None:
    """A bare yes or no. The one in "no, a dog" belongs to the correction."""
    questions = [slot for slot in scene.asked if slot.truths]
    is_explained = any(
        each.slot in questions or (each.slot.has_value and not each.slot.is_asked) for each in reading.found
    )
    if is_explained or (truth := acts.yes_or_no(message)) is None:
        return
    answers = [Found(slot, slot.truths[truth], message.words[:1]) for slot in questions]
    if len(answers) > 1:
        reading.doubts.append(answers)
    else:
        reading.found += answers
