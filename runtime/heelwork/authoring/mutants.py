"""`heelwork test --mutate`: plays a flow's dialogues against each small change to it, until one of them fails."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from heelwork.authoring.dialogues import Dialogue
from heelwork.authoring.mutations import Mutation, mutations
from heelwork.authoring.runner import Played, passes
from heelwork.authoring.transcript import stubs_of
from heelwork.flow.build import FindFunction, build
from heelwork.flow.compiled import Flow
from heelwork.flow.faults import Faults
from heelwork.flow.load import Actions
from heelwork.flow.paths import without_item
from heelwork.payloads import Json

_FAILS = {"$fails": "error"}


class Score(NamedTuple):
    flow: Flow
    tried: int
    """The changes with which the flow still loads."""
    missed: list[Mutation]

    @property
    def percent(self) -> float:
        return 100 * (1 - len(self.missed) / self.tried) if self.tried else 100

    def __str__(self) -> str:
        lines = [f"{each.place}: not noticed: {each.text}" for each in self.missed]
        figures = f"{self.tried - len(self.missed)} of {self.tried}"
        return "\n".join([*lines, f"{self.flow.id}: {int(self.percent)}% of changes noticed ({figures})"])


def score(flow: Flow, played: Sequence[Played]) -> Score:
    dialogues = [_without_side_effects(each) for each in played if not each.failure]
    find_function, tried, missed = Actions(Faults()).find, 0, []
    with _quiet():
        # One that fails without its side effects would seem to notice everything.
        dialogues = [dialogue for dialogue in dialogues if passes(dialogue)]
        for mutation in mutations(flow.spec):
            with mutation.made():
                if mutant := _rebuilt(flow, find_function):
                    tried += 1
                    missed += [] if _is_noticed(mutant, dialogues) else [mutation]
    return Score(flow, tried, missed)


def _without_side_effects(played: Played) -> Dialogue:
    """No back end may get what a broken flow sends, so each side effect answers as it did for the sound one."""
    dialogue, recorded = played.dialogue, stubs_of(played.exchanges)
    # One that never ran then fails now, which the dialogue notices.
    effects = {step.name: recorded.get(step.name, _FAILS) for step in dialogue.flow.actions if step.has_effect}

    def others(stubs: dict[str, Json]) -> dict[str, Json]:
        return {name: stub for name, stub in stubs.items() if without_item(name) not in effects}

    turns = [turn.model_copy(update={"stubs": others(turn.stubs)}) for turn in dialogue.turns]
    return replace(dialogue, stubs=others(dialogue.stubs) | effects, turns=turns)


def _rebuilt(flow: Flow, find_function: FindFunction) -> Flow | None:
    faults = Faults()
    facts = {name: getattr(flow, name) for name in ("folder", "zone", "languages", "version", "code")}
    mutant = build(flow.spec, find_function, faults, **facts)
    return None if faults else mutant


def _is_noticed(mutant: Flow, dialogues: list[Dialogue]) -> bool:
    """The dialogue that fails goes first, since the next change is on a line nearby."""
    for index, dialogue in enumerate(dialogues):
        if not passes(replace(dialogue, flow=mutant)):
            dialogues.insert(0, dialogues.pop(index))
            return True
    return False


@contextmanager
def _quiet() -> Iterator[None]:
    """Mutants make functions raise, which is no news."""
    logging.disable()
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
