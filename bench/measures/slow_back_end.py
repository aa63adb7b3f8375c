"""CPU time a call while few sessions wait for a slow back end, and while ten times as many do."""

import asyncio
import contextlib
import tempfile
import time
from pathlib import Path
from statistics import median

from bench.dialogue import WrongResultError
from bench.lineup import Run
from bench.table import Row, Table
from heelwork import Runtime, load_flows
from heelwork.flow.compiled import Flow

SESSIONS = (20, 200)
CALLS_EACH, DELAY = 5, 0.2
FLOW = "flow: slow\nfields: {{}}\nsteps: [{{http: 'GET http://127.0.0.1:{port}/', timeout: 60}}, {{end: done}}]"


async def measure(run: Run) -> Table:
    async with await asyncio.start_server(_answer_slowly, "127.0.0.1", 0, backlog=max(SESSIONS)) as server:
        with tempfile.TemporaryDirectory() as scratch:
            flows = _flows(Path(scratch), server.sockets[0].getsockname()[1])
        rows: list[Row] = []
        for sessions in SESSIONS:
            costs = [await _cost(flows, sessions) for _ in range(run.rounds)]
            rows.append({"sessions": sessions, "a_call": round(median(costs))})
    return Table(f"CPU µs a call, with that of a back end that takes {DELAY} s", rows)


def _flows(folder: Path, port: int) -> list[Flow]:
    (folder / "flow.yaml").write_text(FLOW.format(port=port))
    return load_flows(folder)


async def _answer_slowly(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(asyncio.IncompleteReadError):
        while await reader.readuntil(b"\r\n\r\n"):
            await asyncio.sleep(DELAY)
            writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")


async def _cost(flows: list[Flow], sessions: int) -> float:
    async def talk() -> None:
        for _ in range(CALLS_EACH):
            if (reply := await runtime.call("slow", {"action": "start"}))["status"] != "complete":
                raise WrongResultError(f"the call ended at {reply}")

    async with Runtime(flows) as runtime:
        began = time.process_time()
        await asyncio.gather(*(talk() for _ in range(sessions)))
        return (time.process_time() - began) / sessions / CALLS_EACH * 1e6
