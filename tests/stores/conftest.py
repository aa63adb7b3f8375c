import pytest

from heelwork.stores import redis, redis_master, redis_topologies, sqlite_writer


@pytest.fixture
def patient(monkeypatch):
    """For tests without an outage, in which a busy machine must not pass for one."""
    monkeypatch.setattr(redis, "TIMEOUT", 90)
    monkeypatch.setattr(redis_master, "FIRST_REPLICA_MS", 90_000)
    monkeypatch.setattr(redis_topologies, "POLL_TIMEOUT", 90)
    monkeypatch.setattr(sqlite_writer, "BUSY_TIMEOUT", 90)
