import json
import os
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from heelwork import load_flows
from heelwork_api.cli import app
from models.endpoint import Endpoint
from models.samples import PET, RENTAL
from servers import Serving


@pytest.fixture(scope="session")
def pet():
    return load_flows(PET)[0]


@pytest.fixture(scope="session")
def rental():
    return load_flows(RENTAL)[0]


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    with Serving(PET, RENTAL, cwd=tmp_path_factory.mktemp("served")) as server:
        yield server


@pytest.fixture
def endpoint(monkeypatch):
    """Every vendor's SDK is pointed at it, so that no test can reach a real one."""
    server = Endpoint()
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.setenv("no_proxy", "*")
    for vendor in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{vendor}_API_KEY", "made-up")
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `heelwork` in this process and an empty folder, with these lines piped in."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("HEELWORK_")]:
        monkeypatch.delenv(name)

    def run(*arguments, lines=()):
        piped = lines if isinstance(lines, bytes) else "".join(f"{line}\n" for line in lines)
        result = CliRunner().invoke(app, list(map(str, arguments)), piped, catch_exceptions=False)
        return SimpleNamespace(status=result.exit_code, out=result.output, json=lambda: json.loads(result.stdout))

    return run
