import argparse
import asyncio
import json
import random
import socket
import sys
import tempfile
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import httpx
import uvicorn

from bench.dialogue import Json
from bench.redis_server import HOST
from bench.soak.caller import Caller
from bench.soak.fleet import SABOTAGE, SERVERS, WORKERS, Fleet
from bench.soak.redises import REDISES, OneServer
from bench.soak.restaurant import Restaurant

AT_ONCE = 16
MUST_BE_ZERO = (
    "acknowledged answers lost",
    "side effects under two keys",
    "bookings not shown",
    "dialogues not booked",
    "endings not heard",
)
LAST_EVENT = 120
"""The seconds that the last retries and events may take."""


@asynccontextmanager
async def serving(restaurant: Restaurant) -> AsyncIterator[str]:
    server = uvicorn.Server(uvicorn.Config(restaurant, lifespan="off", log_level="error"))
    with socket.create_server((HOST, 0)) as listener:
        task = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://{HOST}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await task


async def talk_through_faults(
    callers: list[Caller], fleet: Fleet, redis: OneServer, options: argparse.Namespace
) -> None:
    """Faults follow progress and not the clock, so a slow machine gets as many as a fast one."""
    chance, waiting = random.Random(options.seed), enumerate(callers, 1)

    async def take_turns() -> None:
        for number, caller in waiting:
            async with gate:
                if number % options.restart_every == 0:
                    async with one_fault:
                        await redis.recover()
            talk = asyncio.create_task(caller.talk())
            await asyncio.sleep(chance.uniform(0, 0.5))
            if number % options.kill_every == 0:
                await fleet.kill_a_worker(chance)
            if number % options.restart_every == 0:
                async with one_fault:
                    await redis.fail()
            await talk

    gate, one_fault = asyncio.Lock(), asyncio.Lock()
    await asyncio.gather(*(take_turns() for _ in range(AT_ONCE)))


async def hear_the_last_events(callers: list[Caller], restaurant: Restaurant) -> None:
    for _ in range(LAST_EVENT):
        if all(restaurant.heard.get(caller.id or "") for caller in callers):
            return
        await asyncio.sleep(1)


async def audit(callers: list[Caller], restaurant: Restaurant, fleet: Fleet, redis: OneServer) -> Json:
    failures = sum((caller.failures for caller in callers), Counter())
    findings = []
    for start in range(0, len(callers), AT_ONCE):
        findings += await asyncio.gather(*(caller.audit() for caller in callers[start : start + AT_ONCE]))
    effects = restaurant.keys.values()
    return {
        "dialogues": len(callers),
        "callers who never returned": sum(caller.leaves for caller in callers),
        "workers killed": len(fleet.killed),
        "Redis faults": dict(redis.faults),
        "failed calls": dict(failures),
        "acknowledged answers": sum(len(caller.acknowledged) for caller in callers),
        "side effects": len(effects),
        "side effects sent again": sum(len(keys) > 1 for keys in effects),
        "acknowledged answers lost": sum(lost for lost, _ in findings),
        "side effects under two keys": sum(len(set(keys)) > 1 for keys in effects),
        "bookings not shown": len(restaurant.not_shown),
        "dialogues not booked": sum(not booked for _, booked in findings),
        "endings not heard": sum("session.completed" not in restaurant.heard[caller.id or ""] for caller in callers),
    }


async def soak(options: argparse.Namespace) -> Json:
    restaurant = Restaurant()
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = await stack.enter_async_context(serving(restaurant))
        durable = options.sabotage != "durability"
        redis = REDISES[options.redis](Path(stack.enter_context(tempfile.TemporaryDirectory())), durable)
        stack.callback(redis.stop)
        await redis.start()
        await redis.recover()
        store = redis.url if durable else f"{redis.url}?durable=false"
        fleet = stack.enter_context(Fleet(folder, url, store, options.sabotage))
        clients = [httpx.AsyncClient(base_url=url, timeout=None, trust_env=False) for url in fleet.urls]
        doors = [await stack.enter_async_context(client) for client in clients]
        await fleet.workers(SERVERS * WORKERS)
        callers = [Caller(party, options.seed, doors, restaurant) for party in range(options.dialogues)]
        await talk_through_faults(callers, fleet, redis, options)
        await hear_the_last_events(callers, restaurant)
        return await audit(callers, restaurant, fleet, redis)


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.soak", description="Exits 1 if a promise was broken.")
    parser.add_argument("--dialogues", type=int, default=1000)
    parser.add_argument("--kill-every", type=int, default=20, metavar="N", help="dialogues for each killed worker")
    parser.add_argument("--restart-every", type=int, default=50, metavar="N", help="dialogues for each fault of Redis")
    parser.add_argument("--redis", choices=REDISES, default="one", help="one server restarts; the others fail over")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--sabotage", choices=["durability", *SABOTAGE], help="break this part of the set-up, to see a count rise"
    )
    counts = asyncio.run(soak(parser.parse_args()))
    print(json.dumps(counts, indent=2))
    sys.exit(any(counts[name] for name in MUST_BE_ZERO))


main()
