"""How a value is entered: the control that fits a field's declaration."""

from heelwork.flow.model import Field, Rules
from heelwork.payloads import Json
from heelwork.values.kinds import is_long_text, kind_of
from heelwork.values.money import minor_digits
from heelwork.values.wording import Wording

Control = dict[str, Json]

_LIMITS = ("minimum", "maximum", "maxLength", "maxItems")


def control(wording: Wording, field: Field, rules: Rules) -> Control:
    """`kind` names the control; the other keys are what that kind needs."""
    options = wording.options(field, rules)
    if options is None and rules.schema.get("type") == "boolean":
        return _choice("choice", [(value, wording.value(value, field)) for value in (True, False)])
    if options is not None:
        answers = [(options.answer(value), label) for value, label in options]
        return _choice("choices" if rules.schema.get("type") == "array" else "choice", answers)
    return _from_schema(wording, rules.schema, wording.currency(field))


def held(wording: Wording, field: Field, rules: Rules, value: Json) -> Json:
    """A field's value as its control holds it."""
    options = wording.options(field, rules)
    if options is None:
        return value
    return list(map(options.answer, value)) if isinstance(value, list) else options.answer(value)


def _choice(kind: str, options: list[tuple[Json, str]]) -> Control:
    return {"kind": kind, "options": [{"value": value, "label": label} for value, label in options]}


def _from_schema(wording: Wording, schema: Json, currency: str | None = None) -> Control:
    if not isinstance(schema, dict):
        return {"kind": "json"}
    kind, limits = schema.get("type"), {key: schema[key] for key in _LIMITS if key in schema}
    if values := _few_values(schema):
        return _choice("choice", [(value, wording.written(value, schema)) for value in values])
    if kind == "array":
        item = _from_schema(wording, schema.get("items", {}), currency)
        return item | {"kind": "choices"} if item["kind"] == "choice" else {"kind": "list", "item": item, **limits}
    if kind == "object":
        return _group(wording, schema) if schema.get("properties") else {"kind": "json"}
    if currency:
        return {"kind": "money", "currency": currency, "digits": minor_digits(currency)}
    name = kind_of(schema).name
    if name == "date-time":
        return {"kind": name, "zone": str(wording.flow.zone)}
    return {"kind": "lines" if is_long_text(schema) else name, **limits}


def _few_values(schema: dict[str, Json]) -> list[Json] | None:
    if schema.get("type") == "boolean":
        return [True, False]
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _group(wording: Wording, schema: Json) -> Control:
    parts = [
        {"name": name, "label": wording.key_label(name, part), "optional": name not in schema.get("required", ())}
        | _from_schema(wording, part)
        for name, part in schema["properties"].items()
    ]
    return {"kind": "group", "parts": parts}
