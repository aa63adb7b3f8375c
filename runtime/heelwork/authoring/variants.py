"""The parts of a flow's expressions that decide something in a walk.

An operand of `and` or `or` decides where the expression would come out otherwise without it. A boundary decides
where the expression would come out otherwise if it were one off, or had another operator.
"""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

from heelwork.authoring.rewrites import Rule, near_miss, rewrites, without_operand, wrong_operator
from heelwork.engine import list_checks
from heelwork.engine.walk import Walk
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import UNDECIDED, Expression, Values, all_of
from heelwork.flow.faults import Place
from heelwork.flow.model import Check, Field, Part, Rules, Step
from heelwork.flow.scope import NOW, TODAY
from heelwork.flow.spec import FieldSpec
from heelwork.flow.step_kinds import Showing
from heelwork.flow.syntax import ExpressionError
from heelwork.payloads import Json

Kind = Literal["operand", "boundary"]
Use = Literal["when", "case", "check", "value"]
_RULES: dict[Rule, Kind] = {without_operand: "operand", near_miss: "boundary", wrong_operator: "boundary"}


class Variant(NamedTuple):
    kind: Kind
    text: str
    place: Place
    original: Expression
    changed: Expression
    use: Use
    rules: Rules | None
    """The rules of its field that it is part of."""
    verdicts: dict[str, bool]
    """Whether it differs, by the values that it read. Most walks have the same ones."""

    def differs(self, values: Values) -> bool:
        if (result := self.original.evaluate(values)) is UNDECIDED:
            return False
        other = self.changed.evaluate(values)
        return bool(self.use == "when" and result) if other is UNDECIDED else bool(result != other)


@lru_cache(64)
def variants(flow: Flow) -> dict[Step | Field, list[Variant]]:
    found: dict[Step | Field, list[Variant]] = {
        step: list(_of_step(step)) for step in flow.steps if not step.is_implied
    }
    found |= {field: list(_of_field(flow, field)) for field in flow.fields.values()}
    return {owner: each for owner, each in found.items() if each}


def deciding(walked: Walk, kinds: Container[str]) -> Iterator[tuple[Step | Field, Variant]]:
    wanted = ((owner, variant) for owner, variant in judged(walked) if variant.kind in kinds)
    for (owner, original, use), alike in groupby(wanted, lambda each: (each[0], each[1].original, each[1].use)):
        own = [owner] if isinstance(owner, Field) else owner.sets
        values = walked.state.values | given(walked, own) if use == "check" else walked.state.values
        read = repr([values.get(path) for path in (TODAY, NOW, *original.reads)])
        for _, variant in alike:
            if read not in variant.verdicts:
                variant.verdicts[read] = variant.differs(values)
            if variant.verdicts[read]:
                yield owner, variant


def judged(walked: Walk) -> Iterator[tuple[Step | Field, Variant]]:
    """Those whose expression has a say in this walk."""
    moves = dict(walked.trail)
    for owner, its_variants in variants(walked.flow).items():
        if isinstance(owner, Field):
            checks = [check.that for check in reached_checks(walked, owner)]
            yield from ((owner, each) for each in its_variants if _applies(walked, owner, each, checks))
        elif owner in moves:
            yield from ((owner, each) for each in its_variants if each.use == "when" or moves[owner] is not None)


def reached_checks(walked: Walk, field: Field) -> list[Check]:
    """Those that a value gets to. A list must be complete, and gets no further than the first that it breaks."""
    rules = walked.state.rules.get(field.path)
    checks = list(rules.checks) if rules and field.writable else []
    if not (checks and field.origin == "list"):
        return checks
    broken = walked.state.broken_check(field)
    return checks[: checks.index(broken) + 1 if broken else None] if list_checks.is_complete(walked, field) else []


def given(walked: Walk, fields: Sequence[Field]) -> dict[str, Json]:
    """What was answered for these fields, even if it was then refused or used up."""
    facts, answers = walked.session.facts, dict(walked.state.answers)
    for consent in facts.consents.values():
        answers |= facts.by_path(consent.values)
    return {field.path: answers[field.path] for field in fields if field.path in answers}


def lineage(flow: Flow, name: str) -> list[FieldSpec]:
    """A field's declaration, after those that it is nested in."""
    specs, fields = [], flow.spec.fields
    for key in name.split("."):
        spec = fields[key]
        assert spec
        specs.append(spec)
        fields = spec.fields or {}
    return specs


def computed_parts(step: Step) -> list[Part]:
    """The expressions in its `with`, `query`, `show` or `result`."""
    parts = (*step.uses, *(step.show if isinstance(step, Showing) else ()))
    return list({part.name: part for part in parts if part.expression.restate and not part.path}.values())


def _applies(walked: Walk, field: Field, variant: Variant, checks: list[Expression]) -> bool:
    in_force = walked.state.rules.get(field.path)
    if variant.rules is None:
        return True
    if variant.use != "case":
        return variant.rules is in_force and (variant.use != "check" or variant.original in checks)
    order = [*field.cases, field.rules]
    return in_force in order and order.index(variant.rules) <= order.index(in_force)


def _of_step(step: Step) -> Iterator[Variant]:
    if step.spec.when is not None:
        yield from _of(step.when, [step.spec.at("when")], "when")
    yield from _of(step.until, [step.spec.at("until")], "check")
    for part in computed_parts(step):
        yield from _of(part.expression, [step.place], "value")


def _of_field(flow: Flow, field: Field) -> Iterator[Variant]:
    yield from _of(field.when, [spec.at("when") for spec in lineage(flow, field.name) if spec.when is not None], "when")
    yield from _of(field.value, [field.spec.at("value")], "value")
    for rules in field.variants:
        yield from _of(rules.when, [rules.place], "case", rules)
        yield from _of(rules.default_from, [rules.place], "value", rules)
        yield from _of(rules.choices, [rules.place], "value", rules)
        for check in rules.checks if field.writable else ():
            yield from _of(check.that, [check.message.place], "check", rules)


def _of(whole: Expression | None, places: list[Place], use: Use, rules: Rules | None = None) -> Iterator[Variant]:
    """`places` has one for each of the conditions that a nested field has joined."""
    if whole is None:
        return
    parts = whole.joined or (whole,)
    for index, (part, place) in enumerate(zip(parts, places, strict=False)):
        for kind, text, changed in _changes(part):
            if joined := all_of([*parts[:index], changed, *parts[index + 1 :]]):
                yield Variant(kind, text, place, whole, joined, use, rules, {})


def _changes(expression: Expression) -> Iterator[tuple[Kind, str, Expression]]:
    if not expression.restate:
        return
    for rule, kind in _RULES.items():
        for part, source in rewrites(expression.source, rule):
            text = f"`{part}` alone decides" if kind == "operand" else f"`{source}` is not"
            with suppress(ExpressionError):
                yield kind, f"{text} `{expression.source}`", expression.restate(source)
