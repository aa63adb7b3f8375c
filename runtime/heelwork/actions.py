"""What a flow's actions.py is written against."""

from dataclasses import dataclass
from datetime import date


class Refuse(Exception):
    """Refuses the answer at `field`. The message is translated, then its {placeholders} are filled from `values`."""

    def __init__(self, field: str, message: str, **values: object) -> None:
        super().__init__(field)
        self.field, self.message, self.values = field, message, values


class Unavailable(Exception):
    """The action's own back end failed. `reason` reaches the caller, after "Step 'name' ".

    `definite` says that the attempt certainly had no effect. `passing` says whether another may succeed. Unless it is
    given, a definite failure is tried again only later, and any other also at once.
    """

    def __init__(
        self, reason: str = "could not reach its back end", *, definite: bool = False, passing: bool | None = None
    ) -> None:
        super().__init__(reason)
        self.reason, self.definite = reason, definite
        self.passing = not definite if passing is None else passing
        self.is_lasting = passing is False


@dataclass(frozen=True, slots=True)
class Context:
    """Given to an action that has a parameter named `context`."""

    key: str
    """The idempotency key: the same whenever this run of the step is sent again."""
    locale: str
    today: date
    intent: str = ""
    """What the caller said at `start`."""
