"""`heelwork check`: what is wrong with a flow that loads, and how far that could be established."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from heelwork.authoring.branches import Branch, Described, branches
from heelwork.authoring.catalogues import translation_faults
from heelwork.authoring.dialogues import Dialogue
from heelwork.authoring.explorer.moves import Position
from heelwork.authoring.explorer.search import Exploration
from heelwork.authoring.transcript import as_dialogue
from heelwork.flow.compiled import Flow
from heelwork.flow.faults import Place
from heelwork.flow.model import Step
from heelwork.flow.paths import without_item


class Finding(NamedTuple):
    place: Place
    message: str
    is_warning: bool = True
    """A note says what was proved or left open. It fails nothing."""
    dialogue: str = ""
    """The shortest that shows it."""

    def __str__(self) -> str:
        line = f"{self.place}: {'warning' if self.is_warning else 'note'}: {self.message}"
        return f"{line}\n{textwrap.indent(self.dialogue, '    ')}".rstrip()


class Report(NamedTuple):
    flow: Flow
    findings: list[Finding]
    verdict: str

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_warning]

    def __str__(self) -> str:
        count = len(self.warnings)
        summary = f"{self.flow.id}: {count or 'no'} warning{'s' * (count != 1)}; {self.verdict}"
        return "\n".join([*map(str, self.findings), summary])


def check(flow: Flow, dialogues: Sequence[Dialogue] = ()) -> Report:
    explored = Exploration(flow, dialogues)
    findings = [
        *(Finding(*fault, dialogue=_showing(explored, state)) for fault, state in explored.faults.items()),
        *_never_taken(explored),
        *_left_open(explored),
        *_left_behind(explored),
        *(Finding(*fault) for fault in translation_faults(flow)),
        *_undemonstrated(flow, dialogues),
        *_proved(flow),
    ]
    states = f"{explored.states} state{'s' * (explored.states != 1)}"
    if explored.is_cut_short:
        verdict = f"exploring was cut short at {states}, so this is no proof"
    elif explored.domains.opaque or not all(map(explored.proves, explored.cones.all)):
        verdict = f"explored {states}, some values by sample only, so this is no proof"
    else:
        verdict = f"explored every path, in {states}"
    unique = {(finding.place, finding.message): finding for finding in findings}
    return Report(flow, sorted(unique.values(), key=lambda each: (not each.is_warning, each.place)), verdict)


def _showing(explored: Exploration, state: Position | None) -> str:
    if state is None:
        return ""
    return as_dialogue("The shortest way there", explored.finished(state).exchanges, state.host)


def _never_taken(explored: Exploration) -> Iterator[Finding]:
    """A condition that is never false is merely needless, so it is not reported."""
    flow, seen = explored.flow, explored.witnesses
    steps = {step.name: step for step in flow.steps}
    for branch, described in branches(flow).items():
        step = None if branch.of_field else steps[branch.owner]
        # One use of a sub-flow need not take all its ways: its own check looks at those.
        is_foreign = (step or explored.domains.fields[branch.owner]).namespace.flow
        if branch in seen or (is_foreign and described.place.file != flow.spec.at().file):
            continue
        message = _of_step(branch, step, explored) if step else _of_field(branch, described, explored)
        if message and explored.is_impossible(branch):
            witness = _nearest(explored, step) if step else _where_decided(explored, branch)
            yield Finding(described.place, message, dialogue=_showing(explored, witness))
        elif message:
            yield Finding(
                described.place, f"no way was found in which {described.text}, though there may be one", False
            )


def _where_decided(explored: Exploration, branch: Branch) -> Position | None:
    """The shortest way to where the field's condition or case went another way."""
    rivals = (each for each in explored.witnesses if each.of_field and each.owner == branch.owner)
    return next((explored.witnesses[each] for each in rivals if each.kind in ("false", branch.kind)), None)


def _of_field(branch: Branch, described: Described, explored: Exploration) -> str:
    field = explored.domains.fields[branch.owner]
    if branch.kind == "true" and field.when:
        return f"`{field.when.source}` is never true, so {field.name} never applies"
    never_applies = field.when and Branch("true", field.name, of_field=True) not in explored.witnesses
    if branch.kind == "case" and not never_applies:
        return described.text.removesuffix("applies") + "never applies"
    return ""


def _of_step(branch: Branch, step: Step, explored: Exploration) -> str:
    if branch.kind == "true" and step.when and _is_met(step, explored):
        return f"`{step.when.source}` is never true here, so the step is never taken"
    if branch.kind == "edge" and Branch("step", branch.owner) in explored.witnesses:
        why = ": a `once` step that may have had its effect takes no edge" if getattr(step, "once", False) else ""
        return f"'{branch.owner}' never takes its `{branch.detail}` edge{why}"
    # Of several unreachable steps in a row, the first says it all.
    before = explored.flow.steps[step.index - 1]
    is_first = step.index > 0 and (
        Branch("step", before.name) in explored.witnesses or (_is_met(before, explored) and before.after == step.index)
    )
    if branch.kind == "step" and not _is_met(step, explored) and is_first:
        return f"step '{branch.owner}' is unreachable"
    return ""


def _is_met(step: Step, explored: Exploration) -> bool:
    return any(Branch(kind, step.name) in explored.witnesses for kind in ("step", "false"))


def _nearest(explored: Exploration, step: Step) -> Position | None:
    """The shortest way to this step, or to the last one before it that can be reached."""
    for each in explored.flow.steps[step.index :: -1]:
        for kind in ("step", "false"):
            if state := explored.witnesses.get(Branch(kind, each.name)):
                return state
    return None


def _left_open(explored: Exploration) -> Iterator[Finding]:
    for atom in explored.domains.opaque:
        yield Finding(atom.place, f"`{atom.source}` is opaque: it was tried with sample values only", False)
    for name in sorted(explored.domains.inexact.difference(*(atom.names for atom in explored.domains.opaque))):
        yield Finding(explored.domains.fields[name].spec.at(), f"{name} was tried with sample values only", False)
    for name, rule in explored.unmet.items():
        fix = "give a list that does in a dialogue"
        yield Finding(rule.message.place, f"no sample of {name} meets `{rule.that.source}`: {fix}", False)
    for step in explored.stuck.values():
        fix = "give its fields `examples`, or answer them in a dialogue"
        yield Finding(step.place, f"on some path, no sample value got past '{step.name}': {fix}", False)


def _left_behind(explored: Exploration) -> Iterator[Finding]:
    """A note, since a saved draft or a text message needs no undoing, and only the author knows which this is."""
    for name, step in explored.cancellable_after.items():
        fix = "if it must be undone, lead `exits: {cancel: STEP}` to a step that does"
        yield Finding(step.place, f"a cancel would leave the side effect of '{name}' behind: {fix}", False)


def _undemonstrated(flow: Flow, dialogues: Sequence[Dialogue]) -> Iterator[Finding]:
    shown = {capability for dialogue in dialogues for capability in dialogue.demonstrates}
    for index, capability in enumerate(flow.spec.capabilities):
        if capability not in shown:
            fix = f"add `demonstrates: [{capability}]` to one that does"
            yield Finding(flow.spec.at("capabilities", index), f"no dialogue demonstrates '{capability}': {fix}")


def _proved(flow: Flow) -> Iterator[Finding]:
    """Loading has searched the graph for these, whatever the conditions."""
    for step in flow.steps:
        for needed, when in step.needs.items():
            path = f"path on which `{when.source}` holds" if when else "path"
            proof = f"proved: no {path} reaches '{step.name}' unless a person has agreed at '{without_item(needed)}'"
            yield Finding(step.spec.at("needs"), proof, False)
