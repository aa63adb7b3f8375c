"""CPU time a turn on a generated flow, and on one with ten times the fields and steps."""

import tempfile
import time
from itertools import cycle
from pathlib import Path
from statistics import median

from bench.dialogue import Json, WrongResultError
from bench.generated import write_flow
from bench.lineup import Run
from bench.table import Row, Table
from heelwork import Runtime, load_flows
from heelwork.stores.memory import MemoryStore

BRANCHES = {"small": 5, "large": 50}
TURNS_A_ROUND = 300


async def measure(run: Run) -> Table:
    with tempfile.TemporaryDirectory() as scratch:
        folders = {Path(scratch, name): write_flow(Path(scratch, name), count) for name, count in BRANCHES.items()}
        rows: list[Row] = []
        for worker, workers in (("the same", 1), ("another", 2)):
            rounds = [[await _cost(*each, workers) for each in folders.items()] for _ in range(run.rounds)]
            small, large = map(median, zip(*rounds, strict=True))
            rows.append(
                {"worker": worker, "small": round(small), "large": round(large), "times": round(large / small, 1)}
            )
    return Table(f"CPU µs a turn on flows of {' and '.join(map(str, BRANCHES.values()))} branches", rows)


async def _cost(folder: Path, turns: list[Json], workers: int) -> float:
    flows, store = load_flows(folder), MemoryStore()
    runtimes = cycle([Runtime(flows, store) for _ in range(workers)])
    dialogues, began = TURNS_A_ROUND // len(turns), time.process_time()
    for _ in range(dialogues):
        reply = await next(runtimes).call(folder.name, {"action": "start"})
        for updates in turns:
            call = {"action": "continue", "sessionId": reply["sessionId"], "stateUpdates": updates}
            reply = await next(runtimes).call(folder.name, call)
        if reply["status"] != "complete":
            raise WrongResultError(f"{folder.name} ended at {reply}")
    return (time.process_time() - began) / dialogues / (1 + len(turns)) * 1e6
