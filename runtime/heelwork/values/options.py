"""A field's options, and which of them an answer means. Finding one costs the same however many there are."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import NamedTuple

from heelwork.flow.choices import key_of
from heelwork.flow.temporal import quantity
from heelwork.payloads import Json
from heelwork.values.booleans import read_boolean
from heelwork.values.context import Context, Unreadable
from heelwork.values.kinds import TEXT, Kind
from heelwork.values.numbers import read_number
from heelwork.values.text import caseless, clean, fold, one_line, spelled

_MAX_LISTED = 30


class Option(NamedTuple):
    value: Json
    label: str


class Options(list[Option]):
    """Each has a label that means it alone: one that another option has too, or has as its value, names its value."""

    def __init__(self, pairs: Iterable[tuple[Json, str]]) -> None:
        distinct = {key_of(value): Option(value, one_line(clean(label)) or spelled(value)) for value, label in pairs}
        self._given = list(distinct.values())
        self._by_key = {key: index for index, key in enumerate(distinct)}
        uses = Counter(name for value, label in self._given for name in {spelled(value), label})
        self.shadowed = [value for value, _ in self._given if isinstance(value, str) and uses[value] > 1]
        """The values that are another option's label, and so choose neither."""
        super().__init__(each if uses[each.label] == 1 else Option(each.value, _in_full(each)) for each in self._given)

    def label(self, value: Json) -> str | None:
        index = self._by_key.get(key_of(value))
        return None if index is None else self[index].label

    def answer(self, value: Json) -> Json:
        """What a screen sends for an option: its value, unless that is another's label."""
        is_shadowed = isinstance(value, str) and value in self._by_key and not self.is_plain_value(value)
        return bracketed(value) if is_shadowed else value

    def is_plain_value(self, text: str) -> bool:
        """Whether a text is one option's value, and no other's label."""
        return text in self._by_key and len(self._exact.get(text, ())) == 1

    def find(self, value: Json, kind: Kind, context: Context) -> Option | None:
        """The one option that an answer means. The strictest comparison that finds any decides."""
        if not isinstance(value, str) and (index := self._by_key.get(key_of(value))) is not None:
            return self[index]
        text = spelled(value)
        found = (
            self._exact.get(text)
            or self._exact.get(one_line(clean(text)))
            or self._in_brackets(text)
            or self._caseless.get(caseless(text))
            or self._folded.get(fold(text))
            or self._by_meaning(text, kind, context)
        )
        return self[found[0]] if len(found) == 1 else None

    def refusal(self, context: Context) -> Unreadable:
        if not self:
            return context.refuse("There is nothing to choose from right now.")
        names = [
            spelled(value) if label.lower() == spelled(value).lower() else _in_full(Option(value, label))
            for value, label in self._given[:_MAX_LISTED]
        ]
        listed = context.language.either(names) if len(self) <= _MAX_LISTED else ", ".join([*names, "…"])
        return context.refuse("Choose {options}.", options=listed)

    def _in_brackets(self, text: str) -> list[int]:
        value = text[1:-1]
        return [self._by_key[value]] if text == bracketed(value) and value in self._by_key else []

    def _index(self, form: Callable[[str], str]) -> dict[str, list[int]]:
        index: dict[str, list[int]] = {}
        for position, option in enumerate(self._given):
            for name in set(map(form, (spelled(option.value), option.label, _in_full(option)))) - {""}:
                index.setdefault(name, []).append(position)
        return index

    @cached_property
    def _exact(self) -> dict[str, list[int]]:
        return self._index(str)

    @cached_property
    def _caseless(self) -> dict[str, list[int]]:
        return self._index(caseless)

    @cached_property
    def _folded(self) -> dict[str, list[int]]:
        return self._index(fold)

    @cached_property
    def _meanings(self) -> dict[Hashable, list[int]]:
        index: dict[Hashable, list[int]] = {}
        for position, (value, _) in enumerate(self):
            index.setdefault(_meaning(value), []).append(position)
        return index

    def _by_meaning(self, text: str, kind: Kind, context: Context) -> list[int]:
        """Another spelling of an option's number, amount, day or time, or of a yes or a no."""
        reading = (read_number if kind is TEXT else kind.read)(text, context)
        if not isinstance(reading, Unreadable):
            return self._meanings.get(_meaning(reading), [])
        truth = read_boolean(text, context)
        yes, no = (self._among(context, each) for each in (True, False))
        # Without a yes beside it, NO is Norway.
        return (yes if truth else no) if yes and no and isinstance(truth, bool) else []

    def _among(self, context: Context, truth: bool) -> list[int]:
        words = {"true", "yes"} if truth else {"false", "no"}
        words.add(fold(context.language.say("Yes" if truth else "No")))
        found = {position for word in words for position in self._folded.get(word, ())}
        return [position for position in found if fold(spelled(self[position].value)) in words]


def bracketed(value: str) -> str:
    """Means the option with this value, whatever the labels are in the session's language."""
    return f"({value})"


def _in_full(option: Option) -> str:
    return f"{option.label} ({one_line(spelled(option.value))})"


def _meaning(value: Json) -> Hashable:
    amount = quantity(value)
    return key_of(value) if amount is None else ("time", amount)
