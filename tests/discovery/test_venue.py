"""Imported flows against a venue: a JSON-RPC server on loopback, and the bundled example."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from discovery.records import GUEST, INN, MEAL, STAY, bistro, imported, inn, saved
from heelwork.standards.bookable.example import ExampleVenue
from loopback import Loopback
from scenario import asked, rejected, shown
from steps.shop import verdicts

BOOKING = {"plans": ["walking-holiday"], "visit": STAY, "unit": "garden", "guest": GUEST}
CHANGES = INN.parent.with_name("lapwing_inn_changes")


class Server(Loopback):
    """The example venue behind a socket. `script[method]` holds what to answer first: part of a response, or one."""

    def __init__(self):
        super().__init__(self.respond)
        self.venue, self.script, self.calls = ExampleVenue(INN), {}, []

    def respond(self, request):
        call = json.loads(request.content)
        self.calls.append(call)
        if not self.script.get(call["method"]):
            return httpx.Response(200, json=self.venue.respond(call))
        answer = self.script[call["method"]].pop(0)
        if isinstance(answer, dict):
            return httpx.Response(200, json={"jsonrpc": "2.0", "id": call["id"], **answer})
        return answer

    def params(self, method):
        return [call["params"] for call in self.calls if call["method"] == method]


@pytest.fixture
def server(monkeypatch):
    with Server() as running:
        monkeypatch.setenv("BOOKABLE_V_URL", running.url)
        yield running


@pytest.fixture
def talk(tmp_path, scenario, server):
    return scenario(imported(tmp_path, inn())[0])


def book(talk, **changes):
    assert shown(talk.start(BOOKING | changes)) == "confirmed"
    return talk.say({"confirmed": True})["result"]["reference"]


def free(scenario, visit=STAY):
    return scenario(INN.parent).start({"plans": ["none-of-these"], "visit": visit})["fieldSchema"]["values"]


def test_a_booking_is_one_json_rpc_call_with_what_was_confirmed(talk, server, monkeypatch):
    monkeypatch.setenv("BOOKABLE_V_TOKEN", "t0ken")
    reference = book(talk)
    assert talk.say({"confirmed": True})["result"]["reference"] == reference
    assert [call["method"] for call in server.calls] == ["assess-fit", "check-availability", "get-rates", "book"]
    call, headers = server.calls[-1], server.requests[-1].headers
    price = {"total": 220, "currency": "GBP", "terms": "Pay on the day. Cancelling is free."}
    assert call["params"] == STAY | price | {"unit": "garden", "guest": GUEST, "idempotencyKey": call["id"]}
    assert (call["jsonrpc"], headers["Idempotency-Key"], headers["Authorization"]) == (
        "2.0",
        call["id"],
        "Bearer t0ken",
    )


def test_a_table_is_booked_under_the_venues_own_method_names(tmp_path, scenario, server):
    methods = {"check-availability": "tables.free", "book": "tables.reserve"}
    server.script = {
        "tables.free": [{"result": {"units": [{"id": "t2"}, {"id": 9, "name": "Window"}]}}],
        "tables.reserve": [{"result": {"reference": 4711}, "error": None}],
    }
    talk = scenario(imported(tmp_path, bistro(), methods=methods)[0])
    assert talk.start({"plans": ["none-of-these"], "visit": MEAL})["suggestions"] == ["Terrace", "Window"]
    talk.say({"unit": "Window", "guest": GUEST})
    assert talk.say({"confirmed": True})["result"] == {"reference": "4711", "visit": MEAL, "unit": "9"}


def test_the_records_own_endpoint_is_never_called(tmp_path, scenario, server, monkeypatch):
    monkeypatch.delenv("BOOKABLE_V_URL")
    reply = scenario(imported(tmp_path, inn({"actions.endpoint": server.url}))[0]).start(BOOKING)
    assert reply["code"] == "backend_failed" and "BOOKABLE_V_URL" in reply["error"]
    assert server.requests == []


def test_a_redirect_is_not_followed(talk, server):
    server.script["assess-fit"] = [httpx.Response(307, headers={"Location": f"{server.url}/elsewhere"})] * 3
    assert talk.start(BOOKING)["code"] == "backend_failed" and set(server.targets) == {"/"}


@pytest.mark.parametrize(
    ("total", "currency", "minor"), [(19.99, "EUR", 1999), (9000, "JPY", 9000), ("1.5", "KWD", 1500)]
)
def test_a_rate_in_major_units_is_kept_in_minor_units(talk, server, total, currency, minor):
    server.script = {"get-rates": [{"result": {"total": total, "currency": currency}}]}
    server.script["book"] = [{"result": {"reference": "R"}}]
    book(talk)
    assert talk.reply["result"]["price"]["total"] == minor and server.params("book")[0]["total"] == float(total)


def test_a_room_that_goes_between_the_rate_and_the_yes_leads_back_to_the_choice(scenario):
    slow = scenario(INN.parent)
    assert shown(slow.start(BOOKING)) == "confirmed"
    book(scenario(INN.parent))
    reply = slow.say({"confirmed": True})
    assert reply["fieldSchema"]["values"] == ["loft", "mill"] and rejected(reply) == {"unit": "invalid"}
    assert "reference" not in slow.state and free(scenario) == ["loft", "mill"]
    assert "Total: £170" in slow.say({"unit": "loft"})["text"]
    assert slow.say({"confirmed": True})["outcome"] == "booked"


def test_a_price_that_moved_is_not_booked_until_it_has_been_seen(talk, server):
    server.script["get-rates"] = [{"result": {"total": 100, "currency": "GBP"}}]
    assert "Total: £100" in talk.start(BOOKING)["text"]
    assert "price has changed" in talk.say({"confirmed": True})["rejected"][0]["message"]
    assert "Total: £220" in talk.say({"unit": "garden"})["text"]


def test_when_nothing_is_free_the_dates_are_asked_again(scenario):
    book(scenario(INN.parent), unit="mill")
    reply = scenario(INN.parent).start({"plans": ["none-of-these"], "visit": STAY | {"guests": 4}})
    assert "visit.checkIn" in asked(reply) and "Nothing is free" in reply["rejected"][0]["message"]


@pytest.mark.parametrize(
    "answer",
    [
        None,
        httpx.Response(500, text="secret"),
        httpx.Response(200, text="secret"),
        httpx.Response(200, text=" " * 300_000),
        {"error": {"code": -32603, "message": "secret"}},
        {"result": {"secret": 1}},
        {"result": {"reference": "secret"}, "id": "another call's"},
    ],
    ids=["dropped", "500", "not-json", "huge", "internal-error", "no-reference", "wrong-id"],
)
def test_a_booking_in_doubt_stays_locked_and_is_sent_again_under_its_key(talk, server, answer):
    server.script["book"] = [answer]
    talk.start(BOOKING)
    reply = talk.say({"confirmed": True})
    assert reply["code"] == "backend_failed" and "secret" not in json.dumps(reply)
    assert rejected(talk.reset({"unit": "loft"})) == {"unit": "locked"}
    assert talk.say()["outcome"] == "booked"
    first, second = server.params("book")
    assert first == second


@pytest.mark.parametrize(
    "answer",
    [
        httpx.Response(401),
        {"error": {"code": -32601, "message": "secret"}},
        {"error": {"code": 7, "message": "secret"}},
    ],
    ids=["401", "no-such-method", "declined"],
)
def test_a_booking_that_certainly_failed_locks_nothing(talk, server, answer):
    server.script["book"] = [answer]
    talk.start(BOOKING)
    assert "secret" not in json.dumps(talk.say({"confirmed": True}))
    assert "Room: Hayloft" in talk.reset({"unit": "loft"})["text"]


def test_the_example_keeps_a_room_for_its_nights_and_no_longer(scenario):
    book(scenario(INN.parent))
    assert "garden" not in free(scenario, STAY | {"checkIn": "2026-06-09", "checkOut": "2026-06-12"})
    assert "garden" in free(scenario, STAY | {"checkIn": "2026-06-10", "checkOut": "2026-06-12"})


def test_the_example_gives_a_table_to_one_of_many_at_once_and_repeats_its_answer(tmp_path):
    file = saved(tmp_path, bistro())

    def reserve(key):
        params = MEAL | {"unit": "t2", "guest": GUEST, "idempotencyKey": key}
        return ExampleVenue(file).respond({"id": key, "method": "book", "params": params})

    with ThreadPoolExecutor(8) as pool:
        (winner,) = [response for response in pool.map(reserve, "abcdefgh") if "result" in response]
    assert reserve(winner["id"]) == winner
    assert b"robin" not in (tmp_path / "venue.db").read_bytes().lower()


def test_a_booking_is_moved_and_then_cancelled(scenario):
    booking = {"reference": book(scenario(INN.parent)).lower(), "email": "Robin@example.com"}
    longer, talk = STAY | {"checkOut": "2026-06-13"}, scenario(CHANGES)
    assert "Total: £572" in talk.start({"booking": booking, "change": "modify", "visit": longer})["text"]
    assert talk.say({"changeConfirmed": True})["outcome"] == "modified"
    assert "garden" not in free(scenario, longer | {"checkIn": "2026-06-12"})
    text = talk.start({"booking": booking, "change": "cancel"})["text"]
    assert all(each in text for each in ("Garden Room", "June 13, 2026", "Cancelling is free."))
    assert talk.say({"cancelConfirmed": True})["outcome"] == "cancelled"
    assert "garden" in free(scenario)


def test_a_party_too_large_for_its_room_is_told_so_and_keeps_its_dates(scenario):
    booking = {"reference": book(scenario(INN.parent)), "email": GUEST["email"]}
    reply = scenario(CHANGES).start({"booking": booking, "change": "modify", "visit": STAY | {"guests": 3}})
    assert asked(reply) == ["visit.guests"]
    assert "does not take that many guests" in reply["context"]


def test_a_booking_cannot_be_moved_onto_another(scenario):
    later = STAY | {"checkIn": "2026-06-15", "checkOut": "2026-06-16"}
    book(scenario(INN.parent), visit=later)
    booking = {"reference": book(scenario(INN.parent)), "email": GUEST["email"]}
    reply = scenario(CHANGES).start({"booking": booking, "change": "modify", "visit": later})
    assert "visit.checkIn" in asked(reply) and "garden" not in free(scenario)


@pytest.mark.parametrize(
    "change", [{"change": "cancel"}, {"change": "modify", "visit": STAY}], ids=["cancel", "modify"]
)
def test_a_wrong_email_address_and_a_wrong_reference_get_the_same_refusal(scenario, change):
    reference, refusals = book(scenario(INN.parent)), []
    for booking in ({"reference": reference, "email": "x@example.com"}, {"reference": "X", "email": GUEST["email"]}):
        talk = scenario(CHANGES)
        if talk.start({"booking": booking} | change)["status"] == "widget":
            talk.say({"cancelConfirmed": True})
        assert asked(talk.reply) == ["booking.reference", "booking.email"]
        refusals.append(talk.reply["rejected"])
    assert refusals[0] == refusals[1] and "garden" not in free(scenario)


@pytest.mark.parametrize("is_listening", [False, True], ids=["refused", "timed out in the handshake"])
def test_a_call_that_never_reached_the_venue_had_no_effect_and_is_worth_another(talk, monkeypatch, is_listening):
    talk.start(BOOKING)
    talk.flow.step["book"].timeout = 0.2
    failures = verdicts(talk)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if is_listening:
            deaf.listen()
        monkeypatch.setenv("BOOKABLE_V_URL", f"https://127.0.0.1:{deaf.getsockname()[1]}")
        talk.say({"confirmed": True})
    assert set(failures) == {(True, True)}
