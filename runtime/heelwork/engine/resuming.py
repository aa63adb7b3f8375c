"""A speed trick: a walk goes on from where an earlier one stopped, if no step before that could go another way now.

Saying no is always safe.
"""

from collections.abc import Mapping
from operator import attrgetter

from heelwork.engine.session import Session
from heelwork.engine.walk import Walk, sized
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import Field, Step

_rest = attrgetter(
    "exit", "today", "moment", "days", "failures", "events", "tally", "aliases", "facts.triggers", "facts.removed"
)


def resumed(earlier: Walk, flow: Flow, session: Session, now: float) -> Walk | None:
    stop = earlier.step
    if stop is None or earlier.flow is not sized(flow, session) or not _is_plain(earlier, stop):
        return None
    if (changed := _changed(earlier, stop, session)) is None:
        return None
    walked = Walk.__new__(Walk)
    walked.__dict__ = earlier.__dict__ | {"session": session, "now": now, "step": None, "used_up": None}
    walked.trail, walked.consents = earlier.trail[:-1], earlier.consents.copy()
    walked.passed_over = earlier.passed_over.copy()
    walked.state = walked.state_at_stop = earlier.state_at_stop.copy(session)
    walked.state.settle(_affected(earlier.flow, changed))
    walked.go(stop.index)
    return walked


def _is_plain(earlier: Walk, stop: Step) -> bool:
    if earlier.edge or earlier.fault or earlier.session.ending or stop.index > earlier.flow.resumable_until:
        return False
    if earlier.now is None and earlier.session.runs:
        return False  # It did not look for results that are out of date.
    key, state = earlier.key(stop), earlier.state_at_stop
    return not (state.unfit or any(state.findings) or key in earlier.consents or key in earlier.sent)


def _changed(earlier: Walk, stop: Step, new: Session) -> list[Field] | None:
    """The fields whose answers differ, or None if something differs that could matter before this step."""
    old = earlier.session
    if _rest(old) != _rest(new):
        return None
    for key in _differing(old.facts.consents, new.facts.consents) + _differing(old.runs, new.runs):
        if key != earlier.key(stop) or stop.once:
            return None
    changed = []
    for key in _differing(old.facts.answers, new.facts.answers):
        field = earlier.flow.fields.get(new.facts.path(key) or "")
        if field is None or field.first_reader < stop.index:
            return None
        changed.append(field)
    return changed


def _affected(flow: Flow, changed: list[Field]) -> tuple[Field, ...] | list[Field]:
    if len(changed) < 2:
        return changed[0].affects if changed else ()
    affected = set(changed)
    for field in flow.order:
        if field in affected or any(flow.fields[path] in affected for path in field.needs):
            affected.add(field)
    return [field for field in flow.order if field in affected]


def _differing(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    if old is new:
        return []
    return [key for key, value in new.items() if old.get(key, UNDECIDED) is not value] + list(old.keys() - new.keys())
