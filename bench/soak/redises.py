"""The soak's Redis, as one server, under Sentinel or as a Cluster, and the faults that each is given."""

import asyncio
import subprocess
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from bench.redis_server import HOST, free_port, wait_for

PATIENCE = 120


class Node:
    def __init__(self, parent: Path, *settings: str, mode: tuple[str, ...] = ()) -> None:
        self.port, self._mode = free_port(), mode
        self._folder = parent / str(self.port)
        self._folder.mkdir()
        (self._folder / "redis.conf").write_text("\n".join([f"bind {HOST}", f"port {self.port}", *settings, ""]))
        self._client: Any = redis.Redis(HOST, self.port, protocol=2, retry=Retry(NoBackoff(), 1))
        self.start()

    def start(self) -> None:
        command = ["redis-server", "./redis.conf", *self._mode]
        self._process = subprocess.Popen(command, cwd=self._folder, stdout=subprocess.DEVNULL)
        wait_for(self.port)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._client.close()

    def tell(self, *command: object) -> Any:
        return self._client.execute_command(*command)

    def is_master(self) -> bool:
        return bool(self.tell("INFO")["role"] == "master")

    def is_in_step(self) -> bool:
        return bool(self.tell("INFO").get("master_link_status") == "up")


async def until(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(PATIENCE):
        while True:
            with suppress(redis.RedisError):
                if condition():
                    return
            await asyncio.sleep(0.1)


class OneServer:
    url: str

    def __init__(self, folder: Path, persistent: bool) -> None:
        self._folder = folder
        self._settings = ['save ""', f"appendonly {'yes' if persistent else 'no'}", "appendfsync always"]
        self._settings += ["repl-diskless-sync-delay 0"]
        self._nodes: list[Node] = []
        self.faults: Counter[str] = Counter()

    async def start(self) -> None:
        self.url = f"redis://{HOST}:{self._server().port}"

    async def recover(self) -> None:
        """Waits until the last fault has healed."""

    async def fail(self) -> None:
        self._nodes[0].kill()
        await asyncio.sleep(0.5)
        self._nodes[0].start()
        self.faults["restarts"] += 1

    def stop(self) -> None:
        for node in self._nodes:
            node.kill()

    def _server(self, *settings: str) -> Node:
        self._nodes.append(node := Node(self._folder, *self._settings, *settings))
        return node


class Replicated(OneServer):
    """Its first two nodes are a master and its replica, which change places by plan and by a kill in turn."""

    def promote(self, replica: Node) -> object:
        raise NotImplementedError

    async def recover(self) -> None:
        await until(lambda: any(node.is_in_step() for node in self._nodes[:2]))

    async def fail(self) -> None:
        replica, master = sorted(self._nodes[:2], key=Node.is_master)
        if self.faults.total() % 2:
            master.kill()
            await until(replica.is_master)
            master.start()
            self.faults["masters killed"] += 1
        else:
            await until(lambda: self.promote(replica))
            await until(replica.is_master)
            self.faults["planned fail-overs"] += 1


class Sentinels(Replicated):
    async def start(self) -> None:
        master = self._server()
        await until(self._server(f"replicaof {HOST} {master.port}").is_in_step)
        lines = [f"monitor main {HOST} {master.port} 2", "down-after-milliseconds main 2000"]
        lines += ["failover-timeout main 5000"]
        for _ in range(3):
            self._nodes.append(Node(self._folder, *(f"sentinel {line}" for line in lines), mode=("--sentinel",)))
        self.url = f"redis+sentinel://{','.join(f'{HOST}:{node.port}' for node in self._nodes[2:])}/main"

    def promote(self, replica: Node) -> object:
        return self._nodes[-1].tell("SENTINEL", "FAILOVER", "main")

    async def recover(self) -> None:
        await super().recover()
        await until(lambda: all(map(self._is_ready, self._nodes[2:])))

    def _is_ready(self, sentinel: Node) -> bool:
        replicas = sentinel.tell("SENTINEL SLAVES", "main")
        has_peers = len(sentinel.tell("SENTINEL SENTINELS", "main")) == 2
        return has_peers and [(each["flags"], each["master-link-status"]) for each in replicas] == [("slave", "ok")]


class Cluster(Replicated):
    async def start(self) -> None:
        buses = [free_port() for _ in range(4)]
        for bus in buses:
            self._server("cluster-enabled yes", f"cluster-port {bus}", "cluster-node-timeout 2000")
        first, replica, second, third = self._nodes
        for node, slots in ((first, (0, 9999)), (second, (10000, 12999)), (third, (13000, 16383))):
            node.tell("CLUSTER", "ADDSLOTSRANGE", *slots)
        for node in (replica, second, third):
            node.tell("CLUSTER", "MEET", HOST, first.port, buses[0])
        await until(lambda: replica.tell("CLUSTER", "REPLICATE", first.tell("CLUSTER", "MYID")))
        self.url = f"redis+cluster://{HOST}:{first.port},{HOST}:{second.port}"

    def promote(self, replica: Node) -> object:
        return replica.tell("CLUSTER", "FAILOVER")

    async def recover(self) -> None:
        await super().recover()
        await until(lambda: all(map(self._is_ready, self._nodes)))

    def _is_ready(self, node: Node) -> bool:
        nodes = node.tell("CLUSTER", "NODES")
        return b"state:ok" in node.tell("CLUSTER", "INFO") and b"slave" in nodes and b"fail" not in nodes


REDISES = {"one": OneServer, "sentinel": Sentinels, "cluster": Cluster}
