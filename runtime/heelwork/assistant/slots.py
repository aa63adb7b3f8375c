"""The fields that a message could fill, each with the words that point to it."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from heelwork.assistant.lexicon import Lexicon, lexicons
from heelwork.assistant.message import Word, words_of
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.language import PLACEHOLDER, Language
from heelwork.payloads import Json
from heelwork.presentation.inputs import Input
from heelwork.presentation.standing import Standing
from heelwork.values.context import Context, Unreadable
from heelwork.values.fields import answer_context, read_answer
from heelwork.values.kinds import is_long_text, kind_of
from heelwork.values.money import in_major_units
from heelwork.values.options import Option
from heelwork.values.text import spelled
from heelwork.values.wording import Wording

NUMBERS = frozenset({"integer", "number", "percent", "money"})
STARTED_BY_MESSAGE = "heelwork.assistant"
"""The `context` of a session whose questions the assistant puts, and no screen."""
MAX_LISTED = 10
"""Options that a question names."""
_AGES = frozenset({"adults", "children"})


class Terms(NamedTuple):
    """What an author's text is about."""

    stems: tuple[str, ...]
    """Of all its words."""
    things: frozenset[str]
    """The stems of the words that name something."""
    topics: frozenset[str]
    counted: frozenset[str]
    """Those of them that follow "how many"."""
    groups: frozenset[str]
    roles: frozenset[str]


@lru_cache(16384)
def terms(text: str, lexicon: Lexicon) -> Terms:
    words = words_of(PLACEHOLDER.sub("", text).replace("_", " "), lexicon)
    things = [word for word in words if word.roles <= {"prose"}]
    return Terms(
        tuple(word.stem for word in words),
        _stems(things),
        _stems(word for word in words if word.is_topic),
        _stems(word for before, word in pairwise(words) if "how_many" in before.roles and not word.roles),
        _groups(words, lexicon),
        frozenset().union(*(word.roles for word in words)),
    )


def _stems(words: Iterable[Word]) -> frozenset[str]:
    return frozenset(word.stem for word in words)


def _groups(words: list[Word], lexicon: Lexicon) -> frozenset[str]:
    is_people = any(word.key.endswith(lexicon.people_endings) and not word.roles for word in words)
    pointing = (word for word in words if _points(word, len(words), lexicon))
    return frozenset(["people"] if is_people else []).union(*(lexicon.groups(word.stem) for word in pointing))


def _points(word: Word, count: int, lexicon: Lexicon) -> bool:
    """A preposition does in "To city" and in "Where to?", but not in "Name to use" or "In whose name?"."""
    if word.roles & {"from", "until"}:
        return word.index in (0, count - 1)
    return not word.roles & {"leads", "with", "shift"} or "name" in lexicon.groups(word.stem)


class Slot:
    def __init__(self, input: Input, wording: Wording, lexicon: Lexicon, is_asked: bool) -> None:
        """`wording` is in the language of the message, which may not be the session's."""
        self.input, self.path, self.field, self.rules = input, input.path, input.field, input.rules
        self.wording, self.lexicon, self.is_asked = wording, lexicon, is_asked
        self.is_list = self.rules.schema.get("type") == "array"
        self.schema: dict[str, Json] = self.rules.schema.get("items", {}) if self.is_list else self.rules.schema
        self.reader = kind_of(self.schema, is_money=self.field.currency is not None)
        options = wording.options(self.field, self.rules) or wording.yes_or_no(self.field, self.rules)
        self.options: list[Option] = options or []
        self.truths = self._truths()
        """For a question of yes or no: the value of each."""
        self.kind = self._kind()

    def _truths(self) -> dict[bool, Json]:
        if self.reader.name == "boolean":
            return {True: True, False: False}
        named = {spelled(option.value).lower(): option.value for option in self.options[:3]}
        return {True: named["yes"], False: named["no"]} if {"yes", "no"} <= named.keys() else {}

    def _kind(self) -> str:
        if self.truths or self.reader.name != "text":
            return "boolean" if self.truths else self.reader.name
        if self.options or self.rules.choices:
            return "option"
        if self.schema.get("type") == "object" or self.field.origin == "list":
            return "object"
        return "code" if "pattern" in self.schema or "format" in self.schema else "text"

    @cached_property
    def label(self) -> Terms:
        return terms(self.wording.label(self.field.name, self.field) or self.input.label, self.lexicon)

    @cached_property
    def question(self) -> Terms:
        return terms(self.wording.language.say(self.rules.question.source) if self.rules.question else "", self.lexicon)

    @cached_property
    def cues(self) -> frozenset[str]:
        return self.label.things | self.question.things

    @cached_property
    def groups(self) -> frozenset[str]:
        return self.label.groups | self.question.groups | self._as_written.groups

    @cached_property
    def _as_written(self) -> Terms:
        """Its label in the flow's own language, which may be the only one that it has."""
        own = self.wording.flow.language(None)
        label = Wording(self.wording.flow, self.wording.values, own).label(self.field.name, self.field)
        return terms(label, lexicons().get(own.locale.language, self.lexicon))

    @cached_property
    def counted(self) -> frozenset[str]:
        """What a number of it counts. An amount counts its currency, and nothing that its label names."""
        return frozenset() if self.kind == "money" else self.label.things | self.question.counted

    @property
    def counts_people(self) -> bool:
        is_counted = any("people" in self.lexicon.groups(stem) for stem in self.question.counted)
        return self.kind == "integer" and (is_counted or "people" in self.label.groups | self._as_written.groups)

    @property
    def nothing(self) -> Json:
        """What "none" means here. None if it is no answer."""
        if self.is_list:
            return []
        return 0 if self.kind == "integer" and self.fits(0) else None

    @cached_property
    def context(self) -> Context:
        return answer_context(self.wording, self.field, self.rules)

    @property
    def is_prose(self) -> bool:
        """Whether it is answered in whole sentences."""
        return self.kind == "text" and (is_long_text(self.schema) or "prose" in self.label.roles | self.question.roles)

    @property
    def has_value(self) -> bool:
        return self.input.is_answered

    def names(self, option: Option) -> Iterable[str]:
        """What an option may be called. A value that is only a code, as NO for Norway, is too easily said by chance."""
        value = spelled(option.value)
        if len(option.label) > 2 or self.is_asked:
            yield option.label
        if len(value) > 3 and isinstance(option.value, str):
            yield value
        yield from self.field.spec.synonyms.get(value, ())

    def read(self, text: str) -> Json | Unreadable:
        """A text that is the whole answer, as a person types it."""
        typed = in_major_units(text, self.context.currency) if self.context.currency else text
        return read_answer(self.wording, self.field, self.rules, typed)

    def fits(self, value: Json) -> bool:
        return self.is_list or self.context.allows(value)


def counting(noun: Word, slots: list[Slot]) -> list[Slot]:
    """The slots that count this thing: by its name, or else by a related word, or else as people."""
    if not slots or (noun.roles and "relative" not in noun.roles):
        return []
    lexicon = slots[0].lexicon
    groups = lexicon.groups(noun.stem)
    named = [slot for slot in slots if any(lexicon.is_alike(noun.stem, stem) for stem in slot.counted)]
    related = [slot for slot in slots if groups & slot.groups & _AGES]
    return named or related or [slot for slot in slots if "people" in groups and slot.counts_people]


def asked_of(standing: Standing) -> list[Input]:
    """In words, one question of each kind is put at a time, so that a bare "4" or "yes" answers just one."""
    inputs = standing.inputs
    if len(inputs) < 2 or standing.result.session.context != STARTED_BY_MESSAGE:
        return inputs
    first: dict[str, Input] = {}
    for each in inputs:
        kind = Slot(each, standing.wording, lexicons()["en"], True).kind
        first.setdefault({"option": each.path, **dict.fromkeys(NUMBERS, "number")}.get(kind, kind), each)
    return list(first.values())


class Scene:
    """A session, as a message meets it."""

    def __init__(self, standing: Standing, language: Language, lexicon: Lexicon, asked: list[Input]) -> None:
        """A summary's own answer is no slot: only the user's yes can fill it."""
        flow = standing.flow
        self.standing, self.wording = standing, Wording(flow, standing.wording.values, language)
        self.is_reviewing = standing.kind in ("summary", "widget")
        self.asked = [Slot(each, self.wording, lexicon, True) for each in asked if standing.kind != "summary"]
        paths = {slot.path for slot in self.asked}
        others = (standing.input(field) for field in flow.fields.values() if field.origin == "answer")
        unasked = (each for each in others if each.path not in paths and _is_open(each, standing))
        self.slots = self.asked + [Slot(each, self.wording, lexicon, False) for each in unasked]
        self.subject = subject_of(flow, language, lexicon)


@lru_cache(1024)
def subject_of(flow: Flow, language: Language, lexicon: Lexicon) -> frozenset[str]:
    """What a flow is about."""
    texts = (language.say(flow.spec.title) or flow.id, language.say(flow.spec.description), *flow.spec.examples)
    return frozenset().union(*(terms(text, lexicon).topics for text in texts))


def _is_open(input: Input, standing: Standing) -> bool:
    """A locked field is, so that the user hears why it stays. So is one that another answer may yet bring in."""
    if input.private or input.path in standing.flow.another:
        return False
    return input.applies or (standing.wording.values[input.path] is UNDECIDED and not input.field.cases)
