"""Writes a small set of dialogues that together take every branch which the explorer reached."""

from collections.abc import Collection, Hashable, Sequence
from itertools import islice

from heelwork.authoring.branches import Branch, branches
from heelwork.authoring.dialogues import Dialogue
from heelwork.authoring.explorer.moves import Position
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
    ends = _covering(explored, wanted)
    documents, names = [], {dialogue.name for dialogue in dialogues}
    for number, end in enumerate(ends, 1):
        own = _taken_only_by(end, ends, wanted)[-1]
        ((kind, where),) = standing(end.exchanges[-1].reply).items()
        name = f"{described[own].text.replace('`', '')}, and it {kind} {where}"
        name += f" ({number})" * (name in names)
        names.add(name)
        documents.append(as_dialogue(name, end.exchanges, end.host))
    return _PREFACE + "---\n".join(documents), len(documents)


def _covering(explored: Exploration, wanted: list[Branch]) -> list[Position]:
    """The ends of dialogues that together take the wanted branches, and of which none can be spared."""
    lacking, ends = set(wanted), list[Position]()
    for branch in wanted:
        if branch in lacking:
            ends.append(_onward(explored, explored.witnesses[branch], lacking))
            lacking -= ends[-1].taken
    for end in list(ends):
        if not _taken_only_by(end, ends, wanted):
            ends = [each for each in ends if each is not end]
    return ends


def _taken_only_by(end: Position, ends: list[Position], wanted: list[Branch]) -> list[Branch]:
    own = end.taken.difference(*(each.taken for each in ends if each is not end))
    return [branch for branch in wanted if branch in own]


def _onward(explored: Exploration, state: Position, lacking: set[Branch]) -> Position:
    """Goes on to an end, at each point by the move that takes the most of what is lacking."""
    visited: set[Hashable] = set()

    def worth(choice: Position) -> tuple[int, bool]:
        gain = len(lacking & choice.taken - state.taken)
        return gain, choice.is_over or explored.key(choice) not in visited

    while not state.is_over:
        visited.add(explored.key(state))
        best = max(islice(explored.moves.after(state), _MAX_CHOICES), key=worth, default=None)
        if best is None or worth(best) == (0, False):
            return explored.finished(state)
        state = best
    return state
