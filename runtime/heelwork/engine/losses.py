"""Which paths had a value before a call, and have lost it."""

from itertools import compress
from operator import is_not

from heelwork.engine.renames import Rename
from heelwork.engine.state import State
from heelwork.flow.expressions import UNDECIDED, Values
from heelwork.payloads import same

REMOVED = "removed"


class Losses:
    def __init__(self, before: State) -> None:
        self.had: Values = before.values
        self.answered: Values = before.answers
        self.reasons: dict[str, str] = {}
        """Known for the paths that a rule erased, or that left with their item."""

    def held(self, path: str) -> bool:
        return path in self.answered or ((value := self.had.get(path)) is not None and value is not UNDECIDED)

    def remove(self, rename: Rename) -> None:
        """Items leave a list. The rest are compared under their new names."""
        self.reasons |= {path: REMOVED for path in self.had if rename(path) is None and self.held(path)}
        self.had, self.answered = (
            {new: value for path, value in each.items() if (new := rename(path))} for each in (self.had, self.answered)
        )

    def find(self, state: State, stated: Values) -> list[str]:
        """In the order of the flow's fields."""
        had, answered = self.had, self.answered
        # Every turn compares every field, so the loop is left to C.
        differing = compress(had, map(is_not, had.values(), map(state.values.get, had)))
        moved = [path for path in differing if had[path] is not UNDECIDED]
        erased = answered.keys() - stated.keys()
        if not (moved or erased or self.reasons):
            return []
        suspects = {path for path in (*moved, *erased) if self.held(path) and answered.get(path, True) is not None}
        lost = {path for path in suspects.union(self.reasons) if self._is_lost(path, state, stated)}
        return [path for path in state.flow.fields if path in lost] + sorted(lost - state.flow.fields.keys())

    def _is_lost(self, path: str, state: State, stated: Values) -> bool:
        field = state.flow.fields.get(path)
        if field is None or self.reasons.get(path) == REMOVED:
            return path in self.reasons
        if field.origin == "list":
            return False
        was_answer = not field.setters and (path in self.answered or path in self.reasons)
        fell_back = was_answer and (path not in stated or path in state.flaws)
        fell_back |= was_answer and path in state.skipped and same(self.had.get(path), self.answered.get(path))
        return fell_back or state.values[path] is None or state.values[path] is UNDECIDED
