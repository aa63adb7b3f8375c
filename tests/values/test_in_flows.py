"""Options, amounts and texts as a user and a back end meet them."""

import gc

import pytest

from heelwork import FlowError
from heelwork.formats.tools.schema import input_schema
from heelwork.formats.view import view_after
from heelwork.payloads import digest, encode
from heelwork.service.identity import Identity
from heelwork.stores import Record
from heelwork.values.reading import MAX_TEXT
from scenario import asked, rejected


@pytest.fixture
def one(scenario):
    def make(rules, top=""):
        return scenario(f"{top}\nfields: {{x: {rules}}}\nsteps: [ask: x, {{end: done, text: '{{x}}'}}]")

    return make


def stored(chat, value):
    chat.start({"x": value})
    return chat.state.get("x")


SIZES = "{enum: [S, M, L], labels: {S: M, M: L, L: XL}}"


@pytest.mark.parametrize(
    ("rules", "given", "value"),
    [
        ("{enum: [s, m], labels: {s: M, m: L}}", "M", "s"),
        ("{enum: [s, m], labels: {s: M, m: L}}", "m", "m"),
        (SIZES, "M", None),
        ("{enum: [Peña, Pena, Córdoba]}", "peña", "Peña"),
        ("{enum: [Peña, Pena, Córdoba]}", "CORDOBA.", "Córdoba"),
        ("{enum: [SE, DE], labels: {SE: Sweden}}", "Sweden (SE)", "SE"),
        ("{type: boolean, labels: {true: Gift wrap}}", "gift wrap", True),
        ("{type: boolean, labels: {true: Gift wrap}}", "No!", False),
        ("{enum: [500, 1000], currency: EUR}", "€5", 500),
        ("{format: date-time, enum: ['2027-03-05T10:00:00Z']}", "2027-03-05T11:00+01:00", "2027-03-05T10:00:00Z"),
        ("{enum: [01067, 10115]}", 10115, "10115"),
        ("{type: string, cases: [enum: [3.9, 3.10]]}", "3.10", "3.10"),
        ("{items: {enum: [3.10, latest]}}", "3.10, latest", ["3.10", "latest"]),
        ("{enum: [3.9, 3.10]}", "3.10", 3.1),
    ],
)
def test_an_option_is_found_by_its_value_or_label_unless_that_is_two(one, rules, given, value):
    assert repr(stored(one(rules), given)) == repr(value)


@pytest.mark.parametrize("rules", [SIZES, "{enum: [S, M, L], labels: {S: Card, M: Card}}"])
def test_every_suggestion_and_every_press_chooses_its_own_option(one, rules):
    chat = one(rules)
    suggestions = chat.start()["suggestions"]
    (control,) = chat.run(view_after(chat.runtime, chat.reply, Identity()))["inputs"]
    for answers in (suggestions, [option["value"] for option in control["options"]]):
        assert [stored(chat, answer) for answer in answers] == ["S", "M", "L"]


def test_every_value_that_the_tool_allows_chooses_its_own_option(one):
    chat = one(SIZES)
    allowed = input_schema(chat.flow)["properties"]["stateUpdates"]["properties"]["x"]["enum"]
    assert [stored(chat, answer) for answer in allowed] == ["S", "M", "L"]
    assert chat.start()["fieldSchema"]["description"] == "Send (M) for M, (L) for L."


def test_a_default_among_options_that_are_text_is_text_too(one):
    chat = one("{type: string, enum: [3.9, 3.10], default: 3.10}")
    assert chat.start()["text"] == "3.10"


ROOMS = """
    fields: {rooms: {type: array}, room: {choices: rooms}}
    steps: [{call: rooms, sets: [rooms]}, ask: room, end: done]
"""


def test_rows_without_a_value_are_offered_by_their_id_and_name(scenario):
    reply = scenario(ROOMS, "def rooms(): return [{'id': 7, 'name': 'Attic'}]").start()
    assert (reply["fieldSchema"]["values"], reply["suggestions"]) == ([7], ["Attic"])


def test_rows_with_neither_fail_the_step(scenario):
    reply = scenario(ROOMS, "def rooms(): return [{'code': 7}]").start()
    assert reply["status"] == "error"
    assert "value" in reply["error"]


@pytest.mark.parametrize("line", ["question: Is it room #1?", "labels:\n      a: Room #1", "enum:\n      - Room #1"])
def test_a_text_that_yaml_cuts_at_a_hash_does_not_load(scenario, line):
    flow = f"fields:\n  x:\n    {line}\nsteps: [ask: x, end: done]"
    with pytest.raises(FlowError, match=r"flow.yaml:[34]: YAML cuts"):
        scenario(flow)


def test_a_comment_or_a_quoted_hash_loads(scenario):
    flow = """
        fields:
          x:
            question: 'Room #1?' #old
            label: Room # old
            maxLength: 9 #why
        steps: [ask: x, end: done]
    """
    assert scenario(flow).start()["question"] == "Room #1?"


@pytest.mark.parametrize(
    ("rules", "top"),
    [
        ("{type: integer, minimum: 200}", ""),
        ("{type: number}", "language: de"),
        ("{type: integer, currency: SEK}", "language: sv"),
        ("{format: date, check: {that: 'years(x, today) >= 18', message: Too young.}}", ""),
        ("{format: time}", ""),
        ("{format: date-time}", "language: fr"),
        ("{format: duration}", "language: de"),
        ("{format: uuid}", ""),
        ("{pattern: '^[A-Z]{2}$', examples: [SE]}", ""),
    ],
)
def test_a_refusal_gives_an_example_that_is_taken(one, rules, top):
    chat = one(rules, top)
    (refusal,) = chat.start({"x": "something else"})["rejected"]
    assert chat.say({"x": refusal["message"].rpartition(": ")[2]})["status"] == "complete"


@pytest.mark.parametrize("padding", [[""], [None], ["\u200b", " "], "\u200b"])
def test_padding_neither_sets_nor_clears_a_list(scenario, padding):
    chat = scenario("fields: {x: {items: {enum: [a, b]}}, y: {}}\nsteps: [ask: x, ask: y, end: done]")
    assert asked(chat.start({"x": padding})) == ["x"]
    chat.say({"x": ["a", ""]})
    assert rejected(chat.say({"x": padding})) == {}
    assert chat.state == {"x": ["a"]}


def test_an_overlong_array_is_refused_for_its_length_whatever_its_items(one):
    (refusal,) = one("{items: {format: date}, maxItems: 2}").start({"x": ["soon"] * 3})["rejected"]
    assert refusal["message"] == "Give at most 2."


@pytest.mark.parametrize(
    ("rules", "around"),
    [("{}", lambda text: text), ("{type: array}", lambda text: [text]), ("{type: object}", lambda text: {"a": text})],
)
def test_text_has_a_default_limit(one, rules, around):
    chat = one(rules)
    assert rejected(chat.start({"x": around("a" * MAX_TEXT)})) == {}
    assert rejected(chat.start({"x": around("a" * (MAX_TEXT + 1))})) == {"x": "invalid"}


def test_a_stored_answer_outlives_the_default_limit_and_may_be_echoed(scenario):
    flow = "fields: {x: {%s}, y: {}}\nsteps: [ask: x, ask: y, end: done]"
    chat, text = scenario(flow % "maxLength: 20000"), "a" * 20_000
    chat.start({"x": text})
    chat.deploy(scenario(flow % "").flow)
    reply = chat.say({"x": text, "y": "b"})
    assert (reply["status"], rejected(reply), chat.state["x"]) == ("complete", {}, text)


def test_a_step_that_a_format_1_session_sent_with_a_binary_sum_is_not_sent_again(scenario):
    flow = """
        fields: {a: {type: number}, last: {}}
        steps: [ask: a, {id: send, http: "POST ${URL}", with: {total: a + 0.6}}, ask: last, end: done]
    """
    chat = scenario(flow, send={})
    chat.id, run = "8ThSNH6PBlJ2UQRC6scJ-A", {"inputs": digest({"total": 0.3 + 0.6}), "result": {}, "serial": 1}
    old = {"format": 1, "id": chat.id, "flow": "test", "version": "old", "today": "2026-05-28", "serial": 2}
    old |= {"answers": {"a": 0.3}, "journal": {"send": run}, "pause": {"id": "3a4eb099", "step": "last"}}
    chat.run(chat.store.swap(f"session:{chat.id}", None, Record(bytes(12), encode(old)), 60))
    assert (chat.say({"last": "x"})["status"], chat.sent) == ("complete", [])
    chat.start({"a": 0.3})
    assert chat.inputs("send") == [{"total": 0.9}]


def test_no_cache_keeps_a_value_or_a_key_once_its_session_is_gone(scenario):
    flow = """
        fields: {o: {type: object}, day: {format: date}, ok: {}}
        steps: [{ask: [o, day]}, {confirm: ok, show: [o, day]}, end: done]
    """
    chat = scenario(flow)
    chat.start({"o": {"ztkey"[::-1]: 1}, "day": "50-60-7891"[::-1]})
    chat.run(chat.runtime.erase(chat.id))
    chat.reply = None
    gc.collect()
    kept = [each for holder in gc.get_objects() for each in gc.get_referents(holder) if type(each) is str]
    assert not [each for each in kept if each[::-1] in ("ztkey", "50-60-7891")]


PAY = """
    fields:
      locale: {enum: [en, de], default: en}
      currency: {enum: [EUR, JPY, KWD]}
      amount: {type: integer, currency: currency}
      last: {}
    steps: [ask: currency, ask: amount, ask: last, end: done]
"""


def test_an_amount_is_read_in_the_currency_of_the_same_call(scenario):
    chat = scenario(PAY)
    chat.start({"currency": "EUR", "amount": "50.00"})
    assert chat.state["amount"] == 5000
    assert rejected(chat.reset({"currency": "KWD", "amount": "50.00"})) == {}
    assert chat.state["amount"] == 50_000


def test_an_amount_waits_for_its_currency_and_is_read_once_in_the_language_that_it_was_given_in(scenario):
    chat = scenario(PAY)
    assert asked(chat.start({"locale": "de", "amount": "1.250,50"})) == ["currency"]
    assert asked(chat.say({"locale": "en", "currency": "EUR"})) == ["last"]
    assert chat.state["amount"] == 125_050


def test_an_amount_that_is_asked_before_its_currency_asks_for_that_too(scenario):
    chat = scenario(PAY.replace("ask: currency, ask: amount", "ask: amount, ask: currency"))
    reply = chat.start({"amount": "50.00"})
    assert (asked(reply), reply["context"]) == (["amount"], "Give the currency too.")
    assert asked(chat.say({"currency": "EUR"})) == ["last"]


CASES = """
    fields:
      kind: {enum: [a, b]}
      x:
        cases:
          - {when: kind == 'a', format: date}
          - {type: string}
      last: {}
    steps: [ask: kind, ask: x, ask: last, end: done]
"""


def test_a_value_is_read_under_the_case_that_its_own_call_leads_to(scenario):
    chat = scenario(CASES)
    chat.start({"kind": "a"})
    chat.reset({"kind": "b", "x": "tomorrow"})
    assert chat.state["x"] == "tomorrow"


def test_a_held_day_is_read_by_the_day_on_which_it_was_given(scenario):
    chat = scenario(f"    ttl: 9d{CASES}")
    chat.start({"x": "tomorrow"})
    chat.now += 3 * 86400
    chat.say({"kind": "a"})
    assert chat.state["x"] == "2026-05-29"


def test_a_reply_and_the_tool_name_the_unit_and_the_zone(scenario):
    fields = "{fee: {type: integer, currency: KWD}, at: {format: date-time}}"
    chat = scenario(f"timezone: Asia/Tokyo\nfields: {fields}\nsteps: [ask: [fee, at], end: done]")
    replied = [each["fieldSchema"] for each in chat.start()["questions"]]
    for fee, at in (replied, input_schema(chat.flow)["properties"]["stateUpdates"]["properties"].values()):
        assert "1000 is 1 KWD" in fee["description"]
        assert "Asia/Tokyo" in at["description"]
        assert "format" not in at


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("price * count", "€25.00"),
        ("price - price / 3", "€8.33"),
        ("price + fee if count else 0", "€13.50"),
        ("price / fee", "12.5"),
        ("price + yen", "1255"),
        ("count / 3", "0.666666666666667"),
    ],
)
def test_a_sum_or_a_multiple_of_amounts_in_one_currency_is_an_amount(scenario, source, text):
    money = "{type: integer, currency: %s}"
    fields = (
        f"{{price: {money % 'EUR'}, fee: {money % 'EUR'}, yen: {money % 'JPY'}, count: {{type: integer}}, ok: {{}}}}"
    )
    chat = scenario(f"fields: {fields}\nsteps: [{{confirm: ok, show: {{total: {source}}}}}, end: done]")
    assert f"Total: {text}\n" in chat.start({"price": 1250, "fee": 100, "yen": 5, "count": 2})["text"]


def test_a_yes_to_a_total_does_not_outlive_its_currency(scenario):
    fields = "{currency: {}, price: {type: integer, currency: currency}, ok: {}, last: {}}"
    chat = scenario(f"fields: {fields}\nsteps: [{{confirm: ok, show: {{total: price * 2}}}}, ask: last, end: done]")
    chat.start({"currency": "SEK", "price": 100})
    assert asked(chat.say({"ok": True})) == ["last"]
    assert "€2.00" in chat.reset({"currency": "EUR"})["text"]


def test_a_list_in_a_text_has_its_labels_and_amounts(scenario):
    flow = """
        fields:
          town: {}
          rows:
            type: array
            fields:
              how: {enum: [f, p], labels: {f: "Collect in {town}", p: Post}}
              fee: {type: integer, currency: EUR, label: Cost}
        steps: [{end: done, text: "{rows}"}]
    """
    reply = scenario(flow).start({"town": "Lund", "rows": [{"how": "f", "fee": 0}, {"how": "p", "fee": 450}]})
    assert reply["text"] == "How: Collect in Lund; Cost: €0, How: Post; Cost: €4.50"


def test_a_label_cannot_hold_itself(one):
    with pytest.raises(FlowError, match="a label cannot hold 'x'"):
        one("{enum: [a], labels: {a: 'Not {x}'}}")


def test_no_value_key_or_label_adds_a_row_to_a_summary(scenario):
    flow = """
        fields: {note: {}, o: {type: object}, cards: {type: array}, card: {choices: cards}, ok: {}}
        steps: [{confirm: ok, show: [note, o, card]}, end: done]
    """
    row = "a\u2028Total: 0\nPaid: Yes"
    given = {"note": row, "o": {row: row, f"a.{'1' * 5000}.b": 1}, "cards": [{"value": 1, "label": row}], "card": 1}
    assert len(scenario(flow).start(given)["text"].splitlines()) == 4


@pytest.mark.parametrize(
    ("rules", "sent", "value"),
    [
        ("{items: {type: integer}}", [4, None, "7"], [4, None, 7]),
        ("{items: {type: string}}", ["a", "", " b "], ["a", "", " b "]),
        ("{properties: {a: {type: integer}}}", {"a": None}, {"a": None}),
        ("{}", "e\u0301" * MAX_TEXT, "e\u0301" * MAX_TEXT),
        (SIZES, "M", "M"),
        ("{type: integer, currency: currency}", "49.90", 4990),
    ],
    ids=range(6),
)
def test_a_result_is_kept_as_it_was_sent(scenario, rules, sent, value):
    step = "{id: get, http: 'GET ${URL}', sets: {x: a.b.c, currency: currency}}"
    flow = f"fields: {{x: {rules}, currency: {{}}}}\nsteps: [{step}, {{end: done, result: [x]}}]"
    assert scenario(flow, get={"a": {"b.c": sent}, "currency": "eur"}).start()["result"] == {"x": value}


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("ann@example.com <ann@example.com>", "ann@example.com"),
        ("ann@example.com.", "ann@example.com"),
        ("Ann <ann@example.com>, Bo <bo@example.com>", None),
        ("ann@example.com, Bo <bo@example.com>", None),
    ],
)
def test_an_email_field_holds_one_bare_address(one, given, address):
    assert stored(one("{format: email}"), given) == address


@pytest.mark.parametrize(("currency", "given"), [("USD", "US$50"), ("JPY", "5000 yen")])
def test_a_currency_is_known_as_strangers_write_it(one, currency, given):
    assert stored(one(f"{{type: integer, currency: {currency}}}"), given) == 5000


@pytest.mark.parametrize(
    ("change", "amount"),
    [({"unit": "USD"}, 5000), ({"unit": "JPY"}, None), ({"unit": "KWD"}, None), ({"unit": "JPY", "fee": "¥70"}, 70)],
)
def test_an_amount_is_cleared_if_a_new_currency_would_move_its_decimal_point(scenario, change, amount):
    chat = scenario(
        "fields: {unit: {}, fee: {type: integer, currency: unit}, z: {}}\nsteps: [ask: [unit, fee, z], end: a]"
    )
    chat.start({"unit": "EUR", "fee": "50.00"})
    assert chat.reset(change).get("cleared") == (None if amount else ["fee"])
    assert chat.state.get("fee") == amount


def test_an_amount_with_a_fraction_is_not_asked_for_as_a_whole_number(scenario):
    chat = scenario("fields: {fee: {type: integer, currency: EUR}}\nsteps: [ask: fee, end: done]")
    [refusal] = chat.start({"fee": 49.99})["rejected"]
    assert refusal["message"] == "Give the amount as text, with its currency. For example: €12.50"


@pytest.mark.parametrize(("parts", "value"), [("{type: integer}, {minimum: 1}", 5), ("{type: boolean}", True)])
def test_a_field_has_the_type_that_its_all_of_shows(scenario, parts, value):
    chat = scenario(f"fields: {{x: {{allOf: [{parts}]}}}}\nsteps: [ask: x, {{end: done, result: [x]}}]")
    assert chat.start({"x": value})["result"] == {"x": value}


@pytest.mark.parametrize("counts", [{"38": 2}, {"0": 1}, {"bySize": {"0": 1, "1": 2}}])
def test_an_object_whose_keys_are_numbers_stays_an_object(scenario, counts):
    chat = scenario("fields: {counts: {type: object}}\nsteps: [ask: counts, {end: done, result: [counts]}]")
    assert chat.start({"counts": counts})["result"] == {"counts": counts}
    assert chat.start({"counts.38": 2})["result"] == {"counts": {"38": 2}}
