"""Finds and loads a flow's dialogues. As with flows, every fault is reported at once."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from heelwork.authoring.script import VERBS, WITH_A_CALL, DialogueSpec, TurnSpec
from heelwork.authoring.stubs import REAL, outcome_of, sequence
from heelwork.engine.call import ACTIONS
from heelwork.engine.effects import Failed
from heelwork.engine.input.updates import split
from heelwork.flow.compiled import Flow
from heelwork.flow.document import Map, Seq, read_documents
from heelwork.flow.faults import Faults, FlowError, Place, unknown
from heelwork.flow.load import FLOW_FILE
from heelwork.flow.parse import validate
from heelwork.flow.paths import without_item
from heelwork.flow.spec import Spec
from heelwork.payloads import Json

FOLDER = "dialogues"
SUFFIXES = (".yaml", ".yml")
USUAL_TIME = "2026-06-01T12:00"
_GOES_WITH = dict.fromkeys(WITH_A_CALL, ACTIONS) | {
    "pause": ("continue", "reset", "decide"),
    "record": ("decide",),
    "role": ("decide",),
    "with": ("event",),
}


@dataclass(frozen=True)
class Dialogue:
    """With all that it has from its openings."""

    flow: Flow
    name: str
    place: Place
    turns: list[TurnSpec]
    stubs: dict[str, Json]
    host: dict[str, Json]
    now: str
    real: bool
    demonstrates: list[str]


def folder_of(path: Path) -> Path | None:
    """The flow's folder, for a path in its dialogues."""
    parents = (each.parent for each in (path, *path.parents, *path.resolve().parents) if each.name == FOLDER)
    return next((folder for folder in parents if (folder / FLOW_FILE).is_file()), None)


def timestamp(now: str, flow: Flow) -> float:
    """Raises ValueError unless it is an ISO date, with or without a time. Empty is the usual time."""
    now = now or USUAL_TIME
    moment = datetime.fromisoformat(now if len(now) > len("2026-06-01") else f"{now}T12:00")
    if not 1970 < moment.year < 9000:
        raise ValueError(now)
    return (moment if moment.tzinfo else moment.replace(tzinfo=flow.zone)).timestamp()


def load_dialogues(flow: Flow) -> list[Dialogue]:
    """Raises FlowError."""
    faults = Faults()
    specs: dict[str, DialogueSpec] = {}
    for file in sorted(file for file in (flow.folder / FOLDER).rglob("*") if file.suffix.lower() in SUFFIXES):
        try:
            documents = read_documents(file)
        except FlowError as error:
            faults += error.faults
            continue
        for spec in filter(None, (_parse(document, Place(file, 1), faults) for document in documents)):
            _check(spec, flow, faults)
            if (first := specs.setdefault(spec.name, spec)) is not spec:
                faults.add(spec.at(), f"'{spec.name}' is also the name at {first.at()}: rename one")
    dialogues = [_joined(flow, _lineage(spec, specs, faults)) for spec in specs.values() if spec.dialogue]
    for dialogue in dialogues if not faults else ():
        if not dialogue.turns or dialogue.turns[0].verb not in ("start", "say"):
            faults.add(dialogue.place, "a dialogue's first turn is `start`: add it, or name an opening with `after`")
    faults.check()
    return dialogues


def _parse(node: Json, place: Place, faults: Faults) -> DialogueSpec | None:
    turns = node.get("turns") if isinstance(node, Map) else None
    if isinstance(turns, Seq):
        turns = [turn for index, each in enumerate(turns) if (turn := _turn(each, turns.places[index], faults))]
    spec = validate(DialogueSpec, node, place, faults, turns=turns)
    if spec and bool(spec.dialogue) == bool(spec.opening):
        faults.add(spec.at(), "name it with either `dialogue: NAME` or `opening: NAME`")
        return None
    return spec


def _turn(node: Json, place: Place, faults: Faults) -> TurnSpec | None:
    turn = validate(TurnSpec, node, place, faults)
    if turn is None:
        return None
    if (sum(verb in node for verb in VERBS) or "later" in node) != 1:
        faults.add(place, f"a turn does exactly one of: {', '.join(VERBS)}; or it only lets time pass, with later")
        return None
    for key, value in node.items():
        if key in _GOES_WITH and turn.verb not in _GOES_WITH[key]:
            faults.add(turn.at(key), f"'{key}' goes with {' or '.join(_GOES_WITH[key])}, not with {turn.verb}")
        elif value is None and key not in ACTIONS:
            faults.add(turn.at(key), f"'{key}' has no value: give one ([] or {{}} for none), or remove it")
    return turn


def _check(spec: DialogueSpec, flow: Flow, faults: Faults) -> None:
    """A misspelt name must not pass for a value that is unset, or for a stub that was not needed."""
    for index, capability in enumerate(spec.demonstrates):
        if capability not in flow.spec.capabilities:
            faults.add(spec.at("demonstrates", index), unknown("capability", capability, flow.spec.capabilities))
    try:
        timestamp(spec.now or "", flow)
    except ValueError:
        faults.add(spec.at("now"), f"'{spec.now}' is not an ISO date: write it like {USUAL_TIME[:10]} or {USUAL_TIME}")
    _check_paths(spec, "host", spec.host, flow, faults)
    _check_stubs(spec, flow, faults)
    for turn in spec.turns:
        _check_paths(turn, "state", turn.state or {}, flow, faults)
        _check_stubs(turn, flow, faults)


def _check_paths(spec: Spec, key: str, values: dict[str, Json], flow: Flow, faults: Faults) -> None:
    for name in values:
        path = re.sub(r"\.[0-9]+(?=\.|$)", ".0", ".".join(split(name)), count=1)
        within = any(path.startswith(f"{each.path}.") for each in flow.fields.values() if each.origin != "list")
        if not (path in flow.fields or path in flow.groups or within):
            faults.add(spec.at(key, name), unknown("path", name, flow.fields))


def _check_stubs(spec: DialogueSpec | TurnSpec, flow: Flow, faults: Faults) -> None:
    actions = {step.name: step for step in flow.actions}
    for name, stubs in spec.stubs.items():
        step = actions.get(without_item(name))
        if step is None:
            faults.add(spec.at("stubs", name), unknown("step", name, actions))
        elif stubs == []:
            faults.add(spec.at("stubs", name), "a list is a sequence of stubs: for an empty answer, {$returns: []}")
        for index, stub in enumerate(sequence(stubs) if step else ()):
            try:
                outcome = None if stub == REAL else outcome_of(stub)
                if isinstance(outcome, Failed) and outcome.status and step not in flow.requests:
                    raise ValueError("a function has no HTTP status: it fails with timeout, error or unavailable")
            except ValueError as error:
                faults.add(spec.at("stubs", name, index), str(error))


def _lineage(spec: DialogueSpec, specs: dict[str, DialogueSpec], faults: Faults) -> list[DialogueSpec]:
    lineage = [spec]
    while name := lineage[0].after:
        if name not in specs or any(each.name == name for each in lineage):
            problem = "these openings form a cycle: remove one" if name in specs else unknown("opening", name, specs)
            faults.add(lineage[0].at("after"), problem)
            break
        lineage.insert(0, specs[name])
    return lineage


def _joined(flow: Flow, lineage: list[DialogueSpec]) -> Dialogue:
    own = lineage[-1]
    return Dialogue(
        flow,
        own.name,
        own.at(),
        turns=[turn for spec in lineage for turn in spec.turns],
        stubs={name: stub for spec in lineage for name, stub in spec.stubs.items()},
        host={name: value for spec in lineage for name, value in spec.host.items()},
        now=next((spec.now for spec in reversed(lineage) if spec.now), ""),
        real=next((spec.real for spec in reversed(lineage) if spec.real is not None), False),
        demonstrates=own.demonstrates,
    )
