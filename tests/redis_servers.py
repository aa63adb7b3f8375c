"""Real redis-server processes on loopback."""

import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

import pytest
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

HOST = "127.0.0.1"


def free_port() -> int:
    """It is left in TIME_WAIT: for a minute the system gives it to nobody else, but a server may ask for it."""
    with socket.create_server((HOST, 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]


def wait_until(condition: Callable[[], object], seconds: float = 90) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(redis.RedisError):
            if condition():
                return
        time.sleep(0.02)
    raise TimeoutError(f"Still not true after {seconds} s: {condition}")


def wait_for_replicas(master: "RedisServer", count: int) -> None:
    """Until they confirm writes, which is some time after they are called online."""
    wait_until(
        lambda: master.client.pipeline(transaction=False).publish("x", "").wait(count, 100).execute()[1] == count
    )
    wait_until(lambda: str(master.client.info("replication")).count("'online'") == count)


def skip_without_redis() -> None:
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not on PATH")


class RedisServer:
    """Keeps its port and its data across `kill` and `start`. Skips the test if redis-server is not installed.

    `settings` are lines of redis.conf. `tls` is a folder with cert.pem, which is self-signed, and key.pem.
    """

    def __init__(
        self, folder: Path, *settings: str, password: str | None = None, tls: Path | None = None, sentinel: bool = False
    ) -> None:
        skip_without_redis()
        self.port = free_port()
        self.address = f"{HOST}:{self.port}"
        login = f":{password}@" if password else ""
        self.url = (
            f"rediss://{login}{self.address}?ssl_ca_certs={tls}/cert.pem" if tls else f"redis://{login}{self.address}"
        )
        self.client = redis.Redis.from_url(self.url, socket_timeout=30, retry=Retry(NoBackoff(), 1), protocol=2)

        lines = [f"bind {HOST}", f"port {0 if tls else self.port}"]
        if not sentinel:
            lines += ['save ""', "appendonly yes", "appendfsync no", "repl-diskless-sync-delay 0"]
        if password:
            lines += [f"requirepass {password}"] + ([] if sentinel else [f"masterauth {password}"])
        if tls:
            lines += [f"tls-port {self.port}", "tls-auth-clients no", "tls-replication yes", "tls-cluster yes"]
            lines += [f'tls-{name}-file "{tls}/cert.pem"' for name in ("cert", "ca-cert")]
            lines += [f'tls-key-file "{tls}/key.pem"']
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "redis.conf").write_text("\n".join([*lines, *settings, ""]))
        self._folder = folder
        self._command = ["redis-server", "./redis.conf", *(["--sentinel"] if sentinel else [])]
        self._process: subprocess.Popen[bytes] | None = None

    def start(self, *, wait: bool = True) -> Self:
        with (self._folder / "redis.log").open("ab") as log:
            self._process = subprocess.Popen(self._command, cwd=self._folder, stdout=log, stderr=log)
        try:
            wait_until(lambda: not wait or self._answers())
        except BaseException:
            self.kill()
            raise
        return self

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
        self.client.close()

    def freeze(self) -> None:
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._process.send_signal(signal.SIGCONT)

    def _answers(self) -> bool:
        if self._process.poll() is not None:
            raise RuntimeError((self._folder / "redis.log").read_text())
        # Another test's server may have taken the port since it was chosen.
        return self.client.ping() and self.client.info("server")["process_id"] == self._process.pid

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()
