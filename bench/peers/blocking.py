"""Serves a peer through its synchronous API, which spares it the cost of an event loop."""

import asyncio
from abc import abstractmethod
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

from bench.contender import Contender, Setup
from bench.dialogue import Json
from bench.peers.quote import Insurer


class BlockingPeer(Contender):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.insurer = Insurer(setup.trial)
        self._threads = ThreadPoolExecutor(20)

    @abstractmethod
    def turn(self, action: str, session: str, updates: Json) -> Json: ...

    async def call(self, arguments: Json) -> Json:
        session = arguments.get("sessionId") or uuid4().hex
        turn = arguments["action"], session, arguments.get("stateUpdates", {})
        reply = await self._as_served(turn) if self.setup.trial else self.turn(*turn)
        return reply | {"sessionId": session}

    async def drafts(self) -> list[str]:
        return self.insurer.drafts

    async def aclose(self) -> None:
        self._threads.shutdown()

    async def _as_served(self, turn: tuple[str, str, Json]) -> Json:
        """As a web framework runs a blocking handler: on a thread, with an exception becoming an error reply."""
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, self.turn, *turn)
        except Exception as error:
            return {"status": "error", "error": f"{type(error).__name__}: {error}"}
