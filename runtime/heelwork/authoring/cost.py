"""How many tool calls a flow takes, read from its graph."""

from typing import NamedTuple

from heelwork.flow.compiled import Flow
from heelwork.flow.model import Step
from heelwork.flow.step_kinds import End, Widget


class Calls(NamedTuple):
    fewest: int
    """`start` holds every answer. Each widget takes a call, and so does hearing of a decision or an event."""
    most: int
    """Each question takes a call of its own, and each list is as long as it may be."""


def calls_by_outcome(flow: Flow) -> dict[str, Calls]:
    """Bounds for a conversation without corrections, refusals or jumps back. Any condition may go either way."""
    shortest = flow.sized({})
    longest = flow.sized({each.path: each.rules.schema["maximum"] for each in flow.lists})
    fewest, most = _to_each_end(shortest, fewest=True), _to_each_end(longest, fewest=False)
    if most.keys() - fewest.keys():
        fewest = _to_each_end(flow, fewest=True) | fewest
    return {outcome: Calls(fewest.get(outcome, 1), calls) for outcome, calls in most.items()}


def calls_to_end(flow: Flow) -> Calls:
    """Over all outcomes."""
    every = calls_by_outcome(flow).values()
    return Calls(min((each.fewest for each in every), default=1), max((each.most for each in every), default=1))


def _to_each_end(flow: Flow, fewest: bool) -> dict[str, int]:
    best = min if fewest else max
    arrivals: dict[int, list[int]] = {0: [1]}
    ends: dict[str, int] = {}
    for step in flow.steps:
        if step.index not in arrivals:
            continue
        calls = best(arrivals[step.index])
        if step.when:
            arrivals.setdefault(step.after, []).append(calls)
        calls += _calls_at(flow, step, fewest)
        for index in [edge.target for edge in step.edges.values()] + [step.index + 1] * (step.falls_through):
            arrivals.setdefault(index, []).append(calls)
        if isinstance(step, End) or (step.role and "refused" not in step.edges):
            outcome = step.outcome if isinstance(step, End) else "refused"
            ends[outcome] = best(calls, ends.get(outcome, calls))
    return ends


def _calls_at(flow: Flow, step: Step, fewest: bool) -> int:
    if not step.pauses:
        return 0
    if isinstance(step, Widget):
        return 0 if fewest and any(field.when for field in step.sets) else 1
    if step.patience is not None:
        # One call may bring the news of several, so only the first of a run is certain to cost one.
        earlier = [each for each in flow.steps[: step.index] if each.patience is not None]
        return 0 if fewest and earlier else 1
    if fewest:
        return 0
    if step.asks[0].path in flow.another:
        count = flow.fields[flow.another[step.asks[0].path]].rules
        return int(count.schema["maximum"] - count.default)
    return sum(field.rules.default is None for field in step.asks)
