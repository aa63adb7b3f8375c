"""The values that pass into a sub-flow, out of it, and through what is remembered of it."""

from collections.abc import Callable, Collection, Mapping, Sequence

from heelwork.flow.expressions import UNDECIDED, Expression, Values
from heelwork.flow.model import Field, Part, Selection
from heelwork.flow.paths import dig, is_within, nest
from heelwork.payloads import Json, digest

Picks = Mapping[str, Sequence[str]]
"""For each field's path, the keys that lead to its value."""


def passed(source: Selection, picks: Picks) -> Selection:
    """A part for each field that the source has a value for. It is named by that field's path."""
    found = ((path, _part_at(source, keys)) for path, keys in picks.items())
    return Selection(part._replace(name=path) for path, part in found if part)


def _part_at(source: Selection, keys: Sequence[str]) -> Part | None:
    name = ".".join(keys)
    parts = Selection(part for part in source if is_within(part.name, name) or is_within(name, part.name))
    if not parts or (len(parts) == 1 and parts[0].name == name):
        return parts[0] if parts else None
    return Part(name, Expression(name, lambda values: dig(nest(parts.pick(values)), keys), parts.reads), None)


def gathered(name: str, source: Selection) -> Part:
    """All of a selection as one value."""
    return Part(name, Expression(name, source.pick, source.reads), None)


class Memory:
    """What is remembered of one run of a sub-flow: its outcome, its result, and digests of its answers."""

    def __init__(self, path: str, answers: Mapping[str, str]) -> None:
        """`path` is the field that holds it. `answers` has the answers' paths by the sub-flow's own names."""
        self._path, self._answers = path, answers

    def made_by(self, outcome: str, result: Selection) -> Part:
        def evaluate(values: Values) -> Json:
            return {"outcome": outcome, "result": nest(result.pick(values)), "answers": self._digests(values)}

        return Part(self._path, Expression(outcome, evaluate, result.reads.union(self._answers.values())), None)

    def results(self, picks: Picks) -> Selection:
        def part(path: str, keys: Sequence[str]) -> Part:
            return Part(path, self._reading(lambda memory, _: dig(memory, ["result", *keys])), None)

        return Selection(part(*each) for each in picks.items())

    def fits(self, picks: Picks, fields: Sequence[Field], diverted: Collection[str]) -> Expression:
        """Whether it is a success: it takes no edge, has all that is needed, and no answer here says otherwise."""
        needed = [picks[field.path] for field in fields if field.is_required and not field.when]

        def holds(memory: Json, values: Values) -> bool:
            if memory is None or memory["outcome"] in diverted:
                return False
            is_whole = all(dig(memory["result"], keys) is not None for keys in needed)
            return is_whole and self._digests(values).items() <= memory["answers"].items()

        return self._reading(holds, self._answers.values())

    def _reading(self, read: Callable[[Json, Values], Json], more: Collection[str] = ()) -> Expression:
        def evaluate(values: Values) -> Json:
            return UNDECIDED if values[self._path] is UNDECIDED else read(values[self._path], values)

        return Expression("remembered", evaluate, frozenset([self._path, *more]))

    def _digests(self, values: Values) -> dict[str, str]:
        given = ((name, values[path]) for name, path in self._answers.items())
        return {name: digest(value, 9) for name, value in given if value is not None and value is not UNDECIDED}
