"""A speed trick: a worker keeps the sessions that it last wrote, with their walks.

The next call starts from that copy, to save a round trip and a walk. The compare-and-set tells if it was out of date.
"""

from heelwork.engine.output.result import TurnResult
from heelwork.service.sessions import Loaded

_MOST_BYTES = 8 * 1024 * 1024
_LEAST_WEIGHT = 8 * 1024
"""A walk takes room however small its session is."""


class Copies:
    def __init__(self) -> None:
        self._copies: dict[str, Loaded] = {}
        self._weight = 0

    def take(self, id: str, pause_id: str = "") -> Loaded | None:
        """None also if the caller has seen another pause than the copy's."""
        if copy := self._copies.pop(id, None):
            self._weight -= _weight(copy)
        return None if copy and pause_id and pause_id != copy.session.pause_id else copy

    def keep(self, stored: Loaded, result: TurnResult) -> None:
        self.take(stored.session.id)
        if not result.failure and not stored.session.lease:
            self._copies[stored.session.id] = Loaded(stored.revision, stored.session, stored.size, result.walk)
            self._weight += _weight(stored)
            while self._weight > _MOST_BYTES:
                self.take(next(iter(self._copies)))


def _weight(copy: Loaded) -> int:
    return max(copy.size, _LEAST_WEIGHT)
