from contextlib import AsyncExitStack
from pathlib import Path

import httpx
import pytest

from heelwork import Runtime, load_flows
from heelwork_api import create_app
from servers import add_key, bearer


@pytest.fixture(scope="session")
def folder():
    return Path(__file__).parent / "flows"


@pytest.fixture(scope="session")
def flows(folder):
    return load_flows(folder)


class Client(httpx.AsyncClient):
    async def call(self, flow, action, updates=None, *, key=None, headers=None, **arguments):
        body = {"action": action, "stateUpdates": updates, **arguments}
        headers = (bearer(key) if key else {}) | (headers or {})
        return (await self.post(f"/v1/flows/{flow}", json=body, headers=headers)).json()


@pytest.fixture
async def connect(tmp_path, monkeypatch):
    """Makes a client for an app in this process."""
    monkeypatch.chdir(tmp_path)
    async with AsyncExitStack() as stack:

        async def make(app, address="192.0.2.1"):
            transport = httpx.ASGITransport(app, client=(address, 1))
            return await stack.enter_async_context(Client(transport=transport, base_url="http://localhost"))

        yield make


@pytest.fixture
async def runtime(flows):
    async with Runtime(flows) as runtime:
        yield runtime


@pytest.fixture
def serve(runtime, connect):
    """Makes a client for an app with these settings. The apps of one test share a store."""
    return lambda **settings: connect(create_app(runtime, **settings))


@pytest.fixture
def key_file(tmp_path):
    return tmp_path / "keys.yaml"


@pytest.fixture
def keys(key_file):
    return {
        "agent": add_key(key_file, "bot"),
        "other": add_key(key_file, "other bot"),
        "person": add_key(key_file, "Ada", "person", "adjuster"),
        "service": add_key(key_file, "bank", "service"),
    }
