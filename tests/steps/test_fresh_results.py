"""`expires`, running a step again, and choices that come from a result."""

import pytest

from heelwork import FlowError
from heelwork.engine.effects import Failed
from scenario import asked, rejected, shown

PRICED = """
    fields:
      item: {}
      price: {type: integer}
      ok: {}
      rating: {}
    steps:
      - ask: item
      - {id: quote, http: "POST ${URL}/quote", with: [item], sets: [price], expires: 10m}
      - {confirm: ok, show: [item, price]}
      - {id: buy, http: "POST ${URL}/buy", with: [item, price], once: true, retries: 0}
      - ask: rating
      - {end: done, result: [price]}
"""

SLOTS = """
    fields:
      day: {}
      slots: {type: array}
      slot: {choices: slots}
      ok: {}
    steps:
      - {id: pick_day, ask: day}
      - {id: find, http: "GET ${URL}/{day}", sets: [slots], pure: true, expires: 1m}
      - ask: slot
        on: {empty: {goto: pick_day, forget: [day]}}
      - {confirm: ok, show: [slot]}
      - {end: done, result: [slot]}
"""
NINE, TEN = {"value": "s9", "label": "09:00"}, {"value": "s10", "label": "10:00"}

RESEND = """
    fields:
      phone: {}
      again: {type: boolean}
      code: {}
    steps:
      - ask: phone
      - {id: send, http: "POST ${URL}", with: [phone]}
      - {goto: send, when: again, forget: [send, again], max: 2}
      - ask: code
      - end: done
"""


def priced(scenario, *prices, buy=None):
    chat = scenario(
        PRICED, quote=[each if isinstance(each, Failed) else {"price": each} for each in prices], buy=buy or {}
    )
    chat.start({"item": "hat"})
    return chat


def test_a_result_stands_until_it_expires_then_runs_under_a_new_key(scenario):
    chat = priced(scenario, 10, 12)
    chat.now += 599
    assert chat.say()["data"]["price"] == 10
    chat.now += 3
    assert chat.say()["data"]["price"] == 12
    assert len(set(chat.keys("quote"))) == 2


def test_a_yes_to_an_expired_price_that_has_changed_buys_nothing(scenario):
    chat = priced(scenario, 10, 12)
    chat.now += 700
    reply = chat.say({"ok": True})
    assert (reply["data"]["price"], rejected(reply)) == (12, {"ok": "stale"})
    assert chat.inputs("buy") == []


def test_a_yes_to_an_expired_price_that_still_holds_counts(scenario):
    chat = priced(scenario, 10, 10)
    chat.now += 700
    assert asked(chat.say({"ok": True})) == ["rating"]


def test_an_expired_price_is_not_used_when_no_new_one_can_be_had(scenario):
    chat = priced(scenario, 10, Failed.of_status(400), 12)
    chat.now += 700
    assert chat.say({"ok": True})["code"] == "backend_failed"
    assert chat.say()["data"]["price"] == 12
    assert chat.inputs("buy") == []


@pytest.mark.parametrize("first", [{}, Failed.of_status(503)])
def test_nothing_before_a_sent_once_step_refreshes(scenario, first):
    chat = priced(scenario, 10, 12, buy=[first, {}])
    chat.say({"ok": True})
    chat.now += 700
    assert chat.say({"rating": "good"})["result"] == {"price": 10}
    assert (len(chat.inputs("quote")), len(set(chat.keys("buy")))) == (1, 1)


def test_a_price_refreshes_again_once_the_purchase_was_definitely_refused(scenario):
    chat = priced(scenario, 10, 12, buy=Failed.of_status(400))
    chat.say({"ok": True})
    chat.now += 700
    assert chat.say()["data"]["price"] == 12


def test_reading_a_session_and_a_completed_session_refresh_nothing(scenario):
    chat = scenario(SLOTS, find=[{"slots": [NINE]}, {"slots": []}])
    chat.start({"day": "mon", "slot": "s9"})
    chat.now += 100
    assert chat.state["slot"] == "s9"
    chat.now -= 100
    chat.say({"ok": True})
    chat.now += 100
    assert chat.say()["result"] == {"slot": "s9"}
    assert len(chat.sent) == 1


def test_a_step_slower_than_an_earlier_results_life_does_not_loop(scenario):
    def slowly(**_):
        chat.now += 700
        assert len(chat.sent) < 20
        return {}

    flow = PRICED.replace("- {confirm", '- {id: hold, http: "POST ${URL}", with: [price]}\n      - {confirm')
    prices = iter(range(100))
    chat = scenario(flow, quote=lambda item: {"price": next(prices)}, hold=slowly)
    assert shown(chat.start({"item": "hat"})) == "ok"


def test_choices_are_offered_and_taken_by_their_labels(scenario):
    chat = scenario(SLOTS, find={"slots": [NINE, TEN]})
    reply = chat.start({"day": "mon"})
    assert (reply["fieldSchema"]["values"], reply["suggestions"]) == (["s9", "s10"], ["09:00", "10:00"])
    assert "10:00" in chat.say({"slot": "noon"})["rejected"][0]["message"]
    reply = chat.say({"slot": "10:00"})
    assert reply["data"] == {"slot": "s10"}
    assert "Slot: 10:00" in reply["text"]


def test_a_choice_that_a_refresh_no_longer_offers_is_asked_again(scenario):
    chat = scenario(SLOTS, find=[{"slots": [NINE, TEN]}, {"slots": [TEN]}])
    chat.start({"day": "mon", "slot": "s9"})
    chat.now += 100
    reply = chat.say({"ok": True})
    assert (asked(reply), reply["fieldSchema"]["values"]) == (["slot"], ["s10"])
    assert "slot" in reply["cleared"]


def test_a_yes_lapses_when_the_label_that_it_was_shown_means_something_else(scenario):
    chat = scenario(SLOTS, find=[{"slots": [NINE]}, {"slots": [NINE | {"label": "17:00"}]}])
    assert "09:00" in chat.start({"day": "mon", "slot": "s9"})["text"]
    chat.now += 100
    assert shown(chat.say({"ok": True})) == "ok"


def test_empty_choices_take_their_edge(scenario):
    chat = scenario(SLOTS, find=[{"slots": []}, {"slots": []}, {"slots": [NINE]}])
    assert asked(chat.start({"day": "sat"})) == ["day"]
    assert asked(chat.say({"day": "sun"})) == ["day"]
    assert asked(chat.say({"day": "mon"})) == ["slot"]


def test_empty_choices_without_an_edge_say_what_to_do(scenario):
    chat = scenario(SLOTS.replace("on: {empty: {goto: pick_day, forget: [day]}}", ""), find={"slots": []})
    reply = chat.start({"day": "sat"})
    assert "nothing to choose" in reply["context"]
    assert "reset" in reply["nextStep"]


def test_a_step_is_sent_again_under_a_new_key_as_often_as_its_edge_allows(scenario):
    chat = scenario(RESEND, send={})
    chat.start({"phone": "1"})
    for _ in range(5):
        assert asked(chat.say({"again": True}, pauseId=chat.reply["pauseId"])) == ["code"]
    assert len(chat.sent) == len(set(chat.keys("send"))) == 3


def test_a_retried_request_to_send_again_sends_once(scenario):
    chat = scenario(RESEND, send={})
    seen = chat.start({"phone": "1"})["pauseId"]
    chat.say({"again": True}, pauseId=seen)
    chat.say({"again": True}, pauseId=seen)
    assert len(chat.sent) == 2


def test_a_correction_does_not_renew_the_allowance(scenario):
    chat = scenario(RESEND, send={})
    chat.start({"phone": "1"})
    for _ in range(2):
        chat.say({"again": True}, pauseId=chat.reply["pauseId"])
    chat.reset(forget=["phone"])
    chat.say({"phone": "1", "again": True})
    assert len(chat.sent) == 3


def test_an_edge_that_would_send_a_once_step_again_does_not_load(scenario):
    with pytest.raises(FlowError, match=r"'send' has locked.*`each`"):
        scenario(RESEND.replace("with: [phone]}", "with: [phone], once: true}"))
