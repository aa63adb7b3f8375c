"""A decision covers what the steps that need it will send, shown or not."""

import pytest

from heelwork import FlowError
from scenario import asked, rejected

PAYOUT = """
    fields: {hours: {type: integer, label: Hours worked}, tip: {type: integer}, memo: {}, iban: {}, pay: {}}
    steps:
      - ask: hours
      - {person: ok, role: boss, show: []}
      - ask: iban
      - {id: work_out, http: "POST ${URL}", with: [hours], sets: [pay], pure: true}
      - {id: transfer, http: "POST ${URL}", with: [pay, tip, iban], once: true, needs: ok}
      - end: paid
"""


@pytest.fixture
def approved(scenario):
    talk = scenario(PAYOUT, work_out=lambda hours: {"pay": f"{hours}0 EUR"}, transfer={})
    talk.start({"hours": 3})
    talk.decide("done", "boss")
    return talk


@pytest.mark.parametrize("path, label", [("hours", "Hours worked"), ("tip", "Tip")], ids=["a source", "unset"])
def test_a_change_returns_the_case_to_the_inbox_and_is_named(approved, path, label):
    assert (approved.say({path: 900, "iban": "X"})["status"], approved.inputs("transfer")) == ("waiting", [])
    (item,) = approved.run(approved.runtime.inbox(["boss"]))["items"]
    assert (item["changed"], item["text"]) == ([path], f"Changed since the last decision: {label}")
    assert approved.decide("done", "boss")["outcome"] == "paid"


def test_what_is_not_sent_or_was_not_yet_known_is_not_covered(approved):
    assert approved.say({"memo": "Thanks", "iban": "X"})["outcome"] == "paid"


def test_a_decision_outlasts_a_question_that_is_asked_again_above_it(approved):
    assert asked(approved.reset(forget=["hours"])) == ["hours"]
    assert approved.say({"hours": 3, "iban": "X"})["outcome"] == "paid"


@pytest.mark.parametrize(
    "approval", ["{person: ok, role: boss, when: sum > 9}", "{when: sum > 9, steps: [{person: ok, role: boss}]}"]
)
def test_an_approval_that_hangs_on_what_comes_after_a_side_effect_does_not_load(scenario, approval):
    steps = f'[{approval}, {{id: pay, http: "POST ${{URL}}"}}, ask: sum, end: paid]'
    with pytest.raises(FlowError, match="'sum', which is known only after 'pay'"):
        scenario(f"fields: {{sum: {{type: integer}}}}\nsteps: {steps}")


def test_what_a_decision_covers_is_locked_when_a_once_step_hides_the_person(scenario):
    flow = PAYOUT.replace("- ask: iban", '- {id: file, http: "POST ${URL}", once: true}\n      - ask: iban')
    talk = scenario(flow, file={})
    talk.start({"hours": 3})
    talk.decide("done", "boss")
    assert rejected(talk.say({"tip": 900})) == {"tip": "locked"}


BILLS = """
    fields: {bills: {type: array, fields: {sum: {type: integer}}}, iban: {}}
    steps:
      - {each: bills, steps: [ask: bills.sum]}
      - {person: ok, role: boss, show: []}
      - ask: iban
      - {each: bills, steps: [{id: transfer, http: "POST ${URL}", with: [bills.sum], once: true, needs: ok}]}
      - end: paid
"""


@pytest.mark.parametrize(
    "bills, change",
    [
        ([], {"bills.0.sum": 900}),
        ([{"sum": 5}], {"bills.1.sum": 900}),
        ([{"sum": 5}], {"bills.1.sum": 900, "forget": ["bills.0"]}),
    ],
    ids=["a first item", "another item", "one for another"],
)
def test_a_decision_covers_which_items_a_list_has(scenario, bills, change):
    talk = scenario(BILLS, transfer={})
    talk.start({"bills": bills})
    talk.decide("done", "boss")
    assert (talk.reset(iban="X", **change)["status"], talk.sent) == ("waiting", [])


LARGE = """
    fields:
      amount: {type: integer}
      abroad: {type: boolean}
      iban: {}
      trips: {type: array, fields: {legs: {type: array, fields: {to: {}}}, more: {}}}
      agreed: {}
    steps:
      - ask: [amount, abroad, iban]
      - {each: trips, steps: [{each: trips.legs, another: trips.more, steps: [ask: trips.legs.to]}]}
      - {when: abroad, steps: [{person: ok, role: boss, when: amount > 100}]}
      - confirm: agreed
      - {id: pay, http: "POST ${URL}", with: [amount, iban], once: true, needs: NEEDS}
      - end: paid
"""


def test_an_approval_above_an_amount_is_needed_only_there_and_covers_what_is_sent(scenario):
    talk = scenario(LARGE.replace("NEEDS", "{ok: amount>100 and abroad}"), pay={})
    talk.start({"amount": 100, "abroad": True, "iban": "X"})
    assert talk.say({"agreed": True})["outcome"] == "paid"
    talk.start({"amount": 101, "abroad": True, "iban": "X"})
    talk.decide("done", "boss")
    assert talk.reset({"amount": 5000})["status"] == "waiting"
    assert talk.inputs("pay") == [{"amount": 100, "iban": "X"}]


@pytest.mark.parametrize("needs", ["ok", "{ok: abroad}", "{ok: abroad and amount > 50}"])
def test_a_need_that_is_wider_than_the_approval_does_not_load_and_is_told_the_fix(scenario, needs):
    with pytest.raises(FlowError, match=r'write `needs: {ok: "abroad and amount > 100"}`'):
        scenario(LARGE.replace("NEEDS", needs))
