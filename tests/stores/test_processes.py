"""Several processes on one store, which for SQLite is a file that none of them has created yet."""

import subprocess
import sys
from contextlib import ExitStack

from heelwork.stores import open_store

WORKERS, ROUNDS = 4, 30
WORKER = f"""
import asyncio, os, sys
from heelwork.stores import REVISION_LENGTH, Record, open_store

async def append(store, letter):
    held = await store.load("k")
    while True:
        mine = Record(os.urandom(REVISION_LENGTH), (held.data if held else b"") + letter)
        held = await store.swap("k", held and held.revision, mine, 600)
        if held == mine:
            return

async def main(url, letter):
    store = open_store(url)
    print("ready", flush=True)
    sys.stdin.read()
    for _ in range({ROUNDS}):
        await append(store, letter.encode())
        await store.count("k", 600)
    await store.close()

asyncio.run(main(*sys.argv[1:]))
"""


def race(url):
    with ExitStack() as stack:
        commands = [[sys.executable, "-c", WORKER, url, str(n)] for n in range(WORKERS)]
        workers = [
            stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            for command in commands
        ]
        for worker in workers:
            worker.stdout.readline()
        for worker in workers:
            worker.stdin.close()
        return [worker.wait() for worker in workers]


async def test_racing_processes_lose_no_write_and_repeat_none(store_url):
    assert race(store_url) == [0] * WORKERS
    store = open_store(store_url)
    assert sorted((await store.load("k")).data.decode()) == sorted([str(n) for n in range(WORKERS)] * ROUNDS)
    assert await store.count("k", 600) == WORKERS * ROUNDS + 1
    await store.close()
