"""One Redis master: whether it is fit to keep sessions, and how many of its replicas have what a script did."""

import asyncio
import time
from functools import cache
from typing import Any, NamedTuple

from redis import exceptions
from redis.asyncio import Redis

from heelwork.stores.base import StoreUnfit
from heelwork.stores.redis_scripts import CHANGED

Address = tuple[str, int]
Argument = str | bytes | float

CONNECTIONS = 64
JUDGE_EVERY = 10.0
FIRST_REPLICA_MS, OTHER_REPLICAS_MS = 1000, 50
ACCEPT_LOSS = "To accept the loss of sessions instead, add ?durable=false to the URL."


class Unconfirmed(exceptions.ConnectionError):
    """The server did what it was asked, but a fail-over could undo it."""


class Command(NamedTuple):
    script: str
    key: str
    arguments: tuple[Argument, ...]
    confirm: bool
    """Whether the answer must outlast a fail-over."""


class Replication(NamedTuple):
    """What each script checks: it changes with a restart, a promotion, and a replica that comes or goes."""

    history: str
    replicas: int


class Answer(NamedTuple):
    value: Any
    state: Replication | None
    copies: int = 0
    """How many replicas have it."""


class Master:
    def __init__(self, address: Address, client: Redis, *, durable: bool, in_cluster: bool) -> None:
        self.address, self.client = address, client
        self.is_trusted = False
        """Whether its last call worked. If not, another server may have taken its place."""
        self._durable, self._in_cluster = durable, in_cluster
        self._state: Replication | None = None
        self._judge_at = 0.0
        self._judging = asyncio.Lock()
        self._turn = asyncio.Semaphore(CONNECTIONS)
        self._idle: list[Redis] = []
        """Clients of one connection each, since WAIT and ASKING hold only for the connection that sends them."""
        self._registered = cache(client.register_script)

    async def run(self, command: Command, *, asking: bool = False) -> Answer:
        async with self._turn:
            client = self._idle.pop() if self._idle else self.client.client()
            try:
                answer = await self._run_as_judged(client, command, asking)
            except BaseException as error:
                self.is_trusted, self._judge_at = False, 0.0
                if isinstance(error, exceptions.ReadOnlyError):
                    await self._reconnect(client)  # The host's name may lead to the new master by now.
                raise
            finally:
                self._idle.append(client)
        self.is_trusted = True
        return answer

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()
        await self.client.aclose()

    async def _run_as_judged(self, client: Redis, command: Command, asking: bool) -> Answer:
        if client.connection:
            await client.connection_pool.ensure_connection(client.connection)
        while True:
            if time.monotonic() >= self._judge_at:
                async with self._judging:
                    if time.monotonic() >= self._judge_at:
                        await self._judge(client)
            try:
                return await self._send(client, command, self._state, asking)
            except exceptions.ResponseError as error:
                if not str(error).startswith(CHANGED):
                    raise
                self._judge_at = 0.0

    async def _send(self, client: Redis, command: Command, state: Replication | None, asking: bool) -> Answer:
        replicas = state.replicas if state and command.confirm else 0
        arguments = (f"{state.history} {state.replicas}" if state else "", int(replicas > 0), *command.arguments)
        if asking:  # It holds for one command, so the script cannot be loaded in between.
            await client.execute_command("ASKING")  # type: ignore[no-untyped-call]
            value = await client.eval(command.script, 1, command.key, *arguments)
        else:
            value = await self._registered(command.script)([command.key], arguments, client)
        return Answer(value, state, await copies(client, replicas) if replicas else 0)

    async def _judge(self, client: Redis) -> None:
        try:
            info = await client.info()
        except exceptions.ResponseError:
            if self._durable:
                raise
            info = {}
        check_kind(info, self._in_cluster)
        self._state = durable_state(info) if self._durable else None
        self._judge_at = time.monotonic() + JUDGE_EVERY

    async def _reconnect(self, client: Redis) -> None:
        for each in [client, *self._idle]:
            if each.connection:
                await each.connection.disconnect(nowait=True)


async def copies(client: Redis, replicas: int) -> int:
    """How many replicas have all that this connection wrote. One is enough, and the others get a moment."""
    confirmed = await client.wait(1, FIRST_REPLICA_MS)
    if not confirmed:
        raise Unconfirmed(f"no replica confirmed the write in {FIRST_REPLICA_MS} ms")
    return confirmed if confirmed >= replicas else await client.wait(replicas, OTHER_REPLICAS_MS)


def check_kind(info: dict[str, Any], in_cluster: bool) -> None:
    if info.get("cluster_enabled") and not in_cluster:
        raise StoreUnfit("This Redis is a node of a Cluster: start the URL with redis+cluster://.")
    if "sentinel_masters" in info:
        raise StoreUnfit("This Redis is a Sentinel: write the URL as redis+sentinel://HOST:PORT/MASTER.")


def durable_state(info: dict[str, Any]) -> Replication:
    """The state of a server that keeps what it is given, by its INFO: managed services disable CONFIG."""
    if info.get("loading"):  # Until it has loaded, it says that it has no append-only file.
        raise exceptions.BusyLoadingError("it is loading its data")
    if info.get("role") == "slave":
        raise exceptions.ReadOnlyError
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        raise StoreUnfit(
            f"Redis may evict sessions, since its maxmemory-policy is {policy}. Run "
            f"`redis-cli config set maxmemory-policy noeviction`, and set that in its configuration. {ACCEPT_LOSS}"
        )
    replicas = sum(isinstance(each, dict) and each.get("state") == "online" for each in info.values())
    if not replicas and not info.get("aof_enabled"):
        raise StoreUnfit(
            "Redis would lose sessions in a crash, since it has neither an append-only file nor a replica. "
            f"Run `redis-cli config set appendonly yes`, and set that in its configuration. {ACCEPT_LOSS}"
        )
    return Replication(str(info.get("master_replid", "")), replicas)
