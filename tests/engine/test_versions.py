"""Nothing lost under a new version of a flow, even with old and new workers on one store."""

import re

import pytest

from heelwork import load_flows
from heelwork.engine.effects import Failed
from scenario import asked, rejected, shown, write_flow

OLD = """
    fields:
      item: {enum: [tea, coffee]}
      size: {resets_with: [item]}
      buyer: {fields: {name: {}}}
      price: {type: integer}
      ok: {}
      receipt: {}
      stars: {type: integer}
    steps:
      - ask: [item, size]
      - ask: buyer
      - {id: rate, http: "POST ${URL}", with: [item, size], sets: [price]}
      - {confirm: ok, show: [item, size, buyer, price]}
      - {id: pay, http: "POST ${URL}", with: [price, buyer], sets: [receipt], once: true, retries: 0}
      - ask: stars
      - {end: paid, result: [receipt, item]}
"""
ANSWERS = {"item": "tea", "size": "large", "buyer": {"name": "Ada"}}
PAID = {"receipt": "R1"}


def edited(old, new, text=OLD):
    assert old in text
    return text.replace(old, new)


def without(word, text=OLD):
    return "\n".join(line for line in text.splitlines() if word not in line)


def renamed(old, new, text=OLD, was=None):
    """Everywhere, with a `was` on the field's declaration or beside the step's id."""
    text = re.sub(rf"\b{old}\b", new, text)
    return re.sub(rf"\b({new}: {{|id: {new}, )", rf"\1was: {was or old}, ", text)


def with_question(before):
    return edited(before, f"- ask: extra\n      {before}", edited("ok: {}", "ok: {}\n      extra: {}"))


@pytest.fixture
def version(tmp_path):
    return lambda text: load_flows(write_flow(tmp_path / "version", text))[0]


@pytest.fixture
def chat(scenario):
    """Paused on the summary, under the old version. The back end answers to old and new names."""
    price, paid = {"price": 30, "cost": 30}, PAID | {"slip": "R1"}
    chat = scenario(OLD, rate=price, quote=price, pay=paid, charge=paid)
    assert shown(chat.start(ANSWERS)) == "ok"
    return chat


def ran(chat):
    return [name for name, _, _ in chat.sent]


def test_an_added_question_is_asked_even_above_the_pause(chat, version):
    chat.deploy(version(with_question("- ask: buyer")))
    assert asked(chat.say({"ok": True})) == ["extra"]
    assert shown(chat.say({"extra": "x"})) == "ok"
    assert ran(chat) == ["rate"]


def test_an_added_step_runs_and_the_others_do_not(chat, version):
    chat.deploy(version(edited("- ask: buyer", '- ask: buyer\n      - {id: quote, http: "POST ${URL}"}')))
    assert asked(chat.say({"ok": True})) == ["stars"]
    assert ran(chat) == ["rate", "quote", "pay"]


def test_a_session_goes_on_when_the_step_that_it_paused_at_is_removed(chat, version):
    assert asked(chat.start({"item": "tea", "size": "large"})) == ["buyer.name"]
    chat.deploy(version(without("ask: buyer")))
    assert shown(chat.say({"buyer.name": "Bo"})) == "ok"
    assert chat.state["buyer"] == {"name": "Bo"}


def test_a_removed_field_leaves_the_state_and_returns_with_a_rollback(chat, version):
    old = chat.flow
    chat.say({"stars": 4})
    chat.deploy(version(without("stars")))
    assert rejected(chat.say({"stars": 5, "buyer.name": "Bo"})) == {"stars": "unknown_field"}
    assert "stars" not in chat.state
    chat.deploy(old)
    assert chat.state["stars"] == 4


def test_reordered_fields_steps_and_inputs_change_nothing(chat, version):
    lines = edited("[item, size", "[size, item").splitlines()
    lines[2:9], lines[10:12] = lines[8:1:-1], lines[11:9:-1]
    chat.deploy(version("\n".join(lines)))
    assert list(chat.flow.fields)[-1] == "item"
    assert asked(chat.say({"ok": True})) == ["stars"]
    assert ran(chat) == ["rate", "pay"]


def test_an_answer_that_no_longer_fits_is_asked_again(chat, version):
    chat.deploy(version(edited("[tea, coffee]", "[cocoa, coffee]")))
    reply = chat.say()
    assert "item" in asked(reply)
    assert "item" in reply["cleared"]
    assert chat.state["buyer"] == {"name": "Ada"}


def test_a_step_with_other_inputs_runs_again_under_a_new_key(chat, version):
    chat.deploy(version(edited("with: [item, size]", "with: [item]")))
    chat.say()
    assert len(set(chat.keys("rate"))) == 2


def test_a_yes_to_the_old_summary_is_no_yes_to_one_that_shows_more(chat, version):
    chat.deploy(version(edited("show: [item, ", "show: [today, item, ")))
    assert shown(chat.say({"ok": True})) == "ok"
    assert ran(chat) == ["rate"]


def test_a_step_that_sets_one_more_field_does_not_run_again_for_it(scenario, version):
    flow = """
        fields: {price: {}, tax: {}, last: {}}
        steps: [{id: rate, http: "POST ${URL}", sets: [price]}, ask: last, {end: done, result: [price, tax]}]
    """
    chat = scenario(flow, rate={"price": "10", "tax": "2"})
    chat.start()
    chat.deploy(version(edited("sets: [price]", "sets: [price, tax]", flow)))
    assert chat.say({"last": "x"})["result"] == {"price": "10"}
    assert ran(chat) == ["rate"]


RENAMES = [("item", "drink"), ("size", "cup"), ("name", "called"), ("buyer", "customer"), ("price", "cost")]
RENAMES += [("ok", "agreed"), ("receipt", "slip"), ("rate", "quote"), ("pay", "charge")]


@pytest.mark.parametrize(("old", "new"), RENAMES)
def test_was_carries_answers_results_and_the_pause_over_a_rename(chat, version, old, new):
    pause = chat.reply["pauseId"]
    chat.deploy(version(renamed(old, new)))
    assert asked(chat.say({new if old == "ok" else "ok": True}, pauseId=pause)) == ["stars"]
    assert len(chat.sent) == 2


@pytest.mark.parametrize(("old", "new"), RENAMES)
def test_was_carries_a_sent_step_and_its_locks_over_a_rename(chat, version, old, new):
    chat.say({"ok": True})
    expected = repr(chat.state).replace(f"'{old}'", f"'{new}'")
    chat.deploy(version(renamed(old, new)))
    item = new if old == "item" else "item"
    assert rejected(chat.reset({item: "coffee"})) == {item: "locked"}
    assert repr(chat.state) == expected
    assert chat.say({"stars": 5})["outcome"] == "paid"
    assert len(chat.sent) == 2


def test_a_renamed_answer_still_resets_what_rests_on_it(chat, version):
    chat.deploy(version(renamed("item", "drink")))
    assert asked(chat.reset({"drink": "coffee"})) == ["size"]


@pytest.mark.parametrize("met_the_middle_one", [True, False])
def test_a_field_renamed_twice_keeps_its_answer(chat, version, met_the_middle_one):
    if met_the_middle_one:
        chat.deploy(version(renamed("item", "drink")))
        chat.say({"stars": 3})
    chat.deploy(version(renamed("item", "brew", was="drink" if met_the_middle_one else "[drink, item]")))
    assert chat.say({"ok": True, "stars": 5})["result"] == {"receipt": "R1", "brew": "tea"}
    assert ran(chat) == ["rate", "pay"]


def test_a_renamed_value_in_an_address_sends_nothing_again(scenario, version):
    flow = edited('{id: rate, http: "POST ${URL}"', '{id: rate, query: [size], http: "POST ${URL}/{item}"')
    chat = scenario(flow, rate={"price": 30})
    chat.start(ANSWERS)
    chat.deploy(version(renamed("size", "cup", renamed("item", "drink", flow))))
    assert shown(chat.say()) == "ok"
    assert ran(chat) == ["rate"]


def test_a_field_may_move_into_a_nested_one(chat, version):
    text = edited("{name: {}}", "{name: {}, size: {was: size}}", without("resets_with"))
    chat.deploy(version(text.replace(", size", ", buyer.size").replace("buyer.size: {", "size: {")))
    assert asked(chat.say({"ok": True})) == ["stars"]
    assert (chat.state["buyer"], ran(chat)) == ({"name": "Ada", "size": "large"}, ["rate", "pay"])


APPROVAL = """
    fields: {last: {}}
    steps: [{person: approval, role: manager}, ask: last, end: done]
"""


def test_was_on_a_persons_step_carries_the_decision(scenario, version):
    chat = scenario(APPROVAL)
    chat.start()
    chat.decide("done", "manager")
    chat.deploy(version(edited("person: approval", "person: review, was: approval", APPROVAL)))
    assert chat.say({"last": "x"})["outcome"] == "done"
    assert chat.state["review"] == "done"


def test_a_decision_that_a_new_version_cannot_find_is_no_refusal(scenario, version):
    chat = scenario(APPROVAL)
    chat.start()
    chat.decide("done", "manager")
    chat.deploy(version(edited("person: approval", "id: approval, person: review", APPROVAL)))
    assert chat.say()["status"] == "waiting"


def test_a_rename_does_not_renew_an_edges_max(scenario, version):
    flow = """
        fields: {code: {}}
        steps:
          - {id: enter, ask: code}
          - {id: again, goto: enter, when: code == 'new', forget: [code], max: 1}
          - end: done
    """
    chat = scenario(flow)
    assert asked(chat.start({"code": "new"})) == ["code"]
    chat.deploy(version(renamed("again", "resend", flow)))
    assert chat.say({"code": "new"})["status"] == "complete"


def test_a_was_that_comes_late_costs_a_newer_session_nothing(chat, version):
    chat.deploy(version(edited("item: {", "item: {was: article, ")))
    assert asked(chat.say({"ok": True})) == ["stars"]
    assert ran(chat) == ["rate", "pay"]


def test_a_rename_without_was_is_a_new_question(chat, version):
    chat.deploy(version(edited("name: {}", "called: {}")))
    assert asked(chat.say()) == ["buyer.called"]


def test_a_renamed_list_keeps_its_items_and_their_results(scenario, version):
    flow = """
        fields:
          pets: {type: array, fields: {name: {}, tag: {}}}
          ok: {}
        steps:
          - each: pets
            steps: [ask: pets.name, {id: mark, http: "POST ${URL}", with: [pets.name], sets: {pets.tag: tag}}]
          - {confirm: ok, show: [pets]}
          - {end: done, result: [pets]}
    """
    chat = scenario(flow, mark=[{"tag": "1"}, {"tag": "2"}, {"tag": "3"}])
    chat.start({"pets": [{"name": "Bo"}, {"name": "Cy"}]})
    chat.deploy(version(renamed("name", "called", renamed("pets", "dogs", flow))))
    assert chat.say({"ok": True})["result"] == {"dogs": [{"called": "Bo", "tag": "1"}, {"called": "Cy", "tag": "2"}]}


@pytest.mark.parametrize("first", ["old", "new"])
def test_old_and_new_workers_take_turns_with_one_session(chat, version, first):
    new = version(renamed("item", "drink", renamed("rate", "quote", renamed("pay", "charge"))))
    workers = [chat.flow, new] if first == "old" else [new, chat.flow]
    chat.sent.clear()
    chat.deploy(workers[0])
    chat.start({"item" if first == "old" else "drink": "tea"})
    turns = [({"size": "large"}, "buyer.name"), ({"buyer.name": "Ada"}, "ok"), (None, "ok"), (None, "ok")]
    for turn, (updates, pause) in enumerate([*turns, ({"ok": True}, "stars"), (None, "stars")], 1):
        chat.deploy(workers[turn % 2])
        assert chat.say(updates).get("field") == pause
    assert chat.say({"stars": 5})["result"] == {"receipt": "R1", "item" if first == "old" else "drink": "tea"}
    assert len(chat.sent) == 2


def test_an_old_worker_keeps_an_answer_that_only_the_new_one_knows(chat, version):
    old, new = chat.flow, version(with_question("- ask: buyer"))
    chat.deploy(new)
    chat.say({"extra": "x"})
    chat.deploy(old)
    chat.reset({"size": "small"})
    chat.deploy(new)
    assert (chat.state["extra"], chat.state["size"]) == ("x", "small")


def test_a_renamed_step_in_doubt_is_sent_again_under_its_key(chat, version):
    chat.stubs["pay"] = Failed.of_status(503)
    chat.say({"ok": True})
    chat.deploy(version(renamed("pay", "charge")))
    assert asked(chat.say()) == ["stars"]
    assert chat.keys("charge") == chat.keys("pay")


@pytest.mark.parametrize(
    "new",
    [
        pytest.param(with_question("- ask: buyer"), id="a new question"),
        pytest.param(edited("[tea, coffee]", "[cocoa, coffee]"), id="a new rule"),
        pytest.param(edited("with: [price, buyer]", "with: [price]"), id="other inputs"),
        pytest.param(edited("id: rate", "id: quote"), id="a new step"),
        pytest.param(edited("id: pay,", "id: pay, when: price > 99,"), id="a new condition"),
        pytest.param(edited("once: true", "once: false"), id="no longer once"),
    ],
)
def test_the_way_to_a_sent_once_step_is_never_judged_again(chat, version, new):
    chat.say({"ok": True})
    chat.deploy(version(new))
    assert chat.say({"stars": 5})["result"] == {"receipt": "R1", "item": "tea"}
    assert ran(chat) == ["rate", "pay"]


@pytest.mark.parametrize("outcome", [PAID, Failed.of_status(503)], ids=["done", "in doubt"])
def test_a_step_that_becomes_once_locks_what_it_was_sent_with(chat, version, outcome):
    chat.stubs["pay"] = [outcome, PAID]
    chat.deploy(version(edited("once: true", "once: false")))
    chat.say({"ok": True})
    chat.deploy(version(OLD))
    assert rejected(chat.reset({"buyer": {"name": "Bo"}})) == {"buyer.name": "locked"}
    assert len(set(chat.keys("pay"))) == 1


@pytest.mark.parametrize("outcome", [PAID, Failed.of_status(503)], ids=["done", "in doubt"])
@pytest.mark.parametrize("new", [edited("id: pay", "id: charge"), without("id: pay")], ids=["renamed", "removed"])
def test_a_sent_once_step_that_cannot_be_matched_fails_and_sends_no_other(chat, version, new, outcome):
    old, chat.stubs["pay"] = chat.flow, [outcome, PAID]
    chat.say({"ok": True})
    chat.deploy(version(new))
    assert chat.say()["code"] == chat.reset({"item": "coffee"})["code"] == "flow_failed"
    assert ran(chat) == ["rate", "pay"]
    chat.deploy(old)
    assert chat.say({"stars": 5})["result"] == {"receipt": "R1", "item": "tea"}


@pytest.mark.parametrize(
    "new",
    [
        pytest.param(with_question("- ask: stars"), id="a new question"),
        pytest.param(edited("stars: {type: integer", "stars: {type: integer, maximum: 3"), id="a new rule"),
        pytest.param(edited("id: pay", "id: charge"), id="an unmatched step"),
        pytest.param(edited("end: paid, result: [receipt, item]", "end: over"), id="another end"),
    ],
)
def test_a_completed_session_stays_completed(chat, version, new):
    done, state = chat.say({"ok": True, "stars": 5}), chat.state
    chat.deploy(version(new))
    assert chat.say() == chat.say({"stars": 5}) == chat.current == done
    assert (done["outcome"], chat.state, ran(chat)) == ("paid", state, ["rate", "pay"])


HOLD = """
    fields: {seat: {}, name: {}}
    steps: [ask: seat, {http: "POST ${URL}/holds", with: [seat]}, {person: ok, role: clerk}, ask: name, end: done]
"""


@pytest.mark.parametrize("new", [edited("/holds", "/v2/holds", HOLD), edited("{http:", "{id: hold, http:", HOLD)])
def test_a_side_effect_is_not_repeated_for_want_of_a_was_or_an_id(scenario, version, new):
    chat = scenario(HOLD, **{"POST ${URL}/holds": {}, "POST ${URL}/v2/holds": {}, "hold": {}})
    chat.start({"seat": "4C"})
    chat.deploy(version(new))
    assert (chat.decide("done", "clerk")["status"], len(chat.sent)) == ("interrupt", 1)
    chat.reset({"seat": "5D"})
    assert len(chat.sent) == 2


def test_a_step_that_is_added_beside_a_renamed_one_does_not_take_its_run(scenario, version):
    chat = scenario(HOLD, **{"POST ${URL}/holds": {}, "hold": {}, "log": {}})
    chat.start({"seat": "4C"})
    chat.deploy(version(edited("{http:", '{id: log, http: "POST ${URL}/log", with: [seat]}, {id: hold, http:', HOLD)))
    chat.say()
    assert ran(chat) == ["POST ${URL}/holds", "log"]


PRICED = """
    fields: {price: {type: integer}, vat: {type: integer}, ok: {}}
    steps: [{call: rate, sets: [price], pure: true}, {confirm: ok, show: [price, vat], text: No refunds.}, end: done]
"""
RATE = "def rate(): return {'price': 40, 'vat': 10}"


@pytest.mark.parametrize(
    "flow, code, data",
    [
        (PRICED, RATE.replace("40", "45"), {"price": 45}),
        (edited("sets: [price]", "sets: [price, vat]", PRICED), RATE, {"price": 40, "vat": 10}),
        (edited("No refunds.", "A fee of 50 applies.", PRICED), RATE, {"price": 40}),
    ],
    ids=["new code", "a new result", "a new text"],
)
def test_a_yes_does_not_count_for_what_a_new_version_shows_instead(scenario, tmp_path, flow, code, data):
    chat = scenario(PRICED, RATE)
    chat.start()
    chat.deploy(write_flow(tmp_path / "new", flow, code))
    assert (chat.say({"ok": True})["data"], rejected(chat.reply)) == (data, {"ok": "stale"})


def test_a_pure_step_does_not_run_again_for_a_change_elsewhere(scenario, tmp_path):
    chat = scenario(PRICED, RATE)
    chat.start()
    chat.deploy(write_flow(tmp_path / "new", edited("end: done", "end: finished", PRICED), RATE))
    assert (chat.say({"ok": True})["outcome"], ran(chat)) == ("finished", ["rate"])


PLAIN = "fields: {pets: {items: {}}, last: {}}\nsteps: [ask: pets, ask: last, {end: done, result: [pets]}]"
LISTED = """
    fields: {pets: {type: array, minItems: 1, maxItems: 3, fields: {name: {}}}, last: {}}
    steps: [{each: pets, steps: [ask: pets.name]}, ask: last, {end: done, result: [pets]}]
"""


@pytest.mark.parametrize(
    "old, answer, new, question",
    [(PLAIN, ["Bo"], LISTED, "pets.0.name"), (LISTED, [{"name": "Bo"}], PLAIN, "pets")],
)
def test_an_answer_whose_field_has_changed_its_shape_is_asked_again(scenario, version, old, answer, new, question):
    chat = scenario(old)
    chat.start({"pets": answer})
    chat.deploy(version(new))
    assert asked(chat.current) == asked(chat.say({"last": "x"})) == [question]


def test_a_list_that_has_become_too_long_keeps_its_items_until_the_user_chooses(scenario, version):
    chat = scenario(LISTED)
    chat.start({"pets": [{"name": "Bo"}, {"name": "Cy"}]})
    chat.deploy(version(edited("maxItems: 3", "maxItems: 1", LISTED)))
    assert (asked(chat.say({"last": "x"})), chat.reply["context"]) == (["pets"], "Give at most 1.")
    assert chat.reset(forget=["pets.0"])["result"] == {"pets": [{"name": "Cy"}]}


def test_a_step_that_is_added_further_on_does_not_take_a_removed_ones_run(scenario, version):
    hold = '{http: "POST ${URL}/holds", with: [seat]}, '
    chat = scenario(HOLD, **{"POST ${URL}/holds": {}, "pay": {}})
    chat.start({"seat": "4C", "name": "Ada"})
    pay = '{id: pay, http: "POST ${URL}/payments", with: [seat]}, end: done'
    chat.deploy(version(edited("end: done", pay, edited(hold, "", HOLD))))
    chat.decide("done", "clerk")
    assert ran(chat) == ["POST ${URL}/holds", "pay"]


SETTLED = """
    fields: {last: {}}
    steps: [{id: send, http: "POST ${URL}"}, {wait: settled, timeout: 1h}, ask: last, end: done]
"""


@pytest.mark.parametrize(
    "new",
    [edited("{wait:", "{id: hear, wait:", SETTLED), edited('{id: send, http: "POST ${URL}"}, ', "", SETTLED)],
    ids=["its wait gets an id", "its side effect goes"],
)
def test_an_event_outlives_a_new_version(scenario, version, new):
    chat = scenario(SETTLED, send={})
    chat.start()
    chat.post("settled")
    chat.deploy(version(new))
    assert chat.say({"last": "x"})["outcome"] == "done"


def test_a_number_does_not_become_the_length_of_a_list(scenario, version):
    chat = scenario(edited("{items: {}}", "{type: integer}", PLAIN))
    chat.start({"pets": 300})
    chat.deploy(version(LISTED))
    assert (asked(chat.say()), chat.state["pets"]) == (["pets.0.name"], [{}])
