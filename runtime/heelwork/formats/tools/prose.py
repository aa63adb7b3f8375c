"""A field's description for a model, written from the flow's own rules, so that it cannot drift from them."""

import ast
import re
from collections.abc import Iterable, Iterator

from heelwork.flow.compiled import Flow
from heelwork.flow.model import Field, Rules
from heelwork.flow.paths import Namespace
from heelwork.flow.routes import reachable
from heelwork.flow.spec import CaseSpec, FieldSpec
from heelwork.flow.step_kinds import Ask, Group
from heelwork.flow.syntax import parsed, path_of, paths_in
from heelwork.values.hints import how_to_write
from heelwork.values.text import spelled
from heelwork.values.wording import Wording

_COMPARISONS: dict[type[ast.cmpop], str] = {
    ast.Eq: "is",
    ast.Is: "is",
    ast.NotEq: "is not",
    ast.IsNot: "is not",
    ast.In: "is in",
    ast.NotIn: "is not in",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}


class Prose:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        reached = [flow.steps[index] for index in reachable(flow)]
        inner = {field for step in flow.steps if step.namespace.flow for field in step.asks + step.sets}
        self.unused = inner.difference(field for step in reached for field in step.asks + step.sets)
        """The fields of a sub-flow that only its own exits, which do not apply here, would lead to."""
        self._booleans = {each.own_name for each in flow.fields.values() if each.rules.schema.get("type") == "boolean"}
        self._values = {each.name: each for each in flow.fields.values() if each.value}
        self._hidden = [f"{each.name}." for each in flow.fields.values() if each.private or not each.writable]

    def field(self, field: Field) -> str:
        spec, rules = field.spec, field.rules
        return _sentences(
            rules.hint or _subject(spec, field.name),
            self._unit(field),
            _meanings(spec.labels),
            self._only_when([(spec.when, field.namespace), *self._asked_when(field)]),
            field.origin == "widget" and "Only once it has been shown",
            any(each.choices for each in (rules, *field.cases)) and "A reply lists the choices",
            *self._cases(field),
            not field.cases and _default(field, rules, "Default"),
            spec.optional and "Optional",
        )

    def group(self, path: str, spec: FieldSpec, namespace: Namespace) -> str:
        return _sentences(
            spec.hint or spec.description or _subject(spec, path),
            self._only_when([(spec.when, namespace)]),
            spec.type == "array" and f"Items merge by position, so {{}} leaves one alone; forget {path}.0 removes one",
            spec.default_from is not None and "It is filled for you: send only what the user adds or changes",
            *(f"Rule: {check.message}" for check in spec.check if not self._reads_a_secret(path)),
        )

    def _reads_a_secret(self, path: str) -> bool:
        checks = self.flow.fields[path].rules.checks
        return any(check.that.reads & self.flow.private for check in checks)

    def _spelled_out(self, source: str, namespace: Namespace) -> str:
        """A condition that is one named value is told by what that is worked out from."""
        field = self._values.get(namespace.qualified(source.strip()))
        if field and field.value and field.namespace == namespace and not (field.private or field.when):
            return self._spelled_out(field.value.source, namespace)
        return source

    def _unit(self, field: Field) -> str:
        """A date's `format` says enough."""
        if field.rules.schema.get("format") == "date":
            return ""
        return how_to_write(Wording(self.flow, {}, self.flow.language(None)), field, field.rules)

    def exits(self) -> str:
        labels = {exit.name: exit.label for exit in self.flow.exits.values()}
        return _sentences("Only if the user asks to", _meanings(labels))

    def _is_told(self, source: str, namespace: Namespace) -> bool:
        """A model can do nothing with a condition on what it does not write, and must not learn one on a secret."""
        paths = [f"{namespace.qualified(path)}." for path in paths_in(parsed(source))]
        return not any(path.startswith(name) or name.startswith(path) for path in paths for name in self._hidden)

    def _only_when(self, sources: Iterable[tuple[str | None, Namespace]]) -> str:
        spelled_out = [(self._spelled_out(source, namespace), namespace) for source, namespace in sources if source]
        told = (source for source, namespace in spelled_out if self._is_told(source, namespace))
        trees = list(map(parsed, dict.fromkeys(told)))
        return f"Only when {self._truth(ast.BoolOp(ast.And(), trees) if trees[1:] else trees[0])}" if trees else ""

    def _asked_when(self, field: Field) -> list[tuple[str | None, Namespace]]:
        """An answer that only skipped steps ask for is not in force."""
        askers = [step for step in self.flow.steps if isinstance(step, Ask) and field in step.asks]
        if len(askers) != 1:
            return []
        (ask,) = askers
        around = [step for step in self.flow.steps[: ask.index] if isinstance(step, Group) and ask.index < step.after]
        return [(step.spec.when, step.namespace) for step in (*around, ask)]

    def _cases(self, field: Field) -> Iterator[str]:
        if not all(self._is_told(case.when, field.namespace) for case in field.spec.cases if case.when):
            yield "A reply says what is allowed"
            return
        for number, (spec, rules) in enumerate(zip(field.spec.cases, field.cases, strict=True)):
            said = "; ".join(filter(None, [*_allowed(spec), _default(field, rules), spec.hint or spec.description]))
            # The first case that holds wins, so even one that adds nothing limits those after it.
            lead = f"{'Else if' if number else 'If'} {self._truth(parsed(spec.when))}" if spec.when else "Else"
            yield f"{lead}: {said or 'any'}"

    def _truth(self, node: ast.expr, holds: bool = True) -> str:
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                return self._truth(operand, not holds)
            case _ if path := path_of(node):
                yes, no = ("true", "false") if path in self._booleans else ("given", "not given")
                return f"{path} is {yes if holds else no}"
            case _ if not holds:
                return f"not ({self._truth(node)})"
            case ast.BoolOp(op, parts):
                return (" and " if isinstance(op, ast.And) else " or ").join(self._part(part, op) for part in parts)
            case ast.Compare(left, [ast.In() | ast.NotIn() as op], [ast.List(items) | ast.Tuple(items)]) if items:
                names = [_operand(item) for item in items]
                return (
                    f"{_operand(left)} is {either(names) if isinstance(op, ast.In) else 'none of ' + ', '.join(names)}"
                )
            case ast.Compare(left, [op], [right]):
                return f"{_operand(left)} {_COMPARISONS[type(op)]} {_operand(right)}"
        return ast.unparse(node)

    def _part(self, node: ast.expr, within: ast.boolop) -> str:
        mixes = isinstance(node, ast.BoolOp) and type(node.op) is not type(within)
        return f"({self._truth(node)})" if mixes else self._truth(node)


def either(names: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _sentences(*parts: str | bool | None) -> str:
    texts = [" ".join(part.split()) for part in parts if isinstance(part, str) and part.strip()]
    return " ".join(text if text.rstrip(")").endswith((".", "?", "!")) else f"{text}." for text in texts)


def _operand(node: ast.expr) -> str:
    is_word = isinstance(node, ast.Constant) and isinstance(node.value, str) and re.fullmatch(r"[\w-]+", node.value)
    return ast.unparse(node).strip("'") if is_word else ast.unparse(node)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def _subject(spec: FieldSpec, name: str) -> str:
    """What a field without a hint is about, unless its name says so."""
    label = spec.label or spec.title
    if label and _letters(label) in _letters(name):
        return ""
    return spec.question or label or ""


def _meanings(labels: dict[str, str]) -> str:
    """The labels that say what their values do not."""
    return ", ".join(f"{value}={label}" for value, label in labels.items() if _letters(value) not in _letters(label))


def _default(field: Field, rules: Rules, word: str = "default") -> str:
    is_told = rules.default is not None and not field.private and not rules.default_from
    return f"{word} {spelled(rules.default)}" if is_told else ""


def _allowed(case: CaseSpec) -> Iterator[str]:
    for keyword, rule in case.keywords().items():
        if keyword == "enum" or (keyword == "items" and "enum" in rule):
            yield either(list(map(spelled, rule if keyword == "enum" else rule["enum"])))
        elif keyword not in ("title", "description"):
            yield f"{keyword} {spelled(rule)}"
