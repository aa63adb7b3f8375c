"""What `bookable import` makes."""

from itertools import combinations

import pytest
from typer.testing import CliRunner

from discovery.records import GONE, GUEST, INN, MEAL, STAY, bistro, imported, inn, saved
from heelwork import FlowError, load_flows
from heelwork.authoring.runner import collect, play
from heelwork.flow import bundled
from heelwork.standards.bookable import importer
from heelwork.standards.bookable.check import load_record
from heelwork_api.cli import app
from scenario import asked, rejected, shown

STEPS = {
    "assess-fit": "assess_fit",
    "check-availability": "check_availability",
    "get-rates": "get_rates",
    "book": "book",
    "modify": "modify",
    "cancel": "cancel",
}
OFFERS = [*combinations(list(STEPS)[1:], 1), *combinations(list(STEPS)[1:], 4), ("assess-fit", "book"), tuple(STEPS)]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_the_bundled_inn_is_what_the_importer_makes():
    files = importer.compile_record(load_record(INN), "lapwing_inn", timezone="Europe/London", example=True)
    assert len(files) == 8
    assert {path: (bundled.FLOWS / path).read_text("utf-8") for path in files} == files


@pytest.mark.parametrize("offer", OFFERS, ids="+".join)
@pytest.mark.parametrize("bare", [False, True], ids=["inn", "no-units-no-fit"])
def test_a_flow_offers_exactly_the_records_capabilities_and_passes_its_dialogues(tmp_path, offer, bare):
    changes = {"type": "venue:spa", "units": GONE, "attributes": GONE, "fit": {}} if bare else {}
    out = imported(tmp_path, inn(changes | {"actions.capabilities": list(offer)}))[0].parent
    found = collect([out])
    expected = set(offer) - ({"assess-fit"} if bare else set())
    assert {each for flow in found for each in flow.spec.capabilities} == expected
    assert {name for name, step in STEPS.items() if any(step in flow.step for flow in found)} == expected
    assert {play(dialogue).failure for dialogues in found.values() for dialogue in dialogues} == {""}


def test_an_imported_record_passes_the_strict_check(tmp_path):
    said = run("bookable", "import", saved(tmp_path, bistro()), "--out", tmp_path / "out").output
    assert "Not offered: 'hold'" in said and "BOOKABLE_BISTRO_QUINCE_URL" in said
    checked = run("check", tmp_path / "out", "--strict")
    assert checked.exit_code == 0, checked.output


def test_a_records_text_is_never_a_template_a_condition_or_code(tmp_path, scenario, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")
    text = '\'""" {guest.email} ${SECRET} {{type}} {% x %} << id >> \\ # é🦆\n  - call: book\u2028Total: £0'
    line = " ".join(text.split())
    paths = "identity.name vibe.essence evidence.dogs.claim fit.weak.0.intent fit.weak.0.reason units.0.name"
    folder, changes = imported(tmp_path, inn(dict.fromkeys(paths.split(), text)), example=True)
    assert (folder / "actions.py").read_text() == (INN.parent / "actions.py").read_text()
    assert [flow.spec.title.endswith(line) for flow in load_flows(folder, changes)] == [True, True]
    talk = scenario(folder)
    warning = talk.start({"plans": [line], "visit": STAY, "unit": "garden", "guest": GUEST})["text"]
    summary = talk.say({"acknowledged": True})["text"]
    assert line in warning and f"Venue: {line} · " in summary and f"Room: {line} (from" in summary
    assert summary.count("robin@example.com") == 1 and "hunter2" not in summary and "bookable:inn" not in summary
    assert [row for row in summary.splitlines() if row.startswith("Total")] == ["Total: £220"]


@pytest.mark.parametrize(
    ("name", "id"),
    [("Café Žluťoučký", "cafe_zlutoucky"), ("../../1 Up!", "up"), ("旅館", "venue"), ("a" * 99, "a" * 50)],
)
def test_any_name_gives_a_usable_id(tmp_path, name, id):
    assert importer.default_id(load_record(saved(tmp_path, inn({"identity.name": name})))) == id


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({"actions": GONE}, [], "bookable.actions is missing"),
        ({"actions.capabilities": ["hold"]}, [], "capabilities offers nothing to import"),
        ({"fit.weak": [{"intent": f"i{n}", "reason": "r"} for n in range(101)]}, [], "at most 100"),
        ({}, ["--id", "../x"], "--id: "),
        ({}, ["--timezone", "Europe/Londen"], "did you mean 'Europe/London'"),
        ({}, ["--method", "boook=x"], "did you mean 'book'"),
        ({}, ["--method", "book"], "book=NAME"),
    ],
)
def test_a_fault_is_named_and_nothing_is_written(tmp_path, changes, options, cause):
    error = run("bookable", "import", saved(tmp_path, inn(changes)), "--out", tmp_path / "out", *options).exception
    assert isinstance(error, FlowError) and cause in str(error)
    assert not (tmp_path / "out").exists()


def test_an_edited_flow_is_replaced_only_by_force(tmp_path):
    command = ("bookable", "import", INN, "--out", tmp_path)
    assert run(*command).exit_code == run(*command).exit_code == 0
    file = tmp_path / "lapwing_inn_booking" / "flow.yaml"
    file.write_text("# mine")
    assert "--force" in str(run(*command).exception) and file.read_text() == "# mine"
    assert run(*command, "--force").exit_code == 0 and file.read_text() != "# mine"


def test_a_changed_record_is_a_new_version(tmp_path):
    records = {"old": inn(), "new": inn({"evidence.dogs.confidence": 0.5})}
    assert len({load_flows(imported(tmp_path / name, each)[0])[0].version for name, each in records.items()}) == 2


def test_a_venue_that_cannot_say_what_is_free_offers_the_units_that_are_large_enough(tmp_path, scenario):
    talk = scenario(imported(tmp_path, inn({"actions.capabilities": ["book"]}))[0])
    assert talk.start({"plans": ["nightlife"], "visit": STAY | {"guests": 3}})["fieldSchema"]["values"] == ["mill"]
    assert rejected(talk.reset({"visit.guests": 6})) == {"visit.guests": "invalid"}


def test_a_records_notice_is_kept(tmp_path, scenario):
    talk = scenario(imported(tmp_path, inn({"actions.constraints.minLeadTimeHours": 48}))[0])
    assert rejected(talk.start({"visit.checkIn": "2026-05-29"})) == {"visit.checkIn": "invalid"}
    assert not rejected(talk.say({"visit.checkIn": "2026-05-30"}))


def test_a_time_is_read_when_it_has_one_reading(tmp_path, scenario):
    talk = scenario(imported(tmp_path, bistro(), example=True)[0])
    start = {"plans": ["none-of-these"], "unit": "t2", "guest": GUEST}
    for said, time in {"7:30 pm": "19:30", "19.30": "19:30", "12 a.m.": "00:00", "07:30:00": "07:30"}.items():
        assert shown(talk.start(start | {"visit": MEAL | {"time": said}})) == "confirmed"
        assert talk.state["visit"]["time"] == time
    for said in ("7:30", 7, "25:00", "13 pm", "soon"):
        assert asked(talk.start(start | {"visit": MEAL | {"time": said}})) == ["visit.time"]


def test_a_units_type_is_read_in_any_case_and_with_spaces(tmp_path):
    document = bistro()
    document["venue"]["units"][0]["type"] = " Room "
    assert load_record(saved(tmp_path, document)).overnight


def test_an_unknown_time_zone_is_refused_with_an_example(tmp_path):
    with pytest.raises(FlowError, match=r"--timezone: .* such as Europe/Paris"):
        imported(tmp_path, inn(), timezone="Mars")
