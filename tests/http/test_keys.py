import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from heelwork import FlowError
from heelwork.service.signing import signing_key
from heelwork_api.cli import app
from heelwork_api.http.keys import fingerprint, read_keys
from servers import add_key


@pytest.fixture
def run(key_file):
    return lambda *words: CliRunner().invoke(app, ["keys", *words, "--file", str(key_file)])


def test_a_key_is_printed_alone_and_stored_only_as_its_digest(run, key_file):
    (secret,) = run("add", "bot", "--kind", "agent").stdout.split()
    assert secret not in key_file.read_text()
    assert key_file.read_text().startswith("format: 1\n")
    assert [key.sha256 for key in read_keys(key_file)] == [fingerprint(secret)]


def test_keys_are_listed_until_they_are_revoked(run):
    run("add", "Ada", "--kind", "person", "--role", "vet", "--role", "clerk")
    run("add", "bank", "--kind", "service")
    ada, bank = (line.split() for line in run("list").stdout.splitlines())
    assert (ada[:2], ada[3:], bank[:2]) == (["Ada", "person"], ["vet,", "clerk"], ["bank", "service"])
    assert run("revoke", "Ada").exit_code == 0
    assert run("list").stdout.split()[0] == "bank"
    run("revoke", "bank")
    assert (run("list").exit_code, run("list").stdout) == (0, "")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["add", "robot", "--kind", "agent"], "already a key named 'robot'"),
        (["add", "new", "--kind", "agent", "--role", "vet"], "only a person's key has roles"),
        (["add", "two\nlines", "--kind", "agent"], "printable"),
        (["revoke", "robit"], "did you mean 'robot'"),
        (["rotate", "robit"], "did you mean 'robot'"),
    ],
)
def test_a_refused_command_changes_nothing(run, key_file, words, message):
    add_key(key_file, "robot")
    before = key_file.read_text()
    result = run(*words)
    assert result.exit_code == 1
    assert message in result.output
    assert key_file.read_text() == before


def test_rotating_changes_only_a_keys_secret(run, keys, key_file):
    before = read_keys(key_file)
    (secret,) = run("rotate", "Ada").stdout.split()
    assert [key.sha256 for key in read_keys(key_file)] == [*map(fingerprint, (keys | {"person": secret}).values())]
    assert [(key.name, key.kind, key.roles) for key in read_keys(key_file)] == [
        (key.name, key.kind, key.roles) for key in before
    ]


@pytest.mark.parametrize("owner", ["0123456789012345", "12e4567890123456", "0b01010101010101"])
async def test_the_sessions_of_a_released_key_file_go_on_after_each_rotation(run, key_file, serve, runtime, owner):
    key_file.write_text(f"format: 1\nkeys:\n- name: bot\n  kind: agent\n  sha256: {owner}{'f' * 48}\n")
    id = (await runtime.call("booking", {"action": "start"}, caller=owner))["sessionId"]
    http = await serve(keys=key_file)
    old, new = (run("rotate", "bot").stdout.strip() for _ in range(2))
    assert (await http.call("booking", "continue", sessionId=id, key=old))["code"] == "unauthorized"
    assert (await http.call("booking", "continue", sessionId=id, key=new))["status"] == "interrupt"


def test_a_lock_that_a_killed_command_left_holds_nobody_up(key_file):
    key_file.with_name("keys.yaml.lock").touch()
    secret = add_key(key_file, "bot")
    assert [key.sha256 for key in read_keys(key_file)] == [fingerprint(secret)]


def test_any_name_survives_the_file(key_file):
    names = ["007", "true", "null", "1e3", "a: b # c", "Åsa Öberg", "- [x]", "<<"]
    for name in names:
        add_key(key_file, name)
    assert [key.name for key in read_keys(key_file)] == names


def test_keys_added_at_once_are_all_kept(key_file):
    with ThreadPoolExecutor(8) as pool:
        secrets = list(pool.map(lambda number: add_key(key_file, f"bot {number}"), range(8)))
    assert {key.sha256 for key in read_keys(key_file)} == set(map(fingerprint, secrets))


def test_a_change_keeps_the_files_mode(keys, key_file):
    key_file.chmod(0o640)
    add_key(key_file, "new")
    assert stat.S_IMODE(key_file.stat().st_mode) == 0o640


def test_a_key_file_reads_the_same_with_a_bom_and_crlf(keys, key_file):
    before = read_keys(key_file)
    key_file.write_bytes(b"\xef\xbb\xbf" + key_file.read_bytes().replace(b"\n", b"\r\n"))
    assert read_keys(key_file) == before


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("format: 1", "format: 2", ":1: written by a later Heelwork"),
        ("format: 1", "flow: x", ":1: not a key file"),
        ("kind: agent", "kind: admin", ":4: kind: Input should be 'agent', 'person' or 'service'"),
        ("keys:", "keys:\n- hw_secret", ":3: this key: "),
    ],
)
def test_a_faulty_key_file_is_refused_by_line_and_never_overwritten(key_file, old, new, fault):
    add_key(key_file, "bot")
    key_file.write_text(text := key_file.read_text().replace(old, new))
    with pytest.raises(FlowError) as refusal:
        add_key(key_file, "new")
    assert str(refusal.value).startswith(f"{key_file}{fault}")
    assert "hw_secret" not in str(refusal.value)
    assert key_file.read_text() == text


def test_servers_that_start_together_make_one_signing_key_for_their_owners_eyes(tmp_path):
    file = tmp_path / "state" / "key.pem"
    with ThreadPoolExecutor(8) as pool:
        assert len({key.private_bytes_raw() for key in pool.map(signing_key, [file] * 8)}) == 1
    assert [stat.S_IMODE(each.stat().st_mode) for each in file.parent.iterdir()] == [0o600]
