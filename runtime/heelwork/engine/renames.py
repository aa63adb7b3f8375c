"""Moves a session's facts to other names: for a flow's `was`, and when a list loses an item."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

from msgspec.structs import replace

from heelwork.engine.session import NOTHING, Consent, Pending, Run, Session
from heelwork.flow.model import Flow

Rename = Callable[[str], str | None]
"""Gives None for a name whose fact is dropped."""

T = TypeVar("T")
_STEP = "step "
_INDEX = re.compile(r"\.\d+(?=\.)")


def adopt(flow: Flow, session: Session) -> Session:
    """The session as this version of its flow names things.

    The session remembers every rename that it has met, so a worker on the older version can take it back.
    Facts that the flow does not know stay as they are, for the same reason.
    """
    if session.version == flow.version:
        return session
    aliases = dict(session.aliases)
    for old, new in renames(flow).items():
        aliases[old] = aliases[new] = aliases.get(old) or aliases.get(new) or old
    known = _names(flow)
    current = {first: known[name] for name, first in aliases.items() if name in known}
    moves = {name: current[first] for name, first in aliases.items() if name not in known and first in current}

    def path(name: str) -> str:
        index, new = _INDEX.search(name), moves.get(_INDEX.sub("", name))
        return name if new is None else _INDEX.sub(index[0] if index else ".0", new)

    def step(name: str) -> str:
        id, at, item = name.partition("@")
        list_path, dot, index = item.rpartition(".")
        return moves.get(_STEP + id, id) + at + path(list_path) + dot + index

    return replace(_renamed(session, path, step) if moves else session, version=flow.version, aliases=aliases)


@lru_cache(256)
def renames(flow: Flow) -> dict[str, str]:
    """Each earlier name, with today's."""
    pairs = {old: field.name for field in flow.fields.values() for old in field.was}
    for step in flow.steps:
        id = step.id.partition("@")[0]
        # A confirmation without an id is named after its field.
        earlier = [*step.spec.was, *(old for field in step.sets if field.name == id for old in field.was)]
        pairs |= {_STEP + old: _STEP + id for old in earlier}
    known = _names(flow)
    return {old: new for old, new in pairs.items() if old not in known}


def _names(flow: Flow) -> dict[str, str]:
    ids = [step.id.partition("@")[0] for step in flow.steps]
    return {field.name: field.path for field in flow.fields.values()} | {_STEP + id: id for id in ids}


def closing_gaps(list_path: str, removed: list[int]) -> Rename:
    """Drops the names of these items, and moves up those of the items after them."""
    item = re.compile(rf"(?:^|(?<=@)){re.escape(list_path)}\.(\d+)")

    def rename(name: str) -> str | None:
        if not (match := item.search(name)):
            return name
        index = int(match[1])
        moved = index - sum(gap < index for gap in removed)
        return None if index in removed else f"{name[: match.start(1)]}{moved}{name[match.end() :]}"

    return rename


def without_items(session: Session, list_path: str, removed: list[int], length: int) -> Session:
    rename = closing_gaps(list_path, removed)
    session = _renamed(session, rename, rename)
    return replace(session, answers=session.answers | {list_path: length})


def _renamed(session: Session, path: Rename, step: Rename) -> Session:
    def keys(facts: dict[str, T], rename: Rename) -> dict[str, T]:
        return {new: fact for name, fact in facts.items() if (new := rename(name))}

    def runs(journal: dict[str, Run]) -> dict[str, Run]:
        return {
            id: replace(run, result=run.result and keys(run.result, path), seal=run.seal and keys(run.seal, path))
            for id, run in keys(journal, step).items()
        }

    def consent(given: Consent) -> Consent:
        return replace(given, values=keys(given.values, path))

    pending, pause, ending = session.pending, session.pause, session.ending
    if pending is not NOTHING:
        forgotten = tuple(filter(None, map(path, pending.forgotten)))
        consents = {id: given and consent(given) for id, given in keys(pending.consents, step).items()}
        pending = Pending(keys(pending.answers, path), forgotten, consents, runs(pending.journal))
    return replace(
        session,
        answers=keys(session.answers, path),
        triggers=keys(session.triggers, path),
        tally=keys(session.tally, path),
        journal=runs(session.journal),
        events=runs(session.events),
        consents={id: consent(given) for id, given in keys(session.consents, step).items()},
        pending=pending,
        pause=replace(pause, step=id) if pause and (id := step(pause.step)) else None,
        ending=ending and replace(ending, values=keys(ending.values, path)),
    )
