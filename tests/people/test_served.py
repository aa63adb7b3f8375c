"""The bundled referral flow on a real server, as an agent, an advocate and an auditor use it."""

import csv
import io
import json
import shutil

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from docs import ROOT, blocks
from heelwork import FlowError, load_flows, tool_definition
from heelwork.presentation.sheets import Sheet
from heelwork.service import attestations
from heelwork.standards.directory import COLUMNS
from servers import Serving, bearer, heelwork

FLOW = "victim_support_referrals"
FOLDER = ROOT / "flows" / FLOW
NEEDS = {"needs": ["counseling", "support group", "Spanish", "evening"]}
STORY = "Zebulon followed her home on Sunday, and she is afraid"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module")
def server(home):
    with Serving(FOLDER, cwd=home) as server:
        yield server


def as_person(server, method, path, **body):
    return server.http.request(method, path, headers=bearer(server.keys["person"]), **body)


def decide(server, case, outcome="done"):
    decision = {"pauseId": case["pauseId"], "outcome": outcome}
    return as_person(server, "POST", f"/v1/sessions/{case['sessionId']}/decisions", json=decision).json()


def cells(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_the_printed_key_takes_a_case_to_its_end_and_the_decisions_verify_after_it_is_erased(server, home):
    case = server.call(FLOW, "start", NEEDS)
    for _ in range(3):
        case = decide(server, case)
    assert case["outcome"] == "referred"
    assert server.http.delete(f"/v1/sessions/{case['sessionId']}").status_code == 200
    exported = heelwork("attestations", "export", f"--session={case['sessionId']}", cwd=home).stdout
    assert [json.loads(line)["step"] for line in exported.splitlines()] == [
        "conversation",
        "safetyPlanning",
        "referral",
    ]
    assert json.loads(exported.splitlines()[0]).keys() == json.loads(blocks("docs/people.md", "json")[0]).keys()

    key = heelwork("attestations", "key", cwd=home).stdout.strip()
    (home / "good.jsonl").write_text("\ufeff" + exported.replace("\n", "\r\n\r\n"), "utf-8")
    (home / "bad.jsonl").write_text(exported.replace('"referral"', '"takeOver"'))
    good, bad = (
        heelwork("attestations", "verify", name, "--key", key, cwd=home) for name in ("good.jsonl", "bad.jsonl")
    )
    assert (good.returncode, good.stdout) == (0, "3 verified, 0 failed.\n")
    assert (bad.returncode, bad.stderr.partition(": ")[0]) == (1, "bad.jsonl:3")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["export"], "no store here"),
        (["export", "--store", "postgres://x"], "A store URL is"),
        (["key"], "no key here"),
        (["verify", "empty", "--key", "x"], "takes a public key"),
        (
            ["verify", "empty", "--key", attestations.public_name(Ed25519PrivateKey.generate().public_key())],
            "no attestation",
        ),
    ],
    ids=["no store", "bad store", "no key", "bad key", "no lines"],
)
def test_a_command_with_nothing_to_work_on_fails_and_creates_nothing(tmp_path, arguments, message):
    (tmp_path / "empty").touch()
    done = heelwork("attestations", *arguments, cwd=tmp_path)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (1, True, False)
    assert [path.name for path in tmp_path.iterdir()] == ["empty"]


def test_only_a_trusted_keys_unchanged_line_verifies(scenario):
    talk = scenario(FOLDER)
    talk.start(NEEDS)
    talk.decide("refused", "advocate")
    line = talk.run(anext(attestations.filed(talk.store)))
    statement = json.loads(line)
    signer, stranger = attestations.public_key(statement["signer"]), Ed25519PrivateKey.generate().public_key()
    assert attestations.verify(json.dumps(statement), [stranger, signer])["outcome"] == "refused"
    with pytest.raises(attestations.Unverified, match="none of the trusted keys"):
        attestations.verify(line, [stranger])
    edits = [json.dumps(statement | {name: "x"}) for name in [*statement, "extra"]]
    for edited in (*edits, line.replace("{", '{"outcome":"done",'), "[]", "null", line[:-1], b"\xff", "[" * 100_000):
        with pytest.raises(attestations.Unverified):
            attestations.verify(edited, [signer])


def test_the_options_sheet_downloads_for_the_advocate_while_the_case_waits(server):
    case = server.call(FLOW, "start", NEEDS)
    path = f"/v1/sessions/{case['sessionId']}/sheets/options.csv"
    sheet = as_person(server, "GET", path)
    header, *rows = cells(sheet.content)
    assert (tuple(header), len(rows), rows[2][2]) == (COLUMNS, 4, "counseling; support group")
    assert sheet.headers["content-disposition"].startswith("attachment")
    assert server.http.get(path).status_code in (401, 403)
    assert as_person(server, "GET", path.replace("options", "checklist")).status_code == 400
    decide(server, case, "refused")
    assert as_person(server, "GET", path).status_code == 403


def test_a_sheet_without_options_still_has_its_header(server):
    case = server.call(FLOW, "start", {"needs": ["shelter", "Mandarin"]})
    assert cells(as_person(server, "GET", f"/v1/sessions/{case['sessionId']}/sheets/options.csv").content) == [
        list(COLUMNS)
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+A1", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1"])
def test_no_cell_of_a_sheet_is_a_formula(text):
    content = Sheet([text, "list", "n"], [{text: text, "list": [text, "b"], "n": -1}]).csv()
    assert cells(content) == [[f"'{text}", "list", "n"], [f"'{text}", f"'{text}; b", "-1"]]


def test_keys_past_the_last_column_share_one():
    rows = [{f"k{n}": n} for n in range(60)]
    head, first, *_, last = cells(Sheet([key for row in rows for key in row], rows).csv())
    assert (len(head), head[-1], first[-1], last[-1]) == (51, "others", "", '{"k59": 59}')


@pytest.mark.parametrize(
    "body", [[], {}, {"pauseId": 1, "outcome": "done"}, {"pauseId": "p", "outcome": STORY, STORY: 1}]
)
def test_a_malformed_decision_is_refused_without_being_quoted(server, body):
    reply = as_person(server, "POST", "/v1/sessions/x/decisions", json=body)
    assert (reply.status_code, "Zebulon" in reply.text) == (400, False)


def test_a_pasted_story_is_in_no_reply_store_or_log(server, home):
    in_place_of_needs = [
        STORY,
        [STORY],
        ["shelter", STORY],
        {"text": STORY},
        {STORY: True},
        [[STORY]],
        json.dumps([STORY]),
    ]
    handed_over = [{"stateUpdates": {"needs": each}} for each in in_place_of_needs]
    handed_over += [{"needs": STORY}, {"stateUpdates": {"needs.0": STORY}}]
    elsewhere = [
        {name: STORY} for name in ("intent", "context", "stateUpdates", "forget", "skip", "pauseId", "action", "note")
    ]
    elsewhere += [{name: STORY} for name in ("sessionId", "verifyAfterDays", "options", "conversation", STORY)]
    elsewhere += [{f"needs.{STORY}": 1}, {"action": "reset", "sessionId": STORY}, {"action": STORY, "sessionId": STORY}]
    heard, ids = [], []
    for number, arguments in enumerate(handed_over + elsewhere):
        ids.append(server.call(FLOW, "start", NEEDS)["sessionId"])
        for action in ("start", "continue"):
            body = {"action": action, "sessionId": ids[-1]} | arguments
            reply = server.http.post(f"/v1/flows/{FLOW}", json=body, headers={"Idempotency-Key": f"{action}{number}"})
            assert arguments in elsewhere or reply.json()["step"] == "takeOver", arguments
            heard += [reply.text, server.http.get(f"/v1/sessions/{ids[-1]}").text]
    heard += [as_person(server, "GET", "/v1/inbox").text, server.http.get("/metrics").text, server.log]
    stored = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert b"something else" in stored, "the search must be able to read the store"
    assert [text for text in heard if "zebulon" in text.lower()] == []
    assert b"zebulon" not in stored.lower()


def test_the_tool_offers_the_vocabulary_of_whichever_directory_is_in_the_folder(tmp_path):
    folder = shutil.copytree(FOLDER, tmp_path / FLOW)
    (folder / "directory.csv").write_text(blocks("docs/kits.md", "csv")[0], "utf-8")
    needs = tool_definition(load_flows(folder)[0])["inputSchema"]["properties"]["stateUpdates"]["properties"]["needs"]
    assert {"debt advice", "Welsh", "evening", "step-free", "something else"} <= set(needs["items"]["enum"])
    assert "counseling" not in needs["items"]["enum"]
    (folder / "directory.csv").write_text("name,services,last_verified\nA,b,soon\n")
    with pytest.raises(FlowError, match=r"directory\.csv:2: last_verified"):
        load_flows(folder)


def test_the_manuals_example_waits_for_its_manager(scenario):
    talk = scenario(blocks("docs/people.md", "yaml")[0], refund={})
    assert talk.start({"amount": 900})["role"] == "manager"
    assert talk.decide("done", "manager", record={"ledger": "R-7"})["outcome"] == "refunded"
