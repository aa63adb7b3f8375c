"""Who is calling."""

from collections.abc import Mapping
from typing import NamedTuple

from heelwork.engine.session import Session
from heelwork.errors import CallError
from heelwork.payloads import Json

_MAX_SUBJECT = 255


class Identity(NamedTuple):
    caller: str = ""
    subject: str | None = None
    """The host's own name for one of the caller's users."""
    host: Mapping[str, Json] | None = None
    """The `from: host` values that came with the call."""

    def checked(self) -> "Identity":
        """Raises CallError. An empty subject is refused: taken for none, it would make one user of many."""
        subject = self.subject
        if subject is None or (isinstance(subject, str) and 0 < len(subject) <= _MAX_SUBJECT):
            return self
        raise CallError("invalid_call", f"A subject is a text of 1 to {_MAX_SUBJECT} characters.")

    def owns(self, session: Session) -> bool:
        return session.owner == self.caller and session.subject == self.subject
