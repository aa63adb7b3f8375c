"""`unique`: of all sessions, one run holds the claim on a step's values, and only that run is sent.

Invariants:
- A run is in its session's journal before it claims, and holds the claim before it is sent. So after a crash at any
  point, the same run comes back to its claim, or learns that it was never sent.
- Only the attempt that made a claim frees it, and only while no other attempt has renewed it.
- A claim is one record, so one compare-and-set changes it, on Redis Cluster too.
"""

import os
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from heelwork.engine.effects import Done, Effect, Failed, Outcome, Refused
from heelwork.engine.journal import LEASE_MARGIN
from heelwork.flow.compiled import Flow
from heelwork.flow.model import DUPLICATE
from heelwork.flow.step_kinds import Action
from heelwork.payloads import encode
from heelwork.stores import REVISION_LENGTH, Record, Store, StoreUnavailable

YEAR = 365 * 86400


class Claim(msgspec.Struct, frozen=True):
    run: str
    """Its idempotency key."""
    attempt: str
    at: float
    open_until: float
    """Until when that attempt may yet fail and free it."""


Held = dict[str, Claim]
"""The claims on one flow's values, by step. The step is no part of the key, so that renaming it frees nothing."""


class Claims:
    def __init__(self, store: Store, clock: Callable[[], float]) -> None:
        self._store, self._clock = store, clock

    async def send(self, flow: Flow, effect: Effect, perform: Callable[[Effect], Awaitable[Outcome]]) -> Outcome:
        key, step, now = f"unique:{effect.unique}", effect.step, self._clock()
        mine = Claim(effect.context.key, secrets.token_hex(8), now, now + step.timeout + LEASE_MARGIN)
        record = await self._store.load(key)
        while True:
            held = self._held(record)
            name = _name_in(held, flow, step)
            if (earlier := held.get(name)) and earlier.run != mine.run:
                return Failed("was sent before", definite=True, passing=earlier.open_until > now, code=DUPLICATE)
            record = await self._swap(key, record, held | {name: mine})
            if self._held(record).get(name) == mine:
                break
        outcome = await perform(effect)
        if earlier is None and _had_no_effect(outcome):
            await self._settle(key, record, name, mine, is_freed=True)
        else:
            # Only those who wait for this outcome would lose by a failure here, and the outcome must be recorded.
            with suppress(StoreUnavailable):
                await self._settle(key, record, name, mine, is_freed=False)
        return outcome

    async def _settle(self, key: str, record: Record | None, name: str, mine: Claim, *, is_freed: bool) -> None:
        while (held := self._held(record)).get(name) == mine:
            del held[name]
            record = await self._swap(key, record, held if is_freed else held | {name: replace(mine, open_until=0)})

    def _held(self, record: Record | None) -> Held:
        held = msgspec.json.decode(record.data, type=Held) if record else {}
        return {name: claim for name, claim in held.items() if claim.at + YEAR > self._clock()}

    async def _swap(self, key: str, old: Record | None, held: Held) -> Record | None:
        new = Record(os.urandom(REVISION_LENGTH), encode(held))
        return await self._store.swap(key, old.revision if old else None, new, YEAR if held else 60)


def _name_in(held: Held, flow: Flow, step: Action) -> str:
    """The step's name, or that of a claim whose step the flow no longer has."""
    own = step.namespace.own_step(step.name)
    known = {each.namespace.own_step(each.name) for each in flow.actions if each.unique}
    return own if own in held else next((name for name in held if name not in known), own)


def _had_no_effect(outcome: Outcome) -> bool:
    return isinstance(outcome, Refused) or (not isinstance(outcome, Done) and outcome.definite)
