"""Reads a value for a field: it gives the value, or the reason why not."""

from typing import NamedTuple

from heelwork.flow.model import Field, Rules
from heelwork.payloads import Json, same
from heelwork.values.reading import read
from heelwork.values.wording import Wording


class Unreadable(NamedTuple):
    message: str
    """What would be taken, in the session's language. It never repeats the value."""


def read_answer(wording: Wording, field: Field, rules: Rules | None, value: Json) -> Json | Unreadable:
    """A value as a caller sent it. `rules` are None while it is undecided which of the field's cases applies."""
    options = wording.options_of_any_case(field) if rules is None else wording.options(field, rules)
    value = read(value, (rules or field.rules).schema, wording.language, options)
    return read_stored(wording, field, rules or field.loose, value)


def read_result(wording: Wording, field: Field, rules: Rules, value: Json) -> Json | Unreadable:
    """A value as a back end or the host sent it: a system writes it the same way in every language."""
    return read_stored(wording, field, rules, read(value, rules.schema, wording.flow.language("en")))


def read_stored(wording: Wording, field: Field, rules: Rules, value: Json) -> Json | Unreadable:
    """An answer that a session holds, under the rules now in force. One that fits them is given back as it is."""
    if not rules.choices and rules.validator.is_valid(value):
        return value
    options = wording.options(field, rules)
    value = read(value, rules.schema, wording.language, options)
    if not rules.validator.is_valid(value):
        return Unreadable(wording.refusal(field, rules, value))
    for item in value if isinstance(value, list) else [value]:
        if options is not None and rules.choices and not any(same(item, option.value) for option in options):
            return Unreadable(wording.one_of(options))
    return value
