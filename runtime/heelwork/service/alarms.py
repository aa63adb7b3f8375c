"""The due index: for each flow, its sessions in the order in which a worker must look at them.

A session names its one entry. The entry may be too early, and is then moved when it rings, so that a plain turn
writes none. Each entry has a name of its own, so removing an old one can never remove a newer one.
"""

import secrets

from heelwork.engine.session import Alarm, Session

GRACE = 60
"""An entry is written before its session. For this many seconds after it rings, the session may still follow."""


def index(flow: str) -> str:
    return f"due:{flow}"


def entry(session: Session, alarm: Alarm) -> tuple[str, str]:
    return index(session.flow), f"{session.id} {alarm.name}"


def session_id(name: str) -> str:
    return name.partition(" ")[0]


def for_time(current: Alarm | None, due: float | None, now: float) -> Alarm | None:
    """The current alarm if it is yet to ring in time, or rings for something that is due. Otherwise a new one."""
    if due is None:
        return None
    if current and (now < current.at <= due or max(current.at, due) <= now):
        return current
    return Alarm(max(due, now), secrets.token_hex(4))
