"""The parts of a flow's expressions that decide something in a walk.

An operand of `and` or `or` decides where the expression would come out otherwise without it. A boundary decides
where the expression would come out otherwise if it were one off.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Literal, NamedTuple

from heelwork.authoring.rewrites import Rule, near_miss, rewrites, without_operand
from heelwork.engine.walk import Walk
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import UNDECIDED, Expression, Values, all_of
from heelwork.flow.faults import Place
from heelwork.flow.model import Field, Part, Rules, Step
from heelwork.flow.spec import FieldSpec
from heelwork.flow.step_kinds import Showing
from heelwork.flow.syntax import ExpressionError

Kind = Literal["operand", "boundary"]
Use = Literal["when", "case", "check", "value"]
_RULES: dict[Kind, Rule] = {"operand": without_operand, "boundary": near_miss}


class Variant(NamedTuple):
    kind: Kind
    text: str
    place: Place
    original: Expression
    changed: Expression
    use: Use
    rules: Rules | None
    """The rules of its field that it is part of."""

    def differs(self, values: Values) -> bool:
        result, other = self.original.evaluate(values), self.changed.evaluate(values)
        if result is UNDECIDED or (other is UNDECIDED and not (self.use == "when" and result)):
            return False
        return bool(result != other)


@lru_cache(64)
def variants(flow: Flow) -> dict[Step | Field, list[Variant]]:
    found: dict[Step | Field, list[Variant]] = {
        step: list(_of_step(step)) for step in flow.steps if not step.is_implied
    }
    found |= {field: list(_of_field(flow, field)) for field in flow.fields.values()}
    return {owner: each for owner, each in found.items() if each}


def deciding(walked: Walk) -> Iterator[tuple[Step | Field, Variant]]:
    values, moves = walked.state.values, dict(walked.trail)
    for owner, its_variants in variants(walked.flow).items():
        for variant in its_variants:
            if isinstance(owner, Field):
                applies, own = _applies(walked, owner, variant), [owner]
            else:
                applies, own = owner in moves and (variant.use == "when" or moves[owner] is not None), [*owner.sets]
            if applies and variant.differs({**values, **given(walked, own)} if variant.use == "check" else values):
                yield owner, variant


def given(walked: Walk, fields: Sequence[Field]) -> Values:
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


def _applies(walked: Walk, field: Field, variant: Variant) -> bool:
    in_force = walked.state.rules.get(field.path)
    if variant.rules is None:
        return True
    if variant.use != "case":
        return variant.rules is in_force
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
                yield Variant(kind, text, place, whole, joined, use, rules)


def _changes(expression: Expression) -> Iterator[tuple[Kind, str, Expression]]:
    if not expression.restate:
        return
    for kind, rule in _RULES.items():
        for part, source in rewrites(expression.source, rule):
            text = f"`{part}` alone decides" if kind == "operand" else f"`{source}` is not"
            with suppress(ExpressionError):
                yield kind, f"{text} `{expression.source}`", expression.restate(source)
