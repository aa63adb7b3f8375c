"""`heelwork test --mutate`, and how much of a flow the generated dialogues pin down."""

import re

TICKETS = """
    fields:
      count: {type: integer, minimum: 1, maximum: 20, question: How many?}
      seat: {enum: [1.10, box], default: box, resets_with: [count]}
      member: {type: boolean, question: Member?}
      price: {type: integer}
    steps:
      - ask: [count, member]
      - {call: price, with: [count], sets: [price], pure: true}
      - {end: group, when: count >= 10 or member, result: {total: price - 5}}
      - {end: single, result: [price, seat]}
"""
PRICES = "def price(count): return {'price': count * 96}"


def test_mutate_lists_by_line_the_changes_that_no_dialogue_notices(author):
    author.flow(TICKETS, PRICES)
    twelve = "dialogue: Twelve\nturns: [{start: {count: 12, member: false}, ends: group, result: {total: 1147}}]"
    status, output = author.test(twelve, "--mutate")
    assert status == 0
    assert "flow.yaml:9: not noticed: `count >= 10 or member` becomes `count > 10 or member`" in output
    assert "flow.yaml:2: not noticed: `maximum` becomes 21" in output
    assert "flow.yaml:3: not noticed: `enum` loses 1.10" in output
    assert "price - 5" not in output and "becomes `member`" not in output
    assert re.search(r"test: \d+% of changes noticed \(\d+ of \d+\)", output)


def test_a_dropped_step_is_told_from_the_others_on_its_line(author):
    author.flow("fields: {a: {}, b: {}}\nsteps: [ask: a, ask: b, end: done]")
    output = author.test("dialogue: d\nturns: [{start: {}, asks: a}]", "--mutate").output
    assert "not noticed: step 'ask b' is dropped" in output and "'ask a'" not in output


def test_fail_under_holds_for_the_changes_too(author):
    author.flow("fields: {n: {type: integer}}\nsteps: [ask: n, {end: many, when: n > 5}, end: few]")
    both = "dialogue: a\nturns: [{start: {n: 9}, ends: many}]\n---\ndialogue: b\nturns: [{start: {n: 1}, ends: few}]"
    assert author.test(both, "--fail-under", 100).status == 0
    assert author.test(both, "--fail-under", 100, "--mutate").status == 1


def test_generated_dialogues_notice_every_change_and_run_pure_functions(author):
    status, output = author.flow(TICKETS, PRICES).run("test", "flow", "--generate", "--mutate", "--fail-under", 100)
    assert status == 0, output
    assert "nothing to add" in author.run("test", "flow", "--generate").output
    status, output = author.flow(TICKETS, PRICES.replace("96", "120")).run("test", "flow")
    assert status == 1 and "state price" in output


def test_no_mutant_reaches_a_back_end(author):
    actions = "def send(n=None):\n    open('sent', 'a').write(f'{n} ')"
    author.flow("fields: {n: {type: integer}}\nsteps: [ask: n, {call: send, with: {n: n + 1}}, end: sent]", actions)
    output = author.test("dialogue: d\nreal: true\nturns: [{start: {n: 1}, inputs: {send: {n: 2}}}]", "--mutate").output
    assert "n + 1" not in output and "of changes noticed" in output
    assert (author.folder.parent / "sent").read_text() == "2 "


def test_generated_dialogues_pin_down_tables_totals_and_limits_on_rows(author):
    flow = """
        fields:
          tier: {enum: [plain, gold], question: Tier?}
          orders: {type: array, examples: [[{id: A, paid: 700, at: "2026-01-01T00:00:00Z"}]]}
          order: {choices: orders, question: Order?}
          chosen: {value: "[each for each in orders if each.id == order][0]"}
          fee: {value: "0 if now - chosen.at <= 48 * 3600 else {'plain': 90, 'gold': 30}[tier] + chosen.paid"}
          cards:
            type: array
            minItems: 1
            fields: {amount: {type: integer, question: Amount?}}
            check: {that: sum(each.amount for each in cards) == fee, message: "Pay {fee}."}
        steps:
          - {id: read, http: "GET ${URL}", sets: [orders], pure: true}
          - ask: [tier, order]
          - {each: cards, steps: [ask: cards]}
          - {end: paid, result: [cards]}
    """
    output = author.flow(flow).run("test", "flow", "--generate", "--mutate").output
    # Only one order has the chosen id, so the last such order is the first.
    assert re.findall("not noticed: .* becomes (.*)", output) == ["`[each for each in orders if each.id == order][-1]`"]


def test_a_change_to_a_long_table_is_shown_with_what_is_around_it(author):
    table = "{'a': 10, 'b': 20, 'c': 30, 'd': 40, 'e': 50, 'f': 60, 'g': 70}[kind]"
    author.flow(f'fields: {{kind: {{default: a}}, fee: {{value: "{table}"}}}}\nsteps: [end: done]')
    output = author.test("dialogue: d\nturns: [{start: {}, state: {fee: 10}}]", "--mutate").output
    assert (
        "`… 20, 'c': 30, 'd': 40, 'e': 50, 'f': 60, …` becomes `… 20, 'c': 30, 'd': 41, 'e': 50, 'f': 60, …`" in output
    )
