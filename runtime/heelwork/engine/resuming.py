"""Whether a walk may go on from where an earlier one stopped. Saying no is always safe."""

from collections.abc import Collection, Mapping
from operator import attrgetter, is_

from heelwork.engine.session import Session
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import Action, Field, Flow, Step

_committed = attrgetter("answers", "journal", "events", "consents", "triggers", "tally", "aliases")


def changed_from(stop: Step, flow: Flow, old: Session, new: Session) -> list[Field] | None:
    """The fields whose answers differ, or None if something differs that could matter before this step."""
    was, now = old.pending, new.pending
    if old.ending or not all(map(is_, _committed(old), _committed(new))):
        return None
    for id in (*_differing(was.consents, now.consents), *_differing(was.journal, now.journal)):
        if id != stop.id or (isinstance(stop, Action) and stop.once):
            return None
    changed = []
    for path in (*_differing(was.answers, now.answers), *was.forgotten, *now.forgotten):
        if not (field := flow.fields.get(path)) or field.first_felt < stop.index:
            return None
        changed.append(field)
    return changed


def _differing(old: Mapping[str, object], new: Mapping[str, object]) -> Collection[str]:
    if not old:
        return new
    return [name for name in {*old, *new} if old.get(name, UNDECIDED) is not new.get(name, UNDECIDED)]
