"""Plays many seeds, and prints the flow and the transcript of the first that shows each kind of breach."""

import argparse
import logging
import os
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor

from bench.simulate.desk import Desk
from bench.simulate.judge import breaches
from bench.simulate.world import SEEDS_PER_FLOW, World


def _world(seed: int) -> World:
    return Desk(seed) if seed % 5 == 4 else World(seed)


def play(seed: int) -> tuple[str | None, Counter[str], float]:
    """The seed's first breach, the situations that it met, and its CPU time."""
    logging.disable(logging.WARNING)
    began, world = time.process_time(), _world(seed)
    try:
        message = next((breach.message for breach in breaches(world.play())), None)
    except Exception as error:
        message = f"the simulation raised {error!r}"
    return message, world.record.situations, time.process_time() - began


def show(seed: int) -> None:
    print(world := _world(seed).play())
    print(*(f"line {breach.moment}: {breach.message}" for breach in breaches(world)), sep="\n", end="\n\n")


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.simulate", description=__doc__)
    parser.add_argument("--seeds", type=int, default=100_000, help="how many to play (default: %(default)s)")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--brief", action="store_true", help="print no transcripts")
    options = parser.parse_args()
    logging.disable(logging.WARNING)

    seeds = range(options.first, options.first + options.seeds)
    failures: dict[str, list[int]] = defaultdict(list)
    situations: Counter[str] = Counter()
    cpu = 0.0
    with ProcessPoolExecutor(options.processes) as pool:
        for seed, (message, met, spent) in zip(seeds, pool.map(play, seeds, chunksize=SEEDS_PER_FLOW), strict=True):
            situations.update(met.keys())
            cpu += spent
            if message:
                failures[message].append(seed)

    for failed in () if options.brief else failures.values():
        show(failed[0])
    print(*(f"{count:7} seeds met {name}" for name, count in situations.most_common()), sep="\n")
    for message, failed in failures.items():
        print(f"{len(failed):7} FAILED: {message} (seeds {', '.join(map(str, failed[:5]))})")
    print(f"{len(seeds)} seeds, {sum(map(len, failures.values()))} failed, {cpu:.1f} s of CPU")
    return bool(failures)


if __name__ == "__main__":
    raise SystemExit(main())
