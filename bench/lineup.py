"""Who takes part."""

import sys
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, aclosing
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name

from bench.contender import Contender, Setup
from bench.worker import Worker


@dataclass(frozen=True)
class Entry:
    name: str
    contender: Callable[[Setup], Contender]
    on_redis: bool = True

    def open(self, setup: Setup) -> AbstractAsyncContextManager[Contender]:
        return aclosing(self.contender(setup))


def heelwork_in(python: str, setup: Setup) -> Contender:
    """In a process of its own, so that any two versions of Heelwork are measured alike."""
    return Worker(setup, python, "-m", "bench.ours")


def peer(name: str) -> Callable[[Setup], Contender]:
    """Imported on use, so that a run of some runtimes does not load the others."""
    return lambda setup: resolve_name(f"bench.peers.{name}")(setup)


LINEUP = [
    Entry("heelwork", partial(heelwork_in, sys.executable)),
    Entry("burr-cached", peer("burr:CachedBurr")),
    Entry("burr-reloaded", peer("burr:Burr")),
    # Its Redis saver needs the JSON and search modules, which a plain redis-server lacks.
    Entry("langgraph", peer("langgraph:LangGraph"), on_redis=False),
    Entry("waniwani", peer("waniwani:WaniWani")),
]


@dataclass(frozen=True)
class Run:
    """What a measure is given."""

    entries: list[Entry]
    redis_url: str
    rounds: int
