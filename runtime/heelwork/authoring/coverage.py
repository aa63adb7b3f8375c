"""Which steps and branches of a flow its dialogues take."""

from collections.abc import Collection
from typing import NamedTuple

from heelwork.authoring.branches import Branch, Described, branches
from heelwork.flow.model import Flow


class Coverage(NamedTuple):
    flow: Flow
    counted: dict[Branch, Described]
    missed: dict[Branch, Described]

    @property
    def percent(self) -> float:
        return 100 * (1 - len(self.missed) / len(self.counted))

    def __str__(self) -> str:
        steps, missed_steps = (sum(each.kind == "step" for each in kind) for kind in (self.counted, self.missed))
        others, missed_others = len(self.counted) - steps, len(self.missed) - missed_steps
        lines = [f"{place}: not covered: {text}" for place, text in sorted(self.missed.values())]
        figures = f"{steps - missed_steps} of {steps} steps, {others - missed_others} of {others} branches"
        # Rounded down, so that 100% means all.
        return "\n".join([*lines, f"{self.flow.id}: {int(self.percent)}% covered ({figures})"])


def coverage(flow: Flow, taken: Collection[Branch]) -> Coverage:
    counted = branches(flow)
    return Coverage(flow, counted, {branch: each for branch, each in counted.items() if branch not in taken})
