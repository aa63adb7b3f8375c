"""`heelwork check --against`: what a new version of a flow does to the sessions that an old one has paused."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from heelwork.authoring.check import Finding
from heelwork.authoring.dialogues import Dialogue
from heelwork.authoring.explorer.moves import Moves, Position
from heelwork.authoring.explorer.search import Exploration
from heelwork.authoring.narrowing import narrowed
from heelwork.engine.effects import Done, Outcome
from heelwork.engine.journal import Due
from heelwork.engine.walk import Walk
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import Step
from heelwork.flow.paths import without_item
from heelwork.flow.step_kinds import Wait

_MOST_MOVES = 100
_HARMFUL = ("stranded", "sent again")
_UNFIT = {"host": "stranded if its host's value no longer fits", "result": "left with a result that may no longer fit"}
_UNFIT_EVENT = "stranded if its event no longer fits"

Effect = tuple[str, str]
"""What happens, and to what."""


def compare(old: Flow, new: Flow, old_dialogues: Sequence[Dialogue], dialogues: Sequence[Dialogue]) -> list[Finding]:
    """Resumes each kind of paused session under the new version. What does harm is a warning."""
    if old.version == new.version:
        return []
    moves = Moves.of(new, dialogues)
    found: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for paused in Exploration(old, old_dialogues).pauses:
        if (step := paused.walk.step) and not paused.is_over:
            by_rules = (effect for rule in (_lost, _unfit, _awaited) for effect in rule(paused.walk, new))
            for kind, subject in (*by_rules, *_resumed(paused, step, moves)):
                found[step.name, kind][subject] = None
    places = {name: step.place for step in new.steps for name in (*step.was, step.name)}
    return [
        Finding(
            places.get(at, new.spec.at()),
            f"a session paused at '{at}' is {kind}: {', '.join(each)}",
            kind.startswith(_HARMFUL),
        )
        for (at, kind), each in found.items()
    ]


def _lost(old: Walk, new: Flow) -> Iterator[Effect]:
    known = {name for field in new.fields.values() for name in (field.name, *field.was)}
    for field in map(old.flow.fields.__getitem__, old.state.answers.keys() & old.flow.fields.keys()):
        if field.name not in known:
            yield "left without an answer, which a `was` would keep", field.name


def _unfit(old: Walk, new: Flow) -> Iterator[Effect]:
    """Read from the rules, since the few answers that were explored may all fit where a real one does not."""
    heirs = {name: field for field in new.fields.values() for name in (*field.was, field.name) if not field.value}
    for path, field in old.flow.fields.items():
        is_open = path not in old.state.locked and old.state.values[path] not in (None, UNDECIDED)
        if is_open and (heir := heirs.get(field.name)) and (keys := narrowed(field, heir, old.flow, new)):
            yield (
                _UNFIT.get(heir.origin, "asked again if its answer no longer fits"),
                f"{heir.name} ({', '.join(keys)})",
            )


def _awaited(old: Walk, new: Flow) -> Iterator[Effect]:
    """The other system does not know of the new version, so it sends its event as before."""
    heirs = (wait for wait in new.waits if isinstance(old.step, Wait) and wait.event == old.step.event)
    known = {field.name: field for field in old.step.sets} if old.step else {}
    for heir in (field for wait in heirs for field in wait.sets):
        field = next((known[name] for name in (heir.name, *heir.was) if name in known), None)
        if keys := narrowed(field, heir, old.flow, new) if field else ["new"] * heir.is_required:
            yield _UNFIT_EVENT, f"{heir.name} ({', '.join(keys)})"


def _resumed(paused: Position, step: Step, moves: Moves) -> Iterator[Effect]:
    """Follows it until it is back where it was, or past that."""
    state = moves.play(paused, {"continue": {}})
    outcomes = {without_item(run.step): run.outcome for exchange in paused.exchanges for run in exchange.ran}
    for _ in range(_MOST_MOVES):
        if state is None or state.is_over or not (here := state.walk.step):
            break
        is_behind, onward = _is_before(state.walk, step.name), None
        if isinstance(state.moved, Due):
            before = _outcome_of(here, outcomes)
            yield from _run(here, has_run=before is not None, is_behind=is_behind)
            onward = moves.record(state, state.moved, before) if isinstance(before, Done) else None
        else:
            yield from _asked(paused.walk, state.walk, is_behind=is_behind)
            if not is_behind:
                return
        state = onward if onward and not onward.turn.failure else next(moves.after(state), None)
    yield from _stranded(state)


def _is_before(walked: Walk, name: str) -> bool:
    """Whether the step that has, or had, this name is still to come."""
    assert walked.step
    indexes = [step.index for step in walked.flow.steps if name in (step.name, *step.was)]
    return bool(indexes) and walked.step.index not in indexes and walked.step.index < indexes[-1]


def _outcome_of(step: Step, outcomes: dict[str, Outcome]) -> Outcome | None:
    return next((outcomes[name] for name in (step.name, *step.was) if name in outcomes), None)


def _stranded(state: Position | None) -> Iterator[Effect]:
    if state and (failure := state.turn.failure) and failure.code == "flow_failed":
        yield "stranded", failure.message


def _run(step: Step, *, has_run: bool, is_behind: bool) -> Iterator[Effect]:
    if has_run:
        yield "sent again" if step.has_effect else "priced again, or looked up again", step.name
    elif is_behind and step.has_effect:
        yield "sent a new side effect", step.name


def _asked(old: Walk, new: Walk, *, is_behind: bool) -> Iterator[Effect]:
    assert new.step
    if isinstance(new.step, Wait):
        if isinstance(old.step, Wait) and all(wait.event != old.step.event for wait in new.flow.waits):
            yield "stranded", f"it now waits for '{new.step.event}', and '{old.step.event}' is what will come"
        return
    had = {field.name for path, field in old.flow.fields.items() if old.state.values[path] not in (None, UNDECIDED)}
    for field in new.questions() or new.step.sets[:1]:
        if not had.isdisjoint((field.name, *field.was)):
            yield "asked again", field.name
        elif is_behind:
            yield "asked a new question first", field.name
