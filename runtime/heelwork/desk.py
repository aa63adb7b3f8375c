"""A session as others meet it: people who decide, and systems that post events. Failures are raised as CallError."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from msgspec.structs import replace

from heelwork.engine import outside
from heelwork.engine.call import check_size
from heelwork.engine.replies import Reply
from heelwork.engine.turn import Turn
from heelwork.ledger import Entry, inbox_entry, inbox_name
from heelwork.paths import Json
from heelwork.service import Service

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

_LISTING_GRACE = 60


class Desk:
    def __init__(self, service: Service, signing_key: "Ed25519PrivateKey | None") -> None:
        self._service, self._signing_key = service, signing_key

    async def inbox(self, roles: Collection[str]) -> Reply:
        service, items = self._service, []
        for name in map(inbox_name, set(roles)):
            for member in await service.store.members(name):
                id, _, since = member.split()
                entry = await service.ledger.load(id)
                if not entry or inbox_entry(entry.session) != (name, member):
                    # Left by a crash or a lost race, unless its session is being written just now.
                    if service.clock() > int(since) + _LISTING_GRACE:
                        await service.store.delist(name, member)
                elif entry.session.flow in service.flows:
                    items.append(outside.inbox_item(service.stand(entry.session), service.clock()))
        return {"items": sorted(filter(None, items), key=lambda item: (item["since"], item["sessionId"]))}

    async def decide(
        self, id: str, pause_id: str, outcome: str, person: str, roles: Collection[str], record: Json
    ) -> Reply:
        from heelwork import attestations  # Few flows have a person's step, and the library is slow to import.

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
