"""`wait`: another system's event."""

import asyncio

import pytest

from heelwork.engine.effects import Done, Failed
from scenario import asked, rejected

FLOW = """
    fields:
      amount: {type: integer}
      status: {enum: [paid, failed]}
    steps:
      - ask: amount
      - {id: send, http: "POST ${URL}", with: [amount], once: true, retries: 0}
      - {wait: settled, sets: {status: refund.status}, timeout: 1h, on: {timeout: late}}
      - {id: tell, http: "POST ${URL}", with: [status]}
      - {end: done, result: [status]}
      - end: late
"""
UNDOABLE = FLOW.replace("once: true, ", "")
PAID, FAILED = ({"refund": {"status": status}} for status in ("paid", "failed"))


def waiting(scenario, flow=FLOW):
    chat = scenario(flow, send={}, tell={})
    assert chat.start({"amount": 5})["status"] == "waiting"
    return chat


def test_an_event_moves_the_flow_on_without_the_user(scenario):
    chat = waiting(scenario)
    assert chat.post("settled", PAID) == {"sessionId": chat.id, "event": "settled", "received": True}
    assert chat.inputs("tell") == [{"status": "paid"}]
    assert chat.say()["result"] == {"status": "paid"}


def test_the_model_cannot_stand_in_for_the_event(scenario):
    reply = waiting(scenario).say({"status": "paid"})
    assert (reply["status"], rejected(reply)) == ("waiting", {"status": "read_only"})


def test_a_duplicate_is_acknowledged_and_does_nothing(scenario):
    chat = waiting(scenario)
    assert chat.post("settled", PAID) == chat.post("settled", PAID)
    assert len(chat.inputs("tell")) == 1


def test_a_second_event_that_disagrees_is_refused(scenario):
    chat = waiting(scenario)
    chat.post("settled", PAID)
    assert chat.post("settled", FAILED)["code"] == "conflict"
    assert chat.state["status"] == "paid"


@pytest.mark.parametrize("data", [None, {"refund": {"status": "lost"}}, {"status": "paid"}, [1]])
def test_an_event_that_does_not_fit_is_refused_and_the_wait_goes_on(scenario, data):
    chat = waiting(scenario)
    assert chat.post("settled", data)["code"] == "invalid_call"
    assert chat.say()["status"] == "waiting"


def test_an_event_of_another_name_is_refused(scenario):
    assert waiting(scenario).post("shipped", PAID)["code"] == "conflict"


def test_an_event_before_anything_was_sent_is_refused_and_not_kept(scenario):
    chat = scenario(FLOW, send={})
    chat.start()
    assert chat.post("settled", PAID)["code"] == "conflict"
    assert chat.say({"amount": 5})["status"] == "waiting"


@pytest.mark.parametrize("copies", [1, 2])
def test_an_event_may_come_before_the_request_has_returned(scenario, copies):
    chat = scenario(FLOW)
    chat.start()
    receipts = []

    async def provider(effect):
        if effect.step.id == "send":
            receipts.extend([await chat.runtime.post_event(chat.id, "settled", PAID) for _ in range(copies)])
        return Done({})

    chat.backends, real = provider, chat.backends
    reply = chat.run(
        asyncio.wait_for(chat.runtime.call("test", {"action": "continue", "sessionId": chat.id, "amount": 5}), 90)
    )
    chat.backends = real
    assert [receipt.get("received") for receipt in receipts] == [True] * copies
    assert reply["result"] == {"status": "paid"}
    assert [name for name, *_ in chat.sent] == ["send", "tell"]


def test_an_event_for_a_request_in_doubt_is_kept(scenario):
    chat = scenario(FLOW, send=[Failed("timed out"), {}], tell={})
    assert chat.start({"amount": 5})["code"] == "backend_failed"
    assert chat.post("settled", PAID)["received"]
    assert chat.say()["result"] == {"status": "paid"}
    assert len(set(chat.keys("send"))) == 1


def test_an_event_for_a_request_that_was_refused_is_not_expected(scenario):
    chat = scenario(FLOW, send=Failed.of_status(400))
    chat.start({"amount": 5})
    assert chat.post("settled", PAID)["code"] == "conflict"


def test_an_event_may_come_while_a_question_is_open(scenario):
    flow = FLOW.replace("- {wait", "- ask: mail\n      - {wait").replace("fields:", "fields:\n      mail: {}")
    chat = scenario(flow, send={}, tell={})
    chat.start({"amount": 5})
    assert chat.post("settled", PAID)["received"]
    assert asked(chat.say()) == ["mail"]
    assert chat.say({"mail": "a"})["result"] == {"status": "paid"}


@pytest.mark.parametrize("amounts", [[6], [6, 5]])
def test_an_event_does_not_answer_a_later_request(scenario, amounts):
    chat = waiting(scenario, UNDOABLE)
    chat.post("settled", PAID)
    for amount in amounts:
        assert chat.reset({"amount": amount})["status"] == "waiting"


def test_an_event_does_not_answer_the_same_request_sent_again(scenario):
    again = "- {goto: send, when: status == 'failed', forget: [send]}\n      - {id: tell"
    chat = waiting(scenario, UNDOABLE.replace("- {id: tell", again))
    chat.post("settled", FAILED)
    assert chat.say()["status"] == "waiting"
    assert len(chat.inputs("send")) == 2


def test_an_event_lapses_with_the_answers_before_it_when_nothing_was_sent(scenario):
    chat = waiting(
        scenario, FLOW.replace('- {id: send, http: "POST ${URL}", with: [amount], once: true, retries: 0}', "")
    )
    chat.post("settled", PAID)
    assert chat.reset({"amount": 5000})["status"] == "waiting"


def test_a_wait_times_out_however_often_it_is_polled(scenario):
    chat = waiting(scenario)
    for _ in range(3):
        chat.now += 1100
        assert chat.say()["status"] == "waiting"
    chat.now += 1100
    assert chat.say()["outcome"] == "late"


@pytest.mark.parametrize("has_looked", [True, False])
def test_an_event_after_the_time_out_is_refused_whether_or_not_anyone_has_looked(scenario, has_looked):
    chat = waiting(scenario)
    chat.now += 4000
    if has_looked:
        chat.say()
    assert chat.post("settled", PAID)["code"] == "conflict"
    assert chat.say()["outcome"] == "late"


def test_a_time_out_without_an_edge_is_an_error_that_the_event_still_ends(scenario):
    chat = waiting(scenario, FLOW.replace(", on: {timeout: late}", ""))
    chat.now += 4000
    assert chat.say()["code"] == chat.say()["code"] == "backend_failed"
    chat.post("settled", PAID)
    assert chat.say()["outcome"] == "done"


def test_a_time_out_that_leads_back_waits_its_full_time_again(scenario):
    chat = waiting(scenario, UNDOABLE.replace("timeout: late", "timeout: {goto: send, forget: [send], max: 1}"))
    chat.now += 4000
    assert chat.say()["status"] == "waiting"
    chat.now += 3000
    assert chat.say()["status"] == "waiting"
    assert len(set(chat.keys("send"))) == 2


def test_a_session_outlives_its_wait(scenario):
    chat = waiting(scenario, FLOW.replace("1h", "3d"))
    chat.now += 2 * 86400
    assert chat.post("settled", PAID).get("received")


def test_a_duplicate_does_not_answer_the_next_items_wait(scenario):
    chat = scenario(
        """
        fields:
          parcels: {type: array, fields: {to: {}, code: {}}}
        steps:
          - each: parcels
            steps:
              - {id: send, http: "POST ${URL}", with: [parcels.to]}
              - {wait: scanned, sets: {parcels.code: code}, timeout: 1h}
          - {end: done, result: [parcels]}
    """,
        send={},
    )
    chat.start({"parcels": [{"to": "Oslo"}, {"to": "Rome"}]})
    for code in ("A", "A", "B"):
        assert chat.post("scanned", {"code": code})["received"]
    assert [each["code"] for each in chat.say()["result"]["parcels"]] == ["A", "B"]


def test_an_acknowledged_event_is_not_dropped_as_another_items_duplicate(scenario):
    chat = scenario(
        """
        fields:
          parcels: {type: array, fields: {to: {}}}
        steps:
          - each: parcels
            steps:
              - {id: send, http: "POST ${URL}", with: [parcels.to]}
              - {wait: scanned, timeout: 1h}
          - end: done
    """,
        send={},
    )
    chat.start({"parcels": [{"to": "Oslo"}, {"to": "Rome"}]})
    for id in ("evt-1", "evt-2"):
        assert chat.post("scanned", {"id": id})["received"]
    assert chat.say()["status"] == "complete"


def test_a_late_duplicate_does_not_answer_a_later_request(scenario):
    chat = waiting(scenario, UNDOABLE)
    chat.post("settled", PAID | {"id": "evt-1"})
    chat.reset({"amount": 5000})
    chat.post("settled", PAID | {"id": "evt-1"})
    assert chat.say()["status"] == "waiting"


def test_a_duplicate_that_differs_only_in_its_envelope_does_nothing(scenario):
    chat = waiting(scenario)
    chat.post("settled", PAID | {"delivery": 1})
    assert chat.post("settled", PAID | {"delivery": 2}).get("received")
    assert len(chat.inputs("tell")) == 1


BRANCHES = """
    fields: {express: {type: boolean}, wrapped: {type: boolean}}
    steps:
      - {id: send, http: "POST ${URL}", once: true}
      - ask: [express, wrapped]
      - {id: wrap, http: "POST ${URL}", when: wrapped}
      - {id: soon, wait: settled, when: express, timeout: 1h}
      - {id: later, wait: settled, when: not express, timeout: 9d}
      - end: done
"""


@pytest.mark.parametrize("express", [True, False])
def test_an_early_event_answers_whichever_wait_comes_to_apply(scenario, express):
    chat = scenario(BRANCHES, send={})
    chat.start()
    assert chat.post("settled")["received"]
    assert chat.say({"express": express, "wrapped": False})["outcome"] == "done"


def test_one_early_event_answers_only_one_of_two_waits(scenario):
    chat = scenario(BRANCHES.replace("when: not express, ", ""), send={})
    chat.start()
    chat.post("settled", {"id": 1})
    assert chat.say({"express": True, "wrapped": False})["step"] == "later"


def test_an_event_is_not_expected_before_a_side_effect_that_is_certain_to_come(scenario):
    chat = scenario(BRANCHES, send={})
    chat.start({"wrapped": True})
    assert chat.post("settled")["code"] == "conflict"


@pytest.mark.parametrize("sent", ["", '{id: send, http: "POST ${URL}"},'], ids=["no side effect", "a side effect"])
def test_a_taken_event_outlives_steps_that_a_new_version_adds_above_its_wait(scenario, sent):
    flow = "fields: {a: {}, b: {}, c: {}}\nsteps: [ask: a, %s {wait: settled, timeout: 1h}, ask: c, end: done]"
    chat = scenario(flow % sent, send={}, log={})
    chat.start({"a": "x"})
    chat.post("settled")
    chat.deploy(scenario(flow % (sent + 'ask: b, {id: log, http: "POST ${URL}/log"},')).flow)
    assert chat.say({"b": "x", "c": "x"})["outcome"] == "done"


def test_an_event_may_come_while_a_question_above_its_side_effect_is_open_again(scenario):
    chat = waiting(scenario, UNDOABLE)
    chat.reset(forget=["amount"])
    assert chat.post("settled", PAID)["received"]
    assert chat.say({"amount": 5})["outcome"] == "done"
