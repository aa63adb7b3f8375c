"""Tells a model how to write a field's value: in a tool's definition, and in a reply's `fieldSchema`."""

from heelwork.flow.compiled import Flow
from heelwork.flow.model import Field, Rules
from heelwork.payloads import Json
from heelwork.values.money import is_currency, minor_digits
from heelwork.values.options import Options, bracketed
from heelwork.values.wording import Wording

_FORMATS = {
    "date": "As YYYY-MM-DD.",
    "time": "As HH:MM, on the 24-hour clock.",
    "date-time": "As YYYY-MM-DDTHH:MM, in {zone} unless the user gives an offset.",
    "duration": "As ISO 8601, such as PT90M.",
    "percent": "0.1 is 10%.",
}


def how_to_write(wording: Wording, field: Field, rules: Rules) -> str:
    """Empty if its type says all."""
    if not field.currency:
        name = rules.schema.get("items", rules.schema).get("format")
        return _FORMATS[name].format(zone=wording.flow.zone) if name in _FORMATS else ""
    currency = wording.currency(field)
    if not currency or not is_currency(currency):
        return "In minor units."
    return f"In minor units: {10 ** minor_digits(currency)} is 1 {currency}."


def how_to_choose(options: Options | None) -> str:
    """Empty if each option's value chooses it."""
    if not (options and options.shadowed):
        return ""
    return f"Send {', '.join(f'{bracketed(value)} for {value}' for value in options.shadowed)}."


def sendable_values(flow: Flow, field: Field) -> list[Json] | None:
    """The field's values, each in a form that chooses it in every case and language. A host may allow no other."""
    values = field.values
    if values is None or not field.spec.labels:
        return values
    wordings = [Wording(flow, {}, language) for language in flow.languages.values()]
    offers = (wording.options(field, rules) for wording in wordings for rules in field.variants if not rules.choices)
    shadowed = {value for options in offers if options for value in options.shadowed}
    return [bracketed(value) if isinstance(value, str) and value in shadowed else value for value in values]
