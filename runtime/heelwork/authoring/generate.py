"""Writes a small set of dialogues that together take every branch which the explorer reached, and try each limit."""

from collections.abc import Collection, Hashable, Sequence, Set
from itertools import islice

from heelwork.authoring.branches import Branch, branches
from heelwork.authoring.dialogues import Dialogue
from heelwork.authoring.explorer.moves import Position
from heelwork.authoring.explorer.search import Exploration
from heelwork.authoring.probes import probed
from heelwork.authoring.recording import Recording, Script, record
from heelwork.authoring.stubs import is_computation, sequence
from heelwork.authoring.transcript import Exchange, standing, stubs_of
from heelwork.engine.effects import Done
from heelwork.flow.compiled import Flow
from heelwork.payloads import Json

FILE = "generated.yaml"
_PREFACE = "# Generated: these record what the flow does, not what it should. Review, rename and keep them.\n"
_MAX_CHOICES = 100


def generate(flow: Flow, dialogues: Sequence[Dialogue] = (), covered: Collection[Branch] = ()) -> tuple[str, int]:
    """The text of a dialogue file for what the `dialogues`, which take the `covered` branches, leave out.

    With it comes the number of dialogues in it.
    """
    explored, described = Exploration(flow, dialogues, boundaries=True), branches(flow, boundaries=True)
    reached = [branch for branch in described if branch in explored.witnesses]
    reached.sort(key=lambda branch: len(explored.witnesses[branch].past))
    wanted = [branch for branch in reached if branch not in covered]
    ends = _covering(explored, wanted)
    spare = stubs_of([each for state in explored.witnesses.values() for each in _successes(explored.finished(state))])
    spare = {name: sequence(stub)[0] for name, stub in spare.items()}
    bases, documents = list[Recording](), list[tuple[str, Recording, int]]()
    for end in ends:
        own = _taken_only_by(end, ends, wanted)
        bases.append(_recorded(flow, end, spare, end.taken.intersection(wanted)))
        ((kind, where),) = standing(end.exchanges[-1].reply).items()
        main = max(reversed(own), key=lambda branch: branch.kind not in ("boundary", "uses"))
        text = f"{main.owner} is at a limit" if main.kind == "boundary" else described[main].text
        documents.append((f"{text.replace('`', '')}, and it {kind} {where}", bases[-1], 0))
    bases += [
        _recorded(flow, end, spare, set()) for end in _covering(explored, [*filter(covered.__contains__, reached)])
    ]
    documents += probed(flow, bases, dialogues)
    names, texts = {dialogue.name for dialogue in dialogues}, []
    for number, (name, recorded, preamble) in enumerate(documents, 1):
        names.add(unique := name + f" ({number})" * (name in names))
        texts.append(recorded.as_dialogue(unique, preamble))
    return _PREFACE + "---\n".join(texts), len(texts)


def _successes(state: Position) -> list[Exchange]:
    return [each for each in state.exchanges if each.ran and all(isinstance(run.outcome, Done) for run in each.ran)]


def _recorded(flow: Flow, end: Position, spare: dict[str, Json], needed: Set[Branch]) -> Recording:
    """A pure function really runs, unless the conversation needs the answer that was made up for it.

    The `spare` stubs are for steps that only a probe reaches.
    """
    script = Script.of(end.exchanges, end.host)
    best = record(flow, script._replace(stubs=spare | script.stubs))
    way = [each.seen() for each in best.exchanges]
    for name in dict.fromkeys(step.name for step in flow.actions if is_computation(step)):
        trial = record(flow, best.script._replace(real=best.script.real | {name}))
        if [each.seen() for each in trial.exchanges] == way and needed & best.taken <= trial.taken:
            best = trial
    return best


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
