"""A pack's JSON Schemas as the keywords of a field, and the schemas of the one tool that is built in."""

from jsonschema_rs import Draft202012Validator

from heelwork.flow.keywords import misfits
from heelwork.flow.model import AGREED
from heelwork.flow.paths import dig, without
from heelwork.flow.spec import Keywords
from heelwork.payloads import Json
from heelwork.standards.directory import COLUMNS

Schema = dict[str, Json]

_KEYWORDS = {field.alias or name for name, field in Keywords.model_fields.items()}
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


def keywords(schema: Schema, usual_type: str) -> Schema:
    """What a field would read as more than JSON Schema, such as `when` or `parse`, goes where it is only that."""
    schema = _nulls_may_be_absent(schema)
    kept = {key: value for key, value in schema.items() if key in _KEYWORDS and value not in (None, [])}
    if not isinstance(kept.get("items", {}), dict):
        del kept["items"]
    kept = {"type": "", **kept} | {"type": _one_type(schema, usual_type)}
    kept = without(kept, misfits(kept))
    rest = {key: value for key, value in schema.items() if key not in kept}
    return kept | {"allOf": [*kept.get("allOf", []), rest]} if rest else kept


def several(one: Schema, most: int) -> Schema:
    return {"type": "array", "minItems": 1, "maxItems": most, "items": one}


def closed(properties: Schema, required: list[str]) -> Schema:
    return {"type": "object", "additionalProperties": False, "required": required, "properties": properties}


def type_of(value: Json) -> str | None:
    return _TYPES.get(type(value))


def fixes(schema: Schema, key: str) -> bool:
    return _demanded(schema, key, "const") is not None


def states_outcome(schema: Schema) -> bool:
    return all(outcome in (_demanded(schema, "outcome", "enum") or ()) for outcome in AGREED)


def _demanded(schema: Schema, key: str, keyword: str) -> Json:
    is_required = schema["type"] == "object" and key in schema.get("required", [])
    return dig(schema, ["properties", key, keyword]) if is_required else None


def lists_dated_options(schema: Schema) -> bool:
    options = dig(schema, ["properties", "options"])
    paths = ("type", "items.type", "items.properties.last_verified.type", "items.properties.verify_first.type")
    kinds = [schema["type"], *(dig(options, path.split(".")) for path in paths)]
    return kinds == ["object", "array", "object", "string", "boolean"]


def _one_type(schema: Schema, usual: str) -> str:
    """A field has one type, so it takes the first that the schema allows."""
    named = schema.get("type", [])
    values = [*schema.get("enum", []), schema.get("const")]
    kinds = [
        *([named] if isinstance(named, str) else named),
        *map(type_of, values),
        "object" if "properties" in schema else "array" if "items" in schema else usual,
    ]
    return next(kind for kind in kinds if kind not in (None, "null"))


def _nulls_may_be_absent(schema: Json) -> Json:
    """In a call, null means "not stated" and is dropped. A key that may be null must then be allowed to be missing."""
    if not isinstance(schema, dict):
        return schema
    result, properties = dict(schema), schema.get("properties", {})
    if "items" in schema:
        result["items"] = _nulls_may_be_absent(schema["items"])
    if properties:
        result["properties"] = {name: _nulls_may_be_absent(each) for name, each in properties.items()}
    if "required" in schema:
        result["required"] = [name for name in schema["required"] if not _names_null(properties.get(name))]
    return result


def _names_null(schema: Json) -> bool:
    is_typed = isinstance(schema, dict) and not schema.keys().isdisjoint({"type", "enum", "const", "anyOf", "oneOf"})
    return is_typed and Draft202012Validator(schema, offline=True).is_valid(None)


# A need is a short phrase, which leaves no room for a sentence about anyone.
_NEED = {"type": "string", "maxLength": 40, "pattern": r"^[^\s.!?@]+( [^\s.!?@]+){0,3}$"}
_NEEDS = {"type": "array", "maxItems": 5, "items": _NEED}
SERVICE_NEEDS = {"parse": "no_personal_data"} | closed(
    {"service_types": _NEEDS, "languages": _NEEDS, "hours": _NEED, "access_needs": _NEEDS}, ["service_types"]
)
DIRECTORY: Schema = {
    "label": "",
    "hint": f"Rows with the keys {', '.join(COLUMNS[1:-1])}.",
    "type": "array",
    "items": {"type": "object"},
}
FOUND: dict[str, Schema] = {
    "options": {"label": "", "items": {"properties": {column: {} for column in COLUMNS}}},
    "verify_first": {"type": "array"},
    "unmatched_needs": {"type": "array"},
}
