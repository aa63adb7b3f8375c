"""What the engine asks to have done, what can come of it, and how an answer is read."""

from collections.abc import Mapping
from typing import NamedTuple

from heelwork.actions import Context
from heelwork.engine.session import Run
from heelwork.engine.state import State
from heelwork.flow.expressions import Values
from heelwork.flow.model import Action, Field, Http, Receiving
from heelwork.flow.paths import dig, nest
from heelwork.payloads import Json, finite, unstated
from heelwork.values.fields import Unreadable, read_result

LEASE_MARGIN = 2.0


class Effect(NamedTuple):
    step: Action
    state: State
    context: Context
    run: Run
    """As it stands before this attempt."""

    @property
    def inputs(self) -> dict[str, Json]:
        return nest(self.step.inputs.pick(self.state.values))

    @property
    def segments(self) -> dict[str, Json]:
        """The values for the placeholders in a request's address."""
        return self.step.url.slots.pick(self.state.values) if isinstance(self.step, Http) else {}

    @property
    def query(self) -> dict[str, Json]:
        return self.step.query.pick(self.state.values) if isinstance(self.step, Http) else {}

    @property
    def is_private(self) -> bool:
        """Whether the step is given a private value, or the session's id."""
        used = (part for part in self.step.uses if part.name in self.step.uses.pick(self.state.values))
        return any(
            part.expression.reads & self.state.flow.private or "sessionId" in part.expression.source for part in used
        )


class Done(NamedTuple):
    answer: Json


class Refused(NamedTuple):
    field: str
    message: str
    values: Mapping[str, object] = {}


class Failed(NamedTuple):
    reason: str
    """For the caller and the log, so it never quotes the back end."""
    status: int | None = None
    definite: bool = False
    """The step certainly had no effect."""
    passing: bool = False
    """Another attempt may succeed."""
    retry_after: float = 0
    code: str = "backend_failed"

    @classmethod
    def of_status(cls, status: int, retry_after: float = 0) -> "Failed":
        passing = status in (408, 429) or status >= 500
        return cls(f"answered {status}", status, 400 <= status < 500 and not passing, passing, retry_after)

    @property
    def edges(self) -> tuple[str, ...]:
        """The names under `on` that fit it, the closest first."""
        return (str(self.status), f"{self.status // 100}xx", "failure") if self.status else ("failure",)


Outcome = Done | Refused | Failed


class UnfitResult(Exception):
    """Its message names the field and the rule, never the value."""


def read_results(step: Receiving, answer: Json, state: State) -> dict[str, Json]:
    """A step's answer by field. A function with one output may return it bare."""
    bare = len(step.sets) == 1 and not isinstance(answer, dict) and step.picks[step.sets[0].path] == _own(step.sets[0])
    found = {}
    for field in step.sets:
        keys = step.picks[field.path]
        dotted = dig(answer, [".".join(keys)])
        found[field] = answer if bare else dig(answer, keys) if dotted is None else dotted
    return checked(found, state, {})


def _own(field: Field) -> tuple[str, ...]:
    return tuple(field.name.split("."))


def checked(found: dict[Field, Json], state: State, beside: Values) -> dict[str, Json]:
    """`beside` holds the step's other results, for the fields' checks to read."""
    results = {}
    for field, value in found.items():
        rules = state.rules.get(field.path, field.loose)
        if unstated(value):
            if not (field.spec.optional or field.when or rules.default is not None or rules.default_from):
                raise UnfitResult(f"'{field.name}' is missing.")
            continue
        if not finite(value):
            raise UnfitResult(f"'{field.name}' is not finite.")
        results[field.path] = reading = read_result(state.wording, field, rules, value)
        if isinstance(reading, Unreadable):
            raise UnfitResult(f"'{field.name}' does not fit. {reading.message}")
    values = {**state.values, **beside, **results}
    for field in found:
        rules = state.rules.get(field.path, field.rules)
        if field.path in results and (flaw := state.failed_check(rules, values)):
            raise UnfitResult(f"'{field.name}' does not fit. {flaw.message}")
    return results
