"""Steers conversations to the branches that no sample took, by playing them again with nearby values."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from heelwork.authoring.branches import Branch, of_variant
from heelwork.authoring.explorer.moves import Moves, Position
from heelwork.authoring.explorer.nearby import Changes, Nearby
from heelwork.authoring.transcript import Exchange
from heelwork.authoring.variants import judged, reached_checks
from heelwork.engine.effects import Done
from heelwork.engine.journal import Due
from heelwork.engine.walk import Walk
from heelwork.flow.expressions import UNDECIDED, Expression, Values
from heelwork.flow.model import Field, Step
from heelwork.flow.step_kinds import Receiving, Wait
from heelwork.payloads import Json

_MOST_SEARCHES = 8
"""For one expression."""
_MOST_MISSES = 10
"""In one search: conversations that were played again, and went another way than was meant."""


class Goal(NamedTuple):
    branch: Branch
    expression: Expression
    is_met: Callable[[Values], bool]


class Steering:
    def __init__(self, moves: Moves) -> None:
        self._moves = moves
        self._searched: dict[Hashable, set[Hashable]] = {}

    def from_(self, state: Position, lacking: set[Branch]) -> Iterator[Position]:
        """Conversations like this one that take some of the `lacking` branches, which then lack no more."""
        for walked in reversed(state.turn.walks):
            goals: dict[Expression, list[Goal]] = {}
            for goal in _goals(walked):
                if goal.branch in lacking and goal.expression.evaluate(walked.state.values) is not UNDECIDED:
                    goals.setdefault(goal.expression, []).append(goal)
            for expression, its_goals in goals.items():
                if self._is_worth_a_search(walked, its_goals[0]):
                    yield from self._search(state, Nearby(walked, [expression], _is_given), its_goals, lacking)

    def _is_worth_a_search(self, walked: Walk, goal: Goal) -> bool:
        """A search adds no item to a list, and sets nothing unset or locked. So each such shape gets its own."""
        read, state = walked.flow.behind(goal.expression.reads), walked.state
        shape = frozenset((path, state.values[path] is None, path in state.locked) for path in read)
        searched = self._searched.setdefault((goal.branch.owner, goal.expression.source), set())
        is_new = shape not in searched and len(searched) < _MOST_SEARCHES
        searched.add(shape)
        return is_new

    def _search(self, state: Position, nearby: Nearby, goals: list[Goal], lacking: set[Branch]) -> Iterator[Position]:
        misses = 0
        for changes, values in nearby.search():
            if any(goal.is_met(values) for goal in goals):
                if (steered := self._replayed(state, changes)) and steered.taken & lacking:
                    lacking -= steered.taken
                    yield steered
                else:
                    misses += 1
            if not (goals := [goal for goal in goals if goal.branch in lacking]) or misses > _MOST_MISSES:
                return

    def _replayed(self, state: Position, changes: Changes) -> Position | None:
        """The same turns with these values, up to a step that did not run before."""
        fields, now = state.walk.flow.fields, None
        host = state.host | {path: value for path, value in changes.items() if fields[path].origin == "host"}
        answers = {path: value for path, value in changes.items() if fields[path].origin == "answer"}
        for sent, exchange in zip(_with_answers(state.exchanges, answers), state.exchanges, strict=True):
            if now and isinstance(wait := now.walk.step, Wait) and "event" in sent:
                sent = sent | {"with": _with_results(wait, sent["with"], changes)}
            now = self._moves.play(now, sent) if now else self._moves.start(sent["start"], host)
            now = now and self._as_before(now, exchange, changes)
            if now is None or now.is_over or isinstance(now.moved, Due):
                break
        return now

    def _as_before(self, state: Position, before: Exchange, changes: Changes) -> Position:
        outcomes = {run.step: run.outcome for run in before.ran}
        while isinstance(due := state.moved, Due):
            step = due.effect.step
            if (outcome := Done({}) if step.is_implied else outcomes.get(step.id)) is None:
                break
            if isinstance(outcome, Done):
                outcome = Done(_with_results(step, outcome.answer, changes))
            state = self._moves.record(state, due, outcome)
        return state


def _is_given(field: Field) -> bool:
    return field.origin in ("answer", "result", "host")


def _with_answers(exchanges: tuple[Exchange, ...], answers: Changes) -> list[dict[str, Json]]:
    """An answer that no turn gave comes with the last."""
    turns = [dict(each.sent) for each in exchanges]
    calls = [(turn, action) for turn in turns for action in turn.keys() & {"start", "continue", "reset"}]
    for path, value in answers.items():
        turn, action = ([each for each in calls if path in each[0][each[1]]] or calls)[-1]
        turn[action] = turn[action] | {path: value}
    return turns


def _with_results(step: Receiving, answer: Mapping[str, Json], changes: Changes) -> dict[str, Json]:
    return {**answer, **{".".join(keys): changes[path] for path, keys in step.picks.items() if path in changes}}


def _goals(walked: Walk) -> Iterator[Goal]:
    for owner, variant in judged(walked):
        yield Goal(of_variant(owner, variant), variant.original, variant.differs)
    for step, _ in walked.trail:
        yield from _both_sides(step.when, partial(Branch, owner=step.name))
        yield from _without_choices(walked, step)
    for field in walked.flow.fields.values():
        branch = partial(Branch, owner=field.name, of_field=True)
        yield from _both_sides(field.when, branch)
        for index, case in enumerate(field.cases):
            yield from [_giving(branch("case", detail=index), case.when, True)] if case.when else []
        for check in reached_checks(walked, field):
            yield _giving(branch("check", detail=check.that.source), check.that, False)


def _both_sides(when: Expression | None, branch: Callable[..., Branch]) -> list[Goal]:
    return [_giving(branch("true"), when, True), _giving(branch("false"), when, False)] if when else []


def _without_choices(walked: Walk, step: Step) -> Iterator[Goal]:
    for field in step.asks if "empty" in step.edges else ():
        if (rules := walked.state.rules.get(field.path)) and rules.choices:
            yield _giving(Branch("edge", step.name, "empty"), rules.choices, [])


def _giving(branch: Branch, expression: Expression, result: Json) -> Goal:
    return Goal(branch, expression, lambda values: expression.evaluate(values) == result)
