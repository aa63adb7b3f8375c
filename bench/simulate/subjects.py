"""A user whom the host names as a subject, beside a neighbour on the same store. In the end the user is erased."""

from typing import TYPE_CHECKING

from bench.simulate.record import Data
from heelwork import Runtime

if TYPE_CHECKING:
    from bench.simulate.world import World

USER, NEIGHBOUR = "ann@example.com", "bo@example.com"


class Subjects:
    def __init__(self, world: "World") -> None:
        self.world = world
        self.neighbours_reply: Data = {}
        self.listed: Data = {}
        """The user's sessions, before the erasure."""
        self.left: list[str] = []
        """The keys of the records that still name the user or their session."""
        self.neighbours_sessions: Data = {}

    async def start_neighbour(self, key: str) -> None:
        """A newer session of the same flow, under the user's own idempotency key."""
        self.neighbours_reply = await self._calm().call(
            "order", {"action": "start"}, subject=NEIGHBOUR, idempotency_key=key
        )

    async def erase_user(self) -> None:
        world = self.world
        self.listed = await world.workers.ask(lambda runtime: runtime.sessions(subject=USER))
        world.record.meet("a subject erased")
        await world.workers.ask(lambda runtime: runtime.erase_subject(subject=USER))
        async for key in world.store.scan(""):
            text = f"{key} {await world.store.load(key)}"
            self.left += [key] if USER in text or world.session_id in text else []
        self.neighbours_sessions = await self._calm().sessions(subject=NEIGHBOUR)

    def _calm(self) -> Runtime:
        """A worker that has no troubles."""
        return Runtime([self.world.version.flow], self.world.store, clock=self.world.clock)
