"""Says which of a field's JSON Schema keywords a value breaks. It never repeats the value."""

import re

from heelwork.flow.model import Rules
from heelwork.flow.paths import dig
from heelwork.payloads import Json
from heelwork.values.context import Context, Unreadable
from heelwork.values.kinds import write_single
from heelwork.values.reading import with_example
from heelwork.values.text import spelled

_TYPES = {
    "string": "Give this as text.",
    "number": "Give a number.",
    "integer": "Give a whole number.",
    "boolean": "Answer yes or no (true or false).",
    "array": "Give a list.",
    "object": "Give an object with named values.",
}
_FORMATS = {
    "date": "Give a full date as YYYY-MM-DD.",
    "email": "Give an email address, such as name@example.com.",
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
    "enum": "Choose {options}.",
    "required": "It needs {rule}.",
    "additionalProperties": "It has a key that is not allowed.",
}
_IN_THE_FIELDS_UNIT = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "const")
_NAME_NO_VALUE = ("type", "format", "pattern")
_DIGITS = re.compile(r"\^(?:\[0-9\]|\\d)\{(\d+)\}\$")


def broken_rule(rules: Rules, value: Json, context: Context) -> Unreadable:
    """The first rule that an invalid value breaks."""
    error = next(rules.validator.iter_errors(value))
    *above, keyword = map(str, error.schema_path)
    schema = dig(rules.schema, above)
    # Only the keys that the schema declares are named: any other is the user's own text.
    known = [key for key in error.instance_path if isinstance(key, int) or key in error.schema_path]
    refusal = _broken(keyword, schema if isinstance(schema, dict) else {}, context)
    if known and not isinstance(known[-1], int):
        return Unreadable(f"{'.'.join(map(str, known))}: {refusal.message}")
    return with_example(refusal, rules.schema, context) if keyword in _NAME_NO_VALUE else refusal


def _broken(keyword: str, schema: dict[str, Json], context: Context) -> Unreadable:
    rule = schema.get(keyword)
    if keyword == "pattern" and (digits := _DIGITS.fullmatch(str(rule))):
        keyword, rule = "digits", digits[1]
    message = {"type": _TYPES, "format": _FORMATS}.get(keyword, {}).get(str(rule)) or _KEYWORDS.get(keyword)
    if isinstance(rule, list | dict):
        shown = ", ".join(map(spelled, rule))
    elif keyword in _IN_THE_FIELDS_UNIT:
        shown = write_single(rule, schema, context)
    else:
        shown = str(rule)
    return context.refuse(message or "This value is not allowed here.", rule=shown, options=shown)
