"""What the runtime needs from a store. A store keeps bytes and knows nothing of flows."""

from typing import NamedTuple, Protocol

REVISION_LENGTH = 12


class StoreUnavailable(Exception):
    """The store gave no answer. A write may or may not have happened."""


class Record(NamedTuple):
    revision: bytes
    """REVISION_LENGTH random bytes, new for every write."""
    data: bytes


class Store(Protocol):
    """Every method raises StoreUnavailable, within seconds, when the store cannot answer."""

    async def load(self, key: str) -> Record | None: ...

    async def swap(self, key: str, expected: bytes | None, record: Record, ttl: float) -> Record | None:
        """Writes if the key is at the `expected` revision (None: absent), and returns what it holds afterwards.

        The write took place exactly if the returned revision is the record's, so sending it twice is safe.
        """

    async def delete(self, *keys: str) -> None: ...

    async def enlist(self, name: str, member: str, ttl: float | None) -> None:
        """Adds to a named set, or renews a member. Without `ttl` it stays for good."""

    async def delist(self, name: str, member: str) -> None: ...

    async def members(self, name: str) -> list[str]:
        """The members that have not expired, in no particular order."""

    async def count(self, key: str, ttl: float) -> int:
        """Adds one to a counter, which expires `ttl` seconds after its first count, and returns it."""

    async def ping(self) -> None: ...

    async def close(self) -> None: ...
