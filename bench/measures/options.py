"""CPU time for a call that chooses among many options, and among ten times as many."""

import tempfile
import time
from pathlib import Path
from statistics import median

from bench.dialogue import Json, WrongResultError
from bench.lineup import Run
from bench.table import Row, Table
from heelwork import Runtime, load_flows
from heelwork.stores.memory import MemoryStore

SIZES = {"small": 200, "large": 2000}
FLOW = """
flow: pick
fields:
  rows: {type: array}
  several: {type: array, choices: rows}
  one: {enum_from: names, choices: rows}
steps: [{call: rows, sets: [rows], pure: true}, {ask: [several, one]}, {end: done}]
"""
ACTIONS = """
def names(): return [f"v{n}" for n in range(%d)]
def rows(): return [{"value": name, "label": f"Name {name}"} for name in names()]
"""


async def measure(run: Run) -> Table:
    rows: list[Row] = []
    for answer in ("every option, by its label", "no option, with an enum"):
        rounds = [[await _cost(answer, size) for size in SIZES.values()] for _ in range(run.rounds)]
        small, large = map(median, zip(*rounds, strict=True))
        rows.append(
            {"answer": answer, "small": round(small, 1), "large": round(large, 1), "times": round(large / small, 1)}
        )
    return Table(f"CPU ms for an answer to {' and '.join(map(str, SIZES.values()))} choices", rows)


def _runtime(size: int) -> Runtime:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "flow.yaml").write_text(FLOW, encoding="utf-8")
        Path(folder, "actions.py").write_text(ACTIONS % size, encoding="utf-8")
        return Runtime(load_flows(folder), MemoryStore())


async def _cost(answer: str, size: int) -> float:
    is_wrong = answer.startswith("no")
    updates: Json = {"one": "wrong"} if is_wrong else {"several": [f"name v{n}" for n in range(size)]}
    runtime = _runtime(size)
    reply = await runtime.call("pick", {"action": "start"})
    began = time.process_time()
    reply = await runtime.call("pick", {"action": "continue", "sessionId": reply["sessionId"], "stateUpdates": updates})
    spent = time.process_time() - began
    if reply["status"] != "interrupt" or ("rejected" in reply) != is_wrong:
        raise WrongResultError(f"{answer} gave {reply.get('rejected', reply['status'])}")
    return spent * 1e3
