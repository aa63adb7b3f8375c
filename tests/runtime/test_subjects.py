"""A subject's sessions: whose they are, how they are found, and what erasing leaves."""

import pytest
from tests.scenario import NOW, asked, write_flow

from heelwork import Runtime, load_flows
from heelwork.service.identity import Identity
from heelwork.stores import REVISION_LENGTH, Record
from heelwork.stores.memory import MemoryStore

FLOW = """
    flow: {id}
    ttl: 1h
    fields: {{item: {{}}, size: {{}}}}
    steps: [{{ask: item}}, {{ask: size}}, {{end: ordered, result: [item, size]}}]
"""
START = {"action": "start"}


class Clock:
    now = NOW

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def runtime(tmp_path, clock):
    folders = [write_flow(tmp_path / id, FLOW.format(id=id)) for id in ("order", "refund")]
    return Runtime(load_flows(*folders), MemoryStore(clock), clock=clock)


async def start(runtime, flow="order", **who):
    return (await runtime.call(flow, START, **who))["sessionId"]


async def say(runtime, updates, **who):
    return await runtime.call("order", {"action": "continue", "stateUpdates": updates}, **who)


async def listed(runtime, **who):
    return [each["sessionId"] for each in (await runtime.sessions(**who))["sessions"]]


def stored_keys(runtime):
    return runtime.store._records.alive() + runtime.store._indexes.alive()


@pytest.mark.parametrize("other", [{"caller": "shop"}, {"caller": "shop", "subject": "bo"}, {"subject": "ann"}])
async def test_a_session_is_unknown_to_all_but_its_caller_and_subject(runtime, other):
    id = await start(runtime, caller="shop", subject="ann")
    replies = [
        await runtime.call("order", {"action": "continue", "sessionId": id}, **other),
        await runtime.session(id, **other),
        await runtime.erase(id, **other),
    ]
    assert [reply["code"] for reply in replies] == ["unknown_session"] * 3
    assert await listed(runtime, caller="shop", subject="ann") == [id]


async def test_a_call_without_an_id_means_the_newest_open_session_of_that_flow(runtime):
    older, newer = [await start(runtime, subject="ann") for _ in range(2)]
    await start(runtime, "refund", subject="ann")
    await start(runtime, subject="bo")
    assert (await say(runtime, {"item": "hat", "size": "M"}, subject="ann"))["sessionId"] == newer
    assert (await say(runtime, {"item": "cap"}, subject="ann"))["sessionId"] == older
    reset = await runtime.call("order", {"action": "reset", "forget": ["item"]}, subject="ann")
    assert (reset["sessionId"], asked(reset)) == (older, ["item"])
    assert (await say(runtime, {"item": "cap"}, subject="cy"))["code"] == "unknown_session"
    assert (await say(runtime, {"item": "cap"}))["code"] == "invalid_call"


async def test_the_retry_of_a_last_answer_is_not_told_to_start_again(runtime):
    await start(runtime, subject="ann")
    first = await say(runtime, {"item": "hat", "size": "M"}, subject="ann")
    assert await say(runtime, {"item": "hat", "size": "M"}, subject="ann") == first
    assert (await say(runtime, {"size": "L"}, subject="ann"))["code"] == "unknown_session"


async def test_sessions_are_listed_newest_first_though_the_clock_goes_back(runtime, clock):
    ids = []
    for _ in range(120):
        ids.insert(0, await start(runtime, subject="ann"))
        clock.now -= 1
    await runtime.call("order", {"action": "continue", "sessionId": ids[-1], "item": "a", "size": "b"}, subject="ann")
    sessions = (await runtime.sessions(subject="ann"))["sessions"]
    assert [each["sessionId"] for each in sessions] == ids
    assert sessions[-1] == {"sessionId": ids[-1], "flow": "order", "status": "complete"}


async def test_a_session_is_listed_for_as_long_as_it_lives(runtime, clock):
    idle, active = [await start(runtime, subject="ann") for _ in range(2)]
    for _ in range(5):
        clock.now += 3000
        assert (await say(runtime, {}, subject="ann"))["sessionId"] == active
    assert await listed(runtime, subject="ann") == [active] != [idle]


async def test_a_busy_subjects_indexes_do_not_grow_with_what_has_expired(runtime, clock):
    for count in range(60):
        await start(runtime, subject="ann", idempotency_key=str(count))
        clock.now += 1800
        await runtime.tick()
    assert max([await runtime.store.size(index) for index in runtime.store._indexes.alive()]) < 6


async def test_subjects_do_not_share_idempotency_keys(runtime):
    ids = [await start(runtime, subject=name, idempotency_key="1") for name in ("ann", "bo", None, "ann")]
    assert len(set(ids)) == 3 and ids[0] == ids[3]


async def test_erasing_a_subject_leaves_nothing_of_it_and_all_of_the_others(runtime):
    others = await start(runtime, subject="bo", idempotency_key="1")
    before = stored_keys(runtime)
    ids = [await start(runtime, flow, subject="ann@example.com", idempotency_key=flow) for flow in runtime.flows]
    unknown = {"action": "continue", "sessionId": "none"}
    await runtime.call("order", unknown, subject="ann@example.com", idempotency_key="2")
    await runtime.subjects.keep(Identity("", "ann@example.com"), "note:1", 60)
    await runtime.store.swap("note:1", None, Record(b"r" * REVISION_LENGTH, b"likes hats"), 60)
    assert not any("ann@" in key for key in stored_keys(runtime))
    assert await runtime.erase_subject(subject="ann@example.com") == {"erased": True, "sessionIds": ids[::-1]}
    assert sorted(stored_keys(runtime)) == sorted(before)
    assert await listed(runtime, subject="bo") == [others]


@pytest.mark.parametrize("subject", ["", 7, "x" * 256])
async def test_what_is_no_subject_is_refused_and_never_taken_for_none(runtime, subject):
    id = await start(runtime)
    replies = [
        await runtime.call("order", START, subject=subject),
        await runtime.session(id, subject=subject),
        await runtime.sessions(subject=subject),
        await runtime.erase_subject(subject=None),
    ]
    assert [reply["code"] for reply in replies] == ["invalid_call"] * 4


async def test_every_store_orders_sessions_of_one_instant_and_erases_them(runtime, store_url, clock):
    async with Runtime(runtime.flows.values(), store_url, clock=clock) as lasting:
        ids = [await start(lasting, subject="ann") for _ in range(5)]
        assert await listed(lasting, subject="ann") == ids[::-1]
        await lasting.erase_subject(subject="ann")
        assert (await lasting.session(ids[0], subject="ann"))["code"] == "unknown_session"


async def test_listing_and_finding_ask_the_store_the_same_however_many_others_there_are(runtime):
    class Counting:
        def __getattr__(self, name):
            operations.append(name)
            return getattr(runtime.store, name)

    async def cost():
        operations.clear()
        counted = Runtime(runtime.flows.values(), Counting(), clock=lambda: NOW)
        assert await listed(counted, subject="ann") == [(await say(counted, {}, subject="ann"))["sessionId"]]
        return list(operations)

    operations = []
    await start(runtime, subject="ann")
    alone = await cost()
    for number in range(250):
        await start(runtime, subject=f"other {number}")
    assert await cost() == alone and "scan" not in alone
