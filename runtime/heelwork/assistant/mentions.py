"""The words of a message that are values: here the options, codes, and answers of yes or no."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile

from heelwork.assistant.message import DENIALS, NO_WORD, Clause, Message, Word
from heelwork.assistant.slots import Slot, counting, terms
from heelwork.assistant.value_words import value_words
from heelwork.payloads import Json
from heelwork.values.context import Unreadable

_LONGEST_CODE = 4

Readings = dict[Slot, list[Json]]


@dataclass(slots=True, eq=False)
class Mention:
    words: list[Word]
    readings: Readings
    """What it would mean in each slot that could take it. Seldom more than one value: 7:30 is two."""
    is_plain: bool = True
    """False if it needs a question or a cue to count, as a part of a label does."""
    is_stated: bool = True
    has_unit: bool = False
    """Whether it is a number that says what it counts: "€5", "5%", "just me"."""
    kind: str = ""
    """Of a quantity: "number", "amount", "day", "time", "instant" or "duration". An absence is "none"."""
    may_be_name: bool = False

    def use(self) -> "Mention":
        for word in self.words:
            word.is_used = True
        return self


def options(message: Message, slots: list[Slot]) -> Iterator[Mention]:
    """The longest name wins: "extra large" is not "large"."""
    names, parts = _names(slots), _parts(slots)
    lengths = sorted({len(stems) for stems in names}, reverse=True)
    stems = [word.stem for word in message.words]
    for word in message.words:
        if word.is_used:
            continue
        spans = (message.words[word.index : word.index + length] for length in lengths)
        span = next((each for each in spans if tuple(stems[word.index : word.index + len(each)]) in names), None)
        if span and _is_option(message, span):
            yield Mention(span, names[tuple(each.stem for each in span)]).use()
        elif word.stem in parts and _is_option(message, [word]) and not word.roles:
            yield Mention([word], parts[word.stem], is_plain=message.is_name(word)).use()


def _is_option(message: Message, span: list[Word]) -> bool:
    """Not so in "called Cat", in "last night", or where a small word only shares an option's stem."""
    first, before, known = span[0], message.previous(span[0]), value_words(message.lexicon)
    is_named = before.roles and "name" in message.lexicon.groups(before.stem)
    is_shifted = "shift" in before.roles and (first.key in known.periods or first.key in known.days)
    is_grammar = len(span) == 1 and not first.roles <= {"relative", "person", "errand", "prose"}
    return not (is_named or is_shifted or is_grammar or (first.text[0].isupper() and is_inside_name(message, span)))


def is_inside_name(message: Message, span: list[Word]) -> bool:
    """As "Cat" is in "Black Cat Lane", and "4" in "Pier 4". A weekday and "Guests" have capitals and are no names."""
    lexicon = message.lexicon
    following = next((word for word in message.after(span[-1], 2) if not word.key[0].isdecimal()), NO_WORD)
    neighbours = [following] if span[0].roles else [message.previous(span[0]), following]
    named = (word for word in neighbours if not word.is_used and message.is_name(word))
    return any(word.key not in value_words(lexicon).days and not lexicon.groups(word.stem) for word in named)


def _names(slots: list[Slot]) -> dict[tuple[str, ...], Readings]:
    names: dict[tuple[str, ...], Readings] = {}
    for slot in slots:
        for option in slot.options:
            for stems in {terms(name, slot.lexicon).stems for name in slot.names(option)}:
                if stems and (slot.kind != "boolean" or terms(option.label, slot.lexicon).things):
                    names.setdefault(stems, {}).setdefault(slot, []).append(option.value)
    return {stems: meant for stems, meant in names.items() if not stems[0].isdecimal() or len(stems) > 1}


def _parts(slots: list[Slot]) -> dict[str, Readings]:
    """Each word of a longer label that no other option of its field has."""
    parts: dict[str, Readings] = {}
    for slot in (slot for slot in slots if slot.kind == "option"):
        labels = [(option.value, terms(option.label, slot.lexicon)) for option in slot.options]
        uses = Counter(stem for _, label in labels for stem in label.things)
        for value, label in labels:
            for stem in label.things - slot.label.things:
                if uses[stem] == 1 and not stem.isdecimal() and label.roles.isdisjoint({*DENIALS, "no", "shift"}):
                    parts.setdefault(stem, {})[slot] = [value]
    return parts


def codes(message: Message, slots: list[Slot]) -> Iterator[Mention]:
    """Addresses, and whatever else a field's pattern takes. A code has a digit or a mark, so that no word is one."""
    slots = [slot for slot in slots if _awaits_code(message, slot)]
    months, cues = value_words(message.lexicon).months, frozenset().union(*(slot.cues for slot in slots))
    for word in message.words if slots else ():
        if word.key.isalpha() or message.previous(word).key in months or message.next(word).key in months:
            continue
        before = message.previous(word)
        first = [before] if _may_be_in_code(before) and before.stem not in cues else []
        run = list(takewhile(lambda each: each.is_free, [*first, word, *message.after(word, _LONGEST_CODE - 1)]))
        for span in (run[:length] for length in range(len(run), len(first), -1)):
            if readings := _as_code(message, span, slots):
                yield Mention(span, readings, is_plain=all(slot.kind != "code" for slot in readings)).use()
                break


def _may_be_in_code(word: Word) -> bool:
    """As either half of "ABC 123" may."""
    return word.is_free and (len(word.key) <= 3 or not word.key.isalpha())


def _awaits_code(message: Message, slot: Slot) -> bool:
    """A pattern may fit any number, so its field must be asked for or named."""
    if slot.kind == "code":
        return slot.is_asked or any(word.stem in slot.label.things for word in message.words)
    return slot.kind in ("email", "url")


def _as_code(message: Message, span: list[Word], slots: list[Slot]) -> Readings:
    """A field with a `parse` of its own gets the words as they were typed, if they are all that it could be given."""
    text = message.quote(span)
    readings: Readings = {slot: [value] for slot in slots if not isinstance(value := slot.read(text), Unreadable)}
    if all(map(_may_be_in_code, span)) and all(word in span or word.roles for word in message.words):
        return {slot: [text] for slot in slots if slot.is_asked and slot.field.spec.parse} | readings
    return readings


def parties(message: Message, slots: list[Slot]) -> Iterator[Mention]:
    """As in "just me" and "zu zweit", but not in "just me and Kim"."""
    runs = groupby(message.words, lambda word: "party" in word.roles and not word.is_used)
    for words in (list(run) for is_party, run in runs if is_party):
        size, following = message.lexicon.parties.get(" ".join(word.key for word in words)), message.next(words[-1])
        if size and following.roles and following.roles.isdisjoint(("and", "with")) and not message.has("relative"):
            yield Mention(words, {slot: [size] for slot in slots if slot.counts_people}, has_unit=True).use()


def absences(message: Message, slots: list[Slot]) -> Iterator[Mention]:
    """As in "no children", but not in "no children under 5"."""
    countable = [slot for slot in slots if slot.kind == "integer" or slot.is_list]
    for noun in (word for word in message.words if word.is_free and "zero" in message.previous(word).roles):
        readings = {slot: [slot.nothing] for slot in counting(noun, countable) if slot.nothing is not None}
        if readings and message.next(noun).roles & {"edge", "and", "thanks", "subject"}:
            zero = list(takewhile(lambda word: "zero" in word.roles, message.before(noun, 2)))[::-1]
            # French has two halves to one negation: "je n'ai pas d'enfants".
            is_stated = not noun.is_aside and (not zero[0].is_denied or "negation" in zero[0].roles)
            yield Mention([*zero, noun], readings, is_stated=is_stated, kind="none").use()


def topics(message: Message, slots: list[Slot], subject: frozenset[str]) -> Iterator[Mention]:
    """A question of yes or no, answered in its own words: "he is neutered", "no sharing".

    `subject` is what the flow itself is about: who wants a dog insured does not say that it is.
    """
    for slot in (slot for slot in slots if slot.kind == "boolean"):
        head = _head(slot, slots) if slot.is_asked else None
        for clause in message.clauses:
            words = _topic(clause, slot, head, subject)
            if words and (truth := _truth(message, words)) is not None:
                yield Mention(words, {slot: [slot.truths[truth]]}, is_stated=not words[0].is_aside).use()


def _topic(clause: Clause, slot: Slot, head: str | None, subject: frozenset[str]) -> list[Word]:
    """The words of a slot's label, if the clause has them all, or has the `head`."""
    words = [word for word in clause.words if word.is_free and word.stem in slot.label.things]
    said = {word.stem for word in words}
    is_wish = "request" in clause.roles and not said.isdisjoint(subject)
    return words if not is_wish and (said == slot.label.things or head in said) else []


def _head(slot: Slot, slots: list[Slot]) -> str | None:
    """The first word of its label that no other label has."""
    own = slot.label.things.difference(*(other.label.things for other in slots if other is not slot))
    return next((stem for stem in slot.label.stems if stem in own), None)


def _truth(message: Message, words: list[Word]) -> bool | None:
    """None if a negation may be about something else, or if it is so only at another time."""
    around = [*_until_and(message.before(words[0], 6)), *(after := _until_and(message.after(words[-1], 6)))]
    denials = [word for word in around if word.roles & ({"negation", "remove"} if word in after else DENIALS)]
    is_skipped = any("skip" in word.roles for word in around)
    if (denials and is_skipped) or any(word.roles == {"shift"} and not word.is_used for word in around):
        return None
    if denials or is_skipped or "no" in message.previous(words[0]).roles:
        return False
    return None if words[0].is_denied or "no" in words[0].clause.roles else True


def _until_and(words: list[Word]) -> list[Word]:
    return words[: next((index for index, word in enumerate(words) if "and" in word.roles), len(words))]


def mark_denied(message: Message, mentions: list[Mention], *, awaits_no: bool = False) -> None:
    """A negation denies what follows it. If no value does, it denies what came before: "Friday does not work".

    So does a clause that is only a no, unless a question `awaits_no`.
    """
    trailing = _denied_afterwards(message, mentions)
    if not awaits_no:
        trailing |= {clause for clause, following in pairwise(message.clauses) if _is_bare_no(following)}
    for each in mentions:
        first, kinds = each.words[0], {slot.kind for slot in each.readings}
        if kinds != {"boolean"} and each.kind != "none":
            is_refused = "no" in message.previous(first).roles and "option" in kinds
            each.is_stated = first.is_stated and not is_refused and first.clause not in trailing


def _denied_afterwards(message: Message, mentions: list[Mention]) -> set[Clause]:
    last = {each.words[0].clause: each.words[0].index for each in sorted(mentions, key=lambda m: m.words[0].index)}
    return {
        word.clause
        for word in message.words
        if not word.is_used and word.index > last.get(word.clause, word.index)
        if word.roles & {"negation", "remove"} or ("no" in word.roles and word.key != word.clause.words[0].key)
    }


def _is_bare_no(clause: Clause) -> bool:
    is_bare = len(clause.words) <= 5 and all(word.roles and not word.is_used for word in clause.words)
    return is_bare and not clause.is_question and not clause.roles.isdisjoint(("no", "negation"))
