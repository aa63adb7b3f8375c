import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from redis_servers import RedisServer
from scenario import Scenario, write_flow


@pytest.fixture
def redis_server(tmp_path: Path) -> Iterator[RedisServer]:
    with RedisServer(tmp_path / "redis") as server:
        yield server


@pytest.fixture(params=["sqlite", "redis"])
def store_url(request: pytest.FixtureRequest, tmp_path: Path) -> str:
    """Each store that several processes can share, empty."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/sessions.db"
    return request.getfixturevalue("redis_server").url


def pytest_sessionfinish(session: pytest.Session) -> None:
    """In CI a skip means that something is missing from the machine, so it must not pass for success."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") == "true" and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nCI=true, so skipped tests fail the run.", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def scenario(tmp_path):
    """Makes a Scenario from a flow's text, or from its folder."""
    made = []

    def make(flow, actions=None, **stubs):
        folder = write_flow(tmp_path / f"flow{len(made)}", flow, actions) if isinstance(flow, str) else flow
        made.append(Scenario(folder, **stubs))
        return made[-1]

    yield make
    for each in made:
        each.close()
