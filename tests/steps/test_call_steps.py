"""`call` steps: whatever a function does, the server goes on."""

import asyncio
import contextvars
import threading

import pytest

from scenario import asked, rejected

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
    chat = acting(scenario, "return meeting.wait(10)", meeting=threading.Barrier(20))

    async def together():
        return await asyncio.gather(*(chat.runtime.call("test", START) for _ in range(20)))

    assert sorted(reply["result"]["price"] for reply in chat.run(together())) == list(range(20))


def test_a_sync_function_sees_the_callers_context_variables(scenario):
    trace = contextvars.ContextVar("trace")
    trace.set(7)
    assert acting(scenario, "return trace.get()", trace=trace).start(HAT)["result"]["price"] == 7


@pytest.mark.parametrize("kind, hang", [("def", "release.wait(10)"), ("async def", "await asyncio.sleep(10)")])
def test_a_function_that_hangs_times_out_and_runs_again_under_the_same_key(scenario, kind, hang):
    release, keys = threading.Event(), []
    flow = FLOW.replace("sets:", "timeout: 0.5, sets:")
    body = f"keys.append(context.key); release.is_set() or {hang}; return 7"
    chat = acting(scenario, body, kind, flow, release=release, keys=keys)
    assert "timed out" in chat.start(HAT)["error"]
    release.set()
    assert chat.say()["status"] == "complete"
    assert keys == [keys[0]] * 2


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
