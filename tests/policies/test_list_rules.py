"""A `check` on a list, a list that is filled from a back end's rows, and lists within lists."""

from random import Random

import pytest

from heelwork.engine.effects import Failed, Refused
from scenario import asked, rejected, shown, write_flow

PAYMENTS = """
    fields:
      due: {type: integer}
      payments:
        type: array
        fields: {amount: {type: integer}}
        check: {that: "sum(each.amount for each in payments) == due", message: "They must add up to {due}."}
      more: {}
    steps:
      - ask: due
      - {each: payments, another: more, steps: [ask: payments.amount]}
      - {id: charge, http: POST https://bank.test/, with: [payments]}
      - end: paid
"""


def amounts(*numbers):
    return [{"amount": number} for number in numbers]


def test_a_list_is_not_judged_while_it_may_grow(scenario):
    chat = scenario(PAYMENTS)
    assert asked(chat.start()) == ["due"]
    assert asked(chat.say({"due": 100, "payments": amounts(60)})) == ["more"]


@pytest.mark.parametrize(
    ("mend", "sent"),
    [
        ({"updates": {"payments.1.amount": 40}}, amounts(60, 40)),
        ({"updates": {"payments.2.amount": 1}}, amounts(60, 39, 1)),
        ({"updates": {"due": 99}}, amounts(60, 39)),
        ({"updates": {"due": 39}, "forget": ["payments.0"]}, amounts(39)),
    ],
)
def test_a_broken_rule_keeps_the_items_and_holds_the_flow_until_it_is_mended(scenario, mend, sent):
    chat = scenario(PAYMENTS, charge={})
    reply = chat.start({"due": 100, "payments": amounts(60, 39), "more": False})
    assert (asked(reply), reply["context"]) == (["payments"], "They must add up to 100.")
    assert asked(chat.say({"payments": amounts(60, 39)})) == ["payments"]
    assert chat.reset(**mend)["outcome"] == "paid"
    assert chat.inputs("charge") == [{"payments": sent}]


def test_a_correction_that_breaks_the_rule_is_not_sent(scenario):
    chat = scenario(PAYMENTS, charge={})
    chat.start({"due": 100, "payments": amounts(60, 40), "more": False})
    assert asked(chat.reset({"payments.0.amount": 50})) == ["payments"]
    chat.reset({"payments.1.amount": 50})
    assert chat.inputs("charge") == [{"payments": amounts(60, 40)}, {"payments": amounts(50, 50)}]


def test_no_item_is_sent_from_a_complete_list_that_breaks_its_rule(scenario):
    chat = scenario("""
        fields:
          legs:
            type: array
            fields: {leaves: {format: date-time}, lands: {format: date-time}}
            check: {that: "all(a.lands < b.leaves for a, b in zip(legs, legs[1:]))", message: You would miss it.}
        steps: [{each: legs, steps: [ask: legs, {http: POST https://air.test/, with: [legs], once: true}]}, end: done]
    """)
    legs = [
        {"leaves": "2027-01-01T08:00:00Z", "lands": "2027-01-01T10:00:00Z"},
        {"leaves": "2027-01-01T11:30:00+02:00", "lands": "2027-01-01T15:00:00Z"},
    ]
    assert chat.start({"legs": legs})["context"] == "You would miss it."
    assert not chat.sent


ORDERS = {
    "A": [{"id": "a1", "name": "Hat"}, {"id": "a2", "name": "Scarf"}],
    "B": [{"id": "a1", "name": "Hat"}, {"id": "b2", "name": "Boots"}, {"id": "b3", "name": None}],
    "C": [{"id": "c1", "name": "Belt"}],
    "D": [{"id": str(n), "name": "Pin"} for n in range(101)],
}
LINES = """
    fields:
      order: {}
      rows: {type: array}
      lines: {type: array, default_from: rows, fields: {id: {}, name: {}, keep: {type: boolean}}}
      more: {}
      agreed: {}
    steps:
      - ask: order
      - {id: read, http: POST https://shop.test/read, with: [order], sets: [rows], pure: true}
      - {each: lines, another: more, steps: [ask: [lines.name, lines.keep]]}
      - {confirm: agreed, show: [lines]}
      - {id: send, http: POST https://shop.test/, with: [lines], once: true}
      - {end: done, result: [lines]}
"""
HAT, SCARF = ({**row, "keep": True} for row in ORDERS["A"])


@pytest.fixture
def order(scenario):
    chat = scenario(LINES, read=lambda order: {"rows": ORDERS[order]}, send={})
    assert asked(chat.start({"order": "A"})) == ["lines.0.keep"]
    assert chat.say({"lines.0.keep": True, "lines.1.keep": True, "more": False})["data"] == {"lines": [HAT, SCARF]}
    return chat


def test_one_key_of_a_row_is_corrected_and_the_rest_is_sent_as_it_came(order):
    order.reset({"lines.1.name": "Shawl"})
    expected = {"lines": [HAT, SCARF | {"name": "Shawl"}]}
    assert order.say({"agreed": True})["result"] == expected
    assert order.inputs("send") == [expected]
    assert rejected(order.reset({"lines.0.name": "Cap"})) == {"lines.0.name": "locked"}


def test_a_removed_row_stays_away_and_an_added_item_takes_nothing_from_a_row(order):
    assert order.reset(forget=["lines.0"])["data"] == {"lines": [SCARF]}
    assert asked(order.reset({"lines.1.keep": False})) == ["lines.1.name"]


def test_an_item_that_is_replaced_takes_nothing_from_its_row(order):
    reply = order.reset({"lines": [{"name": "Cap", "keep": True}]}, forget=["lines"])
    assert reply["data"] == {"lines": [{"name": "Cap", "keep": True}]}


def test_an_answer_is_cleared_when_another_row_takes_its_place(order):
    reply = order.reset({"order": "B"})
    assert asked(reply) == ["lines.1.keep"]
    assert "lines.1.keep" in reply["cleared"] and "lines.0.keep" not in reply["cleared"]
    assert asked(order.say({"lines.1.keep": False})) == ["lines.2.name", "lines.2.keep"]


def test_a_removal_ends_with_its_row_and_fewer_rows_leave_nothing_behind(order):
    order.reset(forget=["lines.0"])
    assert asked(order.reset({"order": "C"})) == ["lines.0.keep"]
    assert order.say({"lines.0.keep": False})["data"] == {"lines": [{"id": "c1", "name": "Belt", "keep": False}]}
    order.reset({"order": "A"})
    assert asked(order.say({"lines.0.keep": True})) == ["lines.1.keep"]


def test_a_shorter_array_does_not_say_which_row_it_means(order):
    assert rejected(order.reset({"lines": [{"name": "Shawl"}]})) == {"lines": "invalid"}


def test_more_rows_than_a_list_holds_are_refused(order):
    assert "101 rows" in order.reset({"order": "D"})["error"]


def test_a_no_to_another_keeps_a_row_that_has_no_answer(scenario):
    chat = scenario(LINES.replace(", lines.keep]", "]"), read={"rows": ORDERS["A"]})
    chat.start({"order": "A"})
    assert chat.say({"more": False})["data"] == {"lines": ORDERS["A"]}


def test_what_is_filled_from_private_rows_is_private(scenario):
    chat = scenario(LINES.replace("rows: {type: array}", "rows: {type: array, private: true}"), read={"rows": [HAT]})
    assert "Hat" not in str([chat.start({"order": "A", "more": False}), chat.state])


def test_a_renamed_list_keeps_its_rows_and_their_answers(order, tmp_path):
    order.reset(forget=["lines.0"])
    order.deploy(
        write_flow(tmp_path / "new", LINES.replace("lines", "goods").replace("goods: {", "goods: {was: lines, "))
    )
    assert order.say({"agreed": True})["result"] == {"goods": [SCARF]}


TRIPS = """
    fields:
      trips:
        type: array
        minItems: 1
        maxItems: 3
        fields:
          who: {}
          legs:
            type: array
            minItems: 1
            maxItems: 3
            fields:
              to: {question: "Where does {trips.who} go?"}
              fare: {type: integer}
            check: {that: "all(a.to != b.to for a, b in zip(trips.legs, trips.legs[1:]))", message: Go somewhere new.}
          onward: {}
          cost: {value: "sum(leg.fare for leg in trips.legs)"}
      more: {}
      agreed: {}
    steps:
      - each: trips
        another: more
        steps:
          - ask: trips.who
          - each: trips.legs
            another: trips.onward
            steps:
              - ask: trips.legs.to
              - id: hold
                http: POST https://air.test/
                with: {who: trips.who, to: trips.legs.to}
                sets: {trips.legs.fare: fare}
      - confirm: agreed
        show: {routes: "[[leg.to for leg in trip.legs] for trip in trips]", costs: "[trip.cost for trip in trips]"}
      - {end: done, result: [trips]}
"""


def trip(who, *places):
    return {"who": who, "legs": [{"to": place} for place in places], "onward": False}


@pytest.fixture
def trips(scenario):
    chat = scenario(TRIPS, hold=lambda who, to: {"fare": len(to)})
    reply = chat.start({"trips": [trip("Al", "Oslo", "Paris"), trip("Bo", "Rio", "Lima", "Quito")], "more": False})
    assert reply["data"] == {"routes": [["Oslo", "Paris"], ["Rio", "Lima", "Quito"]], "costs": [9, 12]}
    return chat


def test_nested_lists_are_asked_item_by_item(scenario):
    chat = scenario(TRIPS, hold={"fare": 1})
    chat.start()
    answers = {"who": "Al", "to": "Oslo"}
    paths = []
    for answer in [None, None, True, "Rome", False, True, None, None, False, False]:
        (path,) = asked(chat.reply)
        paths.append(path)
        chat.say({path: answers[path.rpartition(".")[2]] if answer is None else answer})
    assert paths[:7] == [
        *("trips.0.who", "trips.0.legs.0.to", "trips.0.onward", "trips.0.legs.1.to", "trips.0.onward"),
        *("more", "trips.1.who"),
    ]
    assert chat.reply["data"]["routes"] == [["Oslo", "Rome"], ["Oslo"]]


def test_removing_items_at_both_depths_moves_the_rest_up_with_their_runs(trips):
    assert trips.reset(forget=["trips.0", "trips.1.legs.0"])["data"] == {"routes": [["Lima", "Quito"]], "costs": [9]}
    assert trips.reset({"trips.0.legs.1.to": "Cali"})["data"]["routes"] == [["Lima", "Cali"]]
    assert trips.inputs("hold")[5:] == [{"who": "Bo", "to": "Cali"}]


def test_a_replaced_item_has_only_the_inner_items_that_it_is_given(trips):
    assert trips.reset({"trips.1": trip("Cy", "Rio")}, forget=["trips.1"])["data"]["routes"][1] == ["Rio"]


def test_an_inner_list_has_its_own_rule_and_its_own_limit(trips):
    reply = trips.reset({"trips.1.legs.1.to": "Rio"})
    assert (asked(reply), reply["context"]) == (["trips.1.legs"], "Go somewhere new.")
    assert rejected(trips.reset({"trips.1.legs.3.to": "Cali"})) == {"trips.1.legs": "invalid"}
    assert rejected(trips.reset({"trips.0.legs": [{"to": "Bern"}]})) == {"trips.0.legs": "invalid"}


def test_a_renamed_inner_list_repeats_no_run(trips, tmp_path):
    renamed = (
        TRIPS.replace("legs:\n", "legs:\n            was: LEGS\n", 1).replace("legs", "hops").replace("LEGS", "legs")
    )
    trips.deploy(write_flow(tmp_path / "new", renamed))
    assert trips.say({"agreed": True})["result"]["trips"][1]["hops"][2] == {"to": "Quito", "fare": 5}
    assert len(trips.sent) == 5


def test_an_inner_list_is_filled_from_its_items_row(scenario):
    rows = [{"who": "Al", "bags": [{"kg": 5}, {"kg": 6}]}, {"who": "Bo", "bags": []}]
    chat = scenario(
        """
        fields:
          rows: {type: array}
          people:
            type: array
            default_from: rows
            fields: {who: {}, bags: {type: array, fields: {kg: {type: integer}}}}
          agreed: {}
        steps:
          - {id: read, http: GET https://air.test/, sets: [rows], pure: true}
          - {confirm: agreed, show: [people]}
          - end: done
        """,
        read={"rows": rows},
    )
    assert chat.start()["data"] == {"people": rows}
    reply = chat.reset({"people.1.bags.0.kg": 9}, forget=["people.0.bags.0"])
    assert shown(reply) and [each["bags"] for each in reply["data"]["people"]] == [[{"kg": 6}], [{"kg": 9}]]


def test_a_list_that_no_each_goes_through_is_judged_when_a_step_relies_on_it(scenario):
    chat = scenario("""
        fields:
          ok: {type: boolean}
          pets: {type: array, fields: {name: {}}, check: {that: len(pets) == 2, message: Name two.}}
        steps: [ask: ok, {end: sorry, when: not ok}, {end: done, result: [pets]}]
    """)
    assert chat.start({"ok": False, "pets": [{"name": "Bo"}]})["outcome"] == "sorry"
    assert chat.start({"ok": True})["context"] == "Name two."


def test_random_edits_leave_nested_lists_as_they_leave_plain_ones(trips):
    random, routes = Random(3), [["Oslo", "Paris"], ["Rio", "Lima", "Quito"]]
    for turn in range(60):
        place, outer = f"City {turn}", random.randrange(len(routes))
        legs, path = routes[outer], f"trips.{outer}"
        inner = random.randrange(len(legs))
        match random.randrange(6):
            case 0 if len(routes) < 3:
                trips.reset({f"trips.{len(routes)}": trip("Cy", place, "Home")})
                routes.append([place, "Home"])
            case 1 if len(routes) > 1:
                trips.reset(forget=[path], pauseId=trips.reply["pauseId"])
                del routes[outer]
            case 2 if len(legs) < 3:
                trips.reset({f"{path}.legs.{len(legs)}.to": place})
                legs.append(place)
            case 3 if len(legs) > 1:
                trips.reset(forget=[f"{path}.legs.{inner}"], pauseId=trips.reply["pauseId"])
                del legs[inner]
            case 4:
                trips.reset({path: trip(f"Di {turn}", place)}, forget=[path])
                routes[outer] = [place]
            case _:
                trips.reset({f"{path}.legs.{inner}.to": place})
                legs[inner] = place
        if trips.reply["status"] == "interrupt":
            trips.say(dict.fromkeys(asked(trips.reply), False))
        assert trips.reply["data"] == {"routes": routes, "costs": [len("".join(legs)) for legs in routes]}, turn


STOCK = "      - {id: stock, http: POST https://shop.test/stock, with: [order, lines], pure: true}\n      - {confirm"


def in_stock(order, lines):
    return {} if order == "A" else Refused("order", "That order is closed.")


@pytest.mark.parametrize(
    ("removed", "calls"),
    [
        ([], [{"order": "C", "lines.0.keep": True}]),
        ([], [{"order": "C"}, {"lines.0.keep": True}]),
        ([], [{"order": "B"}, {"lines.1.keep": True}, {"lines.2": {"name": "Sock", "keep": True}}]),
        (["lines.0"], [{"order": "C"}, {"lines.0.keep": True}]),
        (["lines.0"], [{"order": "B"}, {"lines.0.keep": True}, {"lines.1": {"name": "Sock", "keep": True}}]),
    ],
)
def test_what_new_rows_cleared_comes_back_if_their_correction_is_refused(scenario, removed, calls):
    flow = LINES.replace("      - {confirm", STOCK)
    chat = scenario(flow, read=lambda order: {"rows": ORDERS[order]}, stock=in_stock, send={})
    chat.start({"order": "A"})
    chat.say({"lines": [{"keep": False}, {"name": "Shawl", "keep": False}, {"name": "Pin", "keep": True}]})
    before = chat.reset({"more": False}, forget=removed)["data"]
    reply = [chat.reset(updates) for updates in calls][-1]
    assert rejected(reply)["order"] == "invalid" and "stale" in rejected(reply).values()
    assert reply["data"] == before
    chat.say({"agreed": True})
    assert chat.inputs("send") == [before]


def test_an_answer_beside_new_rows_does_not_land_on_another_item_after_a_removal(scenario):
    chat = scenario(LINES, read=lambda order: {"rows": ORDERS["D"][:3] if order == "D" else ORDERS[order]})
    chat.start({"order": "A"})
    chat.reset(forget=["lines.0"])
    chat.reset({"order": "D", "lines.0.keep": False})
    assert not any("keep" in line for line in chat.state["lines"])


def test_an_exit_beside_the_choice_of_rows_gets_their_items(scenario):
    chat = scenario(
        """
        exits: {human: ticket}
        fields:
          order: {enum: [A]}
          lines: {type: array, default_from: "{'A': [{'name': 'Hat'}]}[order]", fields: {name: {}}}
        steps:
          - ask: order
          - {each: lines, steps: [ask: lines]}
          - end: done
          - {id: ticket, http: POST https://shop.test/, with: [lines]}
          - end: handed_over
        """,
        ticket={},
    )
    chat.start()
    chat.say({"order": "A"}, exit="human")
    assert chat.inputs("ticket") == [{"lines": [{"name": "Hat"}]}]


SWAPS = """
    exits: {human: ticket}
    fields:
      order: {}
      rows: {type: array}
      note: {}
      lines:
        type: array
        default_from: rows
        fields: {name: {}, swap: {type: boolean, default: false}}
        check: {that: any(each.swap for each in lines), message: Choose an item.}
    steps:
      - ask: order
      - {id: read, http: POST https://shop.test/, with: [order], sets: [rows], pure: true, on: {404: unknown}}
      - ask: note
      - STEP
      - end: done
      - end: unknown
      - {id: ticket, http: POST https://shop.test/}
      - end: handed_over
"""


@pytest.mark.parametrize("step", ["{each: lines, steps: [ask: lines]}", "{end: shown, result: [lines]}"])
def test_a_lists_rule_holds_up_no_edge_or_exit_that_leads_past_it(scenario, step):
    chat = scenario(SWAPS.replace("STEP", step), read=[Failed.of_status(404), {"rows": ORDERS["A"]}], ticket={})
    assert chat.start({"order": "X"})["outcome"] == "unknown"
    for updates in ({}, {"order": "A"}, {"order": "A", "note": "Hi"}):
        assert chat.start(updates)["status"] == "interrupt"
        assert chat.say(exit="human")["outcome"] == "handed_over"


def test_forgetting_a_list_brings_its_rows_back(order):
    order.reset({"lines.1.name": "Shawl"}, forget=["lines.0"])
    assert asked(order.reset(forget=["lines"])) == ["lines.0.keep"]
    assert order.state["lines"] == ORDERS["A"]


def test_a_removal_outlasts_a_new_version_though_no_item_has_an_answer(scenario, tmp_path):
    chat = scenario(LINES, read={"rows": ORDERS["A"]})
    chat.start({"order": "A"})
    chat.reset(forget=["lines.0"])
    chat.deploy(write_flow(tmp_path / "new", LINES.replace("end: done", "end: sent")))
    chat.say()
    assert chat.state["lines"] == ORDERS["A"][1:]


def test_the_question_that_adds_to_an_inner_list_is_no_part_of_its_item(trips):
    assert [list(each) for each in trips.say({"agreed": True})["result"]["trips"]] == [["who", "legs", "cost"]] * 2
