"""A field's JSON Schema in plain form, in which each part states its own `type`, `enum`, `properties` and `items`.

JSON Schema has many ways to say "an integer": a `$ref`, `[integer, "null"]`, a `const`. Readers, controls and tool
definitions know only the plain one. A value is still judged by the schema as it was written.
"""

from collections.abc import Callable
from typing import NoReturn

from jsonschema_rs import Registry, Resolver

from heelwork.flow.keywords import TYPES
from heelwork.payloads import Json

Schema = dict[str, Json]

_ADDRESS = "urn:heelwork:field"
_CHOICES = ("anyOf", "oneOf")
_MOST_REFERENCES = 200
"""References to references multiply, so past this many a reference gives only its type."""


def plain(schema: Schema) -> Schema:
    """`schema` must be valid, and refer to nothing outside itself."""
    return _Simplifier(schema).plain(schema, Registry([(_ADDRESS, schema)], retriever=_offline).resolver(_ADDRESS), ())


def types_shown(schema: Json) -> set[str]:
    """The types that a schema names, or that its values or alternatives have. Empty if it leaves them open."""
    match schema:
        case {"type": str(name)}:
            return {name}
        case {"type": list(names)}:
            return set(map(str, names))
        case {"const": value}:
            return {TYPES.get(type(value), "null")}
        case {"enum": list(values)}:
            return {TYPES.get(type(value), "null") for value in values}
        case {"items": _} | {"prefixItems": _}:
            return {"array"}
        case {"properties": _}:
            return {"object"}
        case {"anyOf": list(choices)} | {"oneOf": list(choices)} if all(shown := list(map(types_shown, choices))):
            return set().union(*shown)
        case {"allOf": list(parts)}:
            return min(filter(None, map(types_shown, parts)), key=len, default=set())
    return set()


def one_type(types: set[str]) -> str | None:
    """The type that holds all of these, if there is one."""
    if types == {"integer", "number"}:
        return "number"
    return next(iter(types)) if len(types) == 1 else None


def with_parts(schema: Schema, change: Callable[[Json], Json]) -> Schema:
    """The schema with `change` applied to each schema that describes a part of its value, or an alternative."""
    changed = dict(schema)
    for keyword, rule in schema.items():
        if keyword in ("items", "additionalProperties") and isinstance(rule, dict):
            changed[keyword] = change(rule)
        elif keyword in ("prefixItems", *_CHOICES):
            changed[keyword] = [change(part) for part in rule]
        elif keyword in ("properties", "patternProperties"):
            changed[keyword] = {name: change(part) for name, part in rule.items()}
    return changed


class _Simplifier:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self._references = 0

    def plain(self, schema: Json, resolver: Resolver, within: tuple[Json, ...]) -> Schema:
        """`within` holds the targets of the references that led here."""
        if not isinstance(schema, dict):
            return {}
        if "$id" in schema and not (within and schema is within[-1]):
            resolver = resolver.lookup(schema["$id"]).resolver
        own = with_parts(schema, lambda part: self.plain(part, resolver, within))
        inherited = [self.plain(part, resolver, within) for part in own.get("allOf", ())]
        if reference := own.pop("$ref", None):
            inherited.append(self._target(reference, resolver, within))
        for other in [*inherited, _from_choices(own)]:
            own = _merged(own, other)
        kind = one_type(types_shown(own) - {"null"})
        return own | {"type": kind} if kind else own

    def _target(self, reference: str, resolver: Resolver, within: tuple[Json, ...]) -> Schema:
        found = resolver.lookup(reference)
        target = found.contents
        self._references += 1
        if self._references > _MOST_REFERENCES or target == self._root or target in within:
            kind = one_type(types_shown(target) - {"null"})
            return {"type": kind} if kind else {}
        inlined = self.plain(target, found.resolver, (*within, target))
        return {keyword: rule for keyword, rule in inlined.items() if not keyword.startswith("$")}


def _from_choices(schema: Schema) -> Schema:
    """What `anyOf` or `oneOf` amounts to. One that only adds null to a single schema is taken out of `schema`."""
    for keyword in _CHOICES:
        choices = [each for each in schema.get(keyword, ()) if types_shown(each) != {"null"}]
        if len(choices) == 1:
            del schema[keyword]
            return dict(choices[0])
        if choices and all("const" in each or "enum" in each for each in choices):
            return {"enum": [value for each in choices for value in each.get("enum") or [each.get("const")]]}
    return {}


def _merged(schema: Schema, other: Schema) -> Schema:
    merged = schema | {keyword: rule for keyword, rule in other.items() if keyword not in schema}
    if "properties" in schema and "properties" in other:
        merged["properties"] = other["properties"] | schema["properties"]
    return merged


def _offline(address: str) -> NoReturn:
    raise LookupError(address)
