"""A sample of `python -m bench.simulate`, which judges the promises by what the back end and the user are left with."""

import itertools
import logging
from collections import Counter

import pytest
from bench.simulate.desk import Desk
from bench.simulate.judge import absence, breaches, consent, desk, losses, requests, subjects
from bench.simulate.world import World
from msgspec.structs import replace

from heelwork.engine import exits, timers
from heelwork.engine.changes import disputes, refusals
from heelwork.engine.walk import Walk
from heelwork.service import claims, entries, memories, sessions
from heelwork.stores.memory import MemoryStore

SAMPLE = range(0, 1200, 3)
SITUATIONS = [
    "a refusal",
    "a refusal some calls later",
    "a refusal in a manager's turn",
    "a yes beside a wish",
    "a yes beside a mistyped name",
    "a yes before the summary",
    "an item added",
    "an item removed",
    "an event inside the request",
    "an event between turns",
    "a new version",
    "a change of language",
    "two tabs at once",
    "a call sent twice at once",
    "a correction that races with another's turn",
    "a first answer replayed",
    "a 409 while the key runs",
    "a 429",
    "a Retry-After",
    "no connection",
    "a declined payment",
    "a time-out after the work",
    "a store outage",
    "a stall past the lease",
    "a crash",
    "an answer without a sessionId",
    "a subject erased",
    "a user who never returns",
    "a step sent during a tick",
    "a long outage",
    "session.stuck",
    "session.abandoned",
]


@pytest.fixture(autouse=True)
def quiet(caplog):
    caplog.set_level(logging.ERROR, "heelwork")


def is_ever_found(message, worlds):
    return any(breach.message == message for world in worlds for breach in breaches(world.play()))


def test_no_seed_of_a_sample_breaks_a_promise():
    met, sold = Counter(), 0
    for seed in SAMPLE:
        world = World(seed).play()
        assert not breaches(world), str(world)
        met.update(world.record.situations.keys())
        sold += "sold" in (world.record.calls[-1].reply.get("outcome"), world.record.last_seen.get("outcome"))
    assert [situation for situation in SITUATIONS if met[situation] < 2] == []
    assert sold > 0.7 * len(SAMPLE)


@pytest.mark.parametrize("seed", [0, 350, 701])
def test_a_crash_at_any_boundary_breaks_no_promise(seed):
    for boundary in range(1, World(seed, crash_at=0).play().boundaries + 1):
        world = World(seed, crash_at=boundary).play()
        assert world.record.situations["a crash"] == 1
        assert not breaches(world), str(world)


@pytest.mark.parametrize("kind", [World, Desk])
def test_a_seed_always_plays_the_same_down_to_its_keys(kind):
    def story(seed):
        record = kind(seed).play().record
        return [(each.moment, each.time, each.step, each.key, each.body) for each in record.requests], record.situations

    for seed in range(10):
        assert story(seed) == story(seed)


def test_the_simulation_fails_without_the_compare_and_set():
    class LastWriteWins(MemoryStore):
        async def swap(self, key, expected, record, ttl):
            held = expected and await self.load(key)
            return await super().swap(key, held.revision if held else expected, record, ttl)

    assert is_ever_found(losses.LOST_ANSWER, (World(seed, store=LastWriteWins) for seed in range(1000)))


def test_the_simulation_fails_without_the_lease():
    class Hurried(World):
        """Every lease has run out by the time that anyone looks."""

        readings = itertools.count(step=10)

        def clock(self):
            return super().clock() + next(self.readings)

    assert is_ever_found(requests.OVERLAP, map(Hurried, range(1000)))


def test_the_simulation_fails_if_a_refusal_rolls_the_journal_back(monkeypatch):
    take_back = refusals.take_back

    def rolling_back(turn, step, refused):
        turn.update(runs=turn.session.runs | turn.before.session.runs)
        return take_back(turn, step, refused)

    monkeypatch.setattr(refusals, "take_back", rolling_back)
    assert is_ever_found(consent.STALE, map(World, range(1000)))


def test_the_simulation_fails_if_a_yes_counts_beside_a_refusal(monkeypatch):
    monkeypatch.setattr(refusals, "_void_consents", lambda turn: None)
    assert is_ever_found(consent.VOID_YES, map(World, range(1000)))


def test_the_simulation_fails_if_a_dispute_holds_up_no_side_effect(monkeypatch):
    monkeypatch.setattr(disputes, "_holds_up", lambda *_: False)
    assert is_ever_found(consent.REPLACED, map(World, range(1000)))


def test_the_simulation_fails_if_a_body_is_not_kept_with_its_claim(monkeypatch):
    run_of = Walk.run_of
    monkeypatch.setattr(Walk, "run_of", lambda *each: (run := run_of(*each)) and replace(run, body=None))
    assert is_ever_found(requests.TWO_BODIES, map(World, range(1000)))


def test_the_simulation_fails_if_a_subjects_session_is_unlisted_before_it_is_erased(monkeypatch):
    erase = sessions.Sessions.erase

    async def unlisting_first(self, session):
        await self.store.remove(*entries.under_subject(session))
        await erase(self, session)

    monkeypatch.setattr(sessions.Sessions, "erase", unlisting_first)
    last = World(1, crash_at=0).play().boundaries
    assert is_ever_found(subjects.LEFT_BEHIND, (World(1, crash_at=each) for each in range(last, 0, -1)))


def test_no_desk_of_a_sample_breaks_a_promise_across_sessions():
    met = Counter()
    for seed in range(80):
        world = Desk(seed).play()
        assert not breaches(world), str(world)
        met.update(world.record.situations.keys())
    wanted = ["a sign-in remembered", "an exit that races with a yes", "an exit after a failure", "a crash"]
    wanted += ["a unique step that fails", "the outcome duplicate", "the outcome cancelled", "the outcome handed_over"]
    assert [situation for situation in wanted if met[situation] < 2] == []


@pytest.mark.parametrize(
    ("module", "name", "broken", "message"),
    [
        (claims, "_had_no_effect", lambda outcome: True, desk.PAID_TWICE),
        (claims, "_had_no_effect", lambda outcome: False, desk.FALSE_DUPLICATE),
        (exits, "obstacle", lambda *_: None, desk.FALSE_OUTCOME),
        (exits, "take", lambda *_: None, desk.IGNORED_EXIT),
        (exits, "_known", lambda *_: {}, desk.NOT_RELEASED),
        (memories, "token", lambda *_: "anyone", desk.MISTAKEN),
    ],
)
def test_the_desk_fails_without_each_of_its_guards(monkeypatch, module, name, broken, message):
    monkeypatch.setattr(module, name, broken)
    assert is_ever_found(message, map(Desk, range(1000)))


def test_the_simulation_fails_if_no_work_is_owed(monkeypatch):
    monkeypatch.setattr(timers, "_is_owed", lambda turn: False)
    assert is_ever_found(absence.DROPPED, map(World, range(1000)))
