"""Moves a session's facts to other names: for a flow's `was`, and when a list loses an item."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache, partial
from typing import TypeVar

from msgspec.structs import replace

from heelwork.engine.session import NOTHING, Consent, Displaced, Pending, Run, Session
from heelwork.flow.expressions import Values
from heelwork.flow.model import Field, Flow, Person, name_of

Rename = Callable[[str], str | None]
"""Gives None for a name whose fact is dropped."""

T = TypeVar("T")
_STEP = "step "
_BY_NAME = ("answers", "triggers", "tally", "journal", "events", "consents")
_INDEX = re.compile(r"\.\d+(?=\.)")


def adopt(flow: Flow, session: Session) -> Session:
    """The session as this version of its flow names things.

    The session remembers every rename that it has met, so a worker on the older version can take it back.
    Facts that the flow does not know stay as they are, for the same reason.
    """
    if session.version == flow.version:
        return session
    aliases, used = {first: first for first in session.aliases.values()} | session.aliases, _used_names(session)
    # Of a field's several names, the session's digests have the one that its facts have.
    for old, new in sorted(renames(flow).items(), key=lambda pair: pair[0] not in used):
        aliases[old] = aliases[new] = aliases.get(old) or aliases.get(new) or (new if new in used else old)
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

    session = _renamed(session, path, step) if moves else session
    # What a model could write is not the host's word, even if this version takes the field from the host.
    hosted = tuple(name for name in session.hosted if name not in flow.fields or flow.fields[name].origin == "host")
    untrusted = {field.path for field in flow.hosted}.difference(hosted)
    if not untrusted.isdisjoint(session.stated()):
        answers, pending = (
            {name: value for name, value in each.items() if name not in untrusted}
            for each in (session.answers, session.pending.answers)
        )
        session = replace(session, answers=answers, pending=replace(session.pending, answers=pending))
    return replace(session, version=flow.version, aliases=aliases, hosted=hosted)


def digest_name(aliases: dict[str, str], name: str) -> str:
    """The name that a session's digests use for a value, which may be an item's (`pets.0.name`) or marked (`url:`)."""
    mark, colon, path = name.rpartition(":")
    if not (index := _INDEX.search(path)):
        return mark + colon + aliases.get(path, path)
    list_name, leaf = (aliases.get(each, each) for each in (path[: index.start()], _INDEX.sub("", path)))
    return mark + colon + list_name + index[0] + leaf.removeprefix(list_name)


def _used_names(session: Session) -> set[str]:
    runs = (*session.journal.values(), *session.pending.journal.values(), *session.events.values())
    facts = [
        session.stated(),
        *(run.result or {} for run in runs),
        *(each.values for each in session.consents.values()),
    ]
    return {_INDEX.sub("", path) for each in facts for path in each}


@lru_cache(256)
def renames(flow: Flow) -> dict[str, str]:
    """Each earlier name, with today's."""
    pairs = {old: field.name for field in flow.fields.values() for old in field.was}
    for step in flow.steps:
        id = name_of(step)
        # A confirmation without an id is named after its field.
        earlier = [*step.spec.was, *(old for field in step.sets if field.name == id for old in field.was)]
        pairs |= {_STEP + old: _STEP + id for old in earlier}
        # So is a person's step, whose field needs no declaration that could hold a `was`.
        if isinstance(step, Person) and step.sets[0].name == id:
            pairs |= dict.fromkeys(step.spec.was, id)
    known = _names(flow)
    return {old: new for old, new in pairs.items() if old not in known}


def _names(flow: Flow) -> dict[str, str]:
    ids = [name_of(step) for step in flow.steps]
    return {field.name: field.path for field in flow.fields.values()} | {_STEP + id: id for id in ids}


class Removal:
    """Items leave a list, and those after them move up, each with its own facts."""

    def __init__(self, field: Field, indexes: Collection[int], session: Session) -> None:
        self.field, self._indexes, self._session = field, indexes, session
        self._item = re.compile(rf"(?:^|(?<=@)){re.escape(field.path)}\.(\d+)")
        staying = [index for index in range(self._length(session.stated())) if index not in indexes]
        self._new_places = {old: new for new, old in enumerate(staying)}

    def closing(self, name: str) -> str | None:
        return self._moved(name, self._new_places)

    def made(self) -> Session:
        # A new pause, since an index in an answer to the last one may now mean another item.
        session = replace(_renamed(self._session, self.closing, self.closing), pause=None, former={})
        path, pending, least = self.field.path, session.pending, self.field.rules.default
        if path in pending.answers:
            pending = replace(pending, answers=pending.answers | {path: max(len(self._new_places), least)})
        length = max(self._length(session.answers) - len(self._indexes), least)
        return replace(
            session, answers=session.answers | {path: length}, pending=pending, removals=session.removals + 1
        )

    def undone(self, session: Session) -> Session:
        opening = partial(self._moved, places=dict(enumerate(self._new_places)))

        def own(name: str) -> str | None:
            return None if self.closing(name) else name

        rest, left = _renamed(session, opening, opening), _renamed(self._session, own, own)
        joined = {name: getattr(rest, name) | getattr(left, name) for name in _BY_NAME}
        joined["answers"][self.field.path] = self._length(self._session.answers)
        answers = rest.pending.answers.copy()
        if self.field.path in answers:
            answers[self.field.path] = self._length(self._session.stated())
        pending, was = replace(rest.pending, answers=answers), self._session
        return replace(rest, **joined, pending=pending, pause=was.pause, former=was.former, removals=rest.removals - 1)

    def _moved(self, name: str, places: dict[int, int]) -> str | None:
        if not (match := self._item.search(name)):
            return name
        place = places.get(int(match[1]))
        return None if place is None else f"{name[: match.start(1)]}{place}{name[match.end() :]}"

    def _length(self, answers: Values) -> int:
        return int(max(answers.get(self.field.path) or 0, self.field.rules.default))


def _renamed(session: Session, path: Rename, step: Rename) -> Session:
    def keys(facts: dict[str, T], rename: Rename) -> dict[str, T]:
        return {new: fact for name, fact in facts.items() if (new := rename(name))}

    def runs(journal: dict[str, Run]) -> dict[str, Run]:
        return {
            id: replace(run, result=run.result and keys(run.result, path), seal=run.seal and keys(run.seal, path))
            for id, run in keys(journal, step).items()
        }

    def counted(name: str) -> str | None:
        """A tally is of a field's refused answers, or of an edge, which is named STEP>OUTCOME."""
        id, arrow, outcome = name.rpartition(">")
        return (new := step(id)) and new + arrow + outcome if arrow else path(name)

    def consent(given: Consent) -> Consent:
        return replace(given, values=keys(given.values, path))

    def given_ones(consents: dict[str, Consent]) -> dict[str, Consent]:
        return {id: consent(given) for id, given in keys(consents, step).items()}

    def displaced(facts: Displaced) -> Displaced:
        return Displaced(keys(facts.answers, path), given_ones(facts.consents))

    pending, pause, ending = session.pending, session.pause, session.ending
    if pending is not NOTHING:
        forgotten = tuple(filter(None, map(path, pending.forgotten)))
        consents = {id: given and consent(given) for id, given in keys(pending.consents, step).items()}
        pending = Pending(keys(pending.answers, path), forgotten, consents, runs(pending.journal))
    return replace(
        session,
        answers=keys(session.answers, path),
        triggers=keys(session.triggers, path),
        former={name: tuple(map(displaced, each)) for name, each in keys(session.former, path).items()},
        tally=keys(session.tally, counted),
        hosted=tuple(filter(None, map(path, session.hosted))),
        journal=runs(session.journal),
        events=runs(session.events),
        consents=given_ones(session.consents),
        pending=pending,
        pause=replace(pause, step=id) if pause and (id := step(pause.step)) else None,
        ending=ending and replace(ending, values=keys(ending.values, path)),
    )
