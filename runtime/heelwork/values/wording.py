"""Values, labels and refusals in the words of one session's language."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from heelwork.flow.expressions import UNDECIDED, Values
from heelwork.flow.language import Language, fill
from heelwork.flow.model import Field, Flow, Part, Rules, Selection, Text
from heelwork.flow.paths import dig, nest
from heelwork.payloads import Json, same
from heelwork.values.reading import Option

MASK = "•••"
_MAX_LISTED = 30

_TYPES = {
    "string": "Give this as text.",
    "number": "Give a number, such as {example}.",
    "integer": "Give a whole number.",
    "boolean": "Answer yes or no (true or false).",
    "array": "Give a list.",
    "object": "Give an object with named values.",
}
_FORMATS = {
    "date": "Give a full date as YYYY-MM-DD.",
    "email": "Give an email address, such as name@example.com.",
}
_EXAMPLES = {
    "time": "10:30:00+01:00",
    "date-time": "2025-04-03T10:30:00+01:00",
    "duration": "P1DT2H",
    "uri": "https://example.com/",
}
_KEYWORDS = {
    "minimum": "It must be at least {rule}.",
    "maximum": "It must be at most {rule}.",
    "exclusiveMinimum": "It must be more than {rule}.",
    "exclusiveMaximum": "It must be less than {rule}.",
    "multipleOf": "It must be a multiple of {rule}.",
    "minLength": "Its length must be at least {rule}.",
    "maxLength": "Its length must be at most {rule}.",
    "minItems": "Give at least {rule}.",
    "maxItems": "Give at most {rule}.",
    "uniqueItems": "Give each only once.",
    "pattern": "It must match the pattern {rule}.",
    "digits": "It must be {rule} digits.",
    "format": "It must be a valid {rule}.",
    "const": "It must be exactly: {rule}",
    "required": "It needs {rule}.",
    "additionalProperties": "It has a key that is not allowed.",
}


class Row(NamedTuple):
    name: str
    field: Field | None
    label: str
    text: str


class Wording:
    def __init__(self, flow: Flow, values: Values, language: Language) -> None:
        self.flow, self.values, self.language = flow, values, language

    def say(self, text: Text) -> str:
        said = self.language.say(text.source)
        return fill(said, {part.name: self._part(part) for part in text.slots}) if text.slots else said

    def question(self, field: Field, rules: Rules) -> str:
        return self.say(rules.question) if rules.question else f"{self.label(field.name, field)}?"

    def label(self, name: str, field: Field | None) -> str:
        return _label(name, field, self.language)

    def rows(self, selection: Selection) -> list[Row]:
        rows = []
        for part in selection:
            field = self.flow.fields[part.path] if part.path else None
            label = _label(part.name, field, self.language)
            if label and not (field and field.origin == "list") and (text := self._part(part)):
                rows.append(Row(part.name, field, label, text))
        return rows

    def data(self, selection: Selection) -> dict[str, Json]:
        """Raw values, nested, but for the private ones."""
        picked = selection.pick(self.values)
        if self.flow.private:
            picked |= {part.name: MASK for part in selection if part.name in picked and self._is_private(part)}
        return nest(picked)

    def value(self, value: Json, field: Field | None = None) -> str:
        if isinstance(value, list):
            return ", ".join(self.value(item, field) for item in value) or self.language.say("None")
        if field and field.choosing:
            offered = (option for rules in field.choosing for option in self.options(field, rules) or ())
            if chosen := next((option for option in offered if same(option.value, value)), None):
                return chosen.label
        return self._named(value, field)

    def options(self, field: Field, rules: Rules) -> Sequence[Option] | None:
        """The values allowed now, where they are few."""
        enum = rules.schema.get("items", rules.schema).get("enum")
        if not rules.choices:
            return enum and _labelled(field, rules, self.language, self._currency(field))
        choices = rules.choices.evaluate(self.values)
        pairs = (
            [each if isinstance(each, dict) else {"value": each} for each in choices if each is not None]
            if isinstance(choices, list)
            else []
        )
        return [
            Option(pair.get("value"), str(pair.get("label") or self._named(pair.get("value"), field)))
            for pair in pairs
            if enum is None or pair.get("value") in enum
        ]

    def options_of_any_case(self, field: Field) -> Sequence[Option] | None:
        values = None if field.choosing else field.values
        return values and [Option(value, self._named(value, field)) for value in values]

    def one_of(self, options: Sequence[Option]) -> str:
        if not options:
            return self.language.say("There is nothing to choose from right now.")
        names = [
            str(value) if label.lower() == str(value).lower() else f"{label} ({value})" for value, label in options
        ]
        listed = self.language.either(names) if len(names) <= _MAX_LISTED else ", ".join([*names[:_MAX_LISTED], "…"])
        return self.language.say("Choose {options}.", options=listed)

    def refusal(self, field: Field, rules: Rules, value: Json) -> str:
        """What would be accepted. It never repeats the value."""
        error = next(rules.validator.iter_errors(value))
        keyword, rule = str(error.schema_path[-1]), dig(rules.schema, map(str, error.schema_path))
        known = [key for key in error.instance_path if isinstance(key, int) or key in error.schema_path]
        where = "" if not known or isinstance(known[-1], int) else f"{'.'.join(map(str, known))}: "
        if not where and keyword in ("enum", "type") and (options := self.options(field, rules)):
            return self.one_of(options)
        return where + self._broken(keyword, rule, field)

    def _broken(self, keyword: str, rule: Json, field: Field) -> str:
        if keyword == "enum":
            return self.one_of([Option(each, str(each)) for each in rule])
        if keyword == "type" and field.rules.schema.get("format") == "date":
            keyword, rule = "format", "date"
        elif keyword == "pattern" and (digits := re.fullmatch(r"\^(?:\[0-9\]|\\d)\{(\d+)\}\$", rule)):
            keyword, rule = "digits", digits[1]
        special = {"type": _TYPES, "format": _FORMATS}.get(keyword, {}).get(str(rule))
        message = special or _KEYWORDS.get(keyword, "This value is not allowed here.")
        shown = self._named(rule, field if keyword.lower().endswith("mum") else None)
        if keyword == "format" and rule in _EXAMPLES:
            shown += f" ({_EXAMPLES[rule]})"
        return self.language.say(message, rule=shown, example=self.language.number(2.5))

    def _part(self, part: Part) -> str:
        value = part.expression.evaluate(self.values)
        if value is None or value is UNDECIDED:
            return ""
        if self.flow.private and self._is_private(part):
            return MASK
        return self.value(value, self.flow.fields[part.path] if part.path else None)

    def _is_private(self, part: Part) -> bool:
        return not self.flow.private.isdisjoint(part.expression.reads)

    def _currency(self, field: Field | None) -> str | None:
        currency = field.currency.evaluate(self.values) if field and field.currency else None
        return currency if isinstance(currency, str) else None

    def _named(self, value: Json, field: Field | None) -> str:
        if isinstance(value, dict):
            return "; ".join(f"{self.label(key, None)}: {self.value(item)}" for key, item in value.items())
        if isinstance(value, list):
            return self.value(value)
        return _scalar(value, field, self.language, self._currency(field))


def _scalar(value: Json, field: Field | None, language: Language, currency: str | None) -> str:
    is_boolean = value is True or value is False
    if (
        field
        and field.spec.labels
        and (label := field.spec.labels.get(str(value).lower() if is_boolean else str(value)))
    ):
        return language.say(label)
    if is_boolean:
        return language.say("Yes" if value else "No")
    kind = field.rules.schema.get("format") if field else None
    if isinstance(value, (int, float)):
        if currency:
            return language.money(value, currency)
        return language.percent(value) if kind == "percent" else language.number(value)
    # A line break in a value could pass for another row of a summary.
    return language.date(value) if kind == "date" and isinstance(value, str) else " ".join(str(value).split())


# These two depend on the flow alone, and every turn needs some.


@lru_cache(4096)
def _labelled(field: Field, rules: Rules, language: Language, currency: str | None) -> Sequence[Option]:
    enum = rules.schema.get("items", rules.schema)["enum"]
    return tuple(Option(value, _scalar(value, field, language, currency)) for value in enum)


@lru_cache(4096)
def _label(name: str, field: Field | None, language: Language) -> str:
    label = None if field is None else field.spec.title if field.spec.label is None else field.spec.label
    if label is None:
        label = re.sub(r"(?<=[a-z])(?=[A-Z])|[._]", " ", re.sub(r"\.\d+", "", name)).capitalize()
    item = re.search(r"\.(\d+)\.", name)
    return label and language.say(label) + (f" ({int(item[1]) + 1})" if item else "")
