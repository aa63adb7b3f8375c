"""CPU time for jobs that could grow with the square of their size, at a usual size and at ten times that."""

import asyncio
import json
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from bench.dialogue import Json, WrongResultError
from bench.lineup import Run
from bench.table import Row, Table
from heelwork import Runtime, load_flows

Work = Callable[[], Awaitable[object]]
Job = Callable[[Path, str, int], Awaitable[tuple[Runtime, Work]]]
SIZE = 20


async def measure(run: Run) -> Table:
    jobs: dict[str, Job] = {
        "Concurrent calls on one Redis session": concurrent_calls,
        "Wrong values for fields chained by `when`": chained_fields,
        "A sheet whose rows have different keys": ragged_sheet,
    }
    rows: list[Row] = []
    for name, job in jobs.items():
        usual, large = [await _cost(job, run, size) for size in (SIZE, 10 * SIZE)]
        rows.append({"job": name, "usual": round(usual, 1), "large": round(large, 1), "times": round(large / usual, 1)})
    return Table(f"CPU ms at a size of {SIZE}, and of {10 * SIZE}", rows)


async def _cost(job: Job, run: Run, size: int) -> float:
    costs = []
    for _ in range(run.rounds):
        with tempfile.TemporaryDirectory() as folder:
            runtime, work = await job(Path(folder), run.redis_url, size)
            began = time.process_time()
            await work()
            costs.append(time.process_time() - began)
            await runtime.close()
    return 1000 * min(costs)


async def _started(folder: Path, store: str, fields: Json, steps: list[Json], updates: Json) -> tuple[Runtime, Json]:
    (folder / "flow.yaml").write_text(json.dumps({"flow": "f", "fields": fields, "steps": [*steps, {"end": "done"}]}))
    runtime = Runtime(load_flows(folder), store)
    reply = await runtime.call("f", {"action": "start", "stateUpdates": updates})
    return runtime, {"action": "continue", "sessionId": reply["sessionId"]}


async def concurrent_calls(folder: Path, redis: str, size: int) -> tuple[Runtime, Work]:
    runtime, call = await _started(folder, redis, {"n": {"type": "integer"}, "last": {}}, [{"ask": "last"}], {})
    return runtime, lambda: asyncio.gather(*(runtime.call("f", call | {"n": n}) for n in range(size)))


async def chained_fields(folder: Path, _: str, size: int) -> tuple[Runtime, Work]:
    fields = {f"f{n}": {"enum": ["a", "b"]} | ({"when": f"f{n - 1} == 'a'"} if n else {}) for n in range(size)}
    steps = [{"ask": list(fields)}, {"ask": "last"}]
    runtime, call = await _started(folder, "memory://", fields | {"last": {}}, steps, dict.fromkeys(fields, "a"))

    async def work() -> None:
        reply = await runtime.call("f", call | {"stateUpdates": dict.fromkeys(fields, "wrong")})
        if len(reply["rejected"]) != size:
            raise WrongResultError(str(reply))

    return runtime, work


async def ragged_sheet(folder: Path, _: str, size: int) -> tuple[Runtime, Work]:
    steps = [{"ask": "rows"}, {"person": "ok", "role": "clerk", "show": ["rows"]}]
    rows = [{f"key {n} {each}": n for each in "abc"} for n in range(size)]
    runtime, call = await _started(folder, "memory://", {"rows": {"type": "array"}}, steps, {"rows": rows})
    return runtime, lambda: runtime.sheet(call["sessionId"], "rows", ["clerk"])
