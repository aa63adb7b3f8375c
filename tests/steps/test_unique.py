"""`unique`: a step that only one of a flow's sessions sends for the same values."""

import asyncio

import pytest

from heelwork import FlowError, Runtime, load_flows
from heelwork.authoring.check import check
from heelwork.engine.effects import Done, Failed, Refused
from scenario import asked, write_flow

CLAIM = """
    fields: {flight: {}, note: {default: "-"}}
    steps:
      - ask: flight
      - {id: pay, call: send, with: [note], once: true, unique: [flight]}
      - end: paid
"""
SEND = "def send(**_): pass"
T1 = {"flight": "T1"}


def test_values_are_used_up_for_a_year_and_stored_only_as_a_digest(scenario):
    talk = scenario(CLAIM, SEND)
    talk.start(T1)
    assert (talk.start(T1)["outcome"], talk.reply["text"]) == ("duplicate", "This has already been done.")
    assert talk.reset({"flight": "T2"})["outcome"] == "paid"
    talk.now += 364 * 86400
    assert talk.start(T1)["outcome"] == "duplicate"
    talk.now += 2 * 86400
    assert talk.start(T1)["outcome"] == "paid" and len(talk.sent) == 3

    async def stored():
        return [(key, (await talk.store.load(key)).data) async for key in talk.store.scan("unique:")]

    assert talk.run(stored()) and '"T1"' not in str(talk.run(stored()))


def test_a_duplicate_takes_its_own_edge_only(scenario):
    edges = "on: {failure: paid, duplicate: {goto: ask flight, forget: flight}}"
    talk = scenario(CLAIM.replace("[flight]}", f"[flight], {edges}}}"), SEND)
    talk.start(T1)
    assert asked(talk.start(T1)) == ["flight"] and talk.say({"flight": "T2"})["outcome"] == "paid"


@pytest.mark.parametrize("failure", [Failed.of_status(400), Refused("note", "No.")])
def test_a_definite_failure_frees_the_values(scenario, failure):
    talk = scenario(CLAIM, SEND, pay=[failure, {}])
    talk.start(T1)
    first = talk.id
    assert talk.start(T1)["outcome"] == "paid"
    talk.id = first
    assert talk.say()["outcome"] == "duplicate"


def test_a_run_in_doubt_keeps_the_values_whatever_later_attempts_say(scenario):
    talk = scenario(CLAIM, SEND, pay=[Failed("timed out"), Failed.of_status(400), {}])
    talk.start(T1)
    first = talk.id
    assert talk.say()["code"] == "backend_failed"
    assert talk.start(T1)["outcome"] == "duplicate"
    talk.id = first
    assert talk.say()["outcome"] == "paid" and len(set(talk.keys("pay"))) == 1


def test_two_steps_have_a_claim_each_and_a_renamed_step_keeps_its_own(scenario, tmp_path):
    both = CLAIM.replace("- end:", "- {id: tell, call: send, once: true, unique: flight}\n      - end:")
    talk = scenario(both, SEND)
    assert talk.start(T1)["outcome"] == "paid"
    talk.deploy(write_flow(tmp_path / "new", both.replace("id: pay", "id: refund"), SEND))
    assert talk.start(T1)["outcome"] == "duplicate" and len(talk.sent) == 2


@pytest.mark.parametrize("failing", [0, 1])
def test_of_sessions_that_race_on_several_workers_one_has_the_effect(tmp_path, store_url, failing):
    """Those that come second wait for the first's outcome, so its failure does not leave the values unserved."""
    flows, attempts = load_flows(write_flow(tmp_path / "flow", CLAIM, SEND)), []

    async def perform(effect):
        attempts.append(effect)
        await asyncio.sleep(0.02)
        return Failed.of_status(400) if len(attempts) <= failing else Done({})

    async def race():
        workers = [Runtime(flows, store_url, _perform=perform) for _ in range(2)]
        replies = await asyncio.gather(*(each.call("test", {"action": "start", **T1}) for each in workers * 4))
        for each in workers:
            await each.close()
        return sorted(reply.get("outcome", "error") for reply in replies)

    assert asyncio.run(race()) == ["duplicate"] * (7 - failing) + ["error"] * failing + ["paid"]
    assert len(attempts) == 1 + failing


@pytest.mark.parametrize(
    ("keys", "fault"), [("unique: a", "add `once: true`"), ("once: true, on: {duplicate: x}", "with `unique`")]
)
def test_unique_and_its_edge_need_each_other_and_once(tmp_path, keys, fault):
    with pytest.raises(FlowError, match=fault):
        load_flows(write_flow(tmp_path, f"fields: {{a: {{}}}}\nsteps: [{{call: send, {keys}}}, end: x]", SEND))


def test_one_instant_is_one_value_whatever_its_offset(scenario):
    talk = scenario(CLAIM.replace("flight: {}", "flight: {format: date-time}"), SEND)
    times = ("2027-03-05T10:00:00Z", "2027-03-05T11:00:00+01:00", "2027-03-05T11:00:00Z")
    assert [talk.start({"flight": each})["outcome"] for each in times] == ["paid", "duplicate", "paid"]


def test_check_warns_if_sessions_without_a_value_would_be_each_others_duplicates(scenario):
    warning = "all that 'pay' is `unique` by can be unset"
    assert warning in str(check(scenario(CLAIM.replace("flight: {}", "flight: {optional: true}"), SEND).flow))
    assert warning not in str(check(scenario(CLAIM, SEND).flow))
