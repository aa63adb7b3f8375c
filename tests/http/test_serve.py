"""What `heelwork serve` makes of its options."""

import os
import socket

import pytest
import typer
from typer.testing import CliRunner

from heelwork_api import launch
from heelwork_api.cli import app
from heelwork_api.http.settings import Settings
from servers import heelwork

OPTIONS = typer.main.get_command(app).commands["serve"].params


@pytest.fixture
def refusal(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(launch, "_run", lambda *_: pytest.fail("it started"))

    def run(*words, **env):
        result = CliRunner().invoke(app, ["serve", str(folder), "--port", "0", *map(str, words)], env=env)
        assert result.exit_code == 1
        (line,) = (result.output or str(result.exception)).splitlines()
        return line

    return run


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--host 0.0.0.0", "add --keys FILE, or --public"),
        ("--dev --public", "--dev is for this machine alone"),
        ("--dev --host 0.0.0.0 --keys keys.yaml", "--dev is for this machine alone"),
        ("--dev --workers 2", "--dev runs one worker"),
        ("--store memory:// --workers 2", "workers cannot share memory://"),
        ("--store postgres://ada:hunter2@localhost", "--store: A store URL is"),
        ("--store redis://:hunter2@localhost:port", "--store: "),
        ("--store sqlite:///keys.yaml", "--store: SQLite at"),
        ("--keys missing.yaml", "missing.yaml: cannot be read"),
        ("--signing-key keys.yaml", "keys.yaml: a signing key is an Ed25519 private key"),
        ("--signing-key keys.yaml/key.pem", "cannot be written"),
        ("--workers 0", "--workers (HEELWORK_WORKERS): Input should be greater"),
        ("--port 70000", "--port (HEELWORK_PORT): "),
        ("--open booking", "--open needs --keys"),
        ("--open boking --keys keys.yaml", "did you mean 'booking'"),
        ("--origin shop.example", "such as https://example.com"),
        ("--origin https://shop.example/help", "write https://shop.example"),
    ],
)
def test_a_server_that_cannot_work_says_why_in_one_line(refusal, keys, words, message):
    line = refusal(*words.split())
    assert message in line
    assert "hunter2" not in line


@pytest.mark.parametrize(
    "words", ["--webhook https://hooks.example", "--oauth-issuer https://id.example --public-url https://flows.example"]
)
def test_a_proxy_that_cannot_work_stops_a_server_that_would_need_it(refusal, words):
    assert refusal(*words.split(), https_proxy="ftp://ada:hunter2@proxy").startswith("HTTPS_PROXY")


def test_a_busy_port_is_named(tmp_path, folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = heelwork("serve", folder, cwd=tmp_path, env={"HEELWORK_PORT": str(port)})
    assert (result.returncode, result.stderr) == (
        1,
        f"port {port} is in use: stop what has it, or choose another --port\n",
    )


def test_an_option_wins_over_its_variable(refusal):
    assert "memory://" in refusal("--workers", 2, HEELWORK_WORKERS="1", HEELWORK_STORE="memory://")


def test_every_setting_is_an_option_and_its_help_names_the_true_default():
    assert {option.name for option in OPTIONS} == set(Settings.model_fields)
    for option in OPTIONS:
        if "Default: " in option.help and option.name not in ("paths", "store"):
            assert f"Default: {Settings.model_fields[option.name].default}." in option.help


def test_a_variable_holds_a_list_as_plain_text(monkeypatch):
    monkeypatch.setenv("HEELWORK_PATHS", f"my flows{os.pathsep}more")
    monkeypatch.setenv("HEELWORK_ORIGIN", "https://a.example/, http://B.example:8080,")
    settings = Settings()
    assert list(map(str, settings.paths)) == ["my flows", "more"]
    assert settings.origin == ["https://a.example", "http://b.example:8080"]
