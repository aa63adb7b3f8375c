"""A list with `default_from` has an item for each row, whose id is that row's place.

What the user said of an item, and its removal, rest on its row: they are cleared when another row takes that place.
They come back with their row if the correction that brought the other is refused.
"""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from msgspec.structs import replace

from heelwork.engine.facts import Facts
from heelwork.engine.session import Checkpoint, Session
from heelwork.engine.walk import Walk
from heelwork.errors import CallError
from heelwork.flow.compiled import Flow
from heelwork.flow.fields import MAX_ITEMS
from heelwork.flow.model import Field
from heelwork.flow.paths import is_within
from heelwork.payloads import digest

T = TypeVar("T")
_NO_SUCH_ROWS = ("",)


def with_new_rows(walked: Walk) -> Session | None:
    """The session with the items that its lists' rows call for. None if it has them all."""
    session, state = walked.session, walked.state
    refilled: list[str] = []
    for field in walked.flow.lists if not session.ending else ():
        # A list within one that has just been refilled waits for the next walk.
        if not (field.has_rows and field.path in state.rules) or any(is_within(field.path, each) for each in refilled):
            continue
        rows, key = state.rows(field), walked.session.facts.key(field.path)
        if len(rows) > MAX_ITEMS:
            raise CallError("flow_failed", f"'{field.name}' is given {len(rows)} rows, and holds at most {MAX_ITEMS}.")
        seen = tuple(digest(row, 6) for row in rows)
        if key in session.rows and key not in session.facts.answers:
            # The list was forgotten, so nothing that was said of its rows stays.
            session = replace(session, rows=session.rows | {key: _NO_SUCH_ROWS})
        if seen != session.rows.get(key, ()) or session.facts.answers.get(key, 0) < _kept(session, key, len(seen)):
            session = _refilled(session, field, key, seen)
            refilled.append(field.path)
    return session if refilled else None


def _kept(session: Session, key: str, rows: int) -> int:
    return rows - sum(id < rows for id in session.facts.removed.get(key, ()))


def _refilled(session: Session, field: Field, key: str, seen: tuple[str, ...]) -> Session:
    """The first rows are no change: what was said before they came is merged with them."""
    if session.rows.get(key, seen) != seen:
        session = _exchanged(session, key, Checkpoint(_said_beside(session, key, len(seen)), 0, {key: seen}))
    length = max(session.facts.answers.get(key, 0), _kept(session, key, len(seen)), field.rules.default)
    facts = replace(session.facts, answers=session.facts.answers | {key: length})
    return replace(session, facts=facts, rows=session.rows | {key: seen})


def _said_beside(session: Session, key: str, rows: int) -> Facts:
    """As with `resets_with`, what the call says is meant for the new rows. After a removal, its places would be off."""
    answers = session.facts.answers
    given = session.change.answers if session.change and key not in session.facts.removed else ()
    return Facts({name: answers[name] for name in given if name in answers and _id(name, key) in range(rows)})


def filled_by(flow: Flow, field: Field, facts: Facts) -> list[str]:
    """The keys of the lists whose rows depend on the field."""
    return [facts.key(each.path) for each in flow.lists if each.has_rows and each.path in flow.reach(field)]


def with_earlier_rows(session: Session, back: Checkpoint, lists: Iterable[str]) -> Session:
    """Brings back what was said of these lists' rows, where others have taken their place since."""
    for key in lists:
        if key in back.rows and session.rows.get(key) != back.rows[key]:
            session = _exchanged(session, key, back)
    return session


def _exchanged(session: Session, key: str, other: Checkpoint) -> Session:
    """The list as the checkpoint has it, but for the items whose row is the same there."""
    facts, theirs = session.facts, other.facts
    pairs = zip(session.rows.get(key, ()), other.rows[key], strict=False)
    same = {id for id, (old, new) in enumerate(pairs) if old == new}

    def gives_way(name: str) -> bool:
        return is_within(name, key) and _id(name, key) not in same

    def mixed(ours: Mapping[str, T], others: Mapping[str, T]) -> dict[str, T]:
        kept = {name: each for name, each in ours.items() if not gives_way(name)}
        return kept | {name: each for name, each in others.items() if gives_way(name)}

    answers, removed = mixed(facts.answers, theirs.answers), mixed(facts.removed, theirs.removed)
    earlier = removed.pop(key, ())
    if gone := same.intersection(facts.removed.get(key, ())) | (set(earlier) - same):
        removed[key] = tuple(sorted(gone))
    if key in answers:
        answers[key] += len(earlier) - len(gone)
    return replace(
        session,
        facts=replace(facts, answers=answers, removed=removed),
        rows=mixed(session.rows, other.rows),
        disputes=mixed(session.disputes, {}),
        # An index in an answer to the last pause may now mean another row.
        renumberings=session.renumberings + 1,
        pause=None,
    )


def _id(name: str, key: str) -> int | None:
    """Of the list's item that a key lies in."""
    return int(name[len(key) + 1 :].partition(".")[0]) if name.startswith(f"{key}.") else None
