"""The author's own answers and stubs make the most natural samples, and pass the strictest rules."""

from collections.abc import Iterator, Sequence

from heelwork.authoring.dialogues import Dialogue
from heelwork.authoring.script import TurnSpec
from heelwork.authoring.stubs import sequence
from heelwork.engine.input.updates import Updates
from heelwork.flow.model import Field
from heelwork.flow.paths import find
from heelwork.flow.step_kinds import Person, Receiving
from heelwork.payloads import Json


def seeds_of(dialogues: Sequence[Dialogue]) -> dict[str, list[Json]]:
    """By field name."""
    seeds: dict[str, list[Json]] = {}
    for dialogue in dialogues:
        for field, value in values_in(dialogue, [turn for turn in dialogue.turns if not (turn.rejected or turn.error)]):
            if field and value not in (None, [], *seeds.get(field.name, ())):
                seeds.setdefault(field.name, []).append(value)
    return seeds


def values_in(dialogue: Dialogue, turns: list[TurnSpec]) -> Iterator[tuple[Field | None, Json]]:
    yield from _answers(dialogue, turns)
    yield from _results(dialogue, turns)


def _answers(dialogue: Dialogue, turns: list[TurnSpec]) -> Iterator[tuple[Field | None, Json]]:
    updates = Updates(dialogue.flow, lambda *_, **__: None)
    for given in (dialogue.host, *(turn.start or turn.continue_ or turn.reset or {} for turn in turns)):
        updates.add_all(given.items())
    for path, pieces in updates.pieces.items():
        yield from ((updates.field(path), value) for keys, value in pieces if not keys)


def _results(dialogue: Dialogue, turns: list[TurnSpec]) -> Iterator[tuple[Field, Json]]:
    """What back ends, events and people give."""
    for step in dialogue.flow.steps:
        if isinstance(step, Receiving):
            answers = [*sequence(dialogue.stubs.get(step.name)), *(turn.payload for turn in turns)]
            yield from ((field, find(answer, step.picks[field.path])) for field in step.sets for answer in answers)
        elif isinstance(step, Person):
            yield from ((field, turn.record) for field in step.sets[1:] for turn in turns)
