"""What a call asks to change, and what it may not."""

from heelwork.engine.facts import Consent
from heelwork.engine.session import Refusal
from heelwork.engine.walk import Walk
from heelwork.flow.language import Language
from heelwork.flow.model import LOCALE, Field
from heelwork.payloads import Json

MESSAGES = {
    "read_only": "This is set by the system.",
    "locked": "This can no longer be changed.",
    "stale": "This was an answer to something that has changed since. Look again before you answer.",
    "not_shown": "This cannot be answered before it has been shown.",
}
NO_ITEM = "There is no such item. Items are numbered from 0, without gaps."
TOO_MANY = "Give at most {rule}."


class Edit:
    """Its paths number the items of each list as they were before the call."""

    def __init__(self, before: Walk, language: Language) -> None:
        self.before, self.language = before, language
        self.answers: dict[str, Json] = {}
        self.forgotten: set[str] = set()
        self.consents: dict[str, Consent | None] = {}
        """By the step's key. None takes a consent back."""
        self.removed: dict[str, set[int]] = {}
        """For each list that loses or replaces items, the places of those that it loses."""
        self.refused: list[Refusal] = []
        self.named: list[str] = []
        """Every field that the call has a value for, echoes too."""
        self.names_widget = False

    def refuse(self, path: str, code: str, message: str = "", **values: object) -> None:
        self.refused.append(Refusal(path, code, self.language.say(message or MESSAGES[code], **values)))

    def is_locked(self, path: str, field: Field) -> bool:
        ending = self.before.session.ending
        is_closed = ending is not None and ending.is_closed and path != LOCALE
        return is_closed or path in self.before.state.locked or self.before.is_exhausted(field)

    def may_change(self, path: str, field: Field) -> bool:
        """Refuses the path if it may not."""
        if field.writable and not self.is_locked(path, field):
            return True
        self.refuse(path, "locked" if field.writable else "read_only")
        return False
