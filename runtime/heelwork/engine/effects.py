"""What the engine asks to have done, and what can come of it."""

from collections.abc import Mapping
from typing import NamedTuple

from heelwork.actions import Context
from heelwork.flow.model import DUPLICATE
from heelwork.flow.step_kinds import Action
from heelwork.payloads import Json


class Effect(NamedTuple):
    """One attempt at a run."""

    step: Action
    inputs: dict[str, Json]
    segments: dict[str, Json]
    """The values for the placeholders in a request's address."""
    query: dict[str, Json]
    context: Context
    is_private: bool
    """The step is given a private value, or the session's id."""
    unique: str = ""
    """A digest of the flow, and of the values for which only one of its sessions may send the step."""


class Done(NamedTuple):
    answer: Json


class Refused(NamedTuple):
    field: str
    message: str
    values: Mapping[str, object] = {}


class Failed(NamedTuple):
    reason: str
    """For the caller and the log, so it never quotes the back end."""
    status: int | None = None
    definite: bool = False
    """This attempt certainly had no effect."""
    passing: bool = False
    """Another attempt may succeed."""
    retry_after: float = 0
    code: str = "backend_failed"
    is_last: bool = False
    """It stands for all of a turn's attempts, as a dialogue's stub does."""

    @classmethod
    def of_status(cls, status: int, retry_after: float = 0) -> "Failed":
        passing = status in (408, 429) or status >= 500
        return cls(f"answered {status}", status, 400 <= status < 500 and status != 408, passing, retry_after)

    @property
    def edges(self) -> tuple[str, ...]:
        """The names under `on` that fit it, the closest first."""
        if self.code == DUPLICATE:
            return (DUPLICATE,)
        return (str(self.status), f"{self.status // 100}xx", "failure") if self.status else ("failure",)


Outcome = Done | Refused | Failed
