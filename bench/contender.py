"""What the measures need of a runtime."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from bench.dialogue import Json, hold

MEMORY = "memory://"


@dataclass(frozen=True)
class Setup:
    store: str
    # A trial wants default settings, calls that can overlap and a slow back end. Otherwise, the fastest settings.
    trial: bool = False


class Played(NamedTuple):
    cpu_seconds: float
    sessions: list[str]


class Contender(ABC):
    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @abstractmethod
    async def call(self, arguments: Json) -> Json:
        """One turn, with the arguments and the reply of the flow's tool."""

    @abstractmethod
    async def state(self, session: str) -> Json:
        """The session's answers and results, by field."""

    @abstractmethod
    async def drafts(self) -> list[str]:
        """The pet's date of birth in each draft that the insurer was sent in this trial."""

    @abstractmethod
    async def rename_draft_step(self) -> None:
        """Deploy, on the same store, a version in which the step that makes the draft has another name."""

    @abstractmethod
    async def aclose(self) -> None: ...

    async def play(self, dialogues: int) -> Played:
        """Hold whole dialogues, one after another, and count the CPU time of the process that serves them."""
        began = time.process_time()
        sessions = [await hold(self.call) for _ in range(dialogues)]
        return Played(time.process_time() - began, sessions)
