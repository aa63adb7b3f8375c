"""Compiles declared fields."""

import re
from dataclasses import replace

from babel.numbers import is_currency
from jsonschema_rs import Draft202012Validator, ValidationError, Validator

from heelwork.flow.document import Seq
from heelwork.flow.expressions import Expression, all_of
from heelwork.flow.faults import FlowError, Place, unknown
from heelwork.flow.keywords import are_text, misfits, spelling, with_options_as_written
from heelwork.flow.language import PLACEHOLDER
from heelwork.flow.model import Check, Field, Origin, Rules, Text
from heelwork.flow.schemas import one_type, plain, types_shown
from heelwork.flow.scope import Declared, Scope
from heelwork.flow.spec import CaseSpec, CheckSpec, FieldSpec
from heelwork.flow.temporal import is_date, is_time
from heelwork.flow.work import weighed
from heelwork.payloads import Json

USUAL_ITEMS, MAX_ITEMS = 20, 100
_MAX_EARLIER = 100
_FORMATS = {"date": is_date, "time": is_time}
_ANYTHING = Draft202012Validator({})
_OF_A_GROUP = {"fields", "type", "when", "keep", "resets_with", "private", "origin", "was", "label", "hint"}
_OF_A_GROUP |= {"title", "description", "required", "minItems", "maxItems"}
_OF_A_LIST = _OF_A_GROUP | {"check", "default_from"}
_OF_A_VALUE = {"value", "type", "format", "enum", "items", "properties", "currency", "when", "private", "was"}
_OF_A_VALUE |= {"label", "labels", "hint", "title", "description"}


def compile_field(path: str, declared: Declared, implied: dict[str, Json]) -> Field:
    """`implied` holds keywords that follow from the field's use, such as the type of a confirmation."""
    lineage = declared.lineage
    spec, scope = lineage[-1]
    _check_groups(declared, scope)
    if spec.enum_from:
        _fill_enum(spec, spec.enum_from, scope)
    rules = _count(spec, scope) if declared.is_list else _rules(scope, spec, spec, implied)
    # The answers within such a list can be reset, but its length stays that of its rows.
    has_rows = declared.is_list and any(each.default_from for each, _ in lineage)
    field = Field(
        path=path,
        name=declared.name,
        namespace=scope.namespace,
        spec=spec,
        when=all_of([when for each, at in lineage if (when := at.condition(each.when, each.at("when")))]),
        rules=rules,
        loose=_loose(rules, spec),
        cases=tuple(_rules(scope, spec, case, implied) for case in spec.cases),
        resets_with=() if has_rows else _triggers(declared),
        currency=_currency(spec, scope),
        parse=scope.find_function(spec.parse, spec.at("parse")) if spec.parse else None,
        keep=any(each.keep for each, _ in lineage),
        private=any(each.private for each, _ in lineage),
        origin=_origin(declared),
        item=scope.item,
        owner=scope.item.list_path if scope.item else None,
        was=_earlier_names(declared),
        templates=_templates(spec, scope),
        value=_value(spec, scope),
        rows=_rows(declared, scope),
        has_rows=has_rows,
    )
    _check_names(field, scope)
    field.choosing = tuple(rules for rules in (*field.cases, field.rules) if rules.choices)
    field.needs = _needs(field)
    return field


def _triggers(declared: Declared) -> tuple[str, ...]:
    named = (scope.paths(spec.resets_with, spec, "resets_with") for spec, scope in declared.lineage)
    return tuple(path for paths in named for path in paths.values())


def _check_groups(declared: Declared, scope: Scope) -> None:
    for group, _ in declared.lineage if declared.is_list else declared.lineage[:-1]:
        for key in sorted(group.model_fields_set - (_OF_A_LIST if group.type == "array" else _OF_A_GROUP)):
            scope.faults.add(group.at(key), f"'{key}' is for a single value: move it to one of the nested fields")


def _value(spec: FieldSpec, scope: Scope) -> Expression | None:
    if spec.value is None:
        return None
    for key in sorted(spec.model_fields_set - _OF_A_VALUE):
        key = FieldSpec.model_fields[key].alias or key
        fix = "put a `check` on an answer that it reads, or a `when` on a step"
        scope.faults.add(spec.at(key), f"a `value` is neither asked nor refused, so it takes no '{key}': {fix}")
    expression = scope.expression(spec.value, spec.at("value"))
    # Values that each hold the one before twice would grow without bound.
    return replace(expression, evaluate=lambda values: weighed(expression.evaluate(values), expression.source))


def _rows(declared: Declared, scope: Scope) -> Expression | None:
    source = declared.spec.default_from
    return scope.expression(source, declared.spec.at("default_from")) if declared.is_list and source else None


def _origin(declared: Declared) -> Origin:
    if declared.spec.value is not None and not declared.is_list:
        return "value"
    if any(each.origin for each, _ in declared.lineage):
        return "host"
    return "list" if declared.is_list else "answer"


def _loose(rules: Rules, spec: FieldSpec) -> Rules:
    overridden = any(case.keywords().keys() & spec.keywords().keys() or case.choices for case in spec.cases)
    return replace(rules, choices=None, validator=_ANYTHING) if rules.choices or overridden else rules


def _needs(field: Field) -> frozenset[str]:
    variants = (field.rules, *field.cases)
    deciding = [field.when, *(part for rules in variants for part in (rules.when, rules.default_from, rules.choices))]
    deciding += [field.value, field.rows]
    return frozenset(filter(None, (*field.resets_with, field.owner))).union(*(e.reads for e in deciding if e))


def _labels(spec: FieldSpec) -> dict[str, Place]:
    """A field's labels that have placeholders."""
    labels = {spec.label: spec.at("label")} | {label: spec.at("labels", value) for value, label in spec.labels.items()}
    return {label: place for label, place in labels.items() if label and PLACEHOLDER.search(label)}


def _templates(spec: FieldSpec, scope: Scope) -> dict[str, Text]:
    templates = {label: text for label, place in _labels(spec).items() if (text := scope.text(label, place))}
    for label, text in list(templates.items()):
        # Two such labels could each be written within the other, without end.
        for path in sorted(path for path in text.slots.reads if _labels(scope.declared[path].lineage[-1][0])):
            name = scope.declared[path].name
            scope.faults.add(text.place, f"a label cannot hold '{name}', whose labels have placeholders: remove one")
            templates.pop(label, None)
    return templates


def _check_names(field: Field, scope: Scope) -> None:
    spec, kind = field.spec, field.rules.schema.get("type")
    if spec.currency and kind in ("string", "boolean"):
        scope.faults.add(spec.at("currency"), "money is a number of minor units: write `type: integer`")
    if (spec.labels or spec.synonyms) and (values := field.values) is not None:
        names = [str(value).lower() if isinstance(value, bool) else str(value) for value in values]
        for key, named, fix in (("labels", spec.labels, "remove its label"), ("synonyms", spec.synonyms, "remove it")):
            for name in named.keys() - names:
                scope.faults.add(spec.at(key, name), unknown("value", name, names, otherwise=fix))


def _fill_enum(spec: FieldSpec, name: str, scope: Scope) -> None:
    place, spec.enum_from = spec.at("enum_from"), None
    if not (function := scope.find_function(name, place)):
        return
    try:
        values = list(function())
    except FlowError as error:
        scope.faults += error.faults
    except Exception as error:
        scope.faults.add(place, f"{name}() raised {type(error).__name__}: {error}")
    else:
        if not values:
            scope.faults.add(place, f"{name}() gave no value: a field needs at least one")
        elif spec.type == "array":
            spec.items = (spec.items or {}) | {"enum": values}
        else:
            spec.enum = values


def _earlier_names(declared: Declared) -> tuple[str, ...]:
    """A `was` is a whole path or a sibling's name, and renames all that is nested under it."""
    prefixes = [""]
    for (spec, scope), name in zip(declared.lineage, declared.name.split("."), strict=True):
        siblings = [name, *(old for old in spec.was if "." not in old)]
        paths = [
            *(prefix + sibling for prefix in prefixes for sibling in siblings),
            *map(scope.namespace.qualified, spec.was),
        ]
        prefixes = [f"{path}." for path in dict.fromkeys(paths)][:_MAX_EARLIER]
    return tuple(prefix[:-1] for prefix in prefixes[1:])


def _rules(scope: Scope, field: FieldSpec, case: CaseSpec, implied: dict[str, Json]) -> Rules:
    def owner(key: str) -> CaseSpec:
        return field if getattr(case, key) is None else case

    def expression(key: str) -> Expression | None:
        source = getattr(owner(key), key)
        return None if source is None else scope.expression(source, owner(key).at(key))

    schema = _schema(field, case, implied)
    validator, default = _validator(schema, case, scope), _default(owner("default"), schema)
    for key, problem in misfits(schema).items():
        if key in case.model_fields_set:
            scope.faults.add(case.at(key), problem)
    if default is not None and (case is not field or not field.cases):
        _check_default(default, validator, owner("default").at("default"), scope)
    return Rules(
        when=None if case is field else scope.condition(case.when, case.at("when")),
        schema=schema if validator is _ANYTHING else plain(schema),
        validator=validator,
        question=scope.text(owner("question").question, owner("question").at("question")),
        hint=owner("hint").hint or schema.get("description"),
        default=default,
        default_from=expression("default_from"),
        choices=expression("choices"),
        checks=_checks(field.check if case is field else field.check + case.check, scope),
        place=case.at(),
    )


def _checks(specs: list[CheckSpec], scope: Scope) -> tuple[Check, ...]:
    return tuple(
        Check(that, message)
        for check in specs
        if (that := scope.condition(check.that, check.at("that")))
        and (message := scope.text(check.message, check.at("message")))
    )


def _schema(field: FieldSpec, case: CaseSpec, implied: dict[str, Json]) -> dict[str, Json]:
    schema = implied | _keywords(field, field) | _keywords(case, field)
    if "type" not in schema and (kind := _type_of(schema, field, case)):
        schema["type"] = kind
    if schema.get("type") == "string" and "enum" in schema:
        # What `enum_from` gives has no spelling.
        schema["enum"] = [str(value) if type(value) is int else value for value in schema["enum"]]
    return schema


def _keywords(spec: CaseSpec, field: FieldSpec) -> dict[str, Json]:
    """Those of a field, or of one of its cases. A case has its field's type unless it names its own."""
    inherited = {"type": field.type} if field.type else {}
    keywords: dict[str, Json] = with_options_as_written(inherited | spec.keywords(), spec._node)
    return keywords


def _default(spec: CaseSpec, schema: dict[str, Json]) -> Json:
    """`default: 2` and `default: [3.10]` are how people type text that looks like a number."""
    node, items = spec._node.get("default"), schema.get("items")
    if spec.default is None:
        return None
    if isinstance(node, Seq) and isinstance(items, dict) and are_text(items.get("type"), items.get("enum", ())):
        return [spelling(node, index) for index in range(len(node))]
    is_text = schema.get("type") == "string" and (type(node) is not bool or "enum" in schema)
    return spelling(spec._node, "default") if is_text else spec.default


def _check_default(default: Json, validator: Validator, place: Place, scope: Scope) -> None:
    if error := next(validator.iter_errors(default), None):
        fix = "write `default_from: today`" if default == "today" else "change it, or the rule"
        scope.faults.add(place, f"the default breaks the field's own rules: {error.message}; {fix}")


def _type_of(schema: dict[str, Json], field: FieldSpec, case: CaseSpec) -> str | None:
    """Text, unless the field's values or cases show another type. None if they show several."""
    if "items" in schema or "properties" in schema:
        return "array" if "items" in schema else "object"
    kinds = types_shown(schema)
    if case is field and not kinds:
        kinds = {each.type or _type_of(_keywords(each, field), field, each) or "any" for each in field.cases}
    if kinds:
        return None if "any" in kinds else one_type(kinds)
    return None if case.choices else _usual_type(field)


def _usual_type(field: FieldSpec) -> str | None:
    """A named value's follows from its expression."""
    if field.value is not None and not field.format:
        return "integer" if field.currency else None
    return None if field.choices else "string"


def _validator(schema: dict[str, Json], spec: CaseSpec, scope: Scope) -> Validator:
    try:
        return Draft202012Validator(schema, validate_formats=True, formats=_FORMATS, offline=True)
    except ValidationError as error:
        scope.faults.add(spec.at(*error.instance_path), f"not valid JSON Schema: {error.message}")
        return _ANYTHING


def _count(spec: FieldSpec, scope: Scope) -> Rules:
    usual = MAX_ITEMS if spec.default_from else USUAL_ITEMS
    least, most = spec.minItems or 0, usual if spec.maxItems is None else spec.maxItems
    if not 0 <= least <= most <= MAX_ITEMS:
        scope.faults.add(spec.at(), f"a list needs 0 <= minItems <= maxItems <= {MAX_ITEMS}")
    schema, checks = {"type": "integer", "maximum": most}, _checks(spec.check, scope)
    return Rules(None, schema, _validator(schema, spec, scope), None, spec.hint, least, None, None, checks, spec.at())


def _currency(spec: FieldSpec, scope: Scope) -> Expression | None:
    if spec.currency is None:
        return None
    source = spec.currency
    if re.fullmatch("[A-Za-z]{3}", source) and scope.concrete(source) not in scope.declared:
        if not is_currency(source):
            scope.faults.add(spec.at("currency"), f"unknown currency '{source}': use a code in capitals, such as EUR")
        source = repr(source)
    return scope.expression(source, spec.at("currency"))
