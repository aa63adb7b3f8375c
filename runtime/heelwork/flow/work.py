"""The bound on an expression's work.

Without a comprehension, each part of an expression is worked out once. With one, the work is counted: a step for each
part in each round, and one for each value within what a round compares, calculates with or gives.
"""

from collections.abc import Callable, Hashable, Mapping

from heelwork.errors import CallError
from heelwork.payloads import Json

MAX_STEPS = 500_000
_CHARACTERS_IN_A_STEP = 10


class Frame(dict[Hashable, Json]):
    """One evaluation: the variables of its comprehensions, over the session's values, and the steps that are left."""

    def __init__(self, values: Mapping[str, Json], source: str) -> None:
        self._values, self._source, self._left = values, source, MAX_STEPS
        self._read: dict[object, Json] = {}

    def __missing__(self, path: str) -> Json:
        return self._values[path]

    def __contains__(self, path: object) -> bool:
        return path in self._values

    def read(self, path: Callable[[Mapping[str, Json]], Json]) -> Json:
        """A list of objects is put together from its fields, which no round should pay for again."""
        if path not in self._read:
            self._read[path] = path(self._values)
        return self._read[path]

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            message = f"`{self._source}` takes more than {MAX_STEPS:,} steps for these values."
            raise CallError("flow_failed", message, nextStep="Tell the user that this is too much to work out.")

    def weigh(self, value: Json) -> Json:
        """Spends steps on a value's size. A part that it holds twice counts twice, as it would once written out."""
        todo = [value]
        while todo:
            each = todo.pop()
            if isinstance(each, str):
                self.spend(len(each) // _CHARACTERS_IN_A_STEP)
            elif isinstance(each, list | dict):
                self.spend(len(each))
                todo += each.values() if isinstance(each, dict) else each
        return value


def weighed(value: Json, source: str) -> Json:
    """The value, unless it is too large for an expression to give."""
    return Frame({}, source).weigh(value) if isinstance(value, str | list | dict) else value
