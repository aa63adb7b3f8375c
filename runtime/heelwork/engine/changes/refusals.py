"""What follows when a value is refused, by the rules or by a step."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from heelwork.engine.changes import disputes, undo
from heelwork.engine.effects import Refused
from heelwork.engine.input.edit import MESSAGES
from heelwork.engine.session import Change, Refusal, Session
from heelwork.engine.turn import Turn
from heelwork.errors import CallError
from heelwork.flow.model import Field
from heelwork.flow.paths import is_within, without
from heelwork.flow.step_kinds import Action

VOID = "This does not count, since something that came with it was refused. Look again before you answer."


def refuse(turn: Turn, refusals: Collection[Refusal], serial: int | None = None) -> None:
    """Tells the caller, voids the consents that came with these values, and disputes the values that stay.

    A run with a later `serial` may have taken a refused value.
    """
    if not refusals:
        return
    _count(turn, refusals)
    disputes.open(turn, refusals, turn.session.serial if serial is None else serial)
    if any(refusal.code != "not_shown" for refusal in refusals):
        _void_consents(turn)


def _void_consents(turn: Turn) -> None:
    """A yes that comes with a wish is no yes to things as they are. A no still counts as one."""
    change, consents = turn.session.change, turn.session.facts.consents
    answered = [key for key in change.consents if key in consents and consents[key].values] if change else []
    turn.update_facts(consents=consents | {key: replace(consents[key], shown="") for key in answered})


def _count(turn: Turn, refusals: Collection[Refusal]) -> None:
    turn.refused += tuple(refusals)
    for refusal in refusals:
        field, key = turn.walk.flow.fields.get(refusal.field), turn.session.facts.key(refusal.field)
        if field and field.spec.attempts and refusal.code == "invalid":
            turn.update(tally=turn.session.tally | {key: turn.session.tally.get(key, 0) + 1})


def refuse_unfit(turn: Turn) -> bool:
    """Takes back the new answers that the rules do not allow. False if there are none."""
    state, change, facts = turn.walk.state, turn.session.change, turn.session.facts
    if not (state.unfit and change):
        return False
    answers = [path for path in state.unfit if path in state.given]
    consents = _unfit_consents(turn, change)
    if not (answers or consents):
        return False
    turn.unfit = turn.unfit | {state.unfit[path]: state.answers[path] for path in answers}
    turn.session = undo.take_back_new(turn.session, state.flow, [state.flow.fields[path] for path in answers])
    earlier = {key: each for key, each in change.before.facts.consents.items() if key in consents}
    turn.update_facts(consents=without(facts.consents, consents) | earlier)
    turn.update(change=_without_consents(turn.session.change, consents))
    refuse(turn, [state.unfit[path] for path in (*answers, *consents.values())])
    return True


def _unfit_consents(turn: Turn, change: Change) -> dict[str, str]:
    """The path of each new answer to a widget that does not fit its field, by the widget's key."""
    facts, unfit = turn.session.facts, turn.walk.state.unfit
    given = {key: facts.by_path(facts.consents[key].values) for key in change.consents if key in facts.consents}
    return {key: path for key, values in given.items() for path in values if path in unfit}


def _without_consents(change: Change | None, keys: Collection[str]) -> Change | None:
    return change and replace(change, consents=tuple(key for key in change.consents if key not in keys))


def report_uncounted(turn: Turn, change: Change) -> None:
    """Tells the caller of each answer to a widget that would have let the flow go on, had it counted."""
    walked, facts = turn.walk, turn.session.facts
    for step in walked.flow.widgets:
        key = walked.key(step)
        consent = facts.consents.get(key) if key in change.consents and step.index >= walked.start else None
        if not (consent and step.sets) or step is walked.used_up:
            continue
        path, has_counted = step.sets[0].path, any(each.consents.get(key) is consent for each in turn.walks)
        if not has_counted and walked.settles(step, consent.values.get(facts.key(path))):
            message = walked.state.wording.language.say(MESSAGES["stale"] if consent.shown else VOID)
            turn.refused += (Refusal(path, "stale", message),)


def reason(turn: Turn, refused: Refused) -> str:
    flow = turn.walk.step.namespace.flow if turn.walk.step else ""
    return turn.walk.state.wording.language.of(flow).say(refused.message, **refused.values)


def report(turn: Turn, refused: Refused, fields: Iterable[Field]) -> None:
    """Tells of a step's refusal that takes an edge, so that the answers stay."""
    _count(turn, _named(turn, refused, fields))


def _named(turn: Turn, refused: Refused, fields: Iterable[Field]) -> list[Refusal]:
    return [Refusal(field.path, "invalid", reason(turn, refused)) for field in fields]


def take_back(turn: Turn, step: Action, refused: Refused) -> bool:
    """Takes back the answers that a step refused, the newest change first. False if there is none to take back."""
    flow, locked, key = turn.walk.flow, turn.walk.state.locked, turn.session.facts.key
    named = [field for field in flow.meant(step, refused.field) if field.writable and field.path not in locked]
    lists = [field for field in named if field.origin == "list"]
    # A list cannot go back while one of its items is locked.
    free = {key(field.path): field for field in named if locked.isdisjoint(flow.reach(field))}
    if _take_back_new(turn, refused, free, lists):
        return True
    if corrected := [field for key, field in free.items() if key in turn.session.checkpoints]:
        _take_back_corrections(turn, refused, corrected)
        return True
    return _keep_and_ask(turn, refused, lists) or _forget(turn, refused, named)


def _keep_and_ask(turn: Turn, refused: Refused, lists: list[Field]) -> bool:
    """A list has no value to fall back to, and an empty one would pass for an answer."""
    if lists := [field for field in lists if disputes.can_ask(turn.walk, field)]:
        _drop_passed_consents(turn)
        refuse(turn, _named(turn, refused, lists))
        disputes.make_urgent(turn, lists)
    return bool(lists)


def _take_back_new(turn: Turn, refused: Refused, fields: dict[str, Field], lists: list[Field]) -> bool:
    """Of a list, only corrections are taken back: its first answers stay, for the user to change."""
    change = turn.session.change
    if not change or not (
        new := [fields[key] for key in (change.corrections if lists else change.answers) if key in fields]
    ):
        return False
    _drop_passed_consents(turn)
    _go_back(turn, undo.take_back_new(turn.session, turn.walk.flow, new), new)
    _reconsider(turn, new)
    refuse(turn, _named(turn, refused, lists if set(lists) & set(new) else new), change.before.serial)
    return True


def _drop_passed_consents(turn: Turn) -> None:
    """A yes that led to a step's refusal is spent: the user has to see what is left."""
    change = turn.session.change
    spent = {key for key, each in turn.walk.consents.items() if each.values and change and key in change.consents}
    turn.update_facts(consents=without(turn.session.facts.consents, spent))
    turn.update(change=_without_consents(change, spent))
    if spent and turn.session.pause and not turn.session.pause.since:
        # Under the same pause's id, the next yes would be the same call, and so be taken for a retry.
        turn.update(pause=None)


def _reconsider(turn: Turn, withdrawn: list[Field]) -> None:
    """What only a withdrawn answer made unfit is judged again. An item, or a counted attempt, stays refused."""
    affected = {
        each.path for field in withdrawn for each in field.affects[1:] if not (each.owner or each.spec.attempts)
    }
    for refusal, value in turn.unfit.items():
        path, facts, change = refusal.field, turn.session.facts, turn.session.change
        if change and path in affected and refusal in turn.refused:
            turn.refused = tuple(each for each in turn.refused if each != refusal)
            corrections = (*change.corrections, path) if path in facts.answers else change.corrections
            turn.update_facts(answers=facts.answers | {path: value})
            turn.update(
                change=replace(change, answers=(*change.answers, path), corrections=corrections),
                disputes=without(turn.session.disputes, {path}),
            )


def _take_back_corrections(turn: Turn, refused: Refused, fields: list[Field]) -> None:
    flow, key = turn.walk.flow, turn.session.facts.key
    _drop_passed_consents(turn)
    for field in fields:
        if checkpoints := turn.session.checkpoints.get(key(field.path)):
            _go_back(turn, undo.take_back_correction(turn.session, flow, field), [])
            refuse(turn, _named(turn, refused, [field]), checkpoints[-1].serial)


def _go_back(turn: Turn, undone: Session, refused: list[Field]) -> None:
    """What this call answered for a refused value cannot count. It is told so, unless that is refused itself."""
    had, has = (each.change.answers if each.change else () for each in (turn.session, undone))
    message = turn.walk.state.wording.language.say(MESSAGES["stale"])
    for path in sorted(turn.session.facts.by_path(without(dict.fromkeys(had), has))):
        if not any(is_within(path, field.path) for field in refused):
            turn.refused += (Refusal(path, "stale", message),)
    turn.session = undone


def _forget(turn: Turn, refused: Refused, named: list[Field]) -> bool:
    """Answers with none before them are asked again."""
    walked, facts = turn.walk, turn.session.facts
    consents = {walked.key(step) for field in named for step in field.setters} & walked.consents.keys()
    answered = [field for field in named if field.path in walked.state.answers or (field.setters and consents)]
    if answered:
        answers = without(facts.answers, {facts.key(field.path) for field in answered})
        turn.update_facts(answers=answers, consents=without(facts.consents, consents))
        _drop_passed_consents(turn)
        refuse(turn, _named(turn, refused, answered), 0)
    return bool(answered)


def dead_end(turn: Turn, step: Action, refused: Refused) -> CallError:
    """The error for a step's refusal of a value that is not the user's to take back."""
    flow, locked = turn.walk.flow, turn.walk.state.locked
    named = flow.meant(step, refused.field)[:1]
    report(turn, refused, named)
    sources = named if named and named[0].writable else flow.fields.values()
    inputs = {each.path for each in named} or step.uses.reads
    next_step = "Tell the user why. That value can no longer be changed, and a bare continue tries it again."
    if any(each.origin == "answer" and each.path not in locked and flow.reach(each) & inputs for each in sources):
        next_step = "A bare continue will not help: correct the value with action reset."
    # The reason may quote an answer, so it is for the caller alone, and not in the message that is logged.
    message = f"Step '{step.id}' refused a value."
    return CallError("backend_failed", message, error=f"{message} {reason(turn, refused)}", nextStep=next_step)
