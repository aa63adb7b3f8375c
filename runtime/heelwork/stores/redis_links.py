"""How a command reaches Redis: one server, the master that Sentinels name, or a Cluster."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Collection
from contextlib import suppress
from typing import Any, Protocol, cast

from redis.asyncio import BlockingConnectionPool, ConnectionPool, RedisCluster, Sentinel, SentinelConnectionPool
from redis.asyncio.connection import AbstractConnection
from redis.exceptions import ReadOnlyError, RedisError, ResponseError

from heelwork.stores.redis_batches import Argument, Batches


class Link(Protocol):
    def send(self, *command: Argument) -> Awaitable[Any]:
        """Sends once. The caller sets the time limit and decides on a second try."""

    def scan(self, pattern: str) -> AsyncIterator[bytes]: ...

    async def close(self) -> None: ...


class ServerLink:
    """Talks to the pool's connections directly, past the client's per-command retries, callbacks and metrics."""

    def __init__(self, pool: ConnectionPool) -> None:
        self._pool, self._batches = pool, Batches(self._exchange)
        # A visit to the pool costs two conditions, two locks and an event, so a connection returns only when wanted.
        self._idle: list[AbstractConnection] = []
        self._waiting = 0

    def send(self, *command: Argument) -> Awaitable[Any]:
        return self._batches.send(*command)

    async def scan(self, pattern: str) -> AsyncIterator[bytes]:
        cursor = b""
        while cursor != b"0":
            cursor, keys = await self.send("SCAN", cursor or 0, "MATCH", pattern, "COUNT", 1000)
            for key in keys:
                yield key

    async def _exchange(self, commands: Collection[bytes]) -> list[Any]:
        connection = self._idle.pop() if self._idle else await self._borrow()
        try:
            await self._pool.ensure_connection(connection)
            await connection.send_packed_command(b"".join(commands), check_health=False)
            answers = []
            for _ in commands:
                try:
                    # If cancelled it disconnects, so no late answer is misread.
                    answers.append(await connection.read_response())
                except ResponseError as error:
                    answers.append(error)
            if ReadOnlyError in map(type, answers):
                await connection.disconnect(nowait=True)  # The host's name may lead to the new master by now.
            return answers
        finally:
            if self._may_keep():
                self._idle.append(connection)
            else:
                await self._pool.release(connection)

    async def close(self) -> None:
        await self._batches.finish()
        with suppress(RedisError):
            await self._pool.disconnect()

    def _may_keep(self) -> bool:
        return not self._waiting

    async def _borrow(self) -> AbstractConnection:
        self._waiting += 1
        try:
            return cast(AbstractConnection, await self._pool.get_connection())  # type: ignore[no-untyped-call]
        finally:
            self._waiting -= 1


class BlockingSentinelPool(SentinelConnectionPool, BlockingConnectionPool):  # type: ignore[misc]
    """redis-py's own pool for Sentinel raises when it is full."""


class Sentinels(Sentinel):
    """All connections share one search for the master.

    redis-py reorders its Sentinels after a search, so searches that overlap skip some, and drop others for good.
    """

    _search: asyncio.Task[tuple[str, int]] | None = None

    async def discover_master(self, service_name: str) -> tuple[str, int]:
        if self._search is None or self._search.done():
            self._search = asyncio.create_task(super().discover_master(service_name))
            # It outlives callers that time out, and its failure is then no news.
            self._search.add_done_callback(lambda search: search.cancelled() or search.exception())
        return await asyncio.shield(self._search)

    async def aclose(self) -> None:
        if self._search:
            self._search.cancel()
        await super().aclose()


class SentinelLink(ServerLink):
    def __init__(self, sentinel: Sentinels, master: str, **settings: Any) -> None:
        super().__init__(BlockingSentinelPool(master, sentinel, **settings))  # type: ignore[no-untyped-call]
        self._sentinel = sentinel

    async def close(self) -> None:
        await super().close()
        with suppress(RedisError):
            await self._sentinel.aclose()

    def _may_keep(self) -> bool:
        return False  # The pool is what closes the connections to a former master.


class ClusterLink:
    def __init__(self, cluster: RedisCluster, connections: int) -> None:
        self._cluster = cluster
        self._turn = asyncio.Semaphore(connections)  # A node's pool raises when it is full.

    async def send(self, *command: Argument) -> Any:
        async with self._turn:
            return await self._cluster.execute_command(*command)

    def scan(self, pattern: str) -> AsyncIterator[bytes]:
        return self._cluster.scan_iter(pattern, 1000)

    async def close(self) -> None:
        with suppress(RedisError):
            await self._cluster.aclose()
