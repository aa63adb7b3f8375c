"""The values that several fields take in one move."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from heelwork.authoring.explorer.cones import Cones, Names
from heelwork.flow.expressions import Values
from heelwork.flow.model import Field
from heelwork.payloads import Json

MAX_COMBINATIONS = 256
"""Of one cone's fields."""

Picks = dict[str, Json]
"""By path. None leaves the field out."""


class Combinations:
    """Every combination within each cone, with the other fields at their first value. The plainest come first."""

    def __init__(
        self, cones: Cones, fields: Sequence[Field], values: Values, candidates: Callable[[Field, Values], list[Json]]
    ) -> None:
        self._cones, self._fields, self._values, self._candidates = cones, fields, values, candidates
        self._usual = {field.path: candidates(field, values) for field in fields if not self._has_peers(field)}

    def __iter__(self) -> Iterator[Picks]:
        yield from self._extend({}, frozenset(), 0)
        varying = {field.name for field in self._fields if self._has_peers(field) or self._usual[field.path][1:]}
        seen: set[str] = set()
        for varied in dict.fromkeys(cone & varying for cone in self._cones.all):
            most = sum(field.name in varied for field in self._fields)
            every = (picks for changes in range(most) for picks in self._extend({}, varied, changes + 1))
            for picks in islice(every, MAX_COMBINATIONS):
                if repr(picks) not in seen:
                    seen.add(repr(picks))
                    yield picks
            if next(every, None):
                self._cones.cut.update(cone for cone in self._cones.all if cone & varying == varied)

    def _extend(self, picks: Picks, varied: Names, changes: int) -> Iterator[Picks]:
        """Those in which exactly this many of the remaining fields are away from their first value."""
        for field in self._fields[len(picks) :]:
            found = self._usual.get(field.path) or self._candidates(field, {**self._values, **picks})
            if not found:
                return
            for value in found[1:] if changes and field.name in varied else ():
                yield from self._extend(picks | {field.path: value}, varied, changes - 1)
            picks = picks | {field.path: found[0]}
        if not changes:
            yield picks

    def _has_peers(self, field: Field) -> bool:
        return self._cones.domains.has_peers(field.name)
