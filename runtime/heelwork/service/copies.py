"""A speed trick: a worker keeps the sessions that it last wrote, with their walks.

The next call starts from that copy, to save a round trip and a walk. The compare-and-set tells if it was out of date.
"""

from heelwork.engine.output.result import TurnResult
from heelwork.service.sessions import Loaded

_MOST_SESSIONS = 1024
_MOST_BYTES = 8 * 1024


class Copies:
    def __init__(self) -> None:
        self._copies: dict[str, Loaded] = {}

    def take(self, id: str, pause_id: str = "") -> Loaded | None:
        """None also if the caller has seen another pause than the copy's."""
        copy = self._copies.pop(id, None)
        return None if copy and pause_id and pause_id != copy.session.pause_id else copy

    def keep(self, stored: Loaded, result: TurnResult) -> None:
        self._copies.pop(stored.session.id, None)
        if not result.failure and not stored.session.lease and stored.size <= _MOST_BYTES:
            self._copies[stored.session.id] = Loaded(stored.revision, stored.session, stored.size, result.walk)
            if len(self._copies) > _MOST_SESSIONS:
                del self._copies[next(iter(self._copies))]
