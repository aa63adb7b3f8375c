"""A store in Redis. Every command touches one key, so a Cluster needs nothing special."""

import asyncio
import re
from collections.abc import AsyncIterator
from hashlib import sha1
from math import ceil, inf
from typing import Any

from redis import exceptions

from heelwork.stores.base import FIRST, PAGE, REVISION_LENGTH, Member, Record, StoreUnavailable
from heelwork.stores.redis_batches import TIMEOUT, Argument
from heelwork.stores.redis_links import Link

RECORD, INDEX, COUNTER = "heelwork:record:", "heelwork:set:", "heelwork:count:"

SOURCES: dict[Argument, str] = {}


def script(source: str) -> str:
    digest = sha1(source.encode(), usedforsecurity=False).hexdigest()
    SOURCES[digest] = source
    return digest


# A value is the revision followed by the data. The script answers 1 if it wrote, and otherwise what the key holds.
SWAP = script(f"""
    if redis.call('GETRANGE', KEYS[1], 0, {REVISION_LENGTH - 1}) ~= ARGV[1] then return redis.call('GET', KEYS[1]) end
    redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
    return 1
""")
COUNT = script("""
    local count = redis.call('INCR', KEYS[1])
    if count == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
    return count
""")

# An index is a sorted set, which lasts as long as the longest time that was asked for a member.
ADD = script("""
    local left = redis.call('PTTL', KEYS[1])
    redis.call('ZADD', KEYS[1], ARGV[1], ARGV[2])
    if not ARGV[3] then redis.call('PERSIST', KEYS[1])
    elseif left ~= -1 and left < tonumber(ARGV[3]) then redis.call('PEXPIRE', KEYS[1], ARGV[3]) end
""")
# The cursor's place among members of its rank is found by bisection. Lua's own `>` would follow the server's locale.
MEMBERS = script("""
    local rank, name, up_to, limit = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
    local function follows(other)
        for i = 1, math.min(#other, #name) do
            if other:byte(i) ~= name:byte(i) then return other:byte(i) > name:byte(i) end
        end
        return #other > #name
    end
    local low = redis.call('ZCOUNT', KEYS[1], '-inf', '(' .. rank)
    local high = redis.call('ZCOUNT', KEYS[1], '-inf', rank)
    while low < high do
        local middle = math.floor((low + high) / 2)
        if follows(redis.call('ZRANGE', KEYS[1], middle, middle)[1]) then high = middle else low = middle + 1 end
    end
    local stop = math.min(low + limit, redis.call('ZCOUNT', KEYS[1], '-inf', up_to))
    if stop <= low then return {} end
    return redis.call('ZRANGE', KEYS[1], low, stop - 1, 'WITHSCORES')
""")

# What a restart or a fail-over looks like from a connection that was opened before it.
STALE = (exceptions.ConnectionError, exceptions.TimeoutError, exceptions.ReadOnlyError, exceptions.ClusterDownError)
FAILURES = (exceptions.RedisError, exceptions.RedisClusterException, OSError)


class RedisStore:
    def __init__(self, link: Link) -> None:
        self._link = link

    async def load(self, key: str) -> Record | None:
        value, _ = await self._call("GET", RECORD + key)
        return as_record(value)

    async def swap(self, key: str, expected: bytes | None, record: Record, ttl: float) -> Record | None:
        value = record.revision + record.data
        answer, resent = await self._call("EVALSHA", SWAP, 1, RECORD + key, expected or b"", value, milliseconds(ttl))
        if answer in (1, value):
            return record
        if resent:
            # The first try may have written and been overwritten since, so "not written" could be a lie.
            raise StoreUnavailable("Redis: the connection broke during a write")
        return as_record(answer)

    async def delete(self, *keys: str) -> None:
        for key in keys:
            await self._call("DEL", RECORD + key)

    async def scan(self, prefix: str) -> AsyncIterator[str]:
        pattern = RECORD + re.sub(r"[][*?\\]", r"\\\g<0>", prefix) + "*"
        try:
            async for key in self._link.scan(pattern):
                yield key.decode().removeprefix(RECORD)
        except FAILURES as error:
            raise StoreUnavailable(f"Redis: {describe(error)}") from None

    async def add(self, index: str, name: str, rank: float, ttl: float | None = None) -> None:
        lasting = () if ttl is None else (milliseconds(ttl),)
        await self._call("EVALSHA", ADD, 1, INDEX + index, str(rank), name, *lasting)

    async def remove(self, index: str, name: str) -> None:
        await self._call("ZREM", INDEX + index, name)

    async def page(self, index: str, after: Member = FIRST, up_to: float = inf, limit: int = PAGE) -> list[Member]:
        found, _ = await self._call(
            "EVALSHA", MEMBERS, 1, INDEX + index, str(after.rank), after.name, str(up_to), limit
        )
        return [Member(float(rank), name.decode()) for name, rank in zip(found[::2], found[1::2], strict=True)]

    async def size(self, index: str) -> int:
        size, _ = await self._call("ZCARD", INDEX + index)
        return int(size)

    async def count(self, key: str, ttl: float) -> int:
        count, _ = await self._call("EVALSHA", COUNT, 1, COUNTER + key, milliseconds(ttl))
        return int(count)

    async def ping(self) -> None:
        await self._call("PING")

    async def close(self) -> None:
        await self._link.close()

    async def _call(self, *command: Argument) -> tuple[Any, bool]:
        """Redis's answer, and whether the command had to be sent a second time."""
        try:
            async with asyncio.timeout(TIMEOUT):
                try:
                    return await self._send(command), False
                except STALE:
                    return await self._send(command), True
        except FAILURES as error:
            raise StoreUnavailable(f"Redis: {describe(error)}") from None

    async def _send(self, command: tuple[Argument, ...]) -> Any:
        try:
            return await self._link.send(*command)
        except exceptions.NoScriptError:
            # EVAL also caches the script, on the very node that lacked it.
            return await self._link.send("EVAL", SOURCES[command[1]], *command[2:])


def as_record(value: bytes | None) -> Record | None:
    return Record(value[:REVISION_LENGTH], value[REVISION_LENGTH:]) if value else None


def milliseconds(seconds: float) -> int:
    return max(1, ceil(seconds * 1000))


def describe(error: Exception) -> str:
    """Only an error of the connection is quoted in full: others can repeat the command, with a session's key."""
    if isinstance(error, TimeoutError):
        return f"no answer in {TIMEOUT} s"
    if isinstance(error, exceptions.ConnectionError):
        return str(error)
    code = str(error).partition(" ")[0]
    return code if code.isalpha() and code.isupper() else type(error).__name__
