"""A session's entries in the indexes that must find it.

They are added before the session is written, and removed after: a crash can leave one too many, but never one too few.
"""

from heelwork.engine import timers
from heelwork.engine.session import Session
from heelwork.flow.compiled import Flow
from heelwork.service import alarms, indexes
from heelwork.stores import Store

Entry = tuple[str, str]
"""An index, and a name in it."""
_NO_DEADLINE = 36_500 * timers.DAY


async def add(store: Store, flow: Flow, old: Session, new: Session, ttl: float) -> None:
    """All but the alarm's are added with every write, so that they last as long as the session."""
    if new.pause and (case := in_inbox(new)):
        await indexes.list_case(store, new.pause.role, case[1], urgency(flow, new), ttl)
    if stuck := among_stuck(new):
        await store.add(*stuck, indexes.waiting_since(stuck[1]), ttl)
    if new.alarm and new.alarm != old.alarm:
        await store.add(*alarms.entry(new, new.alarm), new.alarm.at, ttl)
    if new.subject:
        await store.add(*under_subject(new), -new.started, ttl + 60)


async def remove(store: Store, old: Session, new: Session | None) -> None:
    """Those that the session no longer has. `new` is None once it is erased."""
    if old.pause and (case := in_inbox(old)) and case != (new and in_inbox(new)):
        await indexes.unlist_case(store, old.pause.role, case[1])
    if (stuck := among_stuck(old)) and stuck != (new and among_stuck(new)):
        await store.remove(*stuck)
    if old.alarm and old.alarm != (new and new.alarm):
        await store.remove(*alarms.entry(old, old.alarm))
    if old.subject and not new:
        await store.remove(*under_subject(old))


def in_inbox(session: Session) -> Entry | None:
    pause = session.pause
    return (indexes.inbox_name(pause.role), f"{session.id} {pause.id} {pause.since}") if pause and pause.role else None


def urgency(flow: Flow, session: Session) -> float:
    """A case's rank: its deadline. Those without one come last, the oldest first."""
    assert session.pause
    step = flow.step.get(session.pause.step)
    return session.pause.since + ((step and step.patience) or _NO_DEADLINE)


def among_stuck(session: Session) -> Entry | None:
    since = session.unfinished and session.unfinished.stuck_at
    return (indexes.stuck_index(session.flow), f"{session.id} {since}") if since else None


def under_subject(session: Session) -> Entry:
    return indexes.subject_index("sessions", session.owner, session.subject), f"{session.id} {session.flow}"
