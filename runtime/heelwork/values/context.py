"""What every reader and writer is given, and what a reader gives when it has no value to give."""

from collections.abc import Callable
from datetime import UTC, date, tzinfo
from typing import NamedTuple

from heelwork.flow.language import Language
from heelwork.payloads import Json


class Unreadable(NamedTuple):
    message: str
    """What would be taken, in the user's language. It never repeats the value."""


def anything(_: Json) -> bool:
    return True


class Context(NamedTuple):
    language: Language
    today: date | None = None
    """Without it, no day is read relative to another."""
    zone: tzinfo = UTC
    currency: str | None = None
    """Makes a number an amount of this currency. Empty for an amount whose currency is not known."""
    allows: Callable[[Json], bool] = anything
    """Whether the field's rules would take a value. They tell which way a weekday lies from today."""
    groups_digits: bool = True

    def in_list(self) -> "Context":
        """In a list, `100,200` could be two numbers."""
        return self._replace(groups_digits=False)

    def refuse(self, message: str, /, **values: object) -> Unreadable:
        return Unreadable(self.language.say(message, **values))
