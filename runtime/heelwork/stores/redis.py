"""A store in Redis. Every command touches one key, so a Cluster needs nothing special."""

import asyncio
from hashlib import sha1
from math import ceil
from typing import Any

from redis import exceptions

from heelwork.stores.base import REVISION_LENGTH, Record, StoreUnavailable
from heelwork.stores.redis_batches import TIMEOUT, Argument
from heelwork.stores.redis_links import Link

RECORD, SET, COUNTER = "heelwork:record:", "heelwork:set:", "heelwork:count:"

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

# A set is sorted by when each member expires, on Redis's clock, and lasts as long as its last member.
NOW = """
    local time = redis.call('TIME')
    local now = time[1] * 1000 + math.floor(time[2] / 1000)
"""
TIDY = """
    local expired = math.min(redis.call('ZCOUNT', KEYS[1], '-inf', now), 64)
    if expired > 0 then redis.call('ZREMRANGEBYRANK', KEYS[1], 0, expired - 1) end
    local last = redis.call('ZRANGE', KEYS[1], -1, -1, 'WITHSCORES')[2]
    if last == 'inf' then redis.call('PERSIST', KEYS[1])
    elseif last then redis.call('PEXPIREAT', KEYS[1], string.format('%.0f', tonumber(last))) end
"""
ENLIST = script(f"{NOW} redis.call('ZADD', KEYS[1], ARGV[2] and now + ARGV[2] or 'inf', ARGV[1]) {TIDY}")
DELIST = script(f"{NOW} redis.call('ZREM', KEYS[1], ARGV[1]) {TIDY}")
MEMBERS = script(f"{NOW} {TIDY} return redis.call('ZRANGEBYSCORE', KEYS[1], now + 1, 'inf')")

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

    async def enlist(self, name: str, member: str, ttl: float | None) -> None:
        await self._call("EVALSHA", ENLIST, 1, SET + name, member, *(() if ttl is None else (milliseconds(ttl),)))

    async def delist(self, name: str, member: str) -> None:
        await self._call("EVALSHA", DELIST, 1, SET + name, member)

    async def members(self, name: str) -> list[str]:
        members, _ = await self._call("EVALSHA", MEMBERS, 1, SET + name)
        return [member.decode() for member in members]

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
