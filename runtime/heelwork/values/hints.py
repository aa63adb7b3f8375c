"""Tells a model how to write a field's value: in a tool's definition, and in a reply's `fieldSchema`."""

from heelwork.flow.model import Field, Rules
from heelwork.values.money import is_currency, minor_digits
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
