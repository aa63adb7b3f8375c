"""Empties sessions' outboxes: events go to the listeners, at least once and in their session's order."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

from heelwork.engine import outbox, timers
from heelwork.engine.session import Letter, Session
from heelwork.payloads import Json, token
from heelwork.service.sessions import Loaded, LostRace, Sessions

log = logging.getLogger("heelwork")

Listener = Callable[[dict[str, Json]], Awaitable[object]]
TIMEOUT = 15
"""Seconds for one event."""
_CLAIM = TIMEOUT + 5
_LAST_START = 3
"""Seconds into a claim after which no event is begun, since its time could outlast the claim."""


class Delivery:
    def __init__(self, sessions: Sessions, clock: Callable[[], float], listeners: list[Listener]) -> None:
        self._sessions, self._clock, self.listeners = sessions, clock, listeners

    async def deliver(self, loaded: Loaded) -> Loaded | None:
        """The session afterwards, unless it has been erased. Raises LostRace if another write comes first."""
        if self.listeners:
            # A claim, so that other workers leave these letters alone.
            loaded = await self._sessions.save(loaded, outbox.postpone(loaded.session, self._clock() + _CLAIM))
        session = loaded.session
        await self._sessions.file_attestations(session)
        sent = [letter for letter in session.outbox if letter.type == outbox.ATTESTATION]
        retry_at = await self._send(session, sent)
        current: Loaded | None = loaded
        while current:
            try:
                return await self._sessions.save(current, outbox.without_sent(current.session, sent, retry_at))
            except LostRace as race:
                current = race.current
        return None

    async def _send(self, session: Session, sent: list[Letter]) -> float:
        """Adds to `sent` the letters that are done with, and says when to try the rest."""
        loop = asyncio.get_running_loop()
        last_start = loop.time() + _LAST_START
        try:
            for letter in [each for each in session.outbox if each not in sent]:
                if loop.time() > last_start:
                    return self._clock()
                async with asyncio.timeout(TIMEOUT):
                    for listener in self.listeners:
                        await listener(event_of(session, letter))
                sent.append(letter)
        except Exception as error:
            now, left = self._clock(), [each for each in session.outbox if each not in sent]
            lost = [each for each in left if now > each.at + timers.KEPT_FOR]
            sent += lost
            fate = "is given up after 30 days" if lost else "will be sent again"
            log.warning("flow %s: an event was not delivered, and %s: %s", session.flow, fate, _cause(error))
            asked = min(error.retry_after, timers.HOUR) if isinstance(error, Undelivered) else 0
            return max(timers.back_off(left[0].at if left else now, now), now + asked)
        return 0


class Undelivered(Exception):
    """Its message is safe to log. That of a host's own listener may hold anything."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, Undelivered) else type(error).__name__


def event_of(session: Session, letter: Letter) -> dict[str, Json]:
    data = {
        "flow": session.flow,
        "sessionId": session.id,
        "subject": session.subject,
        "step": letter.step,
        "outcome": letter.text,
    }
    return {
        "id": f"evt_{token([session.id, letter.number], 12)}",
        "type": letter.type,
        "timestamp": datetime.fromtimestamp(letter.at, UTC).isoformat(timespec="milliseconds"),
        "data": {name: value for name, value in data.items() if value},
    }
