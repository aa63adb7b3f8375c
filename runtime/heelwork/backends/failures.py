"""How code deep within an attempt says what its failure means."""

from contextvars import ContextVar

from heelwork.actions import Unavailable
from heelwork.engine.effects import Failed

TIMED_OUT = Failed("timed out", passing=True)

on_time_out = ContextVar("on_time_out", default=TIMED_OUT)
"""What the attempt comes to if its time runs out now. Code that knows that nothing has happened yet says so here."""


class Failure(Unavailable):
    """Carries a failure whose words are Heelwork's own, and so are safe whatever the step was given."""

    def __init__(self, failed: Failed) -> None:
        super().__init__(failed.reason, definite=failed.definite, passing=failed.passing)
        self.failed = failed
