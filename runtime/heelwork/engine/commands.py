"""All that can be asked of a session."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from heelwork.engine.call import Call
from heelwork.flow.expressions import Values
from heelwork.payloads import Json, Limits


class Request(NamedTuple):
    """A tool call from the session's caller."""

    call: Call
    arrived_at: str = ""
    """The id of the pause that was in force when the call first read the session."""
    host: Values | None = None
    key: str = ""
    """Its idempotency key, hashed."""
    is_applied: bool = False
    """An earlier try has stored its updates."""
    limits: Limits = Limits()


class Decision(NamedTuple):
    pause_id: str
    outcome: str
    roles: Collection[str]
    record: Json = None
    attest: Callable[[dict[str, Json]], str] | None = None
    """Signs a statement of what was decided."""
    person: str = ""
    remark: str = ""


class Event(NamedTuple):
    """Another system's event. It is taken even while a side effect runs, since that may be what posts it."""

    name: str
    data: Json


class Tick(NamedTuple):
    """Nothing new: the session does what is due."""


class Retry(NamedTuple):
    """An operator's word to send a failed step again now."""


Command = Request | Decision | Event | Tick | Retry
