"""One Redis master: whether it is fit to keep sessions, and how many of its replicas have what a script did."""

import asyncio
import time
from functools import cache
from hashlib import sha1
from typing import Any, NamedTuple

from redis import exceptions
from redis.asyncio import Connection, Redis, SSLConnection
from redis.asyncio.connection import RedisSSLContext

from heelwork.stores.base import StoreUnfit
from heelwork.stores.redis_scripts import CHANGED, SYNCING

Address = tuple[str, int]
Argument = str | bytes | float

CONNECTIONS = 64
JUDGE_EVERY = 10.0
SYNC_PAUSE = 0.005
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
        self.address, self.client, self._pool = address, client, client.connection_pool
        self.is_trusted = False
        """Whether its last call worked. If not, another server may have taken its place."""
        self._durable, self._in_cluster = durable, in_cluster
        self._state: Replication | None = None
        self._judge_at = 0.0
        self._judging = asyncio.Lock()
        self._turn = asyncio.Semaphore(CONNECTIONS)
        self._idle: list[Connection] = []
        self._tls: RedisSSLContext | None = None

    async def run(self, command: Command, *, asking: bool = False) -> Answer:
        async with self._turn:
            connection = self._idle.pop() if self._idle else self._new_connection()
            try:
                answer = await self._run_as_judged(connection, command, asking)
            except BaseException as error:
                self.is_trusted, self._judge_at = False, 0.0
                if isinstance(error, exceptions.ReadOnlyError):
                    await disconnect([connection, *self._idle])  # The host's name may lead to the new master by now.
                raise
            finally:
                self._idle.append(connection)
        self.is_trusted = True
        return answer

    async def close(self) -> None:
        for connection in self._idle.copy():
            await connection.disconnect()
        await self.client.aclose()

    def _new_connection(self) -> Connection:
        connection: Connection = self._pool.make_connection()  # type: ignore[no-untyped-call]
        if isinstance(connection, SSLConnection):
            # Each would load the system's certificates, which for a burst of calls takes longer than they may.
            connection.ssl_context = self._tls = self._tls or connection.ssl_context
        return connection

    async def _run_as_judged(self, connection: Connection, command: Command, asking: bool) -> Answer:
        await self._pool.ensure_connection(connection)
        while True:
            if time.monotonic() >= self._judge_at:
                async with self._judging:
                    if time.monotonic() >= self._judge_at:
                        await self._judge(connection)
            try:
                return await send(connection, command, self._state, asking)
            except exceptions.ResponseError as error:
                if str(error).startswith(CHANGED):
                    self._judge_at = 0.0
                elif str(error).startswith(SYNCING):
                    await asyncio.sleep(SYNC_PAUSE)
                else:
                    raise

    async def _judge(self, connection: Connection) -> None:
        try:
            await connection.send_command("INFO")
            info = await self.client.parse_response(connection, "INFO")
        except exceptions.ResponseError:
            if self._durable:
                raise
            info = {}
        check_kind(info, self._in_cluster)
        self._state = durable_state(info) if self._durable else None
        self._judge_at = time.monotonic() + JUDGE_EVERY


async def send(connection: Connection, command: Command, state: Replication | None, asking: bool) -> Answer:
    replicas = state.replicas if state and command.confirm else None
    judged = f"{state.history} {state.replicas}" if state else ""
    arguments = (1, command.key, judged, "" if replicas is None else replicas, *command.arguments)
    if asking:  # It holds for one command, so there can be no second try for a script that is not loaded.
        await ask(connection, "ASKING")
        value = await ask(connection, "EVAL", command.script, *arguments)
    else:
        try:
            value = await ask(connection, "EVALSHA", name_of(command.script), *arguments)
        except exceptions.NoScriptError:
            value = await ask(connection, "EVAL", command.script, *arguments)
    return Answer(value, state, await copies(connection, replicas) if replicas else 0)


async def ask(connection: Connection, *words: Argument) -> Any:
    """Not through a client, which picks any connection: WAIT and ASKING hold only for the one that sends them."""
    await connection.send_command(*words)
    return await connection.read_response()


@cache
def name_of(script: str) -> str:
    return sha1(script.encode(), usedforsecurity=False).hexdigest()


async def copies(connection: Connection, replicas: int) -> int:
    """How many replicas have all that this connection wrote. One is enough, and the others get a moment."""
    confirmed: int = await ask(connection, "WAIT", 1, FIRST_REPLICA_MS)
    if not confirmed:
        raise Unconfirmed(f"no replica confirmed the write in {FIRST_REPLICA_MS} ms")
    return confirmed if confirmed >= replicas else await ask(connection, "WAIT", replicas, OTHER_REPLICAS_MS)


async def disconnect(connections: list[Connection]) -> None:
    for connection in connections:
        await connection.disconnect(nowait=True)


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
