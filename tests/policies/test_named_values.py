"""A field with a `value`, and `now`."""

import pytest

from heelwork import FlowError
from scenario import asked, rejected, shown

BAGS = """
    fields:
      tier: {enum: [plain, gold]}
      bags: {type: integer, check: {that: fee <= 20000, message: That is too many.}}
      price: {type: integer, currency: USD, default: 5000}
      free: {value: "{'plain': 1, 'gold': 3}[tier]"}
      fee: {value: "max(0, bags - free) * price"}
      agreed: {}
    steps:
      - ask: [tier, bags]
      - {confirm: agreed, show: [fee]}
      - {id: charge, http: POST https://bank.test/, with: [fee]}
      - end: done
"""
HOUR = 3600


def test_a_value_is_undecided_while_what_it_reads_is(scenario):
    chat = scenario(BAGS)
    chat.start({"tier": "gold"})
    assert chat.state["free"] == 3 and "fee" not in chat.state


def test_a_value_made_from_money_is_money(scenario):
    assert "Fee: $100" in scenario(BAGS).start({"tier": "plain", "bags": 3})["text"]


def test_a_value_that_changes_voids_consent_and_is_sent_again(scenario):
    chat = scenario(BAGS, charge={})
    chat.start({"tier": "plain", "bags": 4})
    chat.say({"agreed": True})
    assert shown(chat.reset({"tier": "gold"})) == "agreed"
    chat.say({"agreed": True})
    assert chat.inputs("charge") == [{"fee": 15000}, {"fee": 5000}]


def test_a_value_cannot_be_set_but_may_be_echoed(scenario):
    chat = scenario(BAGS)
    chat.start({"tier": "plain", "bags": 2})
    assert rejected(chat.say({"fee": 1})) == {"fee": "read_only"}
    assert rejected(chat.say({"fee": 5000, "bags": 3})) == {}


def test_a_check_on_an_answer_reads_the_value_that_follows_from_it(scenario):
    reply = scenario(BAGS).start({"tier": "plain", "bags": 9})
    assert (asked(reply), rejected(reply)) == (["bags"], {"bags": "invalid"})


def test_a_whole_value_is_rounded_once(scenario):
    chat = scenario("""
        fields: {price: {type: integer}, tax: {currency: EUR, value: price * 0.255}, exact: {value: price * 0.255}}
        steps: [ask: price, {end: done, result: [tax, exact]}]
    """)
    assert chat.start({"price": 1010})["result"] == {"tax": 258, "exact": 257.55}


def test_a_table_is_written_once_and_read_by_name(scenario):
    chat = scenario("""
        fields:
          fares: {value: "{'basic': {'bags': 0, 'fee': 9}, 'flex': {'bags': 2, 'fee': 0}}"}
          fare: {choices: "[name for name in fares]"}
          terms: {value: "fares[fare]"}
        steps: [ask: fare, {end: done, result: {bags: terms.bags, fee: fares.basic.fee}}]
    """)
    assert chat.start()["fieldSchema"]["values"] == ["basic", "flex"]
    assert chat.say({"fare": "flex"})["result"] == {"bags": 2, "fee": 9}


CARDS = """
    fields:
      cards:
        type: array
        minItems: 1
        fields:
          amount: {type: integer, currency: EUR}
          number: {private: true}
          share: {value: cards.amount / total}
      total: {value: "sum(card.amount for card in cards)"}
      last: {value: "cards[0].number[-4:]"}
    steps:
      - {each: cards, steps: [ask: cards]}
      - {end: done, result: [total, last], text: "{total} on {last}"}
"""


def test_a_value_is_private_only_if_a_key_that_it_reads_is(scenario):
    reply = scenario(CARDS).start({"cards": [{"amount": 100, "number": "12345678"}, {"amount": 300, "number": "9"}]})
    assert (reply["result"], reply["text"]) == ({"total": 400, "last": "•••"}, "€4 on •••")


def test_a_value_waits_only_for_the_keys_that_it_reads(scenario):
    chat = scenario(CARDS)
    assert asked(chat.start({"cards": [{"amount": 100}, {"amount": 300}]})) == ["cards.0.number"]
    assert [card["share"] for card in chat.state["cards"]] == [0.25, 0.75]


@pytest.mark.parametrize(
    ("fields", "step", "fix"),
    [
        ("x: {value: y + 1}, y: {value: x + 1}", "", "a cycle, "),
        ("x: {value: x}", "", "a cycle, x depends on x"),
        ("x: {type: integer, value: \"'a' if n else 'b'\"}", "", "x is of type integer, and its value of type string"),
        ("x: {enum: [a], value: \"'a' if n else 'b'\"}", "", "x is never 'b'"),
        ("x: {value: n > 1}, y: {value: \"x == 'yes'\"}", "", "x is of type boolean"),
        ("x: {value: n, maximum: 3}", "", "takes no 'maximum'"),
        ("x: {value: n, from: host}", "", "takes no 'from'"),
        ("x: {value: n}", "ask: x, ", "comes from a value and cannot be asked"),
        ("x: {value: n}", "{http: GET https://a.test/, sets: [x]}, ", "already comes from a value"),
        ("x: {value: n}", "{goto: top, forget: [x], max: 1}, ", "cannot be forgotten"),
        ("x: {type: array, default_from: n, fields: {a: {}}}", "", "name a list of objects"),
        (
            "x: {type: array, default_from: '[]', fields: {y: {type: array, maxItems: 21, fields: {a: {}}}}}",
            "",
            "2,100",
        ),
    ],
)
def test_a_declaration_that_cannot_do_what_it_says_does_not_load(scenario, fields, step, fix):
    with pytest.raises(FlowError, match=fix):
        scenario(f"fields: {{n: {{type: integer}}, {fields}}}\nsteps: [{{id: top, ask: n}}, {step}end: done]")


REFUND = """
    ttl: 9d
    fields:
      booked: {format: date-time}
      reason: {}
      refund: {value: "100 if now - booked <= 24 * 3600 else 20"}
      agreed: {}
    steps:
      - ask: [booked, reason]
      - {confirm: agreed, show: [refund]}
      - {id: pay, http: POST https://bank.test/, with: {refund: refund, at: now}}
      - {widget: receipt}
      - end: done
"""


def test_now_is_the_time_at_which_a_step_is_reached(scenario):
    chat = scenario(REFUND)
    chat.start({"booked": "2026-05-27T21:00:00Z"})
    chat.now += HOUR
    assert chat.say({"reason": "ill"})["data"] == {"refund": 20}


def test_waiting_alone_withdraws_no_consent_and_repeats_no_run(scenario):
    chat = scenario(REFUND, pay={})
    assert chat.start({"booked": "2026-05-27T21:00:00Z", "reason": "ill"})["data"] == {"refund": 100}
    chat.now += HOUR
    chat.say({"agreed": True})
    chat.now += 30 * HOUR
    assert chat.say()["status"] == "complete"
    assert chat.inputs("pay") == [{"refund": 100, "at": "2026-05-28T21:26:40+00:00"}]


def test_a_correction_is_judged_by_the_time_at_which_it_is_made(scenario):
    chat = scenario(REFUND)
    chat.start({"booked": "2026-05-27T21:00:00Z", "reason": "ill"})
    chat.now += HOUR
    assert chat.reset({"booked": "2026-05-27T21:01:00Z"})["data"] == {"refund": 20}


def test_an_answer_is_checked_by_the_time_at_which_it_is_given(scenario):
    chat = scenario("""
        fields: {at: {format: date-time, check: {that: at > now, message: That has passed.}}, name: {}}
        steps: [ask: at, ask: name, end: done]
    """)
    chat.start({"at": "2026-05-28T21:00:00Z"})
    chat.now += HOUR
    assert rejected(chat.reset({"at": "2026-05-28T21:10:00Z"})) == {"at": "invalid"}
    assert chat.say({"name": "Bo"})["status"] == "complete"


def test_a_field_named_now_is_still_that_field(scenario):
    chat = scenario("fields: {now: {type: boolean}}\nsteps: [ask: now, {end: at_once, when: now}, end: later]")
    assert chat.start({"now": False})["outcome"] == "later"


def test_waiting_does_not_move_a_value_by_which_an_answer_was_judged(scenario):
    chat = scenario("""
        fields:
          at: {format: date-time, check: {that: notice >= 3600, message: That is too soon.}}
          notice: {value: at - now}
          name: {}
        steps: [ask: [at, name], end: done]
    """)
    chat.start({"at": "2026-05-28T22:00:00Z"})
    chat.now += HOUR
    assert chat.say({"name": "Bo"})["status"] == "complete"


QUOTE = """
    fields:
      budget: {type: integer}
      price: {type: integer, check: {that: total <= budget, message: That is over the budget.}}
      rebate: {type: integer, default: 0}
      fee: {type: integer}
      total: {value: price + fee - rebate}
      agreed: {}
    steps: [%s, {confirm: agreed, show: [total]}, {id: pay, http: "POST ${URL}", with: [total]}, end: paid]
"""
PRICE = '{id: quote, http: "GET ${URL}", sets: [%s], pure: true}'
BOTH = PRICE % "price, rebate, fee"


@pytest.mark.parametrize("quotes", [BOTH, f"{PRICE % 'price'}, {PRICE.replace('quote', 'fees') % 'rebate, fee'}"])
@pytest.mark.parametrize(("budget", "status"), [(105, "widget"), (104, "error")])
def test_a_check_on_a_result_reads_named_values_and_later_results(scenario, quotes, budget, status):
    chat = scenario(QUOTE % f"ask: budget, {quotes}", quote={"price": 100, "fee": 5}, fees={"fee": 5})
    assert chat.start({"budget": budget})["status"] == status


def test_a_check_on_a_result_refuses_a_later_answer_that_breaks_it(scenario):
    chat = scenario(QUOTE % f"{BOTH}, ask: budget", quote={"price": 100, "fee": 5})
    chat.start()
    assert chat.say({"budget": 104})["rejected"][0]["message"] == "That is over the budget."
    chat.say({"budget": 105})
    assert rejected(chat.reset({"budget": 50})) == {"budget": "invalid"} and chat.state["budget"] == 105


def test_a_check_on_a_hosts_value_holds(scenario):
    chat = scenario("""
        fields:
          limit: {from: host, type: integer, check: {that: 0 < limit and amount <= limit, message: Too much.}}
          amount: {type: integer}
        steps: [ask: amount, end: done]
    """)
    assert chat.start(host={"limit": 0})["code"] == "flow_failed"
    assert rejected(chat.start({"amount": 6}, host={"limit": 5})) == {"amount": "invalid"}
    assert chat.say({"amount": 5})["outcome"] == "done"
