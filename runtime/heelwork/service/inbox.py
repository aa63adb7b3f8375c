"""A session as others meet it: people who decide, and systems that post events. Failures are raised as CallError."""

import asyncio
from collections.abc import Callable, Collection
from operator import itemgetter
from typing import TYPE_CHECKING

from msgspec.structs import replace

from heelwork.engine import outside
from heelwork.engine.replies import Reply
from heelwork.engine.session import Session
from heelwork.engine.turn import Turn
from heelwork.engine.walk import Walk
from heelwork.errors import CallError
from heelwork.flow.model import Person
from heelwork.payloads import Json, check_size
from heelwork.service.calls import Service
from heelwork.service.indexes import cases, inbox_name
from heelwork.service.sessions import Entry, inbox_entry
from heelwork.service.sheets import sheets

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

_LISTING_GRACE = 60
_AT_ONCE = 16


class Desk:
    def __init__(self, service: Service, signing_key: "Ed25519PrivateKey | None") -> None:
        self._service, self._signing_key = service, signing_key

    async def inbox(self, roles: Collection[str]) -> Reply:
        items = []
        for role in set(roles):
            name, members = inbox_name(role), [case.name async for case in cases(self._service.store, role)]
            for start in range(0, len(members), _AT_ONCE):
                items += await asyncio.gather(*(self._item(name, each) for each in members[start : start + _AT_ONCE]))
        # A session that has just been paused afresh may be another role's now, or be listed twice.
        mine = {item["sessionId"]: item for item in items if item and item["role"] in roles}
        return {"items": sorted(mine.values(), key=itemgetter("since", "sessionId"))}

    async def _item(self, name: str, member: str) -> Reply | None:
        service = self._service
        id, _, since = member.split()
        try:
            entry = await service.ledger.load(id)
            if not entry or inbox_entry(entry.session) != (name, member):
                # Left by a crash or a lost race, unless its session is being written just now.
                if service.clock() > int(since) + _LISTING_GRACE:
                    await service.store.remove(name, member)
                return None
            walked = await self._up_to_date(entry.session)
        except CallError:
            return None  # Another server's flow, or a later format: it must not hide the other items.
        step, item = outside.waiting_person(walked), outside.inbox_item(walked, service.clock())
        return item | {"sheets": list(sheets(walked, step))} if step and item else None

    async def _up_to_date(self, session: Session) -> Walk:
        """Mends what a crash or a new version of the flow left behind: the session's caller may never come back."""
        service = self._service
        await service.ledger.file_attestations(session)
        walked = service.stand(session)
        if isinstance(walked.step, Person) and not walked.edge and not outside.waiting_person(walked):
            await self._drive(session.id, lambda turn: None, waits=False)
            return await service.standing(session.id, None)
        return walked

    async def decide(
        self, id: str, pause_id: str, outcome: str, person: str, roles: Collection[str], record: Json
    ) -> Reply:
        from heelwork.service import attestations  # Few flows have a person's step, and the library is slow to import.

        check_size(record, self._service.limits)
        key = self._signing_key = self._signing_key or attestations.new_key()

        def apply(turn: Turn) -> None:
            step = outside.decide(turn, roles, pause_id, outcome, record)
            signed = attestations.attest(key, turn, step, person, outcome)
            turn.session = replace(turn.session, attestations=(*turn.session.attestations, signed))

        return await self._drive(id, apply, waits=True)

    async def post_event(self, id: str, event: str, data: Json) -> Reply:
        check_size(data, self._service.limits)
        # The back end may post from within the very request that holds the lease, so an event never waits.
        await self._drive(id, lambda turn: outside.receive(turn, event, data), waits=False)
        return {"sessionId": id, "event": event, "received": True}

    async def _drive(self, id: str, apply: Callable[[Turn], None], waits: bool) -> Reply:
        service = self._service

        def begin(entry: Entry, _: str, stored: Turn | None) -> Turn:
            turn = Turn(service.flow_of(entry.session), entry.session, service.clock())
            if not stored:
                apply(turn)
            return turn

        return await service.driver.drive(await service.ledger.load(id), begin, waits=waits)


async def sheet(service: Service, id: str, name: str, roles: Collection[str]) -> bytes:
    """A table that an inbox item shows, as CSV."""
    walked = await service.standing(id, None)
    step = outside.waiting_person(walked)
    if step is None or step.role not in roles:
        raise CallError("forbidden", "This session is not waiting for a person in this key's roles.")
    if name not in (shown := sheets(walked, step)):
        raise CallError("invalid_call", f"There is no such sheet. This step shows: {', '.join(shown) or 'none'}.")
    return shown[name].csv()
