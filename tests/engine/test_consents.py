"""Consent is bound to what was shown."""

import pytest

from scenario import asked, rejected, shown

ORDER = """
    fields:
      locale: {enum: [en, sv], default: en}
      item: {enum: [tea, coffee]}
      buyer: {}
      note: {}
      ok: {}
      terms: {}
    steps:
      - ask: [item, buyer]
      - {confirm: ok, show: [item, locale], text: "For {buyer}:"}
      - {confirm: terms, show: [buyer]}
      - end: ordered
"""

PRICING = """
    fields:
      cover: {enum: [low, high], default: low}
      price: {type: integer}
      choice: {enum: [adjust, done]}
    steps:
      - {id: rate, http: "POST ${URL}", with: [cover], sets: [price], pure: true}
      - {widget: prices, show: [cover, price], field: choice, until: choice == 'done'}
      - {end: chosen, result: [price]}
"""


@pytest.fixture
def chat(scenario):
    """Paused on the first summary."""
    chat = scenario(ORDER)
    assert shown(chat.start({"item": "tea", "buyer": "Ada"})) == "ok"
    return chat


@pytest.fixture
def pricing(scenario):
    chat = scenario(PRICING, rate=lambda cover: {"price": {"low": 10, "high": 20}[cover]})
    assert shown(chat.start()) == "choice"
    return chat


def test_a_summary_has_raw_values_and_the_same_in_words(chat):
    assert chat.reply["data"] == {"item": "tea", "locale": "en"}
    assert chat.reply["text"] == "For Ada:\nItem: tea\nLocale: en\nIs this correct?"
    assert chat.reply["fieldSchema"]["type"] == "boolean"


def test_a_yes_in_the_call_that_raises_the_summary_does_not_count(chat):
    reply = chat.start({"item": "tea", "buyer": "Ada", "ok": True})
    assert (shown(reply), rejected(reply)) == ("ok", {"ok": "not_shown"})


def test_an_early_yes_is_not_kept_for_later(chat):
    assert rejected(chat.start({"item": "tea", "ok": True})) == {"ok": "not_shown"}
    assert shown(chat.say({"buyer": "Ada"})) == "ok"


def test_one_call_cannot_answer_two_summaries(chat):
    reply = chat.say({"ok": True, "terms": True})
    assert (shown(reply), rejected(reply)) == ("terms", {"terms": "not_shown"})


@pytest.mark.parametrize("change", [{"item": "coffee"}, {"buyer": "Bo"}], ids=["in a row", "in the text"])
def test_a_yes_lapses_when_a_value_that_it_showed_changes(chat, change):
    chat.say({"ok": True})
    reply = chat.reset(change)
    assert (shown(reply), reply["cleared"]) == ("ok", ["ok"])


def test_a_lapsed_yes_does_not_return_with_the_old_value(chat):
    chat.say({"ok": True})
    chat.reset({"item": "coffee"})
    assert shown(chat.reset({"item": "tea"})) == "ok"


@pytest.mark.parametrize("change", [{"note": "No sugar"}, {"locale": "sv"}, {"item": "TEA"}, {"item": "milk"}])
def test_a_yes_stands_while_what_it_showed_does(chat, change):
    chat.say({"ok": True})
    assert shown(chat.reset(change)) == "terms"


@pytest.mark.parametrize("change", [{"note": "No sugar"}, {"locale": "sv"}, {"item": "tea"}])
def test_a_yes_counts_beside_what_changes_nothing_shown(chat, change):
    assert shown(chat.say({"ok": True} | change)) == "terms"


def test_a_yes_beside_a_change_to_what_was_shown_does_not_count(chat):
    reply = chat.say({"ok": True, "item": "coffee"})
    assert (shown(reply), reply["data"]["item"], rejected(reply)) == ("ok", "coffee", {"ok": "stale"})


def test_a_yes_beside_a_refused_change_is_no_yes_to_the_old_value(chat):
    assert shown(chat.say({"ok": True, "item": "milk"})) == "ok"


def test_a_retry_cannot_answer_the_pause_that_it_raised(chat):
    first = chat.say({"ok": True, "item": "coffee"})
    again = chat.say({"ok": True, "item": "coffee"})
    assert (shown(again), again["pauseId"]) == ("ok", first["pauseId"])
    assert shown(chat.say({"ok": True})) == "terms"


def test_a_yes_to_an_earlier_pause_is_stale(chat):
    old = chat.reply["pauseId"]
    new = chat.reset({"item": "coffee"})["pauseId"]
    reply = chat.say({"ok": True, "note": "No sugar"}, pauseId=old)
    assert (shown(reply), rejected(reply), chat.state["note"]) == ("ok", {"ok": "stale"}, "No sugar")
    assert shown(chat.say({"ok": True}, pauseId=new)) == "terms"


def test_a_pause_keeps_its_id_while_it_shows_the_same(chat):
    first = chat.reply["pauseId"]
    assert chat.say()["pauseId"] == chat.say({"note": "No sugar"})["pauseId"] == first


def test_a_no_stays_and_asks_what_to_change_and_a_yes_may_follow(chat):
    reply = chat.say({"ok": False})
    assert (shown(reply), rejected(reply)) == ("ok", {})
    assert reply["text"].endswith("What would you like to change?")
    assert shown(chat.say({"ok": True})) == "terms"


@pytest.mark.parametrize("arguments", [{"stateUpdates": {"ok": False}}, {"forget": ["ok"]}])
def test_a_yes_can_be_taken_back(chat, arguments):
    chat.say({"ok": True})
    assert shown(chat.reset(**arguments)) == "ok"
    assert "ok" not in chat.state


def test_a_confirmation_beyond_the_pause_is_not_in_force(chat):
    chat.say({"ok": True})
    chat.say({"terms": True})
    reply = chat.reset(forget=["item"])
    assert (asked(reply), reply["cleared"]) == (["item"], ["item", "ok", "terms"])


def test_an_answer_that_leaves_until_false_is_used_up(pricing):
    reply = pricing.say({"choice": "adjust", "cover": "high"})
    assert (shown(reply), rejected(reply), reply["data"]) == ("choice", {}, {"cover": "high", "price": 20})
    assert "choice" not in pricing.state
    assert pricing.say({"choice": "done"})["result"] == {"price": 20}


def test_done_beside_a_change_shows_the_new_price_first(pricing):
    reply = pricing.say({"choice": "done", "cover": "high"})
    assert (shown(reply), reply["data"]["price"]) == ("choice", 20)


def test_a_widgets_answer_must_fit_its_field(pricing):
    reply = pricing.say({"choice": "buy"})
    assert (shown(reply), rejected(reply)) == ("choice", {"choice": "invalid"})


def test_a_display_is_passed_by_the_next_continue_and_shown_again_for_new_values(scenario):
    chat = scenario("fields: {a: {}, b: {}}\nsteps: [ask: a, {widget: card, show: [a]}, ask: b, end: done]")
    reply = chat.start({"a": "x"})
    assert (reply["tool"], reply["interactive"], shown(reply)) == ("card", False, None)
    assert asked(chat.say()) == ["b"]
    assert chat.reset({"a": "y"})["data"] == {"a": "y"}


def test_no_call_answers_a_persons_step(scenario):
    chat = scenario("steps: [{person: approval, role: manager}, end: done]")
    reply = chat.say({"approval": "done"}, pauseId=chat.start()["pauseId"])
    assert (reply["status"], rejected(reply)) == ("waiting", {"approval": "read_only"})
