"""Which steps and branches of a flow its dialogues take."""

from collections.abc import Sequence
from typing import NamedTuple

from heelwork.authoring.branches import Branch, Described, branches
from heelwork.authoring.explorer.search import Exploration
from heelwork.authoring.runner import Played
from heelwork.flow.compiled import Flow

_OTHERWISE = ("false", "again", "check", "max", "operand")


class Coverage(NamedTuple):
    flow: Flow
    counted: dict[Branch, Described]
    missed: dict[Branch, Described]

    @property
    def percent(self) -> float:
        return 100 * (len(self.counted) - len(self.missed)) / len(self.counted)

    def __str__(self) -> str:
        steps, missed_steps = (sum(each.kind == "step" for each in kind) for kind in (self.counted, self.missed))
        others, missed_others = len(self.counted) - steps, len(self.missed) - missed_steps
        lines = [f"{place}: not covered: {text}" for place, text in sorted(self.missed.values())]
        figures = f"{steps - missed_steps} of {steps} steps, {others - missed_others} of {others} branches"
        # Rounded down, so that 100% means all.
        return "\n".join([*lines, f"{self.flow.id}: {int(self.percent)}% covered ({figures})"])


def coverage(flow: Flow, played: Sequence[Played]) -> Coverage:
    """The other side of a condition, or an operand, does not count where the explorer proves that nothing can take it.

    Nor does any part of a sub-flow that this use of it cannot reach.
    """
    counted, taken = branches(flow), covered_by(played)
    if doubtful := [branch for branch in counted if branch not in taken and _may_be_moot(flow, branch)]:
        explored = Exploration(flow, [each.dialogue for each in played])
        for branch in filter(explored.is_impossible, doubtful):
            del counted[branch]
    return Coverage(flow, counted, {branch: each for branch, each in counted.items() if branch not in taken})


def _may_be_moot(flow: Flow, branch: Branch) -> bool:
    owners = flow.fields.values() if branch.of_field else flow.steps
    return branch.kind in _OTHERWISE or any(each.namespace.flow for each in owners if each.name == branch.owner)


def covered_by(played: Sequence[Played]) -> set[Branch]:
    return {branch for each in played if not each.failure for branch in each.taken}
