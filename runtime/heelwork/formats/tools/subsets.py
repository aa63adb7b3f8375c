"""A schema within the subsets that OpenAI's strict mode and Gemini take.

Both keep only the shape. Limits become words: these vendors reject some, and enforce others while the model writes,
which would bend a user's wrong answer into a valid one that they never gave. An object or array whose shape a subset
cannot hold travels as JSON in a string, which the engine unpacks.
"""

import re
from collections.abc import Callable, Iterator

from heelwork.flow.schemas import Schema, types_shown
from heelwork.formats.tools.prose import either
from heelwork.payloads import Json
from heelwork.values.text import spelled

_LIMITS = (
    *("const", "format", "pattern", "minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
)
_MOST_LISTED, _EXAMPLES = 100, 5

# Strict mode's limits. Gemini also refuses a schema that is too large, but gives no figures, so it gets the same.
_MOST_LEVELS = 10
_MOST_PROPERTIES = 5000
_MOST_VALUES = 1000
_MOST_CHARACTERS = 120_000
"""Of all names and values."""
_LARGE_ENUM, _MOST_CHARACTERS_IN_LARGE_ENUM = 250, 15_000

_STRICT_TEXT = re.compile(r'[^"\\\x00-\x1f]*')
_GEMINI_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")


def for_strict_mode(schema: Schema) -> Schema:
    """Every object closed and every property required; null stands for "not stated"."""
    shape = _fitted(schema, _STRICT_TEXT, lambda value: not isinstance(value, str) or _STRICT_TEXT.fullmatch(value))
    return _closed(shape)


def for_gemini(schema: Schema) -> Schema:
    """OpenAPI 3.0 as Gemini has it: types in capitals, and enums for text only."""
    shape = _fitted(schema, _GEMINI_NAME, lambda value: isinstance(value, str))
    for node in _nodes(shape):
        node["type"] = node["type"].upper()
    return shape


def _fitted(schema: Schema, names: re.Pattern[str], takes_value: Callable[[Json], object]) -> Schema:
    """The shape of a call, within a vendor's limits on its names, its values and its size."""
    shape = _shape(schema, names, _MOST_LEVELS)
    if len(_names(shape)) > _MOST_PROPERTIES or _length(_names(shape)) > _MOST_CHARACTERS:
        shape = _shape(schema, names, 1)
    values_left, characters_left = _MOST_VALUES, _MOST_CHARACTERS - _length(_names(shape))
    for node in _nodes(shape):
        if not (values := node.get("enum")):
            continue
        count, length = len(values) + 1, _length([*values, None])  # Strict mode may add null.
        room = min(characters_left, _MOST_CHARACTERS_IN_LARGE_ENUM) if count > _LARGE_ENUM else characters_left
        if count <= values_left and length <= room and all(map(takes_value, values)):
            values_left, characters_left = values_left - count, characters_left - length
        else:
            _note(node, _one_of(node.pop("enum")))
    return shape


def _shape(schema: Schema, names: re.Pattern[str], levels: int) -> Schema:
    """Only type, enum, properties, required, items and description, with at most `levels` of objects and arrays."""
    shape: Schema = {"type": kind if isinstance(kind := schema.get("type"), str) else "string"}
    shape |= {"description": schema["description"]} if "description" in schema else {}
    if kind not in ("object", "array"):
        shape |= _options(schema, shape["type"])
    elif not levels or not _has_shape(schema, names):
        return _as_text(schema, shape)
    elif kind == "array":
        shape["items"] = _shape(schema["items"], names, levels - 1)
    else:
        shape["properties"] = {name: _shape(part, names, levels - 1) for name, part in schema["properties"].items()}
        shape |= {"required": [name for name in schema.get("required", ()) if name in schema["properties"]]}
    _note(shape, *(_limit(keyword, schema[keyword]) for keyword in _LIMITS if keyword in schema))
    return {keyword: rule for keyword, rule in shape.items() if rule}


def _has_shape(schema: Schema, names: re.Pattern[str]) -> bool:
    """Neither subset can say "anything", and one type does not say "this or that"."""
    if schema["type"] == "array":
        return bool(schema["items"]) and "prefixItems" not in schema and _has_one_type(schema["items"])
    parts = schema.get("properties", {})
    return bool(parts) and all(names.fullmatch(name) and _has_one_type(part) for name, part in parts.items())


def _has_one_type(schema: Schema) -> bool:
    """Options of several types travel as text, since the engine finds an option by its spelling."""
    return "enum" in schema or (len(types_shown(schema)) <= 1 and schema.get("type") != "null")


def _as_text(schema: Schema, shape: Schema) -> Schema:
    rules = {keyword: rule for keyword, rule in schema.items() if keyword not in ("type", "description") and rule}
    _note(shape, f"A JSON {schema['type']}, as text.", f"Its schema: {spelled(rules)}" if rules else "")
    return shape | {"type": "string"}


def _options(schema: Schema, kind: str) -> Schema:
    """Null and empty text say "not stated", so they are no options."""
    values = [value for value in schema.get("enum", ()) if value not in (None, "")]
    return {"enum": list(dict.fromkeys(map(spelled, values) if kind == "string" else values))}


def _one_of(values: list[Json]) -> str:
    if len(values) <= _MOST_LISTED:
        return f"One of {either(list(map(spelled, values)))}."
    return f"One of {len(values)} values, such as {either(list(map(spelled, values[:_EXAMPLES])))}."


def _limit(keyword: str, rule: Json) -> str:
    return "As YYYY-MM-DD." if (keyword, rule) == ("format", "date") else f"({keyword} {spelled(rule)})"


def _note(shape: Schema, *notes: str) -> None:
    shape["description"] = " ".join(filter(None, [shape.get("description"), *notes]))


def _nodes(shape: Schema) -> Iterator[Schema]:
    yield shape
    for part in [shape["items"]] if "items" in shape else shape.get("properties", {}).values():
        yield from _nodes(part)


def _names(shape: Schema) -> list[str]:
    return [name for node in _nodes(shape) for name in node.get("properties", ())]


def _length(values: list[Json]) -> int:
    return sum(len(spelled(value)) for value in values)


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
