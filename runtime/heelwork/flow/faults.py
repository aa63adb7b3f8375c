"""Faults in an author's files. They are collected, so that all are reported at once."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from heelwork.flow.paths import nearest


class Place(NamedTuple):
    file: Path
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else str(self.file)


class Fault(NamedTuple):
    place: Place
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


class FlowError(Exception):
    """Flows that cannot be loaded. `faults` has every reason; each prints as FILE:LINE: message."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = sorted(set(faults))
        super().__init__("\n".join(map(str, self.faults)))


def fault(place: Place, message: str) -> FlowError:
    """The error for a fault after which nothing more can be read."""
    return FlowError([Fault(place, message)])


class Faults(list[Fault]):
    def add(self, place: Place, message: str) -> None:
        self.append(Fault(place, message))

    def check(self) -> None:
        if self:
            raise FlowError(self)


def unknown(kind: str, name: str, known: Iterable[str], otherwise: str = "declare it") -> str:
    """The message for a name that does not exist, with the likely fix."""
    names = list(known)
    if likely := nearest(name, names, cutoff=60):
        return f"unknown {kind} '{name}': did you mean '{likely}'?"
    return f"unknown {kind} '{name}': " + (f"use one of {', '.join(names)}" if 0 < len(names) <= 20 else otherwise)
