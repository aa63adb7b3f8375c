"""What users and people have said in a session. Facts can be taken back; what was sent to a back end cannot.

A flow names a list's item by its place, as in `pets.1.name`. A session names it by an id that it keeps for life, so
removing an item moves no answer, result or consent. Until an item is removed, each *key* equals its *path*.
"""

from bisect import bisect
from typing import Any, TypeVar

import msgspec

from heelwork.flow.model import Step

T = TypeVar("T")


class Stored(msgspec.Struct, frozen=True, omit_defaults=True):
    """A part of the session record. None is changed in place, so a record can be cached, shared and retried from."""


class Consent(Stored, frozen=True):
    """The answer to a widget, or a person's decision. It counts only while `shown` is the digest of what is shown."""

    shown: str
    values: dict[str, Any] = {}
    wording: str = ""
    """The digest of the widget's own text when it was shown."""
    covers: dict[str, str] | None = None
    """For a decision: the digest of each value that a step which needs it was going to send."""


class Facts(Stored, frozen=True):
    answers: dict[str, Any] = {}
    """The host's values and each list's length are here too. None is a skipped question."""
    consents: dict[str, Consent] = {}
    triggers: dict[str, Any] = {}
    """The last value of each field that a `resets_with` names."""
    removed: dict[str, tuple[int, ...]] = {}
    """For each list, the ids of the items that it has lost, in ascending order."""

    def key(self, path: str) -> str:
        if not self.removed:
            return path
        names = path.split(".")
        for depth, name in enumerate(names):
            if name.isdecimal():
                id = int(name)
                for gone in self.removed.get(".".join(names[:depth]), ()):
                    id += gone <= id
                names[depth] = str(id)
        return ".".join(names)

    def path(self, key: str) -> str | None:
        """None if its item was removed."""
        if not self.removed:
            return key
        names = key.split(".")
        places = names.copy()
        for depth, name in enumerate(names):
            if name.isdecimal():
                gone = self.removed.get(".".join(names[:depth]), ())
                if int(name) in gone:
                    return None
                places[depth] = str(int(name) - bisect(gone, int(name)))
        return ".".join(places)

    def step_key(self, step: Step) -> str:
        return f"{step.name}@{self.key(step.item.path)}" if step.item else step.id

    def by_key(self, values: dict[str, T]) -> dict[str, T]:
        return {self.key(path): value for path, value in values.items()} if self.removed else values

    def by_path(self, values: dict[str, T]) -> dict[str, T]:
        if not self.removed:
            return values
        return {path: value for key, value in values.items() if (path := self.path(key))}
