"""What `bookable check` says of a record."""

import json
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from discovery.records import GONE, INN, bistro, inn, saved
from heelwork import Context, FlowError
from heelwork.standards.bookable.check import check_record
from heelwork.standards.bookable.venue import Venue
from heelwork_api.cli import app

FLAWLESS = {"evidence.parking": GONE, "answers.1": GONE}


def findings(tmp_path, changes):
    errors, warnings = check_record(saved(tmp_path, inn(FLAWLESS | changes)))
    return [[fault.message.removeprefix("bookable.") for fault in each] for each in (errors, warnings)]


def test_a_record_that_does_all_it_should_has_no_findings(tmp_path):
    assert findings(tmp_path, {}) == [[], []]


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("schemaVersion", GONE, "schemaVersion is missing"),
        ("actions", GONE, "actions is missing"),
        ("actions", None, "actions is missing"),
        ("actions.endpoint", GONE, "actions.endpoint is missing"),
        ("actions.capabilities", "book", "actions.capabilities must be a list"),
        ("actions.constraints.maxNights", "14 or true", "actions.constraints.maxNights must be a whole number"),
        ("identity.name", " ", "identity.name must be text"),
        ("identity.location.coordinates", [120, 50], "identity.location.coordinates must be [latitude, longitude]"),
        ("evidence.dogs.confidence", 95, "evidence.dogs.confidence must be a number from 0 to 1"),
        ("evidence.dogs.confidence", True, "evidence.dogs.confidence must be a number from 0 to 1"),
        ("evidence.dogs.convergence", "Conflicting", "evidence.dogs.convergence must be one of"),
        ("evidence.dogs.lastVerified", "03/04/2026", "evidence.dogs.lastVerified must be an ISO 8601 date"),
        ("evidence.dogs.sources.0.method", GONE, "evidence.dogs.sources[0].method is missing"),
        ("fit.weak.0.reason", GONE, "fit.weak[0].reason is missing"),
        ("units.1.fit.weak.0.reason", GONE, "units[1].fit.weak[0].reason is missing"),
        ("units.1.id", "garden", "units[1].id is also the id of units[0]"),
        ("units.0.pricing.from.currency", "pounds", "units[0].pricing.from.currency must be a currency code"),
        ("answers.0.basedOn.0", "evidence.cats", "answers[0].basedOn[0] leads nowhere"),
        ("answers.0.citations", [{"venuePath": "fit.weak[1]"}], "answers[0].citations[0].venuePath leads nowhere"),
        ("presentation.layouts.confirmation", ["map"], "presentation.layouts.confirmation[0] leads nowhere"),
        ("presentation.components.inn.template", {"a": "{{type}}" * 201}, "presentation has 201 placeholders"),
    ],
)
def test_a_must_is_an_error_with_its_path(tmp_path, path, value, message):
    (error,), warnings = findings(tmp_path, {path: value})
    assert error.startswith(message) and not warnings


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("identity.domain", GONE, "identity.domain is missing"),
        ("identity.did", "did:ion:abc", "identity.did should be a did:web"),
        ("fit.weak", GONE, "fit.weak is missing"),
        ("presentation", GONE, "presentation is missing"),
        ("evidence.dogs.lastVerified", GONE, "evidence.dogs.lastVerified is missing"),
        ("evidence.dogs.sources.0.type", "rumour", "evidence.dogs.sources[0].type should be one of"),
        ("actions.endpoint", "http://inn.example", "actions.endpoint should be an https address"),
        ("actions.protocol", "soap", "actions.protocol should be JSON-RPC"),
        ("vibe", GONE, "presentation.components.inn.template names 'vibe.essence'"),
        ("evidence.dogs.value", False, "answers[0] is never quoted: evidence.dogs is false"),
    ],
)
def test_a_should_is_a_warning_with_its_path(tmp_path, path, value, message):
    errors, (warning,) = findings(tmp_path, {path: value})
    assert warning.startswith(message) and not errors


def test_a_citation_may_point_outside_the_evidence_and_a_source_type_may_be_namespaced(tmp_path):
    changes = {"answers.0.basedOn": ["fit.strong[1]", "vibe"], "evidence.dogs.sources.0.type": "regional:kennels"}
    assert findings(tmp_path, changes) == [[], []]


def test_every_error_is_reported_at_once_and_on_its_line(tmp_path):
    file = saved(tmp_path, inn({"type": 7, "answers.0.basedOn.0": "nowhere"}))
    lines = file.read_text().splitlines()
    assert [lines[fault.place.line - 1].strip() for fault in check_record(file)[0]] == ['"type": 7,', '"nowhere"']


def test_a_venue_inside_an_agent_card_is_found(tmp_path):
    errors, warnings = check_record(saved(tmp_path, bistro()))
    assert not errors and warnings[0].message.startswith("venue.")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"curator": {}}', "no record"),
        (b"[]", "no record"),
        (b'{"venue": {}, "bookable": {}}', "two records"),
        (b'{"venue": {"fit": 1, "fit": 2}}', "already on line"),
        (b'{"venue": {},}', "not valid JSON"),
        (b" " * 2**20 + b"{}", "larger than 1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_without_one_record_is_refused_by_cause(tmp_path, content, cause):
    (tmp_path / "r.json").write_bytes(content)
    with pytest.raises(FlowError, match=cause):
        check_record(tmp_path / "r.json")


def test_a_record_saved_on_windows_is_the_same_record(tmp_path):
    text = json.dumps(inn(FLAWLESS), indent="\t").replace("\n", "\r\n")
    (tmp_path / "r.json").write_bytes(text.encode("utf-8-sig"))
    assert check_record(tmp_path / "r.json") == ([], [])


def test_warnings_fail_the_command_only_when_it_is_strict(tmp_path):
    def status(*arguments):
        return CliRunner().invoke(app, ["bookable", "check", *map(str, arguments)]).exit_code

    assert (status(INN), status(INN, "--strict"), status(saved(tmp_path, inn({"fit": GONE})))) == (0, 1, 1)


def places(node, path=""):
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    return [each for key, child in children for each in (f"{path}{key}", *places(child, f"{path}{key}."))]


ODD = [GONE, None, True, -1, 0.5, 10**30, "", "x", "{{", [], [None], [[]], [{}], {}, {"a": 1}, {"a": {}}]


@settings(max_examples=300, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(places(inn()["bookable"])), st.sampled_from(ODD))
def test_a_record_with_any_value_anywhere_is_refused_or_usable(tmp_path, path, value):
    file = saved(tmp_path, inn({path: value}))
    if not check_record(file)[0]:
        venue, context = Venue(file, None, {}), Context("key", "en", date(2026, 6, 1))
        for unit in venue.list_units({"guests": 1}, context)["offered"] if venue.units else [{"value": ""}]:
            assert venue.record.name in venue.prepare_review(context, ["nightlife"], unit["value"])["venue"]
