"""Two empty stores of each kind, for a measure that compares a few sessions with many."""

import tempfile
from collections.abc import Awaitable, Callable

from bench.redis_server import redis_server
from bench.table import Row


async def on_each_store(compare: Callable[[str, list[str], int], Awaitable[list[Row]]], rounds: int) -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        rows = await compare("SQLite", [f"sqlite:///{scratch}/{name}.db" for name in ("few", "many")], rounds)
    with redis_server() as few, redis_server() as many:
        return rows + await compare("Redis", [few, many], rounds)
