"""`call` steps: whatever a function does, the server goes on."""

import asyncio
import contextvars
import threading
from concurrent.futures import wait

import pytest

from heelwork.backends import threads
from heelwork.flow.authored import NOT_ALLOWED
from scenario import asked, rejected
from steps.shop import verdicts

FLOW = """
    fields:
      item: {type: object, properties: {name: {}}}
      pin: {private: true}
      price: {type: integer}
    steps:
      - ask: item
      - {call: work, with: [item, pin], sets: [price]}
      - {end: done, result: [item, price]}
"""
HURRIED = FLOW.replace("sets:", "timeout: 0.25, once: true, sets:")
IMPORTS = "import asyncio, datetime, decimal, sys\nfrom heelwork import Refuse, Unavailable"
HAT = {"item": {"name": "hat"}}
START = {"action": "start", "stateUpdates": HAT}


def acting(scenario, body, kind="def", flow=FLOW, **names):
    """A conversation whose action has this body, and sees these names."""
    chat = scenario(flow, f"{IMPORTS}\n{kind} work(item, pin, context): {body}")
    chat.flow.step["work"].function.__globals__.update(names)
    return chat


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize("answer", ["{'price': 7, 'more': datetime.date.today()}", "7", "decimal.Decimal(7)"])
def test_a_function_returns_its_results_by_name_or_its_only_one_bare(scenario, kind, answer):
    assert acting(scenario, f"return {answer}", kind).start(HAT)["result"]["price"] == 7


def test_a_function_cannot_change_the_session_through_its_arguments(scenario):
    assert acting(scenario, "item.clear(); return 7").start(HAT)["result"] == HAT | {"price": 7}


def test_sync_functions_do_not_block_the_loop_or_each_other(scenario):
    chat = acting(scenario, "return meeting.wait(90)", meeting=threading.Barrier(20))

    async def together():
        return await asyncio.gather(*(chat.runtime.call("test", START) for _ in range(20)))

    assert sorted(reply["result"]["price"] for reply in chat.run(together())) == list(range(20))


def test_a_sync_function_sees_the_callers_context_variables(scenario):
    trace = contextvars.ContextVar("trace")
    trace.set(7)
    assert acting(scenario, "return trace.get()", trace=trace).start(HAT)["result"]["price"] == 7


def unhurried(chat):
    """For an attempt that is to succeed, however busy the machine is."""
    chat.flow.step["work"].timeout = 90
    return chat


@pytest.fixture
def release():
    event = threading.Event()
    yield event
    event.set()


def test_an_async_function_is_stopped_at_its_time_out_and_runs_again_under_the_same_key(scenario):
    body, keys = "keys.append(context.key); keys[1:] or await asyncio.sleep(90); return 7", []
    chat = acting(scenario, body, "async def", HURRIED, keys=keys)
    assert "timed out" in chat.start(HAT)["error"]
    assert unhurried(chat).say()["status"] == "complete"
    assert keys == [keys[0]] * 2


def test_attempts_wait_for_a_function_that_is_past_its_time_out_and_take_its_result(scenario, release):
    body, runs = "runs.append(item); release.wait(90); return 7", []
    chat = acting(scenario, body, flow=HURRIED.replace("once:", "retries: 1, once:"), release=release, runs=runs)
    assert "timed out" in chat.start(HAT)["error"]
    release.set()
    assert (unhurried(chat).say()["result"]["price"], len(runs)) == (7, 1)


def test_a_function_that_failed_after_its_time_out_runs_again(scenario, release):
    body, runs = "runs.append(item); release.wait(90); return 7 // (len(runs) - 1)", []
    chat = acting(scenario, body, flow=HURRIED, release=release, runs=runs)
    chat.start(HAT)
    release.set()
    wait(list(threads._overdue.values()), 90)
    assert unhurried(chat).say()["result"]["price"] == 7


def test_a_function_that_found_no_thread_is_not_in_doubt_and_never_runs(scenario, monkeypatch, release):
    monkeypatch.setattr(threads, "THREADS", 1)
    body, runs = "runs.append(item['name']); release.wait(90); return 7", []
    chat = acting(scenario, body, flow=HURRIED, release=release, runs=runs)
    failures = verdicts(chat)
    chat.start(HAT)
    assert "no free thread" in chat.start({"item": {"name": "cpa"}})["error"]
    release.set()
    assert unhurried(chat).start({"item": {"name": "cap"}})["status"] == "complete"
    assert (runs, failures) == (["hat", "cap"], [(False, True), (True, True)])


def test_a_slow_function_takes_no_thread_from_another(scenario, monkeypatch, release):
    monkeypatch.setattr(threads, "THREADS", 1)
    flow = """
        fields: {}
        steps:
          - {call: slow, timeout: 0.1, on: {failure: quick}}
          - {call: quick, timeout: 30}
          - end: done
    """
    chat = scenario(flow, "def slow(): release.wait(90)\ndef quick(): pass")
    chat.flow.step["slow"].function.__globals__["release"] = release
    assert chat.start()["status"] == "complete"


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize(
    "body",
    [
        "raise KeyError('hidden ' + pin)",
        "raise TimeoutError('hidden')",
        "sys.exit('hidden')",
        "next(iter([]))",
        "return (1 / 0 for _ in [1])",
        "raise asyncio.CancelledError",
    ],
)
def test_a_function_that_raises_fails_its_call_alone_and_is_logged(scenario, caplog, kind, body):
    chat = acting(scenario, body, kind)
    reply = chat.start(HAT | {"pin": "my-pin"})
    assert (reply["code"], chat.state) == ("flow_failed", HAT)
    assert "hidden" not in str(reply)
    assert 'actions.py", line 3' in caplog.text
    assert "my-pin" not in caplog.text


@pytest.mark.parametrize(
    "answer, reason",
    [
        ("None", "'price' is missing"),
        ("'cheap'", "'price' does not fit"),
        ("float('nan')", "'price' is not finite"),
        ("{'price': 7, 'more': 'a' * 300_000}", "too large"),
    ],
)
def test_an_unfit_result_fails_with_its_reason(scenario, answer, reason):
    assert reason in acting(scenario, f"return {answer}").start(HAT)["error"]


def test_a_refusal_fills_its_placeholders_once(scenario):
    reply = acting(scenario, "raise Refuse('item', 'No {what}.', what='{what} hats')").start(HAT)
    assert (asked(reply), reply["context"]) == (["item"], "No {what} hats.")


def test_a_result_that_is_not_json_is_logged_by_its_type(scenario, caplog):
    assert acting(scenario, "return object()").start(HAT)["code"] == "flow_failed"
    assert "<class 'object'>" in caplog.text


@pytest.mark.parametrize("definite, attempts, refusals", [(False, 2, {"item": "locked"}), (True, 1, {})])
def test_an_outage_is_retried_and_leaves_doubt_unless_it_is_definite(scenario, definite, attempts, refusals):
    flow = FLOW.replace("sets:", "once: true, retries: 1, sets:")
    chat = acting(scenario, f"raise Unavailable('found the shop shut', definite={definite})", flow=flow)
    reply = chat.start(HAT)
    assert (reply["code"], len(chat.sent)) == ("backend_failed", attempts)
    assert "found the shop shut" in reply["error"]
    assert rejected(chat.reset({"item": {"name": "cap"}})) == refusals


def test_an_outage_can_be_both_definite_and_worth_another_attempt(scenario):
    flow = FLOW.replace("sets:", "once: true, retries: 1, sets:")
    chat = acting(scenario, "raise Unavailable(definite=True, passing=True)", flow=flow)
    failures = verdicts(chat)
    chat.start(HAT)
    assert failures == [(True, True)] * 2


PIN = {"pin": "no 9731"}


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize(
    "arguments, message",
    [
        ("'That is no hat.'", "That is no hat."),
        ("{1: 'Not today.'}[1]", "Not today."),
        ("'No PIN ends in {end}.', end=pin[-2:]", "No PIN ends in •••."),
        ("f'No [PIN] ends in {pin[-2:]}, or {pin!r:>9}.'", "No [PIN] ends in •••, or •••."),
        ("'Wrong: ' + pin.upper()", NOT_ALLOWED),
        ("f'{pin}'", NOT_ALLOWED),
    ],
)
def test_a_function_that_was_given_a_private_value_refuses_only_in_its_authors_words(
    scenario, kind, arguments, message
):
    reply = acting(scenario, f"raise Refuse('item', {arguments})", kind).start(HAT | PIN)
    assert reply["rejected"][0]["message"] == message


@pytest.mark.parametrize(
    "reason, told", [("'found the shop shut'", "found the shop shut"), ("pin[3:]", "could not reach its back end")]
)
def test_a_function_that_was_given_a_private_value_fails_only_in_its_authors_words(scenario, caplog, reason, told):
    reply = acting(scenario, f"raise Unavailable({reason})").start(HAT | PIN)
    assert told in reply["error"]
    assert "9731" not in reply["error"] + caplog.text


@pytest.mark.parametrize("once", ["", "once: true, "])
@pytest.mark.parametrize("reason, told", [("is shut", "is shut."), ("is shut. ", "is shut."), ("is shut!", "is shut!")])
def test_a_reason_for_being_unavailable_ends_in_one_stop(scenario, once, reason, told):
    flow = f"steps: [{{{once}call: work, with: {{item: 1, pin: 2}}, retries: 0}}, end: done]"
    error = acting(scenario, f"raise Unavailable({reason!r})", flow=flow).start()["error"]
    assert error.partition(" It may have")[0] == f"Step 'work' {told}"


def test_a_traceback_keeps_its_frames_and_types_but_no_text_that_may_be_private(scenario, caplog):
    body = "\n try: int(pin.upper())\n except ValueError as error: raise ExceptionGroup(pin, [KeyError(pin)])"
    acting(scenario, body).start(HAT | PIN)
    for kept in ('actions.py", line 4', "ValueError: •••", "KeyError: •••", "ExceptionGroup: •••"):
        assert kept in caplog.text
    assert " 9731" not in caplog.text


def test_a_function_that_was_given_nothing_private_is_quoted_as_it_is(scenario, caplog):
    flow = FLOW.replace("[item, pin]", "[item]")
    chat = scenario(flow, "def work(item): raise ValueError('not a ' + item['name'])")
    chat.start(HAT | {"pin": "no"})
    assert "ValueError: not a hat" in caplog.text
