"""What the runtime needs from a store. A store keeps bytes and knows nothing of flows."""

from collections.abc import AsyncGenerator, AsyncIterator
from math import inf
from typing import NamedTuple, Protocol

REVISION_LENGTH = 12
PAGE = 100


class StoreUnavailable(Exception):
    """The store gave no answer. A write may or may not have happened."""


class StoreUnfit(StoreUnavailable):
    """The store is set up in a way that waiting will not mend. The message says what will."""


class Record(NamedTuple):
    revision: bytes
    """REVISION_LENGTH random bytes, new for every write."""
    data: bytes


class Member(NamedTuple):
    """One entry of an index. An index is in the order of these tuples: by rank, and then by name."""

    rank: float
    name: str


FIRST = Member(-inf, "")
"""The cursor before every member."""


class Store(Protocol):
    """Every method raises StoreUnavailable, within seconds, when the store cannot answer."""

    async def load(self, key: str) -> Record | None: ...

    async def swap(self, key: str, expected: bytes | None, record: Record, ttl: float) -> Record | None:
        """Writes if the key is at the `expected` revision (None: absent), and returns what it holds afterwards.

        The write took place exactly if the returned revision is the record's, so sending it twice is safe.
        """

    async def delete(self, *keys: str) -> None: ...

    def scan(self, prefix: str) -> AsyncIterator[str]:
        """The keys of the records that start with `prefix`, in no particular order. A key may come twice."""

    async def add(self, index: str, name: str, rank: float, ttl: float | None = None) -> None:
        """Adds a member to an index, or moves it to `rank`. For the newest first, rank by minus the time.

        The member stays for at least `ttl` seconds, or for good. The index goes when all its members' time is over.
        """

    async def tally(self, index: str, name: str) -> None:
        """Adds one to a member's rank, which begins at 0. The member stays for good."""

    async def remove(self, index: str, name: str) -> None: ...

    async def page(self, index: str, after: Member = FIRST, up_to: float = inf, limit: int = PAGE) -> list[Member]:
        """The first members that follow `after`, which need not be one any more, with a rank of at most `up_to`."""

    async def size(self, index: str) -> int: ...

    async def count(self, key: str, ttl: float) -> int:
        """Adds one to a counter, which expires `ttl` seconds after its first count, and returns it."""

    async def ping(self) -> None:
        """Returns only if a write works."""

    async def close(self) -> None: ...


async def members(store: Store, index: str, up_to: float = inf) -> AsyncGenerator[Member, None]:
    """A whole index in order, read a page at a time. The caller may remove members as it goes."""
    after = FIRST
    while True:
        page = await store.page(index, after, up_to)
        for member in page:
            yield member
        if len(page) < PAGE:
            return
        after = page[-1]
