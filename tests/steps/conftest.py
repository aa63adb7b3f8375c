import pytest
from httpx import Response

from loopback import Loopback
from scenario import shown
from steps.lists import ANN, BO, CY, DRIVERS, badge
from steps.shop import OFFER, SECRET, answer_with


@pytest.fixture(scope="module")
def server():
    with Loopback(None) as server:
        yield server


@pytest.fixture
def shop(server, monkeypatch):
    monkeypatch.setenv("SHOP_URL", server.url)
    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    server.requests, server.targets = [], []
    answer_with(server, Response(200, json=OFFER))
    return server


@pytest.fixture
def drivers(scenario):
    return scenario(DRIVERS, enrol=badge, buy={})


@pytest.fixture
def three(drivers):
    assert shown(drivers.start({"drivers": [ANN, BO, CY], "more": False})) == "ok"
    return drivers
