"""The quote on the WaniWani SDK, which runs in Node."""

from pathlib import Path

from bench.contender import Played, Setup
from bench.dialogue import START, TURNS
from bench.worker import Worker


class WaniWani(Worker):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, "node", str(Path(__file__).with_name("worker.js")))

    async def play(self, dialogues: int) -> Played:
        return Played(*await self.request("play", dialogues, START, TURNS))
