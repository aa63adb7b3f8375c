"""Real `heelwork` processes, on loopback."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx

COMMAND = str(Path(sys.executable).with_name("heelwork"))


def environment(extra=None):
    """The test's own variables, and none of the developer's HEELWORK_* ones."""
    return {name: value for name, value in os.environ.items() if not name.startswith("HEELWORK_")} | (extra or {})


def heelwork(*arguments, cwd=None, env=None):
    """Runs a command to its end."""
    command = [COMMAND, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=environment(env), capture_output=True, text=True, timeout=120)


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def add_key(file, name, kind="agent", *roles):
    """What `heelwork keys add` does, without the cost of a process."""
    from heelwork_api.http.keys import editing, new_key

    secret, key = new_key(name, kind, roles)
    with editing(Path(file)) as keys:
        keys.append(key)
    return secret


class Serving:
    """`with Serving("flows/x", "--workers", 2, cwd=tmp_path) as server:` runs `heelwork serve` on a free port.

    It has `url`, an httpx client `http`, its `log` so far, and the `keys` that it printed, by kind.
    After `kill` or `stop`, `start` takes the same port again.
    """

    def __init__(self, *arguments, cwd, env=None):
        self._arguments, self._cwd, self._env = list(map(str, arguments)), Path(cwd), environment(env)
        self.port = 0

    def start(self, wait=True):
        handle, name = tempfile.mkstemp(".log", "server-", self._cwd)
        self._log = Path(name)
        command = [COMMAND, "serve", "--port", str(self.port), *self._arguments]
        with os.fdopen(handle, "w") as log:
            self.process = subprocess.Popen(
                command, cwd=self._cwd, env=self._env, stdout=log, stderr=log, start_new_session=True
            )
        return self.ready() if wait else self

    def ready(self):
        try:
            self.url, port = self.wait_for(r"serving at (http://\S+:(\d+))").groups()
            self.port = int(port)
            # Well below the server's 5 s, so that no call is sent on a connection that is being closed.
            limits = httpx.Limits(keepalive_expiry=1)
            self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False, limits=limits)
            self.http.get("/healthz").raise_for_status()
        except BaseException:
            self.kill()
            raise
        self.keys = dict(re.findall(r"Key for this run.*\((\w+)\): (\S+)", self.log))
        return self

    @property
    def log(self):
        return self._log.read_text("utf-8")

    def wait_for(self, pattern, seconds=120):
        deadline = time.monotonic() + seconds
        while not (found := re.search(pattern, self.log)):
            assert self.process.poll() is None and time.monotonic() < deadline, f"no {pattern} in:\n{self.log}"
            time.sleep(0.02)
        return found

    def call(self, flow, action, updates=None, *, key=None, headers=None, **arguments):
        """One tool call's reply."""
        body = {"action": action, "stateUpdates": updates, **arguments}
        headers = (bearer(key) if key else {}) | (headers or {})
        return self.http.post(f"/v1/flows/{flow}", json=body, headers=headers).json()

    def stop(self):
        """Asks it to stop, and waits until it has."""
        self.process.terminate()
        return self.process.wait(120)

    def kill(self):
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        if hasattr(self, "http"):
            self.http.close()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
