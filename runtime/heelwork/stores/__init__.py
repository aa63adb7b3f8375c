"""Where sessions are kept: in memory, in SQLite or in Redis."""

import time
from collections.abc import Callable

from heelwork.stores.base import REVISION_LENGTH, Member, Record, Store, StoreUnavailable, StoreUnfit, members

__all__ = ["REVISION_LENGTH", "Member", "Record", "Store", "StoreUnavailable", "StoreUnfit", "members", "open_store"]


def open_store(url: str, clock: Callable[[], float] = time.time) -> Store:
    """The store that a URL names. It connects on first use. Errors never quote the URL, which may hold a password.

    Redis keeps its own time, whatever `clock` says.
    """
    scheme, separator, rest = url.partition("://")
    if url == "memory://":
        from heelwork.stores.memory import MemoryStore

        return MemoryStore(clock)
    if separator and scheme == "sqlite":
        from heelwork.stores.sqlite import SqliteStore

        return SqliteStore.at(rest, clock)
    if separator and scheme.partition("+")[0] in ("redis", "rediss"):
        from heelwork.stores.redis import RedisStore
        from heelwork.stores.redis_url import topology_at

        return RedisStore(topology_at(url))
    raise ValueError("A store URL is memory://, sqlite:///FILE, or starts with redis:// or rediss:// (TLS).")
