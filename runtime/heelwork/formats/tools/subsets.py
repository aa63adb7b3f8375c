"""A schema within the subsets that OpenAI's strict mode and Gemini take.

Both keep only the shape. Limits become words: these vendors reject some, and enforce others while the model writes,
which would bend a user's wrong answer into a valid one that they never gave.
"""

from heelwork.formats.tools.prose import either, spelled
from heelwork.formats.tools.schema import Schema
from heelwork.payloads import Json

_LIMITS = (
    *("const", "format", "pattern", "minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
)
_SCALARS = ("string", "number", "integer", "boolean")


def for_strict_mode(schema: Schema) -> Schema:
    """Every object closed and every property required; null stands for "not stated"."""
    return _closed(_shape(schema))


def for_gemini(schema: Schema) -> Schema:
    """OpenAPI 3.0 as Gemini has it: types in capitals, and enums for text only."""
    return _capitalised(_shape(schema))


def _shape(schema: Json) -> Schema:
    """Only type, enum, properties, required, items and description."""
    schema = schema if isinstance(schema, dict) else {}
    kind = schema.get("type", "object" if "properties" in schema else "array" if "items" in schema else "string")
    notes = [_limit(keyword, schema[keyword]) for keyword in _LIMITS if keyword in schema]
    shape: Schema = {"type": kind if kind in _SCALARS else "string"}
    if kind == "object" and schema.get("properties"):
        shape = {"type": kind, "properties": {name: _shape(part) for name, part in schema["properties"].items()}}
        shape |= {"required": schema["required"]} if "required" in schema else {}
    elif kind == "array" and schema.get("items"):
        shape = {"type": kind, "items": _shape(schema["items"])}
    elif kind in ("object", "array"):
        # Neither subset can say "anything", and the engine unpacks JSON that comes as text.
        notes.insert(0, f"A JSON {kind}, as text.")
    elif values := [value for value in schema.get("enum", ()) if value is not None]:
        shape["enum"] = list(map(spelled, values)) if shape["type"] == "string" else values
    return _noted(shape, schema.get("description"), *notes)


def _limit(keyword: str, rule: Json) -> str:
    return "As YYYY-MM-DD." if (keyword, rule) == ("format", "date") else f"({keyword} {spelled(rule)})"


def _noted(shape: Schema, *notes: str | None) -> Schema:
    return shape | {"description": " ".join(filter(None, notes))} if any(notes) else shape


def _closed(shape: Schema, nullable: bool = False) -> Schema:
    if "items" in shape:
        shape["items"] = _closed(shape["items"])
    if parts := shape.get("properties"):
        needed = shape.get("required", ())
        shape["properties"] = {name: _closed(part, name not in needed) for name, part in parts.items()}
        shape |= {"required": list(parts), "additionalProperties": False}
    if nullable:
        shape["type"] = [shape["type"], "null"]
        shape |= {"enum": [*shape["enum"], None]} if "enum" in shape else {}
    return shape


def _capitalised(shape: Schema) -> Schema:
    if "items" in shape:
        shape["items"] = _capitalised(shape["items"])
    if parts := shape.get("properties"):
        shape["properties"] = {name: _capitalised(part) for name, part in parts.items()}
    if "enum" in shape and shape["type"] != "string":
        values = either(list(map(spelled, shape.pop("enum"))))
        shape = _noted(shape, shape.get("description"), f"One of {values}.")
    return shape | {"type": shape["type"].upper()}
