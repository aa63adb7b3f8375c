"""A list with `default_from` has an item for each row, whose id is that row's place.

What the user said of an item, and its removal, rest on its row: they are cleared when another row takes that place.
"""

from msgspec.structs import replace

from heelwork.engine.session import Session
from heelwork.engine.walk import Walk
from heelwork.errors import CallError
from heelwork.flow.fields import MAX_ITEMS
from heelwork.flow.model import Field
from heelwork.flow.paths import is_within
from heelwork.payloads import digest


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
        if seen != session.rows.get(key, ()) or session.facts.answers.get(key, 0) < _kept(session, key, len(seen)):
            session = _refilled(session, field, key, seen)
            refilled.append(field.path)
    return session if refilled else None


def _kept(session: Session, key: str, rows: int) -> int:
    return rows - sum(id < rows for id in session.facts.removed.get(key, ()))


def _refilled(session: Session, field: Field, key: str, seen: tuple[str, ...]) -> Session:
    """The first rows are no change: what was said before they came is merged with them."""
    if (earlier := session.rows.get(key, seen)) != seen:
        session = _cleared(session, key, [id for id, row in enumerate(seen) if earlier[id : id + 1] == (row,)], seen)
    length = max(session.facts.answers.get(key, 0), _kept(session, key, len(seen)), field.rules.default)
    facts = replace(session.facts, answers=session.facts.answers | {key: length})
    return replace(session, facts=facts, rows=session.rows | {key: seen})


def _cleared(session: Session, key: str, same: list[int], seen: tuple[str, ...]) -> Session:
    """As with `resets_with`, what the call says beside the change is meant for the new rows."""
    facts, given = session.facts, session.change.answers if session.change else ()

    def stays(name: str) -> bool:
        if not is_within(name, key) or name == key:
            return name != key
        id = int(name[len(key) + 1 :].partition(".")[0])
        return id in same or (name in given and id < len(seen))

    removed = {name: ids for name, ids in facts.removed.items() if stays(name)}
    if gone := tuple(id for id in facts.removed.get(key, ()) if id in same):
        removed[key] = gone
    return replace(
        session,
        facts=replace(
            facts, answers={name: each for name, each in facts.answers.items() if stays(name)}, removed=removed
        ),
        rows={name: each for name, each in session.rows.items() if stays(name)},
        disputes={name: each for name, each in session.disputes.items() if stays(name)},
        # An index in an answer to the last pause may now mean another row.
        renumberings=session.renumberings + 1,
        pause=None,
    )
