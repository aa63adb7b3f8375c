"""Turns a second over HTTP on Redis, beside an empty FastAPI route. Run `python -m bench.throughput` (Linux).

Each server is one uvicorn process, and the two take turns under the same load. A rate is requests over the server's
own CPU time, so it does not depend on how fast the load is made, and leaves out what Redis spends.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fastapi import FastAPI

from bench.dialogue import LENGTH, START, TURNS, Json, WrongResultError
from bench.redis_server import HOST, free_port, redis_server, wait_for

FLOW = "pet_insurance_quote"
CONNECTIONS, DIALOGUES, ROUNDS = 32, 10, 7

empty = FastAPI()


@empty.post("/v1/flows/{flow}")
async def nothing() -> Json:
    return {}


@contextmanager
def server(program: str, *arguments: str) -> Iterator[tuple[int, int]]:
    """Gives its port and its process id."""
    port = free_port()
    command = [str(Path(sys.executable).with_name(program)), *arguments, "--port", str(port), "--log-level", "error"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process,
    ):
        try:
            wait_for(port, 60)
            yield port, process.pid
        finally:
            process.terminate()


async def talk(port: int, checked: bool) -> None:
    # A bare socket: an HTTP client would spend more than the servers do, on the same cores.
    reader, writer = await asyncio.open_connection(HOST, port)

    async def post(call: Json) -> Json:
        body = json.dumps(call)
        head = f"POST /v1/flows/{FLOW} HTTP/1.1\r\nHost: {HOST}\r\nContent-Type: application/json\r\n"
        writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        length = (await reader.readuntil(b"\r\n\r\n")).partition(b"content-length: ")[2].split()[0]
        return dict(json.loads(await reader.readexactly(int(length))))

    for _ in range(DIALOGUES):
        id = (await post(START)).get("sessionId")
        for turn in TURNS:
            reply = await post({"action": "continue", "sessionId": id, "stateUpdates": turn.updates})
            if checked and reply["status"] != turn.status:
                raise WrongResultError(f"{turn.updates} gave {reply}")
    writer.close()


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def rate(port: int, pid: int, checked: bool) -> float:
    async def load() -> None:
        await asyncio.gather(*(talk(port, checked) for _ in range(CONNECTIONS)))

    before = cpu_seconds(pid)
    asyncio.run(load())
    return CONNECTIONS * DIALOGUES * LENGTH / (cpu_seconds(pid) - before)


def measure() -> Json:
    """Medians over the rounds, after one that warms up."""
    root = str(Path(__file__).parents[1])
    with (
        redis_server() as url,
        server("heelwork", "serve", FLOW, "--store", url) as ours,
        server("uvicorn", "bench.throughput:empty", "--app-dir", root, "--no-access-log") as bare,
    ):
        rounds = [(rate(*ours, checked=True), rate(*bare, checked=False)) for _ in range(1 + ROUNDS)][1:]
    return {
        "turns a second": round(statistics.median(turns for turns, _ in rounds)),
        "empty requests a second": round(statistics.median(requests for _, requests in rounds)),
        "share": round(statistics.median(turns / requests for turns, requests in rounds), 2),
    }


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
