"""What a flow's actions.py is written against."""

from dataclasses import dataclass
from datetime import date


class Refuse(Exception):
    """Refuses the answer at `field`. The message is translated, then its {placeholders} are filled from `values`."""

    def __init__(self, field: str, message: str, **values: object) -> None:
        super().__init__(field)
        self.field, self.message, self.values = field, message, values


@dataclass(frozen=True, slots=True)
class Context:
    """Given to an action that has a parameter named `context`."""

    key: str
    """The idempotency key: the same whenever this run of the step is sent again."""
    locale: str
    today: date
