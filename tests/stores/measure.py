"""Prints this process's CPU time for a load and a swap of 1 kB: python tests/stores/measure.py URL"""

import os
import sys
import time

import uvloop

from heelwork.stores import REVISION_LENGTH, Record, open_store

CALLS = 2000


async def microseconds(call):
    start = time.process_time()
    for _ in range(CALLS):
        await call()
    return (time.process_time() - start) / CALLS * 1e6


async def main(url):
    store, key = open_store(url), os.urandom(16).hex()
    held = None

    async def swap():
        nonlocal held
        held = await store.swap(key, held and held.revision, Record(os.urandom(REVISION_LENGTH), b"x" * 1000), 60)

    for name, call in [("swap", swap), ("load", lambda: store.load(key))]:
        print(f"{name}: {min([await microseconds(call) for _ in range(5)]):.0f} µs")
    await store.delete(key)
    await store.close()


if __name__ == "__main__":
    uvloop.run(main(sys.argv[1]))
