"""Drop-off: how many sessions began, and how they ended, by the version of the flow under which each began."""

import logging
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from heelwork.engine import outbox
from heelwork.engine.session import Session
from heelwork.flow.paths import without_item
from heelwork.stores import Store, StoreUnavailable, members

log = logging.getLogger("heelwork")
_INDEX = "drop-off"
_BEGAN, _COMPLETED, _ABANDONED = "began", "completed", "abandoned"


@dataclass
class DropOff:
    began: int = 0
    completed: Counter[str] = field(default_factory=Counter)
    """By outcome."""
    abandoned: Counter[str] = field(default_factory=Counter)
    """By step."""


async def count(store: Store, old: Session, new: Session, is_first: bool) -> None:
    """Counts a write that has won its compare-and-set. Only one worker's can, so nothing is counted twice."""
    rows = [(_BEGAN, "")] if is_first else []
    if old.cohort and not new.cohort:
        last = new.outbox[-1]
        rows.append((_COMPLETED, last.text) if last.type == outbox.COMPLETED else (_ABANDONED, without_item(last.step)))
    try:
        for row in rows:
            await store.tally(_INDEX, " ".join([old.flow, old.cohort, *row]))
    except StoreUnavailable as error:
        log.warning("flow %s: a session may be missing from the report: %s", old.flow, error)


async def drop_off(store: Store) -> dict[tuple[str, str], DropOff]:
    """By flow and version."""
    found: dict[tuple[str, str], DropOff] = defaultdict(DropOff)
    async for number, name in members(store, _INDEX):
        flow, version, what, detail = name.split(" ", 3)
        counts = found[flow, version]
        if what == _BEGAN:
            counts.began = int(number)
        else:
            (counts.completed if what == _COMPLETED else counts.abandoned)[detail] = int(number)
    return dict(found)
