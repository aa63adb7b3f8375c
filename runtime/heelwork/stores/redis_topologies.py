"""Which server is a key's master: the only one, the one that Sentinels name, or a node of a Cluster.

A deposed master takes writes for some seconds, and the replica that succeeded it gets none of them. So an answer that
some replica lacks counts only if those who hold the elections still name its server afterwards.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any, Generic, NamedTuple, TypeVar

from redis import exceptions
from redis.asyncio import Redis, RedisCluster
from redis.asyncio.cluster import ClusterNode

from heelwork.stores.base import StoreUnfit
from heelwork.stores.redis_master import CONNECTIONS, Address, Answer, Command, Master, Replication, Unconfirmed

T = TypeVar("T")
Settings = dict[str, Any]

POLL_TIMEOUT = 0.5
"""A silent Sentinel or node must leave time for the rest of the call."""


class Topology(ABC):
    def __init__(self, settings: Settings, durable: bool) -> None:
        self._settings, self._durable = settings, durable
        self._masters: dict[Address, Master] = {}
        self._successors: dict[Address, tuple[Replication, int]] = {}
        """For each master, how many replicas could take over from it, as of which state."""

    @abstractmethod
    async def master(self, key: str) -> Master: ...

    @abstractmethod
    async def vouch(self, master: Master, key: str, copies: int) -> int:
        """How many replicas could take over from this master. Raises Unconfirmed if one may have."""

    async def spread(self, prefix: str) -> list[str]:
        """One key on each master."""
        return [prefix]

    async def run(self, command: Command) -> Any:
        master = await self.master(command.key)
        answer = await master.run(command)
        if command.confirm:
            await self._confirm(master, command.key, answer)
        return answer.value

    async def close(self) -> None:
        for master in self._masters.values():
            with suppress(exceptions.RedisError):
                await master.close()

    async def _confirm(self, master: Master, key: str, answer: Answer) -> None:
        if answer.state is None:
            return
        state, successors = self._successors.get(master.address, (None, 0))
        if state != answer.state or answer.copies < max(successors, answer.state.replicas):
            try:
                self._successors[master.address] = answer.state, await self.vouch(master, key, answer.copies)
            except Unconfirmed:
                master.is_trusted = False
                raise

    def _at(self, address: Address) -> Master:
        if address not in self._masters:
            client, in_cluster = Redis(host=address[0], port=address[1], **self._settings), isinstance(self, Cluster)
            self._masters[address] = Master(address, client, durable=self._durable, in_cluster=in_cluster)
        return self._masters[address]


class OneServer(Topology):
    def __init__(self, address: Address, settings: Settings, durable: bool) -> None:
        super().__init__(settings, durable)
        self._master = self._at(address)

    async def master(self, key: str) -> Master:
        return self._master

    async def vouch(self, master: Master, key: str, copies: int) -> int:
        return 0


class Poll(Generic[T]):
    """A question to several servers at once. Callers share a round, but only one that began after they came."""

    def __init__(self, ask: Callable[[Any], Awaitable[T]], settings: Settings) -> None:
        self._ask, self._settings = ask, settings
        self._clients: dict[Address, Redis] = {}
        self._answers: dict[Address, T] = {}
        self._began, self._lock = -1, asyncio.Lock()
        self.failure: Exception | None = None

    async def answers(self, addresses: Iterable[Address]) -> dict[Address, T]:
        came = time.perf_counter_ns()
        async with self._lock:
            if self._began <= came:
                began, answers = time.perf_counter_ns(), dict[Address, T]()
                await asyncio.gather(*(self._collect(address, answers) for address in addresses))
                self._began, self._answers = began, answers
            return self._answers

    async def close(self) -> None:
        for client in self._clients.values():
            await close(client)

    async def _collect(self, address: Address, answers: dict[Address, T]) -> None:
        if address not in self._clients:
            self._clients[address] = Redis(host=address[0], port=address[1], **self._settings)
        try:
            async with asyncio.timeout(POLL_TIMEOUT):
                answers[address] = await self._ask(self._clients[address])
        except (exceptions.RedisError, OSError) as error:
            self.failure = error


class SentinelView(NamedTuple):
    epoch: int
    master: Address
    is_deposing: bool
    replicas: int
    sentinels: set[Address]


class Sentinels(Topology):
    """All Sentinels are asked: for some seconds a planned fail-over is known only to the one that leads it."""

    def __init__(self, named: list[Address], name: str, login: Settings, settings: Settings, durable: bool) -> None:
        super().__init__(settings, durable)
        self._named, self._name = set(named), name
        self._known = set(named)
        self._poll = Poll(self._view, settings | login | {"db": 0})
        self._master: Master | None = None

    async def master(self, key: str) -> Master:
        if not self._master or not self._master.is_trusted:
            self._master = self._at(newest(await self._views())[0].master)
        return self._master

    async def vouch(self, master: Master, key: str, copies: int) -> int:
        views = await self._views()
        replicas = max(view.replicas for view in views.values())
        if copies < replicas and not self._is_majority(views):
            raise Unconfirmed("too few Sentinels answer to tell which server is the master")
        if any(view.master != master.address or view.is_deposing for view in newest(views)):
            raise Unconfirmed("a fail-over is under way")
        return replicas

    async def close(self) -> None:
        await super().close()
        await self._poll.close()

    def _is_majority(self, views: dict[Address, SentinelView]) -> bool:
        """Whether the silent Sentinels are too few to elect a successor. One may answer under two addresses."""
        announced = set().union(*(view.sentinels for view in views.values()))
        answering = max(len(views.keys() & self._named), len(views.keys() & announced))
        return 2 * answering > 1 + max(len(view.sentinels) for view in views.values())

    async def _views(self) -> dict[Address, SentinelView]:
        asked = self._known
        views = await self._poll.answers(asked)
        if not views:
            raise exceptions.ConnectionError(f"no Sentinel names the master: {self._poll.failure or 'no answer'}")
        self._known = self._named.union(views, *(view.sentinels for view in views.values()))
        return views if self._known <= asked else await self._views()

    async def _view(self, sentinel: Any) -> SentinelView:
        state = await sentinel.sentinel_master(self._name)
        others = await sentinel.sentinel_sentinels(self._name)
        # This names the successor as soon as it is promoted, and `state` only once every replica follows it.
        host, port = await sentinel.sentinel_get_master_addr_by_name(self._name)
        master = (text(host), int(port))
        is_deposing = "failover_in_progress" in state["flags"] and master == (state["ip"], state["port"])
        sentinels = {(other["ip"], other["port"]) for other in others}
        return SentinelView(int(state["config-epoch"]), master, is_deposing, state["num-slaves"], sentinels)


def newest(views: dict[Address, SentinelView]) -> list[SentinelView]:
    epoch = max(view.epoch for view in views.values())
    return [view for view in views.values() if view.epoch == epoch]


class Cluster(Topology):
    """redis-py's Cluster client keeps the map of slots. It cannot send WAIT after a command, on its connection."""

    def __init__(self, nodes: list[Address], settings: Settings, durable: bool) -> None:
        super().__init__(settings, durable)
        # It looks for a new master only after a time-out of its own.
        self._options: Settings = settings | {"socket_timeout": 1, "require_full_coverage": False}
        self._nodes = nodes
        self._cluster = self._new_client()
        self._turn = asyncio.Semaphore(CONNECTIONS)  # Its pools raise when they are full.
        self._poll = Poll[list[Any]](lambda node: node.execute_command("CLUSTER", "SLOTS"), settings)

    async def master(self, key: str) -> Master:
        await self._map()
        if not self._is_mapped(key):
            async with self._turn:
                await self._cluster.exists(key)  # On its way, the client follows a move or finds that a node is gone.
        return self._owner(key)

    async def vouch(self, master: Master, key: str, copies: int) -> int:
        views = await self._poll.answers([address_of(node) for node in self._cluster.get_nodes()])
        voters = {address_of(node) for node in self._cluster.get_primaries()}
        if 2 * len(views.keys() & voters) <= len(voters):
            raise Unconfirmed("too few nodes of the Cluster answer to tell which is the master")
        slot, replicas = self._cluster.keyslot(key), 0
        for (asked, _), ranges in views.items():
            for first, last, (host, port, *_), *others in ranges:
                if first <= slot <= last:
                    # As the map has it, where localhost is an IP address.
                    if address_of(ClusterNode(text(host or asked), port)) != master.address:
                        raise Unconfirmed("a fail-over is under way")
                    replicas = max(replicas, len(others))
        return replicas

    async def spread(self, prefix: str) -> list[str]:
        await self.master(prefix)
        keys: dict[Master, str] = {}
        wanted = len(self._cluster.get_primaries())
        for number in range(100 * wanted):
            keys.setdefault(self._owner(key := f"{prefix}{number}"), key)
            if len(keys) == wanted:
                break
        return list(keys.values())

    async def run(self, command: Command) -> Any:
        try:
            return await super().run(command)
        except exceptions.MovedError:  # It is a kind of AskError.
            raise
        except exceptions.AskError as moving:
            return (await self._at((moving.host, moving.port)).run(command, asking=True)).value

    async def close(self) -> None:
        await super().close()
        await self._poll.close()
        await close(self._cluster)

    def _new_client(self) -> RedisCluster:
        return RedisCluster(startup_nodes=[ClusterNode(*node) for node in self._nodes], **self._options)

    async def _map(self) -> None:
        try:
            await self._cluster.initialize()
        except exceptions.RedisClusterException as error:
            if isinstance(error.__cause__, exceptions.NoPermissionError):
                raise error.__cause__ from None
            if "Cluster mode is not enabled" in str(error):
                raise StoreUnfit("This Redis is no Cluster, or its user may not run CLUSTER SLOTS.") from None
            raise
        except IndexError:  # The client fails on an empty map, and has then forgotten the URL's nodes.
            self._cluster = self._new_client()
            raise Unconfirmed("no node of the Cluster has a slot yet: run `redis-cli --cluster create`") from None

    def _is_mapped(self, key: str) -> bool:
        try:
            return self._owner(key).is_trusted
        except exceptions.SlotNotCoveredError:
            return False

    def _owner(self, key: str) -> Master:
        node = self._cluster.get_node_from_key(key)
        assert node
        return self._at(address_of(node))


def address_of(node: ClusterNode) -> Address:
    return node.host, int(node.port)


def text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else value


async def close(client: Redis | RedisCluster) -> None:
    with suppress(exceptions.RedisError):
        await client.aclose()
