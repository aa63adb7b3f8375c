"""The exception that an author's function last raised, as a fault at its line."""

import logging
from pathlib import Path

from heelwork.flow.faults import Fault, Place
from heelwork.presentation.standing import Standing


class Crashes(logging.Handler):
    """It reads the log, which has left out whatever could be private."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.last: list[Fault] = []

    def emit(self, record: logging.LogRecord) -> None:
        frames = getattr(record, "frames", ())
        if own := [Place(Path(file), line) for file, line in frames if Path(file).name in ("actions.py", "example.py")]:
            head, *_, cause = record.getMessage().strip().splitlines()
            self.last = [Fault(own[-1], f"{head} {cause}")]

    def note_turn(self, turn: Standing) -> None:
        if turn.runs and not any(getattr(run.outcome, "code", "") == "flow_failed" for run in turn.runs):
            self.last = []
