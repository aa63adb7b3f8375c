"""How a value is entered: the control that fits a field's declaration."""

from babel import numbers

from heelwork.flow.model import Field, Rules
from heelwork.payloads import Json
from heelwork.values.wording import Wording

Control = dict[str, Json]

_FORMATS = {"date": "date", "email": "email", "uri": "url", "percent": "percent"}
_LIMITS = ("minimum", "maximum", "maxLength", "maxItems")
_ONE_LINE = 200


def control(wording: Wording, field: Field, rules: Rules) -> Control:
    """`kind` names the control; the other keys are what that kind needs."""
    options = wording.options(field, rules)
    if options is None and rules.schema.get("type") == "boolean":
        return _choice("choice", [(value, wording.value(value, field)) for value in (True, False)])
    if options is not None:
        return _choice("choices" if rules.schema.get("type") == "array" else "choice", list(options))
    currency = field.currency.evaluate(wording.values) if field.currency else None
    if isinstance(currency, str):
        return {"kind": "money", "currency": currency, "digits": numbers.get_currency_precision(currency)}
    return _from_schema(wording, rules.schema)


def part_label(wording: Wording, name: str, schema: Json) -> str:
    """The label of one key of an object."""
    title = schema.get("title") if isinstance(schema, dict) else None
    return wording.language.say(title) if title else wording.label(name, None)


def _choice(kind: str, options: list[tuple[Json, str]]) -> Control:
    return {"kind": kind, "options": [{"value": value, "label": label} for value, label in options]}


def _from_schema(wording: Wording, schema: Json) -> Control:
    if not isinstance(schema, dict):
        return {"kind": "json"}
    kind, limits = schema.get("type"), {key: schema[key] for key in _LIMITS if key in schema}
    if values := [True, False] if kind == "boolean" else [schema["const"]] if "const" in schema else schema.get("enum"):
        return _choice("choice", [(value, wording.value(value)) for value in values])
    if kind == "array":
        item = _from_schema(wording, schema.get("items", {}))
        return item | {"kind": "choices"} if item["kind"] == "choice" else {"kind": "list", "item": item, **limits}
    if kind == "object":
        return _group(wording, schema) if schema.get("properties") else {"kind": "json"}
    if schema.get("format") in _FORMATS:
        return {"kind": _FORMATS[schema["format"]], **limits}
    if kind in ("number", "integer"):
        return {"kind": kind, **limits}
    return {"kind": "lines" if schema.get("maxLength", 0) > _ONE_LINE else "text", **limits}


def _group(wording: Wording, schema: Json) -> Control:
    parts = [
        {"name": name, "label": part_label(wording, name, part), "optional": name not in schema.get("required", ())}
        | _from_schema(wording, part)
        for name, part in schema["properties"].items()
    ]
    return {"kind": "group", "parts": parts}
