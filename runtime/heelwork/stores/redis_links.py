"""How a command reaches Redis: one server, the master that Sentinels name, or a Cluster."""

import asyncio
from typing import Any, Protocol

from redis.asyncio import BlockingConnectionPool, ConnectionPool, RedisCluster, Sentinel, SentinelConnectionPool
from redis.exceptions import ReadOnlyError

Argument = str | bytes | int


class Link(Protocol):
    async def send(self, *command: Argument) -> Any:
        """Sends once. The caller sets the time limit and decides on a second try."""

    async def close(self) -> None: ...


class ServerLink:
    def __init__(self, pool: ConnectionPool) -> None:
        self._pool = pool

    async def send(self, *command: Argument) -> Any:
        connection = await self._pool.get_connection()
        try:
            await connection.send_command(*command)
            return await connection.read_response()
        except ReadOnlyError:
            await connection.disconnect(nowait=True)
            raise
        finally:
            await self._pool.release(connection)

    async def close(self) -> None:
        await self._pool.disconnect()


class BlockingSentinelPool(SentinelConnectionPool, BlockingConnectionPool):
    """redis-py's own pool for Sentinel raises when it is full."""


class SentinelLink(ServerLink):
    def __init__(self, sentinel: Sentinel, pool: ConnectionPool) -> None:
        super().__init__(pool)
        self._sentinel = sentinel

    async def close(self) -> None:
        await super().close()
        for client in self._sentinel.sentinels:
            await client.aclose()


class ClusterLink:
    def __init__(self, cluster: RedisCluster, connections: int) -> None:
        self._cluster = cluster
        self._turn = asyncio.Semaphore(connections)  # A node's pool raises when it is full.

    async def send(self, *command: Argument) -> Any:
        async with self._turn:
            return await self._cluster.execute_command(*command)

    async def close(self) -> None:
        await self._cluster.aclose()
