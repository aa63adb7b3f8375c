"""TypeScript declarations for the shapes in an OpenAPI document."""

import json
import re
import textwrap

from heelwork.payloads import Json

_SCALARS = {"string": "string", "number": "number", "integer": "number", "boolean": "boolean", "null": "null"}
_NAME = re.compile(r"[A-Za-z_$][\w$]*", re.ASCII)


def declarations(document: dict[str, Json]) -> str:
    info, schemas = document["info"], document["components"]["schemas"]
    head = f"// Generated from the OpenAPI document of {info['title']} {info['version']}.\n"
    types = [f"{_comment(schema)}export type {_named(name)} = {_type(schema)};\n" for name, schema in schemas.items()]
    return "\n".join([head, *types])


def _type(schema: Json) -> str:
    """Raises ValueError for a shape that it would otherwise declare too loosely."""
    match schema:
        case {"$ref": reference}:
            return _named(reference.rpartition("/")[2])
        case {"const": value}:
            return json.dumps(value)
        case {"enum": values}:
            return " | ".join(map(json.dumps, values))
        case {"anyOf": choices} | {"oneOf": choices}:
            return " | ".join(map(_type, choices))
        case {"type": "array"} if "prefixItems" not in schema:
            return f"Array<{_type(schema.get('items', {}))}>"
        case {"type": "object"}:
            return _object(schema)
        case {"type": str(kind)} if kind in _SCALARS:
            return _SCALARS[kind]
    if schema is True or schema.keys() <= {"title", "description", "default"}:
        return "unknown"
    raise ValueError(f"there is no TypeScript for {schema}")


def _object(schema: Json) -> str:
    others, required = schema.get("additionalProperties"), schema.get("required", ())
    if "properties" not in schema:
        return f"Record<string, {_type(others or {})}>"
    members = [
        f"{_comment(each)}{name if _NAME.fullmatch(name) else json.dumps(name)}{'?' * (name not in required)}: "
        f"{_type(each)};\n"
        for name, each in schema["properties"].items()
    ]
    members += ["[key: string]: unknown;\n"] if others else []
    return f"{{\n{textwrap.indent(''.join(members), '  ')}}}"


def _named(name: str) -> str:
    return re.sub(r"\W", "", name)


def _comment(schema: Json) -> str:
    text = " ".join(schema.get("description", "").split()).replace("*/", "*\\/")
    return text and f"/** {text} */\n"
