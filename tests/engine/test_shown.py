"""A widget counts only once its caller has had it, and for all that it said."""

import pytest

from scenario import shown


@pytest.mark.parametrize(
    "step, updates", [("{widget: receipt, show: [n]}", None), ("{confirm: ok, show: [n]}", {"ok": True})]
)
def test_a_widget_reached_by_an_event_is_shown_first(scenario, step, updates):
    talk = scenario(
        """
        fields: {a: {}, n: {type: integer}, ok: {type: boolean}}
        steps:
          - ask: a
          - {id: go, http: "POST http://shop.example/go", with: [a]}
          - {wait: paid, sets: [n], timeout: 1h}
          - WIDGET
          - end: done
        """.replace("WIDGET", step),
        go={},
    )
    talk.start({"a": "x"})
    talk.post("paid", {"n": 5})
    assert talk.say(updates)["status"] == "widget"


def test_a_display_reached_by_a_decision_is_shown_to_the_caller(scenario):
    talk = scenario("""
        fields: {a: {}}
        steps: [{ask: a}, {person: check, role: m, show: [a]}, {widget: receipt, show: [a]}, {end: done}]
        """)
    talk.start({"a": "x"})
    talk.decide("done", "m")
    assert talk.say()["status"] == "widget"


@pytest.mark.parametrize("show, change", [("a", {"price": 900}), ("amount", {"cur": "EUR"})])
def test_a_yes_is_bound_to_all_that_the_text_showed(scenario, show, change):
    talk = scenario(
        """
        fields:
          a: {}
          price: {type: integer}
          cur: {enum: [SEK, EUR]}
          amount: {type: integer, currency: cur}
          ok: {type: boolean, question: "Pay {price}?"}
        steps: [{ask: [a, price, cur, amount]}, {confirm: ok, show: [SHOWN]}, {end: done}]
        """.replace("SHOWN", show)
    )
    talk.start({"a": "x", "price": 1, "cur": "SEK", "amount": 10000})
    assert talk.say({"ok": True, **change})["status"] == "widget"


def test_a_change_of_language_reopens_no_refusal(scenario):
    talk = scenario(
        """
        fields: {locale: {enum: [en, sv], default: en}, a: {}, price: {type: integer}}
        steps:
          - ask: a
          - {id: q, http: "POST http://shop.example/q", with: [a], sets: [price], pure: true, expires: 10m}
          - {person: check, role: m, show: [a, price]}
          - end: done
        """,
        q=[1, 2],
    )
    talk.start({"a": "x"})
    talk.decide("refused", "m")
    talk.now += 700
    assert talk.reset({"locale": "sv"}).get("outcome") == "refused"


def test_a_front_end_that_read_the_session_answers_with_the_pause_id(scenario):
    talk = scenario("""
        fields: {n: {type: integer}, ok: {type: boolean}}
        steps: [{wait: paid, sets: [n], timeout: 1h}, {confirm: ok, show: [n]}, {end: done}]
        """)
    talk.start()
    talk.post("paid", {"n": 5})
    assert talk.say({"ok": True}, pauseId=talk.current["pauseId"])["status"] == "complete"


def test_a_widget_that_a_later_call_brought_can_be_answered(scenario):
    talk = scenario("""
        fields: {n: {type: integer}, ok: {type: boolean}}
        steps: [{wait: paid, sets: [n], timeout: 1h}, {confirm: ok, show: [n]}, {end: done}]
        """)
    talk.start()
    talk.post("paid", {"n": 5})
    assert shown(talk.say()) == "ok"
    assert talk.say({"ok": True})["status"] == "complete"


def test_a_change_of_language_reopens_no_completed_session(scenario):
    flow = """
        fields: {locale: {enum: [en, sv], default: en}, price: {type: integer}, ok: {type: boolean}}
        steps:
          - {id: price, http: "POST https://shop.example/price", sets: [price], pure: true, expires: 10m}
          - {confirm: ok, show: [price]}
          - end: done
    """
    talk = scenario(flow, price=[{"price": 1}, {"price": 2}])
    talk.start()
    talk.say({"ok": True})
    talk.now += 700
    assert talk.reset({"locale": "sv"})["status"] == "complete"
    assert talk.state == {"locale": "sv", "price": 1, "ok": True}
