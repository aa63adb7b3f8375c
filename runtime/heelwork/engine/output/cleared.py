"""Which paths had a value before a turn, and have lost it."""

from heelwork.engine.rules import State
from heelwork.engine.turn import Turn
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import Field
from heelwork.payloads import Json, same

REMOVED, WITHDRAWN = "removed", "withdrawn"


def cleared(turn: Turn, after: State) -> dict[str, str]:
    """Each with its cause: `removed` with its item, the code of the rule that erased it, or else `withdrawn`."""
    before, old, new = turn.before.state, turn.before.session.facts, turn.session.facts
    if not (turn.before.session.serial or turn.before.session.ending):
        return {}  # Nobody has seen a new session's defaults.
    found = {path: WITHDRAWN for path in (turn.receipt.cleared if turn.receipt else ()) if _is_still_lost(after, path)}
    for path in _suspects(before, after) if old.removed == new.removed else before.values:
        field, now = before.flow.fields.get(path), new.path(old.key(path))
        if field is None or field.is_internal or not _has_value(before.answers.get(path, before.values[path])):
            continue
        if now is None or now not in after.flow.fields:
            found[path] = REMOVED
        elif _is_lost(field, before, after, now):
            found[now] = turn.erased.get(old.key(path), WITHDRAWN)
    return _in_order(found, before.flow) if len(found) > 1 else found


def _in_order(found: dict[str, str], flow: Flow) -> dict[str, str]:
    return {path: found[path] for path in flow.fields if path in found} | found


def _suspects(before: State, after: State) -> set[str]:
    values = after.values
    differing = {path for path, had in before.values.items() if had is not values.get(path) and had is not UNDECIDED}
    return differing | (before.answers.keys() - after.answers.keys())


def _is_lost(field: Field, before: State, after: State, now: str) -> bool:
    had, path = before.values[field.path], field.path
    if path in before.answers and not field.setters:
        has_fallen_back = now in after.skipped and path not in before.skipped and same(had, before.answers[path])
        if now not in after.answers or (now in after.unfit and path not in before.unfit) or has_fallen_back:
            return True
    return _has_value(had) and not _has_value(after.values[now])


def _is_still_lost(after: State, path: str) -> bool:
    field = after.flow.fields.get(path)
    return field is None or not _has_value(after.values[path]) or not (field.setters or path in after.answers)


def _has_value(value: Json) -> bool:
    return value is not None and value is not UNDECIDED
