"""`on`: where a flow goes when a step does not succeed."""

import pytest

from heelwork.engine.effects import Failed, Refused
from scenario import asked, rejected, shown

PAY = """
    fields:
      card: {}
      ok: {}
    steps:
      - {id: pick, ask: card}
      - {confirm: ok, show: [card]}
      - id: pay
        http: POST ${URL}
        with: [card]
        once: true
        retries: 0
        on: {402: {goto: pick, forget: [card]}, 404: missing, 4xx: refused, 5xx: down, failure: broken}
      - end: paid
      - end: missing
      - end: refused
      - end: down
      - end: broken
"""
TIMED_OUT = Failed("timed out", passing=True)

CODE = """
    fields:
      phone: {}
      code: {pattern: '^[0-9]{4}$', attempts: 3, resets_with: [phone], private: true}
      name: {}
    steps:
      - ask: phone
      - {ask: code, on: {attempts: locked_out}}
      - {id: check, http: "POST ${URL}", with: [phone, code]}
      - ask: name
      - end: verified
      - end: locked_out
"""

APPROVAL = """
    fields:
      amount: {type: integer}
    steps:
      - {id: pick, ask: amount}
      - {person: approval, role: manager, show: [amount], on: {refused: declined}}
      - {id: pay, http: "POST ${URL}", with: [amount], once: true}
      - end: paid
      - end: declined
"""


def pay(scenario, *outcomes, flow=PAY):
    chat = scenario(flow, pay=list(outcomes))
    chat.start({"card": "visa"})
    chat.say({"ok": True})
    return chat


@pytest.mark.parametrize(
    "failure, outcome",
    [
        (Failed.of_status(404), "missing"),
        (Failed.of_status(400), "refused"),
        (Failed.of_status(503), "down"),
        (TIMED_OUT, "broken"),
    ],
)
def test_a_failure_takes_the_closest_edge(scenario, failure, outcome):
    assert pay(scenario, failure, flow=PAY.replace("once: true", "once: false")).reply["outcome"] == outcome


def test_an_edge_that_was_taken_is_remembered_until_the_inputs_change(scenario):
    chat = pay(scenario, Failed.of_status(404), {})
    assert chat.say()["outcome"] == "missing"
    assert shown(chat.reset({"card": "amex"})) == "ok"
    assert chat.say({"ok": True})["outcome"] == "paid"
    assert len(chat.sent) == 2


@pytest.mark.parametrize("doubt", [TIMED_OUT, *map(Failed.of_status, (302, 408, 500, 503))])
def test_a_once_step_in_doubt_takes_no_edge(scenario, doubt):
    chat = pay(scenario, doubt, {})
    assert chat.reply["code"] == "backend_failed"
    reply = chat.reset({"card": "amex"})
    assert (rejected(reply), reply["outcome"]) == ({"card": "locked"}, "paid")
    assert chat.sent[0] == chat.sent[1]


@pytest.mark.parametrize("retries", [0, 1])
@pytest.mark.parametrize("refusal", [Failed.of_status(402), Failed.of_status(404), Refused("card", "No.")])
def test_a_refusal_after_a_doubt_settles_nothing(scenario, refusal, retries):
    chat = pay(scenario, TIMED_OUT, refusal, flow=PAY.replace("retries: 0", f"retries: {retries}"))
    assert chat.say()["code"] == "backend_failed"
    assert rejected(chat.reset({"card": "amex"})) == {"card": "locked"}
    assert len(set(chat.keys("pay"))) == 1


def test_an_edge_back_needs_a_new_yes_and_a_new_key_even_for_the_same_answer(scenario):
    chat = pay(scenario, Failed.of_status(402), {})
    assert (asked(chat.reply), "card" in chat.reply["cleared"]) == (["card"], True)
    assert shown(chat.say({"card": "visa"})) == "ok"
    assert chat.say({"ok": True})["outcome"] == "paid"
    assert len(set(chat.keys("pay"))) == 2


@pytest.mark.parametrize("forget", ["ok", "ok, pay"])
def test_a_side_effect_in_doubt_keeps_its_key_round_an_edge_back(scenario, forget):
    flow = PAY.replace("once: true", "once: false").replace(
        "failure: broken", f"failure: {{goto: pick, forget: [{forget}]}}"
    )
    chat = pay(scenario, TIMED_OUT, {}, flow=flow)
    assert chat.say({"ok": True}, pauseId=chat.reply["pauseId"])["outcome"] == "paid"
    assert chat.sent[0] == chat.sent[1]


def test_an_action_that_raises_takes_the_failure_edge(scenario):
    flow = "steps: [{call: work, on: {failure: broken}}, {end: done}, {end: broken}]"
    assert scenario(flow, "def work(): raise OSError").start()["outcome"] == "broken"


@pytest.fixture
def code(scenario):
    chat = scenario(CODE, check=lambda phone, code: {} if code == "1234" else Refused("code", "Wrong."))
    chat.start({"phone": "1"})
    return chat


def test_the_last_attempt_may_succeed(code):
    assert rejected(code.say({"code": "0001"})) == rejected(code.say({"code": "x"})) == {"code": "invalid"}
    assert asked(code.say({"code": "1234"})) == ["name"]


def test_too_many_attempts_take_the_edge_and_lock_the_field(code):
    for guess in ("0001", "0002", "0003"):
        code.say({"code": guess})
    assert code.reply["outcome"] == "locked_out"
    reply = code.reset({"code": "1234"})
    assert (rejected(reply), reply["outcome"], len(code.sent)) == ({"code": "locked"}, "locked_out", 3)


@pytest.mark.parametrize("change", [{"forget": ["code"]}, {"forget": ["phone"]}, {"updates": {"phone": "2"}}])
def test_attempts_survive_a_reset(code, change):
    code.say({"code": "0001"})
    code.say({"code": "0002"})
    code.reset(**change)
    assert code.say({"phone": "1", "code": "0003"})["outcome"] == "locked_out"


def test_a_retried_call_is_one_attempt(code):
    for _ in range(4):
        assert asked(code.say({"code": "0001"})) == ["code"]
    assert len(code.sent) == 1


def test_an_outage_is_no_attempt(scenario):
    chat = scenario(CODE, check=[*[Failed.of_status(400)] * 4, {}])
    chat.start({"phone": "1", "code": "1234"})
    for _ in range(4):
        chat.say()
    assert asked(chat.reply) == ["name"]


def test_guesses_sent_as_corrections_count_too(code):
    code.say({"code": "1234"})
    for guess in range(10):
        code.reset({"phone": "2", "code": f"{guess:04}"})
    assert len(code.sent) <= 4


def test_attempts_stay_with_their_item(scenario):
    chat = scenario("""
        fields:
          cards: {type: array, fields: {name: {}, pin: {pattern: '^[0-9]$', attempts: 2}}}
        steps:
          - {each: cards, steps: [{ask: [cards.name, cards.pin], on: {attempts: locked_out}}]}
          - end: done
          - end: locked_out
    """)
    chat.start({"cards": [{"name": "a"}, {"name": "b", "pin": "x"}]})
    assert asked(chat.reset(forget=["cards.0"])) == ["cards.0.pin"]
    assert chat.say({"cards.0.pin": "y"})["outcome"] == "locked_out"


def test_a_persons_refusal_takes_its_edge(scenario):
    chat = scenario(APPROVAL, pay={})
    chat.start({"amount": 500})
    assert chat.decide("refused", "manager")["outcome"] == "declined"
    assert chat.reset({"amount": 400})["status"] == "waiting"
    assert chat.sent == []


def test_a_refusal_that_leads_back_asks_the_person_anew(scenario):
    chat = scenario(APPROVAL.replace("refused: declined", "refused: {goto: pick, forget: [amount], max: 1}"), pay={})
    chat.start({"amount": 500})
    chat.decide("refused", "manager")
    assert asked(chat.current) == ["amount"]
    assert chat.say({"amount": 500})["status"] == "waiting"
    assert chat.decide("refused", "manager")["outcome"] == "refused"


def test_a_right_guess_beside_a_wrong_one_is_no_way_round_the_limit(code):
    for guess in range(1230, 1240):
        code.say({"code": str(guess)}, forget=["code"])
    assert len(code.sent) == 3


def test_an_earlier_wrong_answer_sent_again_counts_again(code):
    for guess in ("0001", "0002", "0001"):
        code.say({"code": guess})
    assert code.reply["outcome"] == "locked_out"


def test_an_edge_back_from_too_many_attempts_renews_them_as_often_as_it_may(scenario):
    again = "attempts: {goto: ask phone, forget: [phone], max: 1}"
    chat = scenario(CODE.replace("attempts: locked_out", again), check=Refused("code", "Wrong."))
    chat.start()
    for guess in range(10):
        chat.send("reset", {"phone": "1", "code": f"{guess:04}"})
    assert len(chat.sent) == 6
    assert chat.reply["status"] != "interrupt", "a locked field must not be asked for ever"


def test_an_answer_past_an_edge_is_withdrawn_when_the_step_succeeds(scenario):
    chat = scenario(
        """
        fields: {plate: {}, make: {}, typed: {}}
        steps:
          - ask: plate
          - {id: look_up, http: "GET ${URL}/{plate}", sets: [make], pure: true, on: {404: by_hand}}
          - goto: done
          - {id: by_hand, ask: typed}
          - {end: done, result: [make, typed]}
        """,
        look_up=[Failed.of_status(404), {"make": "Kia"}],
    )
    assert asked(chat.start({"plate": "A"})) == ["typed"]
    assert chat.say({"typed": "Saab"})["result"] == {"typed": "Saab"}
    reply = chat.reset({"plate": "B"})
    assert (reply["result"], reply["cleared"]) == ({"make": "Kia"}, ["typed"])


def test_a_second_once_step_that_is_refused_leaves_the_first_locked(scenario):
    chat = scenario(
        """
        fields: {room: {}, card: {}}
        steps:
          - ask: room
          - {id: hold, http: "POST ${URL}", with: [room], once: true}
          - {id: pick, ask: card}
          - {id: pay, http: "POST ${URL}", with: [card], once: true, on: {402: {goto: pick, forget: [card]}}}
          - {end: done, result: [room, card]}
        """,
        hold={},
        pay=[Failed.of_status(402), {}],
    )
    assert asked(chat.start({"room": "1", "card": "visa"})) == ["card"]
    reply = chat.say({"room": "2", "card": "amex"})
    assert (rejected(reply), reply["result"]) == ({"room": "locked"}, {"room": "1", "card": "amex"})
    assert len(chat.inputs("hold")) == 1


def test_a_side_effect_that_took_a_refused_correction_is_sent_the_old_value_again(scenario):
    """The new number's code is sent, the check refuses the number, and the old number comes back."""
    chat = scenario(
        """
        fields: {phone: {}, name: {}}
        steps:
          - ask: phone
          - {id: send, http: "POST ${URL}", with: [phone]}
          - {id: vet, http: "POST ${URL}", with: [phone], pure: true}
          - ask: name
          - end: done
        """,
        send={},
        vet=[{}, Refused("phone", "No.")],
    )
    chat.start({"phone": "1"})
    assert rejected(chat.reset({"phone": "2"})) == {"phone": "invalid"}
    assert chat.inputs("send") == [{"phone": "1"}, {"phone": "2"}, {"phone": "1"}]


TOLD = PAY.replace("forget: [card]}", "forget: [card], text: '{card} was declined.'}").replace(
    "404: missing", "404: {goto: missing, text: No such card.}"
)


def test_an_edge_says_why_with_the_values_that_it_forgets_until_the_next_answer(scenario):
    chat = pay(scenario, Failed.of_status(402), flow=TOLD)
    assert chat.reply["notice"] == chat.say()["notice"] == "visa was declined."
    assert "notice" not in chat.say({"card": "amex"})


def test_an_edges_text_goes_with_the_ending_that_it_explains(scenario):
    chat = pay(scenario, Failed.of_status(404), {}, flow=TOLD)
    assert chat.reply["notice"] == "No such card."
    assert "notice" not in chat.reset({"card": "amex"})
    assert "notice" not in chat.say({"ok": True})


def test_an_edges_text_hides_private_values(scenario):
    chat = pay(scenario, Failed.of_status(402), flow=TOLD.replace("card: {}", "card: {private: true}"))
    assert "was declined" in chat.reply["notice"]
    assert "visa" not in str(chat.reply)


def test_a_failure_that_leads_back_leaves_the_run_before_it_in_force(scenario):
    chat = scenario(
        """
        fields: {seat: {}, name: {}}
        steps:
          - {id: pick, ask: seat}
          - {id: hold, http: "POST ${URL}", with: [seat], on: {409: {goto: pick, forget: [seat]}}}
          - ask: name
          - end: done
        """,
        hold=[{}, Failed.of_status(409)],
    )
    chat.start({"seat": "1A"})
    chat.reset({"seat": "2B"})
    assert (asked(chat.say({"seat": "1A"})), len(chat.sent)) == (["name"], 2)
