from heelwork.stores import Record
from heelwork.stores.memory import MemoryStore


async def test_later_writes_remove_what_has_expired():
    now = 0
    store = MemoryStore(clock=lambda: now)
    for now in range(1000):
        await store.swap(str(now), None, Record(b"r" * 12, b""), 10)
    assert len(store._records._entries) < 20
    assert await store.load("990")
    assert not await store.load("989")
