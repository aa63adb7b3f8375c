"""A field as it stands in one session: all that is needed to ask for it, or to correct it."""

from collections.abc import Sequence

from heelwork.engine.walk import Walk
from heelwork.flow.authored import MASK
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import Field
from heelwork.payloads import Json
from heelwork.presentation.controls import Control, control
from heelwork.values.options import Option

_BOUNDS = (
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
)


class Input:
    __slots__ = ("_state", "_walk", "field", "path", "rules", "wording")

    def __init__(self, walk: Walk, field: Field) -> None:
        self._walk, self._state, self.wording = walk, walk.state, walk.state.wording
        self.field, self.path = field, field.path
        self.rules = walk.state.rules.get(field.path, field.rules)
        """Those of the case that applies."""

    @property
    def key(self) -> str:
        """As its path, but it stays the same when an earlier item of its list is removed."""
        return self._walk.session.facts.key(self.path)

    @property
    def label(self) -> str:
        return self.wording.label(self.path, self.field) or self.wording.label(self.path, None)

    @property
    def question(self) -> str:
        if self.field.origin == "list":
            return self.wording.language.say("What would you like to change?")
        return self.wording.question(self.field, self.rules)

    @property
    def control(self) -> Control:
        return control(self.wording, self.field, self.rules)

    @property
    def kind(self) -> str:
        """The kind of value, as a view names it: `text`, `integer`, `money`, `date`, `choice`, `choices` and so on."""
        return str(self.control["kind"])

    @property
    def options(self) -> Sequence[Option] | None:
        """The values allowed now, with their labels. None if they are not few, and for a plain yes or no."""
        return self.wording.options(self.field, self.rules)

    @property
    def bounds(self) -> dict[str, Json]:
        """By their JSON Schema keywords. Money's are in minor units."""
        return {key: self.rules.schema[key] for key in _BOUNDS if key in self.rules.schema}

    @property
    def currency(self) -> str | None:
        return self.wording.currency(self.field) or None

    @property
    def optional(self) -> bool:
        return self.field.spec.optional

    @property
    def private(self) -> bool:
        return self.field.private

    @property
    def value(self) -> Json:
        """The value in force. None if there is none, or if it is private."""
        value = self._state.values[self.path]
        return None if self.private or value is UNDECIDED else value

    @property
    def text(self) -> str:
        """The value in the session's language, masked if it is private."""
        value = self._state.values[self.path]
        if value is None or value is UNDECIDED:
            return ""
        return MASK if self.private else self.wording.value(value, self.field)

    @property
    def applies(self) -> bool:
        return self.path in self._state.rules and self.path not in self._state.skipped

    @property
    def is_given(self) -> bool:
        """Whether the session holds an answer to it, in force or not."""
        return self.path in self._state.answers

    @property
    def is_answered(self) -> bool:
        """Whether the user has given it a value that is in force, or has skipped it."""
        value = self._state.values[self.path]
        return self.is_given and value is not UNDECIDED and (value is not None or self.applies)

    @property
    def is_locked(self) -> bool:
        """Whether a sent `once` step, a person's refusal or too many attempts have put it beyond change."""
        ending = self._walk.session.ending
        is_closed = ending is not None and ending.is_closed
        return is_closed or self.path in self._state.locked or self._walk.is_exhausted(self.field)

    @property
    def can_correct(self) -> bool:
        return self.field.origin == "answer" and self.applies and not self.is_locked
