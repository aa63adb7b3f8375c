"""The JSON Schemas of a call and of its reply. A model pays for every byte, on every turn."""

import copy
from collections.abc import Mapping

from heelwork.engine import exits
from heelwork.engine.call import ACTIONS
from heelwork.flow.compiled import Flow
from heelwork.flow.model import Field
from heelwork.flow.paths import Namespace
from heelwork.flow.schemas import Schema, types_shown, with_parts
from heelwork.flow.spec import FieldSpec
from heelwork.formats.tools.prose import Prose
from heelwork.payloads import Json
from heelwork.values.hints import sendable_values
from heelwork.values.text import spelled

_OUR_FORMATS = ("percent", "time", "date-time")
"""JSON Schema has no `percent`, and its times need an offset, which a model would make up."""
_SAID_IN_WORDS = {"title", "description", "enum"}
_LEFT_TO_THE_ENGINE = {"definitions", "allOf", "not", "if", "then", "else", "contains", "propertyNames"}
_LEFT_TO_THE_ENGINE |= {"dependentSchemas", "unevaluatedItems", "unevaluatedProperties"}


def input_schema(flow: Flow) -> Schema:
    """The arguments of a call. Fields that a model may not write are left out."""
    prose = Prose(flow)
    properties: Schema = {
        "action": {"type": "string", "enum": list(ACTIONS), "description": "continue answers; reset corrects."},
        "sessionId": {"type": "string", "description": "From the last reply; none for start."},
    }
    if flow.spec.keep_intent:
        properties["intent"] = {"type": "string", "description": "At start: the user's goal, briefly."}
        properties["context"] = {"type": "string", "description": "At start: what led them here."}
    if fields := _properties(flow, prose, flow.spec.fields, "", Namespace()):
        about = "What the user has said, asked or not. Nothing guessed."
        properties["stateUpdates"] = {"type": "object", "description": about, "properties": fields}
        properties["forget"] = _paths("Dot-paths of answers to ask again.")
    if any(field.spec.optional and field.origin == "answer" for field in flow.fields.values()):
        properties["skip"] = _paths("Dot-paths of optional questions that the user declines.")
    properties["exit"] = {"type": "string", "enum": exits.names(flow), "description": prose.exits()}
    properties["pauseId"] = {"type": "string", "description": "Of the reply being answered."}
    return {"type": "object", "properties": properties, "required": ["action"]}


def output_schema() -> Schema:
    """Every reply, errors too. It types the top level only: replies explain themselves."""
    kinds = {
        "string": "sessionId pauseId nextStep notice question field context tool text outcome step role code error",
        "array": "questions suggestions rejected cleared",
        "object": "fieldSchema data result",
        "boolean": "interactive optional",
    }
    status = {"type": "string", "enum": ["interrupt", "widget", "waiting", "complete", "error"]}
    properties = {name: {"type": kind} for kind, names in kinds.items() for name in names.split()}
    return {"type": "object", "properties": {"status": status, **properties}, "required": ["status", "nextStep"]}


def _paths(description: str) -> Schema:
    return {"type": "array", "items": {"type": "string"}, "description": description}


def _properties(
    flow: Flow, prose: Prose, specs: Mapping[str, FieldSpec | None], prefix: str, namespace: Namespace
) -> Schema:
    schemas = {name: _property(flow, prose, spec, prefix + name, namespace) for name, spec in specs.items() if spec}
    return {name: schema for name, schema in schemas.items() if schema}


def _property(flow: Flow, prose: Prose, spec: FieldSpec, path: str, namespace: Namespace) -> Schema | None:
    field = flow.fields.get(path)
    if field and (not field.writable or field in prose.unused):
        return None
    if field and spec.fields is None:
        return _described(_portable(_value(field, sendable_values(flow, field))), prose.field(field))
    prefix = f"{path}.0." if field else f"{path}."
    properties = _properties(flow, prose, spec.fields or {}, prefix, spec._namespace or namespace)
    if not properties:
        return None
    schema: Schema = {"type": "object", "properties": properties}
    if field:
        schema = {"type": "array", "items": schema, "maxItems": field.rules.schema["maximum"]}
    return _described(schema, prose.group(path, spec, namespace))


def _described(schema: Schema, description: str) -> Schema:
    return schema | {"description": description} if description else schema


def _value(field: Field, values: list[Json] | None) -> Schema:
    """What holds in every case. The rest is said in words, and judged by the engine."""
    variants = field.variants
    schema = _loosened(_shared([rules.schema for rules in variants]))
    if field.parse:
        # The limits are for what `parse` makes of a value, and a host that checked them would refuse it too early.
        schema = {key: value for key, value in schema.items() if key in ("type", "properties", "items")}
    if schema.get("type") == "array" and any("items" in rules.schema or rules.choices for rules in variants):
        items = [rules.schema.get("items", {}) for rules in variants]
        schema["items"] = _typed(_shared(items), items, values)
        return schema
    return _typed(schema, [rules.schema for rules in variants], values)


def _shared(schemas: list[Schema]) -> Schema:
    first, *others = schemas
    shared = {key: value for key, value in first.items() if all(other.get(key) == value for other in others)}
    return copy.deepcopy({key: value for key, value in shared.items() if key not in _SAID_IN_WORDS})


def _loosened(schema: Schema) -> Schema:
    """Objects merge, so a call may hold any part of one."""
    schema.pop("required", None)
    schema.pop("minProperties", None)
    for part in schema.get("properties", {}).values():
        if isinstance(part, dict) and "properties" in part:
            _loosened(part)
    return schema


def _typed(schema: Schema, variants: list[Schema], values: list[Json] | None) -> Schema:
    """Where no one type fits, the value travels as text, which the engine reads by the rules then in force."""
    if "type" not in schema and values is None and types_shown(schema):
        return schema
    if "type" not in schema:
        schema = {key: rule for key, rule in schema.items() if key not in ("anyOf", "oneOf")}
        are_numbers = {each.get("type") for each in variants} == {"integer", "number"}
        schema = {"type": "number" if are_numbers else "string", **schema}
    if values is not None:
        schema["enum"] = list(map(spelled, values)) if schema["type"] == "string" else list(values)
    return schema


def _portable(schema: Schema) -> Schema:
    """A schema that means the same wherever it is put, and that every vendor takes."""
    kept = {key: rule for key, rule in schema.items() if key not in _LEFT_TO_THE_ENGINE and not key.startswith("$")}
    if kept.get("format") in _OUR_FORMATS:
        del kept["format"]
    if "oneOf" in kept:  # Without the keywords that were left out, a value may fit several.
        kept["anyOf"] = kept.pop("oneOf")
    if "array" in types_shown(kept) and not isinstance(kept.get("items"), dict):
        kept["items"] = {}  # OpenAI refuses an array without them, also from an MCP host.
    return with_parts(kept, _portable)
