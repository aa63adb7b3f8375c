"""Promises 2, 3 and 4 under races, outages, stalls, hang-ups, and a crash at every boundary."""

import itertools
import logging
import random

import pytest

from heelwork import load_flows
from heelwork.engine import turn
from heelwork.stores.memory import MemoryStore
from random_flows import RandomFlow
from simulation import NOTES, World

SCHEDULES = 2000


@pytest.fixture(autouse=True)
def quiet(caplog):
    caplog.set_level(logging.ERROR, "heelwork")


def schedules(folder, first_seed=0, **options):
    """Each seed gives a flow and a schedule, which is then played again with a crash at each of its boundaries."""
    for seed in itertools.count(first_seed):
        made = RandomFlow(random.Random(seed), notes=NOTES)
        (flow,) = load_flows(made.write(folder / str(seed)))
        yield (calm := World(flow, made, seed, **options).run())
        for boundary in range(1, calm.boundaries + 1):
            yield World(flow, made, seed, boundary, **options).run()


def broken_promises(world):
    answers = world.stored().session.answers
    if any(answers.get(note) not in values for note, values in world.may_hold.items()):
        yield "an acknowledged answer was lost"
    if world.overlaps and not world.faults:
        yield "a side effect was sent while another ran"
    for (_, step), sent in world.sent.items():
        keys = {key for _, key in sent}
        again = any(a[0] == b[0] and a[1] != b[1] for a, b in itertools.pairwise(sent))
        if (step.once and len(keys) > 1) or (again and not step.expires):
            yield "a side effect was sent under two keys"
        if len(sent) - len(keys) > world.faults + bool(world.crash_at):
            yield "a side effect was sent again without a fault"
        if step.id == "book" and any(inputs not in world.agreed for inputs, _ in sent):
            yield "something was booked that was not shown"


def test_no_schedule_breaks_a_promise(tmp_path):
    booked = 0
    for world in itertools.islice(schedules(tmp_path), SCHEDULES):
        assert not list(broken_promises(world)), (world.crash_at, world.made)
        booked += any(step.id == "book" for _, step in world.sent)
    assert booked > SCHEDULES / 2


def is_ever_broken(promise, worlds):
    return any(promise in broken_promises(world) for world in itertools.islice(worlds, SCHEDULES))


def test_the_simulation_fails_without_the_compare_and_set(tmp_path):
    class LastWriteWins(MemoryStore):
        async def swap(self, key, expected, record, ttl):
            held = await self.load(key) if key.startswith("session:") else None
            return await super().swap(key, held.revision if held else expected, record, ttl)

    assert is_ever_broken("an acknowledged answer was lost", schedules(tmp_path, store_class=LastWriteWins))


def test_the_simulation_fails_without_the_lease(tmp_path, monkeypatch):
    monkeypatch.setattr(turn, "LEASE_MARGIN", -3600)
    assert is_ever_broken("a side effect was sent again without a fault", schedules(tmp_path))
