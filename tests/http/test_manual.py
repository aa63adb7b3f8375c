"""docs/operating.md and docker/ say what the product does."""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families
from ruamel.yaml import YAML

from docs import ROOT, bash, blocks, quoted_output
from heelwork_api.http import connections
from heelwork_api.http.settings import Settings
from redis_servers import skip_without_redis
from servers import Serving, environment, heelwork

PAGE = "docs/operating.md"
DOCKERFILE = (ROOT / "docker/Dockerfile").read_text()
SERVICES = YAML(typ="safe").load(ROOT / "docker/compose.yaml")["services"]


def section(heading):
    return (ROOT / PAGE).read_text("utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]


def rows(heading):
    """The cells of the table under a heading, without its head."""
    found = re.findall(r"^\|( .*)\|$", section(heading), re.MULTILINE)[1:]
    return [[cell.strip(" `") for cell in row.split("|")] for row in found]


DEFAULTS = {f"--{name.replace('_', '-')}": str(f.default or "") for name, f in Settings.model_fields.items()}


def test_the_table_has_the_real_defaults():
    stated = {option: default for _, default, option in rows("Limits")}
    assert stated and stated.items() <= DEFAULTS.items()


def test_the_help_has_every_setting_with_its_default():
    text = heelwork("serve", "--help").stdout
    helps = dict(re.findall(r"^  (--[\w-]+)(.*(?:\n {3,}.*)*)", text, re.MULTILINE))
    assert helps.keys() - {"--help"} == DEFAULTS.keys() - {"--paths"}
    for option in helps.keys() - {"--help"}:
        assert DEFAULTS[option] in helps[option], option


def test_the_page_has_a_connections_limits():
    stated = re.findall(r"(\d+) (?:bytes|s)\b", section("Limits"))
    assert list(map(int, stated)) == [connections.MAX_HEADERS, connections.HEADERS_TIMEOUT, connections.BODY_TIMEOUT]


async def test_the_table_has_every_metric_with_its_labels(serve):
    http = await serve()
    id = (await http.call("booking", "start", {"guests": 0}))["sessionId"]
    await http.call("booking", "continue", {"name": "Kim"}, sessionId=id)
    families = text_string_to_metric_families((await http.get("/metrics")).text)
    served = {each.name: set(each.samples[0].labels) - {"le"} for each in families if each.type != "gauge"}
    assert served == {name.removesuffix("_total"): set(labels.split("`, `")) for name, labels, _ in rows("Metrics")}


def test_the_first_example_prints_and_logs_what_the_page_says(tmp_path):
    add, serve, calls = blocks(PAGE, "sh")
    key = bash(f"{add}declare -p key", tmp_path)
    with Serving(*shlex.split(serve)[2:], cwd=tmp_path) as server:
        printed = bash(key + calls.replace("http://127.0.0.1:8000", server.url), tmp_path)
        logged = json.loads(server.wait_for(r'\{.*"POST".*\}')[0])
    assert printed.splitlines() == quoted_output(calls)
    assert logged.keys() - {"time", "level", "logger", "pid", "message"} == set(re.findall(r"`(\w+)`", section("Logs")))


def test_a_short_soak_breaks_no_promise():
    skip_without_redis()
    _, *command = blocks(PAGE, "console")[1].split()
    command += ["--dialogues", "12", "--kill-every", "8", "--restart-every", "6"]
    counts = json.loads(subprocess.check_output([sys.executable, *command], cwd=ROOT))
    assert (counts["acknowledged answers"], counts["workers killed"], counts["Redis faults"]["restarts"]) == (48, 1, 2)


@pytest.fixture
def container():
    """The variables of a replica."""
    variables = dict(pair.split("=") for pair in re.search(r"^ENV (.*)", DOCKERFILE, re.MULTILINE)[1].split())
    return variables | SERVICES["heelwork"]["environment"]


def test_the_image_copies_all_that_the_wheel_is_built_from():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {
        Path(path).parts[0] for path in [*wheel["packages"], *wheel["force-include"], project["project"]["readme"]]
    }
    copied = set(" ".join(re.findall(r"^COPY (?!--)(.*) \S+$", DOCKERFILE, re.MULTILINE)).split())
    let_through = re.findall(r"^!(.*)", (ROOT / "docker/Dockerfile.dockerignore").read_text(), re.MULTILINE)
    assert needed <= copied == set(let_through) <= {path.name for path in ROOT.iterdir()}


def test_a_replicas_variables_are_settings_that_fit_its_neighbours(container):
    ours = {name.removeprefix("HEELWORK_").lower(): value for name, value in container.items() if "HEELWORK" in name}
    settings = Settings(**ours)
    assert re.match(r"redis://(\w+):6379", settings.store)[1] in SERVICES
    assert f"EXPOSE {settings.port}\n" in DOCKERFILE
    assert f"dynamic a heelwork {settings.port} " in (ROOT / "docker/Caddyfile").read_text()
    assert f"data:{settings.keys.parent}" in SERVICES["heelwork"]["volumes"]
    user = re.search(r"^USER ([1-9]\d*):", DOCKERFILE, re.MULTILINE)[1]
    assert f"install -d -o {user} -g {user} {settings.keys.parent}\n" in DOCKERFILE


def test_the_composed_redis_keeps_what_it_acknowledges():
    _, *settings = " ".join(SERVICES["redis"]["command"]).split(" --")
    assert settings == ["appendonly yes", "appendfsync always", "maxmemory-policy noeviction"]


def test_the_composed_key_command_and_health_check_work(container, folder, tmp_path):
    assert "HEELWORK_KEYS" in container
    variables = {"HEELWORK_KEYS": str(tmp_path / "keys.yaml"), "no_proxy": "*"}
    add = blocks(PAGE, "console")[0].splitlines()[0].partition(" heelwork ")[2]
    key = heelwork(*add.split(), env=variables).stdout.strip()
    _, *check = shlex.split(re.search(r"HEALTHCHECK .*\n +CMD (.*)", DOCKERFILE)[1])

    def is_healthy():
        env = environment(variables | {"HEELWORK_PORT": str(server.port)})
        return subprocess.run([sys.executable, *check], env=env, capture_output=True).returncode == 0

    with Serving(folder, cwd=tmp_path, env=variables) as server:
        assert server.call("booking", "start", key=key)["status"] == "interrupt"
        assert is_healthy()
    assert not is_healthy()
