"""Section 11 of Bookable: what a guest is told."""

import shutil
from datetime import date

import pytest

from discovery.records import GONE, GUEST, INN, MEAL, STAY, bistro, imported, inn, saved
from heelwork import Context
from heelwork.authoring.runner import collect, play
from heelwork.standards.bookable import honesty
from heelwork.standards.bookable.venue import Venue
from scenario import shown


def review(tmp_path, changes, plans=("bringing-a-dog",), unit="garden", today=date(2026, 6, 1)):
    return Venue(saved(tmp_path, inn(changes)), None, {}).prepare_review(Context("", "en", today), list(plans), unit)


def failing(folder):
    (dialogues,) = collect([folder / "dialogues" / "honesty.yaml"]).values()
    return {dialogue.name for dialogue in dialogues if play(dialogue).failure}


def test_with_every_rule_in_place_no_dialogue_fails():
    assert failing(INN.parent) == set()


@pytest.mark.parametrize(
    ("name", "without", "dialogue"),
    [
        ("matching", lambda *_: [], "A weak fit is acknowledged before booking"),
        (
            "weak_fits",
            lambda each: each["fit"]["weak"] if "actions" in each else [],
            "A room's own weak fit counts too",
        ),
        ("FRESH_DAYS", 10_000, "Old evidence carries its date"),
        ("day_of", lambda day: date.fromisoformat(day or "2026-06-01"), "Undated evidence says so"),
        ("_uncertain", lambda _: "", "A safety claim under 0.8 carries a caveat"),
        ("_disputed", lambda _: "", "Conflicting sources are both shown"),
        ("_contradiction", lambda *_: "", "An answer that its evidence contradicts is not quoted"),
        ("unverified_in_words", lambda *_: "", "Credentials and the DID are shown as unverified"),
    ],
)
def test_each_rule_has_a_dialogue_that_fails_without_it(monkeypatch, name, without, dialogue):
    monkeypatch.setattr(honesty, name, without)
    failed = failing(INN.parent)
    assert dialogue in failed and (name == "matching" or failed == {dialogue})


@pytest.mark.parametrize(
    ("text", "without", "dialogue"),
    [
        ("when: weakFit != null", "when: weakFit == 'never'", "A weak fit is acknowledged before booking"),
        ("guest, notes]", "guest]", "Conflicting sources are both shown"),
    ],
)
def test_a_dialogue_fails_when_the_flow_stops_showing_it(tmp_path, text, without, dialogue):
    file = shutil.copytree(INN.parent, tmp_path / "inn") / "flow.yaml"
    file.write_text(file.read_text().replace(text, without))
    assert dialogue in failing(file.parent)


@pytest.mark.parametrize(
    ("verified", "caveat"),
    [
        ("2026-03-03T08:00:00Z", None),
        ("2026-03-02", "last verified 2026-03-02"),
        ("2027-01-01", "dated 2027-01-01, which is in the future"),
        (GONE, "undated"),
    ],
)
def test_evidence_is_fresh_for_90_days(tmp_path, verified, caveat):
    notes = review(tmp_path, {"evidence.dogs.lastVerified": verified})["notes"]
    assert ("Dogs may stay" in notes["supported"]) == (caveat is None)
    assert caveat is None or f"Dogs may stay, at no charge ({caveat})" in notes["stale"]


@pytest.mark.parametrize(("confidence", "row"), [(0.8, "supported"), (0.799, "uncertain")])
def test_a_claim_is_asserted_from_a_confidence_of_0_8(tmp_path, confidence, row):
    notes = review(tmp_path, {"evidence.nutFreeBreakfast.confidence": confidence})["notes"]
    assert [name for name, text in notes.items() if "without nuts" in text] == [row]


def test_a_claim_carries_every_caveat_that_it_earns(tmp_path):
    notes = review(tmp_path, {"evidence.quietNights.confidence": 0.5}, today=date(2027, 1, 1))["notes"]
    assert {name for name, text in notes.items() if "quiet at night" in text} == {"stale", "uncertain", "disputed"}


def test_a_units_evidence_replaces_the_venues_and_withholds_an_answer(tmp_path):
    claim = {"claim": "Dogs", "value": False, "confidence": 1, "convergence": "strong", "lastVerified": "2026-05-30"}
    changes = {"units.1.evidence": {"dogs": claim}}
    assert "Can my dog come?" in review(tmp_path, changes, unit="garden")["notes"]["answers"]
    loft = review(tmp_path, changes, unit="loft")["notes"]
    assert loft["supported"].startswith("Dogs: no.") and not loft["answers"]


@pytest.mark.parametrize(
    ("changes", "is_quoted"),
    [
        ({}, True),
        ({"evidence.dogs.value": False}, False),
        ({"evidence.dogs.value": False, "answers.0.answer": "No, sorry."}, True),
        ({"evidence.dogs.value": False, "answers.0.basedOn": ["evidence.dogs.sources[0]"]}, False),
        ({"answers.0.answer": "No."}, False),
        ({"evidence.dogs.value": 2, "answers.0.answer": "Up to 2."}, True),
        ({"evidence.dogs.value": 2, "answers.0.answer": "Up to 5."}, False),
        ({"evidence.dogs.convergence": "conflicting"}, False),
        ({"evidence.dogs.confidence": 0.5}, False),
        ({"answers.0.confidence": 0.5}, False),
        ({"answers.0.basedOn": []}, False),
        ({"answers.0.basedOn": ["evidence"]}, False),
        ({"attributes.pets": {"allowed": False}, "answers.0.basedOn": ["attributes.pets"]}, False),
    ],
)
def test_an_answer_is_quoted_only_if_what_it_cites_bears_it_out(tmp_path, changes, is_quoted):
    assert bool(review(tmp_path, changes)["notes"]["answers"]) == is_quoted


def test_a_template_cannot_quote_a_withheld_answer(tmp_path):
    template = {"a": "{{answers[0].answer}}", "b": "{{answers[1].answer}}", "room": "In the {{unit.name}}"}
    (card,) = review(tmp_path, {"presentation.components.inn.template": template})["presentation"]
    assert card["content"] == {"a": "Yes, and it costs nothing.", "room": "In the Garden Room"}


def test_without_a_presentation_the_identity_stands_in(tmp_path):
    drawn = review(tmp_path, {"presentation": GONE})
    assert drawn["presentation"] == [] and drawn["venue"].startswith("Lapwing Inn · 2 Sluice Lane")


@pytest.mark.parametrize(("plan", "pause"), [("dog-friendly-trip", "acknowledged"), ("none-of-these", "confirmed")])
def test_an_intent_matches_a_weak_fit_that_is_worded_otherwise(tmp_path, scenario, plan, pause):
    talk = scenario(imported(tmp_path, bistro(), example=True)[0])
    assert shown(talk.start({"plans": [plan], "visit": MEAL, "unit": "c6", "guest": GUEST})) == pause


def test_a_venues_own_assessment_adds_to_its_weak_fits_and_removes_none(scenario):
    talk = scenario(INN.parent, assess_fit={"assessed": [{"intent": "walking", "reason": "The path is flooded"}]})
    text = talk.start({"plans": ["nightlife"], "visit": STAY, "unit": "garden"})["text"]
    assert "The taproom shuts at ten" in text and "Walking: The path is flooded" in text
