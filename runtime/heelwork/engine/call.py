"""A tool call, once its arguments have been read."""

from typing import NamedTuple

from heelwork.payloads import Json, digest

ACTIONS = ("start", "continue", "reset")


class Call(NamedTuple):
    action: str
    session_id: str = ""
    updates: tuple[tuple[str, Json], ...] = ()
    forget: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    pause_id: str = ""
    intent: str = ""
    context: str = ""
    exit: str = ""

    @property
    def has_updates(self) -> bool:
        return bool(self.updates or self.forget or self.skip or self.exit)

    def digest(self) -> str:
        """The same for a repeat of this call."""
        said = [self.action, self.session_id, self.updates, self.forget, self.skip, self.pause_id]
        return digest([*said, self.exit] if self.exit else said, 9)
