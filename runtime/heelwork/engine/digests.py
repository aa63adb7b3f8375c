"""The digests that bind a result, a consent or an event to values. A rename with `was` changes none of them."""

from collections.abc import Iterable
from itertools import takewhile

from heelwork.engine.session import Session
from heelwork.flow.expressions import UNDECIDED, Values
from heelwork.flow.model import Step
from heelwork.flow.paths import without_indexes
from heelwork.payloads import digest


def of_step(session: Session, step: Step, values: Values) -> str:
    """A digest of what the step sends or shows."""
    used = step.uses.pick(values)
    if session.aliases:
        used = {_first_own_name(session.aliases, name, step.namespace.fields): value for name, value in used.items()}
    return digest(used)


def of_each(session: Session, paths: Iterable[str], values: Values) -> dict[str, str]:
    """A digest of each of these values that is decided, by key."""
    return {session.facts.key(path): digest(values[path], 9) for path in paths if values[path] is not UNDECIDED}


def changed(session: Session, digests: dict[str, str], values: Values) -> list[str]:
    """The paths that no longer hold what `of_each` saw. For an item that is gone, the path of its list."""
    found = []
    for key, seen in digests.items():
        if (path := session.facts.path(key)) is None:
            found.append(".".join(takewhile(lambda name: not name.isdecimal(), key.split("."))))
        elif path in values and (values[path] is UNDECIDED or digest(values[path], 9) != seen):
            found.append(path)
    return list(dict.fromkeys(found))


def _first_own_name(aliases: dict[str, str], name: str, prefix: str) -> str:
    """A sub-flow's step uses that flow's own names, whatever the step that runs it is called."""
    mark, colon, path = name.rpartition(":")
    return mark + colon + first_name(aliases, prefix + path).split(".", prefix.count("."))[-1]


def first_name(aliases: dict[str, str], name: str) -> str:
    """The name that a session's digests use for a value, which may be an item's (`pets.0.name`) or marked (`url:`)."""
    mark, colon, path = name.rpartition(":")
    names = path.split(".")
    ends = [depth for depth, each in enumerate(names[:-1]) if each.isdecimal()]
    first, outer = "", ""
    for depth in ends:
        written = without_indexes(".".join(names[:depth]))
        whole = aliases.get(written, written)
        first, outer = f"{first}{whole.removeprefix(outer)}.{names[depth]}", whole
    leaf = without_indexes(path) if ends else path
    return mark + colon + first + aliases.get(leaf, leaf).removeprefix(outer)
