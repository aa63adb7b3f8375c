"""Round trips to Redis for a turn without a side effect, as Redis counts them."""

from collections import Counter
from contextlib import AsyncExitStack
from itertools import cycle

from redis.asyncio import Redis

from bench import dialogue
from bench.dialogue import FLOW, Json
from bench.lineup import Run
from bench.table import Row, Table
from heelwork import Runtime, load_flows

CASES = [("the same", 1, True), ("the same", 1, False), ("another", 2, False), ("new to it", dialogue.LENGTH, False)]


async def measure(run: Run) -> Table:
    return Table("Turns without a side effect, by round trips", [await _count(run.redis_url, *case) for case in CASES])


async def _count(url: str, worker: str, workers: int, sends_pause_id: bool) -> Row:
    flows, trips, pause = load_flows(FLOW), Counter[int](), {}
    async with AsyncExitStack() as stack:
        redis = await stack.enter_async_context(Redis.from_url(url))
        # Not entered, since their workers' ticks would be counted too.
        made = [Runtime(flows, url) for _ in range(workers)]
        for runtime in made:
            stack.push_async_callback(runtime.close)
        runtimes = cycle(made)

        async def call(arguments: Json) -> Json:
            before = (await redis.info("stats"))["total_reads_processed"]
            reply = await next(runtimes).call(FLOW, arguments | pause)
            if "confirmed" not in arguments.get("stateUpdates", ()):
                # One of the reads is this very question.
                trips[(await redis.info("stats"))["total_reads_processed"] - before - 1] += 1
            pause["pauseId"] = reply.get("pauseId") if sends_pause_id else None
            return reply

        # The first dialogue opens the connections.
        await dialogue.hold(call)
        trips.clear()
        await dialogue.hold(call)
    return {"worker": worker, "pauseId": "sent" if sends_pause_id else "not sent"} | {
        str(count): turns for count, turns in sorted(trips.items())
    }
