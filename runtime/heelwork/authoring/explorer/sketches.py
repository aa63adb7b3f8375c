"""What a flow's expressions take an array or an object to hold, where its declaration does not say.

A back end's rows are often declared as just `type: array`. A sample needs the keys that are read from them, each of a
type that suits its use. A sketch is a JSON Schema that grows as the expressions are gone through.
"""

import ast
from collections.abc import Iterator, Mapping, Sequence

from heelwork.authoring.explorer.atoms import slot_of
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import Expression
from heelwork.flow.model import Field
from heelwork.flow.paths import Namespace, without
from heelwork.flow.syntax import literal, parsed, path_of, variables_of
from heelwork.payloads import Json

Sketch = dict[str, Json]

_NUMBER, _BOOLEAN = {"type": "integer"}, {"type": "boolean"}
_PARTS = ("items", "properties")
_BUILT_IN = {"today": {"type": "string", "format": "date"}, "now": {"type": "string", "format": "date-time"}}


class Sketches:
    def __init__(self, flow: Flow) -> None:
        self._flow, self._fields = flow, {field.name: field for field in flow.fields.values()}
        self._sketches: dict[str, Sketch] = {}
        for name in self._fields:
            self.of(name)
        for expression, namespace in _expressions(flow):
            self._of_expression(expression, namespace)

    def filled(self, field: Field, schema: Json) -> Json:
        """The schema with what it leaves open filled in."""
        return _merged(schema, self.of(field.name)) if schema.get("type") in ("array", "object") else schema

    def of(self, name: str) -> Sketch:
        if name not in self._sketches:
            field, self._sketches[name] = self._fields[name], {}
            self._sketches[name] = self._of_field(field)
        return self._sketches[name]

    def _of_field(self, field: Field) -> Sketch:
        if (source := self._flow.source_of(field)) is not field:
            return self.of(source.name)
        if field.value:
            return _typed(self._of_expression(field.value, field.namespace), field.rules.schema)
        if field.origin != "list":
            return {key: field.rules.schema[key] for key in ("type", "format") if key in field.rules.schema}
        own = [each for each in self._flow.fields.values() if each.owner == field.path]
        if field.rows:
            row = _items(self._of_expression(field.rows, field.namespace))
            for each in (each for each in own if each.origin == "answer" and not each.askers):
                _key(row, each.name.removeprefix(f"{field.name}.")).update(without(each.rules.schema, _PARTS))
        return {"items": {"properties": {each.name.removeprefix(f"{field.name}."): self.of(each.name) for each in own}}}

    def _of_expression(self, expression: Expression, namespace: Namespace) -> Sketch:
        return _Reader(self, namespace, {}).sketch(parsed(expression.source)) if expression.restate else {}

    def at(self, path: str) -> Sketch:
        name, keys = slot_of(path, self._fields) or ("", ())
        return _keys(self.of(name), keys) if name else dict(_BUILT_IN.get(path.rpartition(".")[2], {}))


class _Reader:
    def __init__(self, sketches: Sketches, namespace: Namespace, variables: Mapping[str, Sketch]) -> None:
        self._sketches, self._namespace, self._variables = sketches, namespace, variables

    def sketch(self, node: ast.expr) -> Sketch:
        if path := path_of(node):
            name, *keys = path.split(".")
            variable = self._variables.get(name)
            return self._sketches.at(self._namespace.qualified(path)) if variable is None else _keys(variable, keys)
        match node:
            case ast.Constant(str() | int() as value):
                return {"type": "string" if isinstance(value, str) else "integer", "examples": [value]}
            case ast.Attribute(whole, key) | ast.Subscript(whole, ast.Constant(str(key))):
                return _key(self.sketch(whole), key)
            case ast.Subscript(whole, ast.Slice()):
                return self.sketch(whole)
            case ast.Subscript(whole, index) if type(literal(index)) is int:
                return _items(self.sketch(whole))
            case ast.Subscript(ast.Dict([ast.expr() as first, *_]) as table, index):
                _liken(self.sketch(index), self.sketch(first))
                self.sketch(table)
                return {}
            case ast.ListComp(element, loops) | ast.GeneratorExp(element, loops):
                return {"type": "array", "items": self._inside(loops).sketch(element)}
        return self._of_operation(node)

    def _of_operation(self, node: ast.expr) -> Sketch:
        match node:
            case ast.BoolOp(_, parts):
                for part in parts:
                    self._as(part, _BOOLEAN)
                return dict(_BOOLEAN)
            case ast.UnaryOp(op, operand):
                return self._as(operand, _BOOLEAN if isinstance(op, ast.Not) else _NUMBER)
            case ast.IfExp(test, then, otherwise):
                self._as(test, _BOOLEAN)
                self.sketch(otherwise)
                return self.sketch(then)
            case ast.BinOp(left, op, right):
                return self._calculated(self.sketch(left), op, self.sketch(right))
            case ast.Compare(left, ops, rights):
                for pair in zip([left, *rights], ops, rights, strict=False):
                    self._compare(*pair)
                return dict(_BOOLEAN)
            case ast.Call(ast.Name(name), arguments):
                return _called(name, list(map(self.sketch, arguments)))
        within = [self.sketch(each) for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
        return {"items": within[0]} if within and isinstance(node, ast.List | ast.Tuple) else {}

    def _inside(self, loops: list[ast.comprehension]) -> "_Reader":
        inner = self
        for loop in loops:
            item, names = _items(inner.sketch(loop.iter)), variables_of(loop)
            bound = zip(names, item.get("prefixItems", [item]), strict=False)
            inner = _Reader(self._sketches, self._namespace, {**inner._variables, **dict(bound)})
            for test in loop.ifs:
                inner._as(test, _BOOLEAN)
        return inner

    def _as(self, node: ast.expr, kind: Sketch) -> Sketch:
        return _typed(self.sketch(node), kind)

    def _calculated(self, left: Sketch, op: ast.operator, right: Sketch) -> Sketch:
        """A time less another is a number, and a time or a text plus something stays what it is."""
        is_text = "string" in (left.get("type"), right.get("type"))
        if isinstance(op, ast.Add) and is_text:
            return dict(left)
        _order(left, right)
        return dict(left) if is_text and right.get("type") != "string" else dict(_NUMBER)

    def _compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> None:
        """An equality is made to hold, since it is often a filter."""
        first, second = self.sketch(left), self.sketch(right)
        if isinstance(op, ast.In | ast.NotIn):
            second = _items(second)
        if isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
            _order(first, second)
        elif isinstance(op, ast.NotEq | ast.NotIn) and "examples" not in first | second:
            first.update({} if first else {"examples": ["other"]})
        else:
            _liken(first, second)


def _called(name: str, arguments: list[Sketch]) -> Sketch:
    if name == "zip":
        return {"items": {"prefixItems": list(map(_items, arguments))}}
    is_over_a_list = name in ("len", "sum", "any", "all") or (name in ("min", "max") and not arguments[1:])
    for each in [_items(arguments[0])] if is_over_a_list else arguments:
        _typed(each, {"len": {}, "any": _BOOLEAN, "all": _BOOLEAN, "years": _BUILT_IN["today"]}.get(name, _NUMBER))
    return dict(_NUMBER)


def _order(left: Sketch, right: Sketch) -> None:
    """Each is of the other's type, and otherwise a number."""
    known = next((each for each in (left, right) if "type" in each), _NUMBER)
    for each in (left, right):
        _typed(each, {key: known[key] for key in ("type", "format") if key in known})


def _liken(left: Sketch, right: Sketch) -> None:
    _typed(left, right)
    _typed(right, left)


def _typed(sketch: Sketch, kind: Mapping[str, Json]) -> Sketch:
    """The first use decides."""
    if not sketch:
        sketch.update({key: kind[key] for key in ("type", "format", "examples") if key in kind})
    return sketch


def _items(sketch: Sketch) -> Sketch:
    sketch["type"] = "array"
    items: Sketch = sketch.setdefault("items", {})
    return items


def _key(sketch: Sketch, key: str) -> Sketch:
    sketch["type"] = "object"
    part: Sketch = sketch.setdefault("properties", {}).setdefault(key, {})
    return part


def _keys(sketch: Sketch, keys: Sequence[str]) -> Sketch:
    for key in keys:
        sketch = _key(sketch, key)
    return sketch


def _merged(schema: Json, sketch: Sketch, depth: int = 8) -> Json:
    """What is declared comes first."""
    if not (isinstance(schema, dict) and depth) or schema.get("type", sketch.get("type")) != sketch.get("type"):
        return schema
    merged = (sketch if schema.keys() <= {"type", "description", "title"} else {}) | schema
    if "items" in sketch:
        merged["items"] = _merged(schema.get("items", {}), sketch["items"], depth - 1)
    if "properties" in sketch and schema.get("additionalProperties") is not False:
        own = schema.get("properties", {})
        parts = {key: _merged(own.get(key, {}), each, depth - 1) for key, each in sketch["properties"].items()}
        merged["properties"] = own | parts
    return merged


def _expressions(flow: Flow) -> Iterator[tuple[Expression, Namespace]]:
    for field in flow.fields.values():
        own: list[Expression | None] = [*(field.when.joined or [field.when])] if field.when else []
        for rules in (field.rules, *field.cases):
            own += [rules.when, rules.default_from, rules.choices, *(check.that for check in rules.checks)]
        yield from ((each, field.namespace) for each in own if each)
    for step in flow.steps:
        own = [step.when, step.until, *(part.expression for part in step.uses)]
        yield from ((each, step.namespace) for each in own if each)
