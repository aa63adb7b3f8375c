"""What a message says to a session: values, a yes or a no, or a wish."""

from dataclasses import dataclass, field

from heelwork.assistant import acts, lists
from heelwork.assistant.matching import Found, match
from heelwork.assistant.mentions import Mention, absences, codes, mark_denied, options, parties, topics
from heelwork.assistant.message import Message
from heelwork.assistant.names import is_one_name, is_whole, names
from heelwork.assistant.quantities import quantities
from heelwork.assistant.slots import MAX_LISTED, NUMBERS, Scene, Slot, terms
from heelwork.payloads import same
from heelwork.values.context import Unreadable
from heelwork.values.number_lists import numbers_in


@dataclass(slots=True)
class Reading:
    found: list[Found] = field(default_factory=list)
    doubts: list[list[Found]] = field(default_factory=list)
    agrees: bool | None = None
    """The answer to a summary."""
    skip: Slot | None = None
    forget: Slot | None = None
    removed: lists.Item | None = None
    wish: acts.Wish = ""

    def __bool__(self) -> bool:
        return bool(self.found or self.doubts or self.is_act)

    @property
    def is_act(self) -> bool:
        return bool(self.skip or self.forget or self.removed or self.wish) or self.agrees is not None

    @property
    def changes(self) -> list[Found]:
        return [each for each in self.found if not same(each.value, each.slot.input.value)]


def read(message: Message, scene: Scene) -> Reading:
    for reader in (_labelled, _whole_answer, _ranked, lists.item_to_add):
        if whole := reader(message, scene):
            return Reading([whole])
    if item := lists.item_to_remove(message, scene):
        return Reading(removed=item)
    mentions = _mentions(message, scene)
    if wish := acts.wish(message, scene):
        return Reading(wish=wish)
    reading = Reading()
    _take(reading, message, mentions, scene)
    reading.found = [_or_as_typed(each, message, mentions) for each in lists.edited(message, mentions, reading.found)]
    if prose := _prose(message, scene, reading):
        return Reading([prose])
    mentions += _take_names(reading, message, scene)
    _add_acts(reading, message, mentions, scene)
    return reading


def _mentions(message: Message, scene: Scene) -> list[Mention]:
    """Each finder leaves the next only the words that it has not read."""
    mentions = [
        *codes(message, scene.slots),
        *options(message, scene.slots),
        *parties(message, scene.slots),
        *absences(message, scene.slots),
        *topics(message, scene.slots, scene.subject),
        *quantities(message, scene.slots, scene.wording.context()),
    ]
    message.mark_stances()
    return mentions


def _or_as_typed(found: Found, message: Message, mentions: list[Mention]) -> Found:
    """A figure that could be one item of a list or several is sent as it was typed, to be refused."""
    slot = found.slot
    for mention in mentions:
        if slot.is_list and mention.kind == "number" and slot in mention.readings:
            text = message.quote(mention.words)
            if isinstance(numbers_in(message.text, [text], slot.reader, slot.context), Unreadable):
                return Found(slot, text, found.words)
    return found


def _take_names(reading: Reading, message: Message, scene: Scene) -> list[Mention]:
    closed = {each.slot for each in reading.found} | {slot for slot in scene.asked if slot.is_prose}
    if not (texts := names(message, [slot for slot in scene.slots if slot not in closed])):
        return []
    _take(reading, message, texts, scene)
    unread = {each.words[0].index for each in texts if not each.words[0].is_used and not each.words[0].is_first}
    reading.found = [each for each in reading.found if each.slot.kind != "text" or _keep(each, unread)]
    return texts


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
    match scene.asked, lists.naming_words(message):
        case [slot], [word] if slot.kind == "option" and len(slot.options) <= MAX_LISTED and not scene.is_reviewing:
            is_named = any(word.stem in terms(option.label, slot.lexicon).stems for option in slot.options)
            others = {role for each in message.words if each is not word for role in each.roles}
            is_plain = word.is_stated and others.isdisjoint(("negation", "shift", "or")) and not is_named
            if is_plain and (place := lists.place_of(word, message, len(slot.options))) is not None:
                return _whole(message, slot, slot.options[place].label)
    return None


def _whole(message: Message, slot: Slot, text: str) -> Found:
    for word in message.words:
        word.is_used = True
    value = slot.read(text)
    return Found(slot, text if isinstance(value, Unreadable) else value, message.words)


def _take(reading: Reading, message: Message, mentions: list[Mention], scene: Scene) -> None:
    """The words of a mention that nothing took may yet be part of a name."""
    mark_denied(message, mentions, awaits_no=not scene.is_reviewing and any(slot.truths for slot in scene.asked))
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
    return None if _is_about_else(message, scene, reading) else _whole(message, slot, message.text)


def _is_about_else(message: Message, scene: Scene, reading: Reading) -> bool:
    if not any(word.is_free for word in message.words):
        return bool(reading) or len(message.words) <= 2
    is_name = is_one_name(message) and any(each.kind == "text" and not each.is_prose for each in scene.asked)
    return is_name or any(each.slot.is_asked for each in reading.found)


def _add_acts(reading: Reading, message: Message, mentions: list[Mention], scene: Scene) -> None:
    if not reading and (slot := acts.to_change(message, scene)):
        reading.forget = slot
    elif scene.is_reviewing:
        reading.agrees = None if reading.changes or reading.doubts else acts.verdict(message, mentions, scene)
    else:
        _add_truth(reading, message, scene)
        if not reading and acts.declines(message):
            _decline(reading, message, scene.asked)


def _decline(reading: Reading, message: Message, asked: list[Slot]) -> None:
    """A no skips an optional question, or else counts none. A skip of any other is sent, to be refused."""
    optional = [slot for slot in asked if slot.input.optional]
    empty = [slot for slot in asked if slot.nothing is not None]
    if len(empty) == 1 and not optional and message.has("zero") and not message.has("negation", "unsure"):
        reading.found.append(Found(empty[0], empty[0].nothing, message.words))
    else:
        reading.skip = next(iter(optional or (asked if message.has("skip") else ())), None)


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
