"""What happens while nobody calls."""

import asyncio
import json

import pytest

from heelwork import Runtime, load_flows
from heelwork.engine.effects import Done, Failed
from heelwork.engine.step import MAX_CALL_KEYS
from heelwork.flow.faults import FlowError
from heelwork.service import alarms, counts
from heelwork.stores import Record, StoreUnavailable
from heelwork.stores.base import PAGE
from scenario import NOW, write_flow

HOUR, DAY = 3600, 86400
DOWN, BROKEN = Failed("answered 503", 503, passing=True), Failed("answered 403", 403, definite=True)
BUSY = Failed("answered 429", 429, definite=True, passing=True)

SEAT = """
fields: {seat: {}, card: {private: true}}
steps:
  - ask: [seat, card]
  - {id: hold, http: "POST https://venue.example/hold", with: [seat], once: true, retries: 0}
  - {wait: paid, timeout: 15m, on: {timeout: release}}
  - {id: issue, http: "POST https://venue.example/issue", with: [seat, card], retries: 0}
  - end: sold
  - {id: release, http: "POST https://venue.example/release", with: [seat], retries: 0}
  - end: released
"""
CLAIM = """
fields: {amount: {type: integer}, fee: {type: integer}}
steps:
  - ask: amount
  - {id: price, http: "GET https://shop.example/", query: [amount], sets: [fee], pure: true, expires: 30m, retries: 0}
  - {person: ok, role: clerk, show: [amount, fee], deadline: 2d}
  - end: paid
  - {person: appeal, role: chief, show: [amount]}
  - end: escalated
"""
BOOKING = {"seat": "7A", "card": "4111-2222"}


class Crash(BaseException):
    pass


def crash(**_):
    raise Crash


@pytest.fixture
def watched(scenario):
    """A scenario that notes its events, and whose `later` ticks."""

    def make(flow, **stubs):
        talk = scenario(flow, **{"hold": {}, "issue": {}, "release": {}, "price": {"fee": 5}} | stubs)
        talk.events = []

        async def hear(event):
            talk.events.append(event)

        def later(seconds, times=1):
            for _ in range(times):
                talk.now += seconds
                talk.run(talk.runtime.tick())

        talk.runtime.listen(hear)
        talk.later, talk.heard = later, lambda: [each["type"].removeprefix("session.") for each in talk.events]
        talk.stuck = lambda: talk.run(talk.runtime.stuck())["sessions"]
        talk.inbox = lambda role: talk.run(talk.runtime.inbox([role]))["items"]
        talk.turns = lambda: talk.run(talk.runtime.history(talk.id))["turns"]
        return talk

    return make


def paid(watched, flow=SEAT, **stubs):
    talk = watched(flow, **stubs)
    talk.start(BOOKING)
    assert talk.post("paid")["received"]
    return talk


def test_a_time_out_takes_its_edge_on_time_and_its_caller_can_come_back_for_the_outcome(watched):
    talk = watched(SEAT)
    talk.start(BOOKING)
    talk.later(899)
    assert not talk.inputs("release")
    talk.later(1)
    assert (talk.inputs("release"), talk.heard()) == ([{"seat": "7A"}], ["completed"])
    talk.later(20 * DAY)
    assert talk.say()["outcome"] == "released"


def test_a_time_out_is_taken_however_long_the_workers_were_down(watched):
    talk = watched(SEAT)
    talk.start(BOOKING)
    talk.later(35 * DAY)
    assert (len(talk.inputs("release")), talk.heard()) == (1, ["completed"])


def test_a_wait_without_an_edge_is_stuck_until_its_event_comes(watched):
    talk = watched(SEAT.replace(", on: {timeout: release}", ""))
    talk.start(BOOKING)
    talk.later(HOUR, 3)
    assert (talk.heard(), [each["step"] for each in talk.stuck()]) == (["stuck"], ["paid"])
    talk.post("paid")
    assert (talk.current["outcome"], talk.stuck()) == ("sold", [])


def test_owed_work_is_tried_under_one_key_at_most_an_hour_apart_for_three_days(watched):
    talk = paid(watched, issue=DOWN)
    talk.later(HOUR, 71)
    assert (len(talk.keys("issue")), len(set(talk.keys("issue"))), talk.heard()) == (72, 1, [])
    talk.later(HOUR, 30)
    assert (len(talk.keys("issue")), talk.heard()) == (73, ["stuck"])
    assert [turn["by"] for turn in talk.turns()] == ["caller", "service", "timer", "timer"]


def test_a_worker_waits_as_long_as_the_back_end_asks(watched):
    talk = paid(watched, issue=[DOWN._replace(retry_after=600), {}])
    talk.later(599)
    assert len(talk.keys("issue")) == 1
    talk.later(1)
    assert talk.heard() == ["completed"]


@pytest.mark.parametrize(("failure", "more"), [(BROKEN, ""), (DOWN, ", recover: false")])
def test_only_a_caller_or_an_operator_sends_a_stuck_step_again(watched, failure, more):
    talk = paid(watched, SEAT.replace("[seat, card], retries: 0", f"[seat, card], retries: 0{more}"), issue=failure)
    talk.post("paid")
    talk.later(DAY, 29)
    assert (len(talk.keys("issue")), talk.heard()) == (1, ["stuck"])
    assert [(each["sessionId"], each["reason"]) for each in talk.stuck()] == [
        (talk.id, f"Step 'issue' {failure.reason}.")
    ]
    assert talk.say()["code"] == "backend_failed"
    talk.stubs["issue"] = {}
    assert talk.run(talk.runtime.retry(talk.id)) == {"status": "complete", "outcome": "sold", "sessionId": talk.id}
    talk.later(0)
    assert (len(talk.keys("issue")), talk.heard(), talk.stuck()) == (3, ["stuck", "completed"], [])
    assert talk.run(talk.runtime.retry(talk.id))["code"] == "conflict"


def test_a_stuck_session_goes_after_30_days_and_leaves_only_counts(watched):
    talk = paid(watched, issue=BROKEN)
    talk.later(15 * DAY, 2)
    assert (talk.heard(), talk.store._indexes.alive()) == (["stuck", "abandoned"], ["drop-off"])
    assert talk.run(talk.store.load(f"session:{talk.id}")) is None


def test_a_failure_that_nobody_relies_on_is_left_to_the_caller(watched):
    talk = watched(SEAT, hold=DOWN._replace(definite=True))
    talk.start(BOOKING)
    talk.later(HOUR, 25)
    assert (len(talk.keys("hold")), talk.heard(), talk.events[0]["data"]["step"]) == (1, ["abandoned"], "hold")


@pytest.mark.parametrize(("more", "sent", "heard"), [("", 2, []), (", recover: false", 1, ["stuck"])])
def test_a_lease_that_ran_out_is_sent_again_unless_the_step_forbids_it(watched, more, sent, heard):
    talk = watched(SEAT.replace("once: true", f"once: true{more}"), hold=[crash, {}])
    with pytest.raises(Crash):
        talk.start(BOOKING)
    talk.later(60)
    assert (len(talk.keys("hold")), len(set(talk.keys("hold"))), talk.heard()) == (sent, 1, heard)


def test_a_turn_that_died_between_two_steps_is_finished(watched):
    check = '  - {id: check, http: "GET https://venue.example/", pure: true}\n  - end: sold'
    talk = watched(SEAT.replace("  - end: sold", check), check=[crash, {}])
    talk.start(BOOKING)
    with pytest.raises(Crash):
        talk.post("paid")
    talk.later(60)
    assert (len(talk.keys("issue")), talk.heard()) == (1, ["completed"])


def test_a_deadline_is_announced_once_and_runs_no_step(watched):
    talk = watched(CLAIM)
    pause = talk.start({"amount": 1})["pauseId"]
    talk.later(DAY, 6)
    assert (talk.heard(), len(talk.keys("price"))) == (["waiting", "overdue"], 1)
    assert talk.decide("done", "clerk", pause)["outcome"] == "paid"


@pytest.mark.parametrize("has_ticked", [True, False])
def test_an_overdue_edge_moves_the_case_whether_or_not_anyone_has_looked(watched, has_ticked):
    talk = watched(CLAIM.replace("2d", "2d, on: {overdue: appeal}"))
    talk.start({"amount": 1})
    talk.later(2 * DAY, has_ticked)
    talk.now = NOW + 2 * DAY
    assert talk.decide("done", "clerk")["status"] == "error"
    talk.later(0)
    assert (len(talk.inbox("clerk")), len(talk.inbox("chief"))) == (0, 1)
    assert talk.heard() == ["waiting", "overdue", "waiting"]


def test_an_overdue_edge_needs_a_deadline(scenario):
    with pytest.raises(FlowError, match="add `deadline`"):
        scenario(CLAIM.replace("deadline: 2d", "on: {overdue: appeal}"))


def test_a_failed_look_up_leaves_the_case_in_the_inbox_as_it_was(watched):
    talk = watched(CLAIM, price=[{"fee": 5}, DOWN])
    talk.start({"amount": 1})
    before = talk.inbox("clerk")
    talk.later(HOUR)
    assert talk.say()["code"] == "backend_failed"
    talk.later(HOUR, 30)
    assert (talk.inbox("clerk"), len(talk.keys("price"))) == (before, 2)


@pytest.mark.parametrize("failure", [DOWN, BROKEN])
@pytest.mark.parametrize("flow", [CLAIM, CLAIM.replace("pure: true, ", "")], ids=["look-up", "side effect"])
def test_a_corrected_case_stays_in_the_inbox_but_cannot_be_decided_while_its_step_fails(watched, flow, failure):
    talk = watched(flow, price=[{"fee": 5}, failure])
    shown = talk.start({"amount": 1})["pauseId"]
    talk.reset({"amount": 2})
    talk.later(DAY, 4)
    [item] = talk.inbox("clerk")
    assert (item["data"], item["outcomes"], "unfinished step" in item["text"]) == ({"amount": 2}, [], True)
    assert item["pauseId"] != shown
    for pause in (shown, item["pauseId"]):
        assert "unfinished step" in talk.decide("done", "clerk", pause)["error"]
    talk.stubs["price"] = {"fee": 6}
    talk.run(talk.runtime.retry(talk.id))
    [item] = talk.inbox("clerk")
    assert item["data"] == {"amount": 2, "fee": 6}
    assert talk.decide("done", "clerk", item["pauseId"])["outcome"] == "paid"


def test_an_idempotency_key_is_applied_once_for_as_long_as_its_session_lives(watched):
    talk = watched(SEAT)
    talk.start()
    for number in range(MAX_CALL_KEYS + 2):
        talk.say({"seat": f"{number}A"}, key=f"key {number}")
    for _ in range(10):
        talk.later(DAY - 1)
        talk.say()
    for number in (0, 1, MAX_CALL_KEYS):
        talk.say({"seat": f"{number}A"}, key=f"key {number}")
        assert talk.state == {"seat": f"{MAX_CALL_KEYS + 1}A"}
    talk.say({"seat": "0A"}, key="a new key")
    assert talk.state == {"seat": "0A"}


def test_a_new_versions_shorter_time_out_holds_for_sessions_that_wait_already(watched, tmp_path):
    talk = watched(SEAT.replace("15m", "5d"))
    talk.start(BOOKING)
    talk.later(60)
    talk.deploy(write_flow(tmp_path / "next", SEAT))
    talk.later(900)
    assert talk.current["outcome"] == "released"


def test_a_session_is_abandoned_only_after_its_last_turn_and_is_gone_before_any_worker_looks(watched):
    talk = watched(SEAT)
    talk.start()
    talk.later(DAY - 1)
    talk.say({"seat": "7A"})
    talk.later(DAY - 1)
    assert talk.heard() == []
    talk.now += 1
    assert talk.say()["code"] == talk.run(talk.runtime.session(talk.id))["code"] == "unknown_session"
    talk.later(0)
    assert talk.heard() == ["abandoned"]


def test_events_outlast_their_receivers_outage_and_their_sessions_answers(watched):
    talk, heard = watched(CLAIM), []

    async def receiver(event):
        if talk.now < NOW + 3 * DAY:
            raise OSError
        heard.append(event)

    talk.runtime.listen(receiver)
    talk.start({"amount": 123456})
    talk.decide("done", "clerk")
    talk.later(HOUR, 48)
    assert b"123456" not in talk.run(talk.store.load(f"session:{talk.id}")).data
    talk.later(HOUR, 25)
    assert [(each["type"], each["timestamp"][:10]) for each in heard] == [
        ("session.waiting", "2026-05-28"),
        ("session.completed", "2026-05-28"),
    ]
    assert len({each["id"] for each in talk.events}) == 2


def test_an_event_names_its_subject_and_goes_when_the_subject_is_erased(watched):
    talk = watched(SEAT)
    id = talk.run(talk.runtime.call("test", {"action": "start"}, subject="ann"))["sessionId"]
    talk.later(DAY)
    assert talk.events[0]["data"] == {"flow": "test", "sessionId": id, "subject": "ann", "step": talk.flow.steps[0].id}
    id = talk.run(talk.runtime.call("test", {"action": "start"}, subject="ann"))["sessionId"]
    talk.now += DAY
    assert talk.run(talk.runtime.erase_subject(subject="ann"))["sessionIds"] == [id]
    assert talk.store._indexes.alive() == ["drop-off"]


def test_a_plain_turn_is_one_write_and_an_idle_tick_one_read(watched):
    talk, used = (
        watched(CLAIM.replace("amount: {", "note: {}, amount: {").replace("ask: amount", "ask: [note, amount]")),
        [],
    )
    talk.start()
    talk.later(1)
    for name in ("load", "swap", "add", "remove", "page", "tally"):
        method = getattr(talk.store, name)
        setattr(talk.store, name, lambda *given, name=name, method=method: used.append(name) or method(*given))
    talk.say({"note": "x"})
    talk.later(1)
    assert used == ["swap", "page"]


@pytest.mark.parametrize("data", [b"{", b'{"format": 1}', b'{"format": 1, "version": "", "journal": 5}'])
def test_a_damaged_record_holds_up_no_other_session(watched, caplog, data):
    talk = watched(SEAT)
    key = f"session:{talk.start(BOOKING)['sessionId']}"
    talk.run(talk.store.swap(key, talk.run(talk.store.load(key)).revision, Record(bytes(12), data), DAY))
    talk.start(BOOKING)
    talk.later(900)
    talk.later(1)
    assert (talk.heard(), caplog.text.count("put off")) == (["completed"], 1)


def test_an_entry_that_the_store_has_lost_is_made_again(watched):
    talk = watched(SEAT)
    talk.start(BOOKING)
    talk.store._indexes.drop(alarms.index("test"))
    talk.later(DAY)
    assert talk.heard() == ["completed"]


def test_a_write_that_was_never_made_leaves_no_entry_for_long(watched, monkeypatch):
    async def fail(*_):
        raise StoreUnavailable("down")

    talk = watched(SEAT)
    with monkeypatch.context() as patch:
        patch.setattr(talk.store, "swap", fail)
        talk.start()
    talk.later(DAY + 61)
    assert (talk.heard(), talk.store._indexes.alive()) == ([], [])


def test_a_history_says_who_did_what_and_holds_no_private_value(watched, tmp_path):
    talk = watched(SEAT + "keep_intent: false\n")
    talk.start({"seat": "7" * 100, "my secret": 1}, intent="a secret")
    talk.say(BOOKING)
    talk.post("paid")
    first, second, third = talk.turns()
    assert (first["values"], first["refused"][0]["code"]) == ({"seat": "7" * 80 + "…"}, "unknown_field")
    assert (sorted(second["taken"]), second["values"], second["status"]) == (
        ["card", "seat"],
        {"seat": "7A"},
        "waiting",
    )
    assert [third[key] for key in ("by", "action", "step")] == ["service", "paid", "sold"]
    assert third["ran"] == [{"step": "issue", "outcome": "done"}]
    assert "4111" not in json.dumps(talk.turns()) and "secret" not in json.dumps(talk.turns())
    talk.deploy(write_flow(tmp_path / "next", SEAT.replace("seat: {}", "seat: {private: true}")))
    assert "7A" not in json.dumps(talk.turns())


def test_a_session_counts_once_under_the_version_that_it_began_with(watched, tmp_path):
    flow = "fields: {a: {}, b: {}}\nsteps: [{id: first, ask: a}, {id: second, ask: b}, end: done]"
    talk = watched(flow)
    version = talk.flow.version
    talk.start({"a": "1", "b": "2"})
    talk.reset({"b": "3"})
    talk.start()
    talk.start()
    talk.deploy(write_flow(tmp_path / "next", flow + "\ntitle: New"))
    talk.say({"a": "1"})
    talk.later(DAY)
    expected = counts.DropOff(3, {"done": 1}, {"first": 1, "second": 1})
    assert talk.run(counts.drop_off(talk.store)) == {("test", version): expected}


async def test_workers_share_the_work_and_a_slow_back_end_holds_up_nobody(store_url, tmp_path):
    flows, now, released, heard = load_flows(write_flow(tmp_path / "seat", SEAT)), [NOW], [], []
    others_are_done = asyncio.Event()

    async def perform(effect):
        if effect.step.id == "release":
            if effect.inputs["seat"] == "0":
                await others_are_done.wait()
            released.append(effect.inputs["seat"])
        return Done({})

    async def hear(event):
        heard.append(event["id"])
        if len(heard) == 19:
            others_are_done.set()

    one, two = (Runtime(flows, store_url, clock=lambda: now[0], on_event=hear, _perform=perform) for _ in range(2))
    async with asyncio.timeout(30), one, two:
        for seat in range(20):
            await one.call("test", {"action": "start", "stateUpdates": BOOKING | {"seat": str(seat)}})
        now[0] += 900
        await others_are_done.wait()
        await asyncio.gather(one.tick(), two.tick())
        assert [each.completed for each in (await counts.drop_off(one.store)).values()] == [{"released": 20}]
    assert (len(released), released[-1], len(heard), len(set(heard))) == (20, "0", 20, 20)


async def test_a_whole_page_of_slow_sessions_does_not_hold_up_the_next(tmp_path):
    now, released, last_is_out = [NOW], [], asyncio.Event()

    async def perform(effect):
        if effect.step.id == "release":
            if effect.inputs["seat"] == str(PAGE):
                last_is_out.set()
            await last_is_out.wait()
            released.append(effect.inputs["seat"])
        return Done({})

    runtime = Runtime(load_flows(write_flow(tmp_path / "seat", SEAT)), clock=lambda: now[0], _perform=perform)
    for seat in range(PAGE + 1):
        await runtime.call("test", {"action": "start", "stateUpdates": BOOKING | {"seat": str(seat)}})
        now[0] += 1
    now[0] += 900
    async with asyncio.timeout(30):
        await runtime.tick()
    assert (released[0], len(released)) == (str(PAGE), PAGE + 1)


@pytest.mark.parametrize("call", [{"exit": "cancel"}, {"exit": "human"}, {"updates": {"seat": "8B"}}])
def test_a_time_out_that_no_worker_has_seen_comes_before_an_exit_or_a_correction(watched, call):
    talk = watched(SEAT.replace("once: true, ", "") + "exits: {human: sold}")
    talk.start(BOOKING)
    talk.now += HOUR
    assert talk.say(**call)["code"] == "completed"
    assert talk.inputs("release") == talk.inputs("hold") == [{"seat": "7A"}]


@pytest.mark.parametrize(("issue", "heard"), [(DOWN, ["stuck", "completed"]), (BUSY, ["completed"])])
def test_the_host_is_told_of_owed_work_that_an_exit_leaves_in_doubt(watched, issue, heard):
    talk = paid(watched, SEAT + "exits: {human: sold}", issue=issue)
    talk.say(exit="human")
    talk.later(HOUR)
    assert talk.heard() == heard and len(talk.inputs("issue")) == 1


@pytest.mark.parametrize("issue", [DOWN, BUSY, BROKEN])
def test_the_host_is_told_of_a_paid_order_that_a_plain_cancel_leaves_unfinished(watched, issue):
    talk = paid(watched, SEAT.replace("once: true, ", ""), issue=issue)
    assert talk.say(exit="cancel")["outcome"] == "cancelled"
    talk.later(HOUR)
    assert (talk.heard(), talk.events[0]["data"]["step"]) == (["stuck", "completed"], "issue")


def test_a_subject_that_asks_for_news_hears_the_outcome_and_is_not_told_to_start_again(watched):
    talk = watched(SEAT)

    def call(**arguments):
        return talk.run(talk.runtime.call("test", arguments, subject="ann"))

    call(action="start", stateUpdates=BOOKING)
    talk.later(HOUR)
    assert call(action="continue")["outcome"] == call(action="continue")["outcome"] == "released"
    assert call(action="continue", stateUpdates={"seat": "8B"})["code"] == "unknown_session"


def test_a_history_shows_an_answer_that_is_still_unread_as_it_came(watched):
    talk = watched("fields: {unit: {}, fee: {type: integer, currency: unit}}\nsteps: [ask: unit, ask: fee, end: done]")
    talk.start({"fee": "50.00"})
    assert talk.turns()[0]["values"] == {"fee": "50.00"}
