"""A store in Redis."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable
from math import ceil, inf
from typing import Any, TypeVar

from redis import exceptions

from heelwork.stores import redis_scripts as scripts
from heelwork.stores.base import FIRST, PAGE, REVISION_LENGTH, Member, Record, StoreUnavailable, StoreUnfit
from heelwork.stores.redis_master import ACCEPT_LOSS, Argument, Command
from heelwork.stores.redis_topologies import Topology, text

T = TypeVar("T")

RECORD, INDEX, COUNTER, PROBE = "heelwork:record:", "heelwork:set:", "heelwork:count:", "heelwork:probe:"

TIMEOUT = 2.5
"""For a whole call: waiting for a connection, connecting, and both tries."""

# What a restart or a fail-over looks like to a client that knew the servers before it.
STALE = (
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.ReadOnlyError,
    exceptions.ClusterDownError,
    exceptions.MovedError,
)
FAILURES = (exceptions.RedisError, exceptions.RedisClusterException, OSError)
FORBIDDEN = re.compile("user executing the script|ACL failure|unknown command|unknown redis command", re.IGNORECASE)


class RedisStore:
    def __init__(self, topology: Topology) -> None:
        self._topology = topology

    async def load(self, key: str) -> Record | None:
        # Confirmed like a write: a caller who repeats an unconfirmed write finds it here, and is then told it is kept.
        return as_record(await self._call(scripts.LOAD, RECORD + key, confirm=True))

    async def swap(self, key: str, expected: bytes | None, record: Record, ttl: float) -> Record | None:
        value = record.revision + record.data
        command = Command(scripts.SWAP, RECORD + key, (expected or b"", value, milliseconds(ttl)), confirm=True)
        answer, resent = await in_time(self._send(command))
        if answer in (1, value):
            return record
        if resent:
            # The first try may have written and been overwritten since, so "not written" could be a lie.
            raise StoreUnavailable("Redis: the connection broke during a write")
        return as_record(answer)

    async def delete(self, *keys: str) -> None:
        for key in keys:
            await self._call(scripts.DELETE, RECORD + key, confirm=True)

    async def scan(self, prefix: str) -> AsyncIterator[str]:
        pattern = RECORD + re.sub(r"[][*?\\]", r"\\\g<0>", prefix) + "*"
        for probe in await in_time(self._topology.spread(PROBE)):
            master = await in_time(self._topology.master(probe))
            cursor = None
            while cursor != 0:
                cursor, keys = await in_time(master.client.scan(cursor or 0, pattern, count=1000))
                for key in keys:
                    yield text(key).removeprefix(RECORD)

    async def add(self, index: str, name: str, rank: float, ttl: float | None = None) -> None:
        lasting = () if ttl is None else (milliseconds(ttl),)
        await self._call(scripts.ADD, INDEX + index, name, rank, *lasting, confirm=True)

    async def tally(self, index: str, name: str) -> None:
        await self._call(scripts.TALLY, INDEX + index, name)

    async def remove(self, index: str, name: str) -> None:
        await self._call(scripts.REMOVE, INDEX + index, name, confirm=True)

    async def page(self, index: str, after: Member = FIRST, up_to: float = inf, limit: int = PAGE) -> list[Member]:
        found = await self._call(scripts.MEMBERS, INDEX + index, *after, up_to, limit)
        return [Member(float(rank), name.decode()) for name, rank in zip(found[::2], found[1::2], strict=True)]

    async def size(self, index: str) -> int:
        return int(await self._call(scripts.SIZE, INDEX + index))

    async def count(self, key: str, ttl: float) -> int:
        return int(await self._call(scripts.COUNT, COUNTER + key, milliseconds(ttl)))

    async def ping(self) -> None:
        for key in await in_time(self._topology.spread(PROBE)):
            await self._call(scripts.PROBE, key, confirm=True)

    async def close(self) -> None:
        await self._topology.close()

    async def _call(self, script: str, key: str, *arguments: Argument, confirm: bool = False) -> Any:
        answer, _ = await in_time(self._send(Command(script, key, arguments, confirm)))
        return answer

    async def _send(self, command: Command) -> tuple[Any, bool]:
        """Redis's answer, and whether the command had to be sent a second time."""
        try:
            return await self._topology.run(command), False
        except STALE:
            return await self._topology.run(command), True


async def in_time(call: Awaitable[T]) -> T:
    try:
        async with asyncio.timeout(TIMEOUT):
            return await call
    except FAILURES as error:
        raise explained(error) from None


def explained(error: Exception) -> StoreUnavailable:
    """Only an error of the connection is quoted in full: others can repeat the command, with a session's key."""
    if isinstance(error, exceptions.RedisClusterException) and isinstance(error.__cause__, FAILURES):
        return explained(error.__cause__)
    if isinstance(error, TimeoutError | exceptions.TimeoutError):
        return StoreUnavailable("Redis: no answer in time. It may be down, or differ from the URL about TLS.")
    if isinstance(error, exceptions.ConnectionError):
        return StoreUnavailable(f"Redis: {error}")
    if isinstance(error, exceptions.NoPermissionError) or FORBIDDEN.search(str(error)):
        return StoreUnfit(
            "Redis does not let this user run scripts, or another command that Heelwork needs. Run "
            f"`redis-cli acl setuser USER '~heelwork:*' {scripts.GRANTS}`, "
            f"and on a Cluster add {scripts.CLUSTER_GRANTS}."
        )
    if "not allowed from script" in str(error):
        return StoreUnfit(
            "This Redis keeps from its scripts a command that Heelwork needs, as some managed services do. "
            f"Only the checks of durability call INFO there. {ACCEPT_LOSS}"
        )
    if "DB index is out of range" in str(error):
        return StoreUnfit("This Redis has no database of that number: end the URL with /0.")
    code = str(error).partition(" ")[0]
    return StoreUnavailable(f"Redis: {code if code.isalpha() and code.isupper() else type(error).__name__}")


def as_record(value: bytes | None) -> Record | None:
    return Record(value[:REVISION_LENGTH], value[REVISION_LENGTH:]) if value else None


def milliseconds(seconds: float) -> int:
    return max(1, ceil(seconds * 1000))
