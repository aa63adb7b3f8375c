"""Where a turn's time goes, by cProfile: each module's own time, with that of the built-ins that it calls."""

import cProfile
import pstats
from collections import Counter
from contextlib import aclosing
from pathlib import Path

from bench import dialogue
from bench.contender import MEMORY, Setup
from bench.lineup import Run
from bench.ours import Heelwork
from bench.table import Row, Table

DIALOGUES, LISTED = 500, 12


async def measure(_: Run) -> Table:
    async with aclosing(Heelwork(Setup(MEMORY))) as heelwork:
        await heelwork.play(10)
        with cProfile.Profile(builtins=False) as profile:
            await heelwork.play(DIALOGUES)
    seconds, calls = Counter[str](), Counter[str]()
    for (file, *_name), (_primitive, count, own, *_rest) in pstats.Stats(profile).stats.items():
        module = "/".join(Path(file).parts[-2:])
        seconds[module] += own
        calls[module] += count

    def row(name: str, time: float, count: int) -> Row:
        share, each = round(100 * time / seconds.total()), round(count / DIALOGUES / dialogue.LENGTH)
        return {"module": name, "per_cent": share, "calls_a_turn": each}

    rows = [row(module, time, calls[module]) for module, time in seconds.most_common(LISTED)]
    return Table("Heelwork's profile, in memory", [*rows, row("all", seconds.total(), calls.total())])
