"""Which of a field's rules a new version has narrowed. A change that cannot be shown to be harmless counts."""

from collections.abc import Iterator

from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import Expression
from heelwork.flow.model import Field, Rules
from heelwork.payloads import Json

_FLOORS = {"minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"}
_CEILINGS = {"maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"}
_ANNOTATIONS = {"title", "description", "examples", "default", "deprecated", "$comment"}


def narrowed(old: Field, new: Field, old_flow: Flow, new_flow: Flow) -> list[str]:
    """The keys by which the new field may refuse a value that the old one took."""
    pairs = [(before, after) for before in old.variants for after in new.variants]
    if [_source(each.when) for each in old.variants] == [_source(each.when) for each in new.variants]:
        pairs = list(zip(old.variants, new.variants, strict=True))
    keys = {key for before, after in pairs for key in _of_rules(before, after)}
    return sorted(keys | ({"check"} if _named_values(new, new_flow) - _named_values(old, old_flow) else set()))


def _named_values(field: Field, flow: Flow) -> set[str]:
    """The expressions that the field's checks read by name. A limit is often one of them."""
    read = flow.with_sources(path for rules in field.variants for check in rules.checks for path in check.that.reads)
    return {value.source for path in read if (value := flow.fields[path].value)}


def _source(expression: Expression | None) -> str | None:
    return expression.source if expression else None


def _of_rules(old: Rules, new: Rules) -> Iterator[str]:
    if {check.that.source for check in new.checks} - {check.that.source for check in old.checks}:
        yield "check"
    if new.choices and new.choices.source != _source(old.choices):
        yield "choices"
    yield from _of_schema(old.schema, new.schema)


def _of_schema(old: dict[str, Json], new: dict[str, Json]) -> list[str]:
    return [key for key in new.keys() - _ANNOTATIONS if key not in old or not _is_as_wide(key, old[key], new[key])]


def _is_as_wide(key: str, old: Json, new: Json) -> bool:
    if key in _FLOORS:
        return bool(new <= old)
    if key in _CEILINGS:
        return bool(new >= old)
    if key == "enum":
        return all(value in new for value in old)
    if key == "items" and isinstance(old, dict) and isinstance(new, dict):
        return not _of_schema(old, new)
    if key == "properties":
        return all(_is_as_wide("items", old.get(name, {}), schema) for name, schema in new.items())
    return old == new or (key, old, new) == ("type", "integer", "number")
