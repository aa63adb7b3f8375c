"""Who takes part."""

from contextlib import AbstractAsyncContextManager, aclosing
from dataclasses import dataclass
from pkgutil import resolve_name

from bench.contender import Contender, Setup


@dataclass(frozen=True)
class Entry:
    name: str
    # Imported on use, so that a run of some runtimes does not load the others.
    contender: str
    on_redis: bool = True

    def open(self, setup: Setup) -> AbstractAsyncContextManager[Contender]:
        return aclosing(resolve_name(self.contender)(setup))


LINEUP = [
    Entry("heelwork", "bench.ours:Heelwork"),
    Entry("burr-cached", "bench.peers.burr:CachedBurr"),
    Entry("burr-reloaded", "bench.peers.burr:Burr"),
    # Its Redis saver needs the JSON and search modules, which a plain redis-server lacks.
    Entry("langgraph", "bench.peers.langgraph:LangGraph", on_redis=False),
    Entry("waniwani", "bench.peers.waniwani:WaniWani"),
]


@dataclass(frozen=True)
class Run:
    """What a measure is given."""

    entries: list[Entry]
    redis_url: str
    rounds: int
