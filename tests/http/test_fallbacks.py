"""When a server lets a flow fall back to an example back end."""

import shutil

import pytest

from heelwork import FlowError, Runtime, load_flows
from heelwork.flow.bundled import FLOWS
from heelwork_api import create_app
from heelwork_api.app import build_app
from heelwork_api.http.settings import Settings


@pytest.fixture
def own(tmp_path, monkeypatch):
    """An author's copy of a bundled flow, with one of its two addresses forgotten."""
    monkeypatch.setenv("SHOP_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("PAYMENTS_URL", " ")
    return load_flows(shutil.copytree(FLOWS / "order_refund", tmp_path / "order_refund"))


@pytest.mark.parametrize("settings", [{"keys": "keys.yaml"}, {"public": True}, {"public_url": "https://flows.example"}])
def test_a_server_for_others_names_the_forgotten_variable(own, keys, settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FlowError, match=r"flow.yaml:\d+: PAYMENTS_URL is not set") as refusal:
        build_app(Runtime(own), Settings(**settings))
    assert "SHOP_URL" not in str(refusal.value)


async def test_a_mounted_app_with_keys_takes_the_example_only_when_it_is_named(
    own, keys, key_file, connect, monkeypatch
):
    with pytest.raises(FlowError, match="or to example://payments if that is meant"):
        create_app(Runtime(own), keys=key_file)
    monkeypatch.setenv("PAYMENTS_URL", "example://payments")
    assert (await (await connect(create_app(Runtime(own), keys=key_file))).get("/readyz")).status_code == 200


async def test_a_local_server_and_a_bundled_flow_fall_back(own, keys, key_file, connect):
    for app in (create_app(Runtime(own)), create_app(Runtime(load_flows(FLOWS / "order_refund")), keys=key_file)):
        assert (await (await connect(app)).get("/readyz")).status_code == 200
