"""Applies an edit to the facts, and makes it final when the flow pauses or jumps."""

from msgspec.structs import replace

from heelwork.engine import days
from heelwork.engine.changes import refusals, undo
from heelwork.engine.facts import Consent, Facts
from heelwork.engine.input.edit import Edit
from heelwork.engine.rules import State
from heelwork.engine.session import Change, Checkpoint, Run, Session
from heelwork.engine.turn import Turn
from heelwork.engine.walk import Walk
from heelwork.errors import CallError
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import Edge, Step
from heelwork.flow.paths import is_within, without
from heelwork.payloads import Json


def apply(turn: Turn, edit: Edit) -> None:
    """The edit joins the session's open change, where the rules and the steps may still refuse a part of it."""
    if not (edit.answers or edit.forgotten or edit.consents or edit.removed):
        return
    corrected = [path for path in edit.answers if _corrects(edit, path)] + list(edit.removed)
    if turn.session.change and (corrected or edit.forgotten):
        # What an earlier, failed call left open is the old value that this one corrects.
        commit(turn)
    session, old = turn.session, turn.session.facts
    if edit.forgotten:
        forgotten = set(map(old.key, edit.forgotten))
        turn.update(checkpoints=without(session.checkpoints, forgotten))
        turn.update_facts(answers=without(old.answers, forgotten))
    change = session.change or Change(Checkpoint(old, session.serial, session.rows))
    consents = {key: each for key, each in (old.consents | edit.consents).items() if each}
    turn.reopened = session.ending
    turn.update(
        facts=Facts(turn.session.facts.answers | old.by_key(edit.answers), consents, old.triggers, old.removed),
        change=Change(
            change.before,
            (*change.answers, *map(old.key, edit.answers | edit.removed)),
            (*change.corrections, *map(old.key, corrected)),
            (*change.consents, *edit.consents),
        ),
        ending=None,
    )
    # A list within an item comes first, while its path still means that item.
    for path in sorted(edit.removed, key=len, reverse=True):
        _remove_items(turn, path, edit.removed[path])


def _corrects(edit: Edit, path: str) -> bool:
    """Whether the answer replaces an earlier one. A list that grows while it is gone through is only being answered."""
    state = edit.before.state
    field = state.flow.fields.get(path)
    if field is None or field.origin != "list":
        return path in state.answers and path not in edit.forgotten
    is_asked = any(
        (is_within(each.path, path) and each is not field) or state.flow.another.get(each.path) == path
        for each in edit.before.questions()
    )
    return not is_asked and any(each.startswith(f"{path}.") for each in state.answers)


def _remove_items(turn: Turn, path: str, places: set[int]) -> None:
    if not places:
        return
    facts, least = turn.session.facts, turn.before.flow.fields[path].rules.default
    items = [facts.key(f"{path}.{place}") for place in places]
    key, ids = facts.key(path), [int(item.rpartition(".")[2]) for item in items]
    answers = {each: value for each, value in facts.answers.items() if not any(is_within(each, item) for item in items)}
    answers[key] = max(max(answers.get(key) or 0, least) - len(ids), least)
    turn.update_facts(
        answers=answers, removed=facts.removed | {key: tuple(sorted([*facts.removed.get(key, ()), *ids]))}
    )
    # A new pause, since an index in an answer to the last one may now mean another item.
    turn.update(renumberings=turn.session.renumberings + 1, pause=None)


def commit(turn: Turn) -> None:
    """Makes the open change final: unfit answers are erased, and consents that the walk did not pass lapse."""
    walked, session = turn.walk, turn.session
    state, old = walked.state, session.facts
    if session.change and session.change.consents:
        refusals.report_uncounted(turn, session.change)
    if state.unfit:
        turn.erased = turn.erased | {old.key(path): refusal.code for path, refusal in state.unfit.items()}
    triggers = {path: value for path in walked.flow.triggers if (value := state.trigger(path)) is not None}
    failures = session.failures and without(
        session.failures, {walked.key(step) for step, move in walked.trail if move is True}
    )
    turn.reopened = None
    turn.update(
        facts=Facts(_fit_answers(state, old), _standing_consents(walked, old), old.by_key(triggers), old.removed),
        change=None,
        checkpoints=undo.checkpoints(session, walked),
        failures=failures,
    )
    if session.days and state.reread:
        turn.update(days=session.days | _days_of_readings(session, state))


def _days_of_readings(session: Session, state: State) -> dict[str, str]:
    """A held answer's day passes to the reading that is stored in its place."""
    kept = {}
    for path in state.reread:
        field, value = state.flow.fields[path], state.values[path]
        if value is not UNDECIDED and (day := session.days.get(days.of_held(session, field, state.answers.get(path)))):
            kept[days.of_held(session, field, value)] = day
    return kept


def _fit_answers(state: State, facts: Facts) -> dict[str, Json]:
    if not (state.unfit or state.reread):
        return facts.answers
    answers = without(
        facts.answers, {facts.key(path) for path in state.unfit if state.flow.fields[path].origin != "host"}
    )
    for path in state.reread - state.skipped - state.unfit.keys():
        # A label, or a spelling, is read once: tomorrow it could stand for another value.
        if facts.key(path) in answers and path in state.rules and state.values[path] is not UNDECIDED:
            answers[facts.key(path)] = state.values[path]
    return answers


def _standing_consents(walked: Walk, facts: Facts) -> dict[str, Consent]:
    """A person's decision is kept beyond the pause too, until its step would show something else."""
    kept = {}
    for step in (*walked.flow.widgets, *walked.flow.people) if facts.consents else ():
        if (consent := facts.consents.get(key := walked.key(step))) is None:
            continue
        is_decided = step.role and (step is not walked.step or consent.shown == walked.digest)
        if is_decided or key in walked.consents or step.index < walked.start:
            kept[key] = consent
    return kept


def jump(turn: Turn, step: Step, edge: Edge) -> None:
    """Forgets what an edge names, but for what a sent step has locked. Leading back, it forgets why it was taken."""
    walked = turn.walk
    if edge.id in turn.jumps:
        turn.fail(CallError("flow_failed", f"The flow loops at step '{step.id}' without pausing."))
        return
    turn.jumps = turn.jumps | {edge.id: walked.state.wording.say(edge.text) if edge.text else ""}
    commit(turn)
    session, locked = turn.session, walked.state.locked
    if session.exit and edge.target < walked.flow.exits[session.exit.name].target:
        # A jump to above the exit's step takes the exit back.
        turn.update(exit=None)
        locked = {path for run in walked.sent.values() for path in run.locks or ()}
    _forget(turn, step, edge, locked)
    taken = f"{walked.key(step)}>{edge.name}"
    renewed = {session.facts.key(field.path): 0 for field in step.asks if edge.back and edge.name == "attempts"}
    turn.update(tally=session.tally | {taken: session.tally.get(taken, 0) + 1} | renewed, checkpoints={}, pause=None)


def _forget(turn: Turn, step: Step, edge: Edge, locked: set[str]) -> None:
    """A run goes only if the edge names its step: the step's own failure left the run before it in force."""
    walked, session, facts = turn.walk, turn.session, turn.session.facts
    paths = {facts.key(path) for path in edge.paths if path not in locked}
    steps = set(map(walked.key, _forgotten_steps(walked, step, edge))) - walked.sent.keys()
    named = steps.intersection(walked.key(walked.flow.step[id]) for id in edge.steps)
    runs = {key: run for key, run in session.runs.items() if key not in named or run.result is None}
    turn.update(
        facts=replace(facts, answers=without(facts.answers, paths), consents=without(facts.consents, steps)),
        runs=runs | _emptied(walked, runs, paths),
        failures=without(session.failures, steps),
        events=without(session.events, steps),
    )


def _emptied(walked: Walk, runs: dict[str, Run], forgotten: set[str]) -> dict[str, Run]:
    """A look-up of what is remembered stays, having found nothing: run again, it would bring the same back."""
    keys = (walked.key(step) for step in walked.flow.steps if step.is_implied)
    return {
        key: replace(run, result=without(run.result, forgotten))
        for key in keys
        if (run := runs.get(key)) and run.result
    }


def _forgotten_steps(walked: Walk, step: Step, edge: Edge) -> list[Step]:
    """Each round of a loop needs its own decisions about what the loop forgets."""
    named = [walked.flow.step[id] for id in edge.steps]
    if not edge.back:
        return named
    affected = frozenset().union(*(walked.flow.reach(walked.flow.fields[path]) for path in edge.paths))
    people = [each for each in walked.flow.people if edge.target <= each.index < step.index]
    return [step, *named, *(each for each in people if affected & (each.uses.reads | each.covers))]
