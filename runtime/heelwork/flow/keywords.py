"""JSON Schema keywords that are valid, yet cannot mean what their author meant. A validator ignores them in silence."""

from collections.abc import Iterable, Iterator

from heelwork.flow.document import Map, Seq
from heelwork.flow.faults import unknown
from heelwork.flow.paths import nearest
from heelwork.flow.spec import Keywords
from heelwork.payloads import Json

TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
_FORMATS = ["date", "time", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "uri", "uuid", "percent"]
_RARE_FORMATS = ["idn-email", "idn-hostname", "iri", "iri-reference", "uri-reference", "uri-template", "regex"]
_OF_TYPE = {
    "string": ("pattern", "minLength", "maxLength"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    "array": ("items", "prefixItems", "contains", "minItems", "maxItems", "uniqueItems"),
    "object": ("properties", "patternProperties", "additionalProperties", "minProperties", "maxProperties", "required"),
}
_RANGES = {"minimum": "maximum", "minLength": "maxLength", "minItems": "maxItems"}
_RULES = ["type", "enum", "format", *(key for keys in _OF_TYPE.values() for key in keys)]
_VALID = {*Keywords.model_fields, "minContains", "maxContains", "unevaluatedProperties", "dependentRequired"}


def spelling(node: Map | Seq, key: str | int) -> Json:
    """A number or a boolean as the text that was written. Any other value as it is."""
    value = node[key]  # type: ignore[index]
    return node.spellings.get(key, value) if isinstance(value, int | float) else value


def with_options_as_written(schema: Json, node: Json) -> Json:
    """Options under `type: string`, or beside one that can only be text, are text: `3.10` and `10115` too."""
    if not isinstance(schema, dict) or not isinstance(node, Map):
        return schema
    schema, enum = dict(schema), node.get("enum")
    if isinstance(enum, Seq) and are_text(schema.get("type"), enum):
        schema["enum"] = [spelling(enum, index) for index in range(len(enum))]
    if "items" in schema:
        schema["items"] = with_options_as_written(schema["items"], node.get("items"))
    if isinstance(parts := node.get("properties"), Map) and isinstance(known := schema.get("properties"), dict):
        schema["properties"] = {name: with_options_as_written(part, parts.get(name)) for name, part in known.items()}
    return schema


def are_text(kind: Json, options: Iterable[Json]) -> bool:
    return kind == "string" if kind else any(isinstance(option, str) for option in options)


def misfits(schema: dict[str, Json]) -> dict[str, str]:
    """What is wrong, by keyword."""
    return dict(
        [*_of_another_type(schema), *_empty_ranges(schema), *_values(schema), *_format(schema), *_inner(schema)]
    )


def _of_another_type(schema: dict[str, Json]) -> Iterator[tuple[str, str]]:
    kind = schema.get("type")
    for needed, keys in _OF_TYPE.items():
        if kind and not _is_a(kind, needed):
            for key in schema.keys() & keys:
                yield key, f"'{key}' does nothing for a field of type {kind}: write `type: {needed}`, or remove it"


def _empty_ranges(schema: dict[str, Json]) -> Iterator[tuple[str, str]]:
    for low, high in _RANGES.items():
        if low in schema and high in schema and schema[low] > schema[high]:
            yield low, f"'{low}' is above '{high}', so no answer would do: change one"


def _values(schema: dict[str, Json]) -> Iterator[tuple[str, str]]:
    kind = schema.get("type")
    for value in schema.get("enum", ()):
        if isinstance(value, dict) and "label" in value:
            yield "enum", "list the bare values, and name them with `labels: {value: Name}`"
        elif kind == "array" and not isinstance(value, list):
            yield "enum", "to choose several of these values, write `items: {enum: [...]}`"
        elif kind and (its := TYPES.get(type(value))) and not _is_a(its, kind):
            yield "enum", f"the value {value!r} is not of type {kind}: change the type, or how the value is written"


def _format(schema: dict[str, Json]) -> Iterator[tuple[str, str]]:
    name, kind = schema.get("format"), schema.get("type")
    needed = "number" if name == "percent" else "string"
    if name is not None and name not in _FORMATS + _RARE_FORMATS:
        yield "format", f"unknown format '{name}': use a `pattern`, or one of {', '.join(_FORMATS)}"
    elif name and kind and not _is_a(kind, needed):
        yield "format", f"the format {name} needs `type: {needed}`"


def _inner(schema: dict[str, Json]) -> Iterator[tuple[str, str]]:
    """A schema from elsewhere has keys of its own, so within `items` and `properties` only a near miss is a fault."""
    parts = [("items", schema.get("items")), *(("properties", part) for part in schema.get("properties", {}).values())]
    for keyword, part in parts:
        for key in sorted(part.keys() - _VALID) if isinstance(part, dict) else ():
            if key == "fields":
                yield keyword, f"'{keyword}' is plain JSON Schema: put `fields` directly under the field's name"
            elif nearest(key, _RULES, cutoff=75):
                yield keyword, unknown("key", key, _RULES)


def _is_a(kind: str, other: str) -> bool:
    return kind == other or (kind, other) == ("integer", "number")
