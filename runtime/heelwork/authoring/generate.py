"""Writes a small set of dialogues that together take every branch which the explorer reached."""

from collections.abc import Collection, Hashable, Sequence
from itertools import islice

from heelwork.authoring.branches import Branch, branches
from heelwork.authoring.dialogues import Dialogue
from heelwork.authoring.explorer.moves import State
from heelwork.authoring.explorer.search import Exploration
from heelwork.authoring.transcript import as_dialogue, standing
from heelwork.flow.model import Flow

FILE = "generated.yaml"
_PREFACE = "# Generated: these record what the flow does, not what it should. Review, rename and keep them.\n"
_MAX_CHOICES = 100


def generate(flow: Flow, dialogues: Sequence[Dialogue] = (), covered: Collection[Branch] = ()) -> tuple[str, int]:
    """The text of a dialogue file for the branches not yet `covered`, and the number of dialogues in it."""
    explored, described = Exploration(flow, dialogues), branches(flow)
    wanted = [branch for branch in described if branch in explored.witnesses and branch not in covered]
    wanted.sort(key=lambda branch: len(explored.witnesses[branch].past))
    lacking, ends = set(wanted), list[State]()
    for branch in wanted:
        if branch in lacking:
            ends.append(_onward(explored, explored.witnesses[branch], lacking))
            lacking -= ends[-1].taken
    for end in list(ends):
        others = frozenset().union(*(each.taken for each in ends if each is not end))
        if end.taken.intersection(wanted) <= others:
            ends = [each for each in ends if each is not end]
    documents, names = [], {dialogue.name for dialogue in dialogues}
    for number, end in enumerate(ends, 1):
        others = frozenset().union(*(each.taken for each in ends if each is not end))
        own = next(branch for branch in reversed(wanted) if branch in end.taken and branch not in others)
        ((kind, where),) = standing(end.exchanges[-1].reply).items()
        name = f"{described[own].text.replace('`', '')}, and it {kind} {where}"
        name += f" ({number})" * (name in names)
        names.add(name)
        documents.append(as_dialogue(name, end.exchanges, end.host))
    return _PREFACE + "---\n".join(documents), len(documents)


def _onward(explored: Exploration, state: State, lacking: set[Branch]) -> State:
    """Goes on to an end, at each point by the move that takes the most of what is lacking."""
    visited: set[Hashable] = set()

    def worth(choice: State) -> tuple[int, bool]:
        gain = len(lacking & choice.taken - state.taken)
        return gain, choice.is_over or explored.key(choice) not in visited

    while not state.is_over:
        visited.add(explored.key(state))
        best = max(islice(explored.moves.after(state), _MAX_CHOICES), key=worth, default=None)
        if best is None or worth(best) == (0, False):
            return explored.finished(state)
        state = best
    return state
