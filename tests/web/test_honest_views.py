"""What a view decides for a screen: why an answer went, how a flow ended, and what can be undone."""

import pytest

from heelwork.engine.effects import Failed
from heelwork.flow.bundled import FLOWS
from heelwork.flow.faults import FlowError
from heelwork.formats.news import CauseReader
from heelwork.formats.view import view, view_after
from heelwork.service.identity import Identity
from scenario import write_flow
from web.other_site import HERE

SLOTS = """
    fields: {day: {}, free: {type: array}, slot: {choices: free, label: Time}, name: {}}
    steps:
      - ask: day
      - {id: find, http: "GET https://clinic.example/free", query: [day], sets: [free], pure: true, expires: 2m}
      - ask: slot
      - ask: name
      - {id: book, http: "POST https://clinic.example/book", with: [slot, name], once: true}
      - end: booked
"""
CHANGES = "flow: changes\nfields: {booking: {fields: {name: {}}}, pin: {}}\nsteps: [ask: [booking, pin], end: changed]"


def view_of(talk, causes=None):
    return talk.run(view_after(talk.runtime, talk.reply, Identity(), causes=causes))


@pytest.mark.parametrize(
    ("updates", "said"),
    [
        ({"name": "Ann"}, "What you chose is no longer available: Time."),
        ({"day": "Friday"}, "Your change cleared these answers: Time."),
    ],
)
def test_a_cleared_answer_is_worded_by_its_cause(scenario, updates, said):
    talk = scenario(SLOTS, find=[{"free": ["9", "10"]}, {"free": ["10"]}])
    talk.start({"day": "Monday", "slot": "9"})
    talk.now += 150
    with CauseReader(talk.runtime).listening() as causes:
        talk.say(updates)
    assert view_of(talk, causes)["news"] == [said]
    assert view_of(talk)["news"] == ["These answers no longer hold: Time."]


@pytest.mark.parametrize(
    ("keys", "tone"),
    [
        ("result: [a]", "success"),
        ("result: [a], success: false", "failure"),
        ("", "neutral"),
        ("success: true", "success"),
    ],
)
def test_an_end_says_whether_it_is_a_success(scenario, keys, tone):
    talk = scenario(f"fields: {{a: {{}}}}\nsteps: [{{ask: a}}, {{end: over, {keys}}}]")
    talk.start({"a": "x"})
    assert view_of(talk)["tone"] == tone


def test_an_end_offers_another_flow_with_its_first_answers_but_no_private_one(scenario, tmp_path):
    write_flow(tmp_path / "changes", CHANGES)
    offer = "{flow: changes, label: Change it, with: {booking.name: name, pin: pin}}"
    steps = f"[{{ask: [name, pin]}}, {{end: over, next: {offer}}}]"
    talk = scenario(f"fields: {{name: {{}}, pin: {{private: true}}}}\nsteps: {steps}")
    talk.start({"name": "Ann", "pin": "1234"})
    offered = view(talk.run(talk.runtime.standing(talk.id, "")), served={"changes"})["next"]
    assert offered == {"flow": "changes", "label": "Change it", "stateUpdates": {"booking.name": "Ann"}}
    assert "next" not in view_of(talk), "this runtime does not serve it"


@pytest.mark.parametrize(
    ("offer", "fault"),
    [
        ("flow: changes, with: [nmae]", "nmae"),
        ("flow: chagnes", "did you mean 'changes'"),
        ("flow: changes, with: {booking.nmae: name}", "in 'changes'.*did you mean 'booking.name'"),
    ],
)
def test_an_offer_that_cannot_be_taken_up_does_not_load(scenario, tmp_path, offer, fault):
    write_flow(tmp_path / "changes", CHANGES)
    with pytest.raises(FlowError, match=f"flow.yaml:2.*{fault}"):
        scenario(f"fields: {{name: {{}}}}\nsteps: [{{ask: name}}, {{end: over, next: {{label: X, {offer}}}}}]")


@pytest.mark.parametrize(("outcome", "sent"), [({}, "done"), (Failed("no answer"), "unknown")])
def test_a_view_says_whether_what_cannot_be_undone_was_sent(scenario, outcome, sent):
    talk = scenario(SLOTS, find={"free": ["9"]}, book=outcome)
    talk.start({"day": "Monday", "slot": "9"})
    assert view_of(talk)["sent"] == ""
    talk.say({"name": "Ann"})
    assert view_of(talk)["sent"] == sent


def test_starting_over_withdraws_once_a_flows_own_cancel_has_something_to_undo(scenario):
    text = """
        exits: {cancel: release}
        fields: {size: {}, name: {}}
        steps:
          - ask: size
          - {id: hold, http: "PUT https://shop.example/holds", with: [size]}
          - ask: name
          - end: held
          - {id: release, http: "DELETE https://shop.example/holds"}
          - end: released
    """
    talk = scenario(text, hold={}, release={})
    talk.start()
    assert not view_of(talk)["withdraws"]
    talk.say({"size": "L"})
    assert view_of(talk)["withdraws"]


def test_a_list_that_breaks_a_rule_is_asked_item_by_item(scenario):
    talk = scenario(
        """
        fields:
          more: {type: boolean}
          parts:
            type: array
            maxItems: 3
            fields: {share: {type: integer}, tags: {type: array, items: {type: string}}}
            check: {that: sum(each.share for each in parts) == 10, message: They must add up to 10.}
        steps: [{each: parts, another: more, steps: [ask: parts.share]}, end: split]
        """
    )
    talk.start({"parts": [{"share": 1}, {"share": 2}], "more": False})
    inputs = view_of(talk)["inputs"]
    assert [each["of"]["number"] for each in inputs if "of" in each] == [1, 1, 2, 2]
    assert [each["item"]["kind"] for each in inputs if each["kind"] == "list"] == ["text", "text"]


def test_an_items_key_follows_it_and_every_spare_item_can_be_removed(scenario):
    talk = scenario(HERE / "flows/party")
    talk.start({"guests": [{"name": "Ann"}, {"name": "Bo"}], "more": True})
    talk.say({"more": True})
    assert view_of(talk)["item"] == {"path": "guests.2", "label": "Guests", "number": 3, "removable": True}
    assert [row["item"]["removable"] for row in view_of(talk)["answers"]] == [True, True]
    talk.reset(forget=["guests.0"])
    (bo,) = view_of(talk)["answers"]
    assert (bo["input"]["field"], bo["input"]["key"]) == ("guests.0.name", "guests.1.name")


def test_a_one_time_code_gets_a_number_pad_and_autofill(scenario):
    talk = scenario(FLOWS / "clinic_booking", find_slots={"data": {"free": ["9"]}})
    talk.start({"visit": "check_up", "day": "2026-06-01", "slot": "9", "patientName": "Ann"})
    assert [each.get("autocomplete") for each in view_of(talk)["inputs"]] == ["off"]
    talk.say({"phone": "+46701234567"}, skip=["note"])
    (code,) = view_of(talk)["inputs"]
    assert (code["inputmode"], code["autocomplete"]) == ("numeric", "one-time-code")
