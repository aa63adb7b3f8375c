"""How long an author waits for a command, from its start to its exit."""

import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from bench.dialogue import FLOW
from bench.generated import write_flow
from bench.lineup import Run
from bench.serving import program
from bench.table import Row, Table

COMMANDS = ("--help", f"test {FLOW}", f"check {FLOW}", "check thirty_branches")


async def measure(run: Run) -> Table:
    with tempfile.TemporaryDirectory() as folder:
        write_flow(Path(folder, "thirty_branches"), 30)
        rows: list[Row] = [
            {"command": command, "median": round(median(_seconds(command, folder) for _ in range(run.rounds)), 2)}
            for command in COMMANDS
        ]
    return Table("Seconds for `heelwork ...`", rows)


def _seconds(command: str, folder: str) -> float:
    # An installed package has its bytecode cached.
    environment, began = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}, time.perf_counter()
    subprocess.run(
        [program("heelwork"), *command.split()], cwd=folder, env=environment, check=True, capture_output=True
    )
    return time.perf_counter() - began
