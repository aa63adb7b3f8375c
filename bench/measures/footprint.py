"""What a finished session leaves in Redis."""

from redis.asyncio import Redis

from bench import dialogue
from bench.contender import Setup
from bench.lineup import Entry, Run
from bench.table import Row, Table


async def measure(run: Run) -> Table:
    rows = [await _weigh(entry, run.redis_url) for entry in run.entries if entry.on_redis]
    return Table("A finished session in Redis (bytes by MEMORY USAGE)", rows)


async def _weigh(entry: Entry, url: str) -> Row:
    async with Redis.from_url(url) as redis, entry.open(Setup(url)) as contender:
        await redis.flushdb()
        [session] = (await contender.play(1)).sessions
        dialogue.check(await contender.state(session))
        sizes = [await redis.memory_usage(key, samples=0) or 0 for key in await redis.keys()]
    return {"runtime": entry.name, "keys": len(sizes), "bytes": sum(sizes)}
