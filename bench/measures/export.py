"""The time and memory of `attestations export`, for the usual number of attestations and for ten times as many."""

import asyncio
import json
import tempfile
import time
import tracemalloc

from bench.lineup import Run
from bench.table import Row, Table
from heelwork.service.attestations import filed
from heelwork.service.indexes import ATTESTATIONS
from heelwork.stores import Store, open_store

SIZES = (2_000, 20_000)
LINE_BYTES = 500
AT_ONCE = 50


async def measure(run: Run) -> Table:
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, url in (("SQLite", f"sqlite:///{scratch}/export.db"), ("Redis", f"{run.redis_url}/1")):
            store = open_store(url)
            for size in SIZES:
                await _fill(store, size)
                rows.append({"store": name, **await _export(store)})
            await store.close()
    return Table("Exporting attestations", rows)


async def _fill(store: Store, size: int) -> None:
    for start in range(await store.size(ATTESTATIONS), size, AT_ONCE):
        lines = {n: json.dumps({"pauseId": n}).ljust(LINE_BYTES) for n in range(start, start + AT_ONCE)}
        await asyncio.gather(*(store.add(ATTESTATIONS, line, rank) for rank, line in lines.items()))


async def _export(store: Store) -> Row:
    began, lines = time.process_time(), 0
    async for _ in filed(store):
        lines += 1
    seconds = time.process_time() - began
    tracemalloc.start()
    async for _ in filed(store):
        pass
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return {"attestations": lines, "CPU ms": round(seconds * 1000), "peak KiB": peak // 1024}
