"""Plays dialogues, and says how each went."""

import textwrap
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from heelwork.authoring.branches import Branch, taken
from heelwork.authoring.conversation import Conversation, Talk, Unplayable
from heelwork.authoring.dialogues import Dialogue, folder_of, load_dialogues
from heelwork.authoring.expectations import Mismatch, mismatches
from heelwork.authoring.script import TurnSpec
from heelwork.authoring.transcript import Exchange, as_turns
from heelwork.flow.compiled import Flow
from heelwork.flow.faults import Faults, FlowError, Place
from heelwork.flow.load import load_flows


@dataclass
class Played:
    dialogue: Dialogue
    failure: str = ""
    """With its place, expected beside actual, and the transcript so far."""
    skipped: str = ""
    seconds: float = 0
    taken: set[Branch] = field(default_factory=set)
    exchanges: Sequence[Exchange] = ()


def collect(paths: Iterable[Path]) -> dict[Flow, list[Dialogue]]:
    """A path names flows, or a file or folder in one's dialogues. Raises FlowError."""
    paths = list(paths)
    parts = {path: folder for path in paths if (folder := folder_of(path))}
    faults, found = Faults(), {}
    for path in (path for path in parts if not path.exists()):
        faults.add(Place(path), "there is no such file or folder")
    for flow in load_flows(*(parts.get(path, path) for path in paths)):
        only = [path.resolve() for path, folder in parts.items() if folder.resolve() == flow.folder.resolve()]
        try:
            found[flow] = [
                dialogue
                for dialogue in load_dialogues(flow)
                if not only or any(map(dialogue.place.file.resolve().is_relative_to, only))
            ]
        except FlowError as error:
            faults += error.faults
    faults.check()
    return found


def play(dialogue: Dialogue) -> Played:
    began = time.perf_counter()
    failure = ""
    with closing(_conversation(dialogue)) as talk:
        for turn in _turns(dialogue, talk):
            if failure := play_turn(dialogue, turn, talk):
                failure += "".join(f"\n  log: {record.getMessage()}" for record in talk.log.buffer)
                break
    went = {branch for walked in talk.walks for branch in taken(walked)}
    return Played(dialogue, failure, seconds=time.perf_counter() - began, taken=went, exchanges=talk.exchanges)


def passes(dialogue: Dialogue) -> bool:
    """Quicker than `play`, since it neither says why nor notes the branches."""
    with closing(_conversation(dialogue)) as talk, suppress(Unplayable):
        return not any(any(mismatches(turn, talk.play(turn.sent), talk)) for turn in _turns(dialogue, talk))
    return False


def _conversation(dialogue: Dialogue) -> Conversation:
    return Conversation(dialogue.flow, dialogue.stubs, host=dialogue.host, now=dialogue.now, real=dialogue.real)


def _turns(dialogue: Dialogue, talk: Conversation) -> Iterator[TurnSpec]:
    """Each once its stubs are in place and its time has come."""
    for turn in dialogue.turns:
        talk.stub(turn.stubs)
        talk.wait(turn.later or 0)
        yield turn


def play_turn(dialogue: Dialogue, turn: TurnSpec, talk: Talk) -> str:
    """The failure, if there is one."""
    try:
        problems = [_explain(turn, each) for each in mismatches(turn, talk.play(turn.sent), talk)]
    except Unplayable as error:
        problems = [(turn.at(), str(error))]
    if not problems:
        return ""
    lines = [f"{place}: {problem}" for place, problem in problems]
    lines.append(f'  in "{dialogue.name}"' + (", which went:" if talk.exchanges else ""))
    return "\n".join([*lines, textwrap.indent(as_turns(talk.exchanges), "  ") if talk.exchanges else ""]).rstrip()


def _explain(turn: TurnSpec, mismatch: Mismatch) -> tuple[Place, str]:
    actual = mismatch.actual.replace("\n", "\n" + " " * len("    expected: "))
    subject = " ".join(mismatch.keys) or "the reply"
    return turn.at(*mismatch.keys), f"{subject}\n    expected: {mismatch.expected}\n    actual:   {actual}"


def summary(flow: Flow, played: Sequence[Played]) -> str:
    failures = [f"{each.failure}\n" for each in played if each.failure]
    skips = [f"{each.dialogue.place}: skipped: {each.skipped}" for each in played if each.skipped]
    counts = {"passed": len(played) - len(failures) - len(skips), "failed": len(failures), "skipped": len(skips)}
    totals = ", ".join(f"{count} {word}" for word, count in counts.items() if count) or "no dialogues"
    return "\n".join([*failures, *skips, f"{flow.id}: {totals}"])
