"""The three example flows with their example back ends, in process and over loopback."""

import json
import re
from contextlib import ExitStack

import pytest

from docs import bash, blocks, quoted_output
from heelwork.backends.examples import Examples
from heelwork.flow import bundled
from loopback import Loopback
from scenario import asked, rejected, write_flow
from servers import Serving, heelwork

BACK_ENDS = {
    "car_insurance_quote": ("registry", "insurer"),
    "clinic_booking": ("clinic",),
    "order_refund": ("shop", "payments"),
}
ANN = {"name": "Ann", "birthDate": "1980-04-02", "claims": 0}
CAR = {"plate": "ABC123", "drivers": [ANN], "anotherDriver": False, "cover": "full", "addOns": []}
VISIT = {"visit": "check_up", "day": "2026-06-02", "slot": "09:00 with Dr Alder", "patientName": "Ann"}
VISIT |= {"phone": "+44 7700 900123"}
CUSTOMER = {"customerId": "c-1001"}


@pytest.fixture(autouse=True)
def no_real_back_end(monkeypatch):
    for name in (name for names in BACK_ENDS.values() for name in names):
        monkeypatch.delenv(f"{name.upper()}_URL", raising=False)


@pytest.fixture
def over_loopback(scenario, monkeypatch):
    """Makes a conversation whose `servers` run the flow's example back ends."""
    with ExitStack() as stack:

        def make(flow):
            folder, examples, servers = bundled.FLOWS / flow, Examples(), {}
            for name in BACK_ENDS[flow]:
                servers[name] = stack.enter_context(Loopback(examples.find(folder, name)))
                monkeypatch.setenv(f"{name.upper()}_URL", servers[name].url)
            chat = scenario(folder)
            chat.servers = servers
            return chat

        yield make


@pytest.fixture(params=["in process", "over loopback"])
def example(request, scenario, over_loopback):
    return over_loopback if request.param == "over loopback" else lambda flow: scenario(bundled.FLOWS / flow)


def price(chat, **changes):
    return chat.start(CAR | changes, skip=[] if "discountCode" in changes else ["discountCode"])["data"]["price"]


def code_in(reply):
    return re.search(r"The code is ([0-9]{6})", reply["question"])[1]


def to_summary(chat):
    chat.say({"code": code_in(chat.start(VISIT, skip=["note"]))})
    return chat.id


@pytest.mark.parametrize("command", [("check", "--strict"), ("test", "--fail-under", 100)], ids=["check", "test"])
def test_the_examples_have_no_warning_and_their_dialogues_cover_every_branch(command):
    done = heelwork(*command, *(bundled.FLOWS / flow for flow in BACK_ENDS))
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_car_is_insured(example):
    chat = example("car_insurance_quote")
    assert price(chat, plate="abc-123") == 5600
    assert "Volvo V60" in chat.reply["text"]
    assert chat.say({"accepted": True})["outcome"] == "insured"


def test_every_answer_moves_the_price(scenario):
    chat = scenario(bundled.FLOWS / "car_insurance_quote")
    assert price(chat, cover="liability") == 2200
    assert price(chat, plate="EV2024") == 6720
    assert price(chat, addOns=["glass", "roadside"]) == 6300
    assert price(chat, drivers=[ANN, ANN | {"birthDate": "2001-05-28"}]) == 6100
    assert price(chat, drivers=[ANN, ANN | {"birthDate": "2001-05-29"}]) == 7780
    assert price(chat, discountCode="welcome10") == 5040


@pytest.mark.parametrize("plate, attempts, notice", [("NEW1", 1, "no car with"), ("DOWN1", 3, "not answering")])
def test_a_car_that_the_registry_does_not_give_is_asked_for(example, plate, attempts, notice):
    chat = example("car_insurance_quote")
    reply = chat.start({"plate": plate})
    assert (asked(reply), len(chat.sent)) == (["car.make", "car.model", "car.year"], attempts)
    assert notice in reply["notice"]


def test_the_insurer_refuses_an_unknown_code_and_two_high_risks(example):
    chat = example("car_insurance_quote")
    assert rejected(chat.start(CAR | {"discountCode": "FREE"})) == {"discountCode": "invalid"}
    risky = [ANN | {"claims": 3}] * 2
    assert chat.start(CAR | {"drivers": risky}, skip=["discountCode"])["outcome"] == "not_insurable"


def test_the_second_to_confirm_a_time_chooses_another(example):
    chat = example("clinic_booking")
    slower = to_summary(chat)
    to_summary(chat)
    assert chat.say({"confirmed": True})["outcome"] == "booked"
    chat.id = slower
    assert chat.say({"confirmed": True})["suggestions"] == [f"{at} with Dr Alder" for at in ("10:30", "13:00", "15:30")]
    chat.say({"slot": "13:00 with Dr Alder"})
    assert "June 2, 2026, 13:00 with Dr Alder" in chat.say({"confirmed": True})["text"]


def test_the_clinic_is_shut_at_the_weekend(example):
    assert asked(example("clinic_booking").start({"visit": "check_up", "day": "2026-06-06"})) == ["day"]


def test_only_the_latest_code_counts(example):
    chat = example("clinic_booking")
    first = code_in(chat.start(VISIT, skip=["note"]))
    second = code_in(chat.say(skip=["code"]))
    assert rejected(chat.say({"code": first})) == {"code": "invalid"}
    assert chat.say({"code": second})["field"] == "confirmed"


def test_an_order_is_refunded_once(example):
    chat = example("order_refund")
    assert chat.start(host=CUSTOMER)["fieldSchema"]["values"] == ["A-1042", "A-1077"]
    chat.say({"order": "A-1042", "reason": "damaged"})
    assert chat.say({"confirmed": True})["step"] == "refund_settled"
    chat.post("refund_settled", {"status": "paid"})
    assert "€14.50 is on its way" in chat.say()["text"]
    chat.start({"order": "A-1042", "reason": "damaged"}, host=CUSTOMER)
    assert chat.say({"confirmed": True})["outcome"] == "already_refunded"


def test_another_customer_cannot_name_that_order(example):
    chat = example("order_refund")
    assert chat.start({"order": "A-1042"}, host={"customerId": "c-2002"})["outcome"] == "nothing_to_refund"


@pytest.mark.parametrize(
    "flow, back_end, prepare, yes",
    [
        ("car_insurance_quote", "insurer", price, "accepted"),
        ("clinic_booking", "clinic", to_summary, "confirmed"),
        (
            "order_refund",
            "payments",
            lambda chat: chat.start({"order": "A-1042", "reason": "damaged"}, host=CUSTOMER),
            "confirmed",
        ),
    ],
)
def test_a_back_end_whose_answer_was_lost_gives_the_same_one_again(over_loopback, flow, back_end, prepare, yes):
    chat = over_loopback(flow)
    prepare(chat)
    server, answers = chat.servers[back_end], []
    real = server.answer

    async def losing_the_first(request):
        response = await real(request)
        answers.append((response.status_code, json.loads(response.content)))
        return response if len(answers) > 1 else None

    server.answer = losing_the_first
    assert chat.say({yes: True})["status"] in ("complete", "waiting")
    assert answers == [answers[0]] * 2


def test_the_manuals_refund_prints_what_it_says(tmp_path):
    keys, serve, *calls = blocks("docs/examples.md", "sh")
    made = bash(f"{keys}\ndeclare -p agent manager provider", tmp_path)
    arguments = re.match(r"heelwork serve (.*) --port", serve)[1].split()
    with Serving(*arguments, cwd=tmp_path) as server:
        printed = bash("\n".join([made, f"url={server.url}", *calls]), tmp_path)
    assert printed.splitlines() == quoted_output("".join(calls))


def test_the_manuals_back_ends_work(scenario, tmp_path):
    (flow,), (actions, example) = blocks("docs/backends.md", "yaml"), blocks("docs/backends.md", "python")
    (write_flow(tmp_path, flow, actions) / "example.py").write_text(example)
    chat = scenario(tmp_path)
    assert chat.start({"sku": "A-1", "count": 5})["context"] == "We sell these in boxes of 6."
    assert chat.say({"count": 6})["result"] == {"total": 1500}
    assert chat.reset({"sku": "B-2"})["outcome"] == "unknown_article"
