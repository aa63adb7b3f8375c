"""The person's step, through two runtimes that share each kind of store."""

import asyncio
import json
import time

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from redis import Redis

from heelwork import FlowError, Runtime, load_flows
from heelwork.engine.timers import KEPT_FOR
from heelwork.service import attestations
from heelwork.service.indexes import ATTESTATIONS, inbox_name
from heelwork.stores import StoreUnavailable, open_store
from heelwork.stores.memory import MemoryStore
from redis_servers import RedisServer
from scenario import rejected, write_flow

FLOW = """
ttl: 1h
fields:
  amount: {type: integer}
  reason: {optional: true}
  pin: {private: true}
  slip: {type: object, required: [ledger], properties: {ledger: {type: string, maxLength: 5}}}
steps:
  - ask: amount
  - person: approval
    role: manager
    show: [amount, pin]
    deadline: 2h
  - person: audit
    when: amount > 5000
    role: auditor
    show: [amount]
    record: slip
  - call: pay
    with: [amount]
    needs: approval
  - end: paid
    result: [approval, slip]
"""
ACTIONS = "paid = []\ndef pay(amount):\n    paid.append(amount)\n"


class Office:
    def __init__(self, folder, stores):
        self.folder, self.stores, self.skew, self.key = folder, stores, 0, Ed25519PrivateKey.generate()
        self.deploy(FLOW)

    def deploy(self, text):
        (self.flow,) = load_flows(write_flow(self.folder, text, ACTIONS))
        self.paid = self.flow.step["pay"].function.__globals__["paid"]
        self.here, self.there = (
            Runtime([self.flow], store, signing_key=self.key, clock=lambda: time.time() + self.skew)
            for store in self.stores
        )

    async def send(self, action, case=None, **updates):
        call = {"action": action, "sessionId": case and case["sessionId"], "stateUpdates": updates}
        return await self.here.call("test", call)

    async def decide(self, case, outcome="done", role="manager", at=None, person="Ada", record=None):
        runtime = at or self.there
        return await runtime.decide(
            case["sessionId"], case["pauseId"], outcome, person=person, roles=[role], record=record
        )

    async def inbox(self, *roles):
        return (await self.there.inbox(roles or ["manager"]))["items"]

    async def attested(self, case=None):
        lines = [line async for line in attestations.filed(self.stores[0], case and case["sessionId"])]
        return [attestations.verify(line, [self.key.public_key()]) for line in lines]


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("people") / "redis") as server:
        yield server


@pytest.fixture(params=["memory", "sqlite", "redis"])
async def office(request, tmp_path):
    if request.param == "redis":
        url = request.getfixturevalue("redis").url
        with Redis.from_url(url) as client:
            client.flushall()
    else:
        url = f"sqlite:///{tmp_path}/sessions.db"
    office = Office(
        tmp_path / "flow", [MemoryStore()] * 2 if request.param == "memory" else [open_store(url), open_store(url)]
    )
    async with office.here, office.there:
        yield office


@pytest.mark.parametrize("outcome", ["done", "changed", "not_needed"])
async def test_nothing_is_sent_until_a_person_in_the_role_agrees(office, outcome):
    case = await office.send("start", amount=70)
    assert rejected(await office.send("continue", case, approval="done")) == {"approval": "read_only"}
    assert (await office.decide(case, role="auditor"))["code"] == "forbidden"
    assert (await office.decide(case, role="porter"))["code"] == "forbidden"
    assert (await office.decide(case, "maybe"))["code"] == "invalid_call"
    assert (office.paid, await office.attested(), await office.inbox("auditor")) == ([], [], [])
    assert await office.decide(case, outcome) == {
        "status": "complete",
        "outcome": "paid",
        "sessionId": case["sessionId"],
    }
    assert (await office.send("continue", case))["result"] == {"approval": outcome}
    assert (office.paid, await office.inbox()) == ([70], [])


async def test_a_decision_on_what_has_changed_is_a_conflict_even_if_it_changed_back(office):
    case = await office.send("start", amount=70)
    await office.send("reset", case, amount=700)
    assert (await office.decide(case))["code"] == "conflict"
    await office.send("reset", case, amount=70)
    assert (await office.decide(case))["code"] == "conflict"
    (item,) = await office.inbox()
    assert (await office.decide(item))["outcome"] == "paid"


async def test_a_decision_lapses_with_what_it_showed_and_with_nothing_else(office):
    case = await office.send("start", amount=6000)
    await office.decide(case)
    assert (await office.send("reset", case, reason="Damp"))["step"] == "audit"
    assert (await office.send("reset", case, amount=7000))["cleared"] == ["approval"]
    assert [(item["step"], item["data"]) for item in await office.inbox("manager", "auditor")] == [
        ("approval", {"amount": 7000})
    ]


async def test_a_held_case_stays_and_falls_overdue_from_when_it_began_to_wait(office):
    case = await office.send("start", amount=70)
    office.skew = 7100
    assert (await office.decide(case, "held"))["pauseId"] == case["pauseId"]
    assert [item["overdue"] for item in await office.inbox()] == [False]
    office.skew = 7300
    assert [item["overdue"] for item in await office.inbox()] == [True]
    assert (await office.decide(case))["outcome"] == "paid"
    assert [each["outcome"] for each in await office.attested()] == ["held", "done"]


async def test_a_refusal_is_final(office):
    case = await office.send("start", amount=70)
    assert (await office.decide(case, "refused"))["outcome"] == "refused"
    again = await office.send("reset", case, amount=7)
    assert (again["outcome"], rejected(again)) == ("refused", {"amount": "locked"})
    assert ((await office.decide(case))["code"], office.paid, await office.inbox()) == ("conflict", [], [])


def test_a_refusal_may_send_a_draft_back(scenario):
    talk = scenario(
        FLOW.replace("- ask: amount", "- {id: draft, ask: amount}").replace(
            "deadline: 2h", "on: {refused: {goto: draft, forget: amount}}"
        ),
        ACTIONS,
    )
    talk.start({"amount": 70})
    talk.decide("refused", "manager")
    assert talk.current["field"] == "amount"
    assert talk.say({"amount": 70})["step"] == "approval"
    assert talk.decide("done", "manager")["outcome"] == "paid"


async def test_a_record_must_fit_its_schema(office):
    case = await office.send("start", amount=6000)
    assert "takes no record" in (await office.decide(case, record={"ledger": "A"}))["error"]
    audit = await office.decide(case)
    assert (await office.inbox("auditor"))[0]["recordSchema"]["required"] == ["ledger"]
    for record in (None, {}, {"ledger": "confidential"}, "confidential"):
        refusal = await office.decide(audit, role="auditor", record=record)
        assert (refusal["code"], "confidential" in refusal["error"]) == ("invalid_call", False)
    assert len(await office.attested()) == 1
    await office.decide(audit, role="auditor", record={"ledger": "A"})
    assert (await office.send("continue", audit))["result"]["slip"] == {"ledger": "A"}


@pytest.mark.parametrize("outcomes", [("done", "refused"), ("refused", "done"), ("done", "changed")])
async def test_of_two_people_at_once_one_decides(office, outcomes):
    for head_start in range(12):
        case = await office.send("start", amount=head_start)

        async def late(case=case, turns=head_start):
            for _ in range(turns):
                await asyncio.sleep(0)
            return await office.decide(case, outcomes[1], person="Bo")

        replies = await asyncio.gather(office.decide(case, outcomes[0], at=office.here), late())
        (winner,) = [index for index, reply in enumerate(replies) if reply["status"] == "complete"]
        assert replies[1 - winner]["code"] == "conflict"
        assert [(each["person"], each["outcome"]) for each in await office.attested(case)] == [
            (("Ada", "Bo")[winner], outcomes[winner])
        ]
        assert office.paid.count(head_start) == (outcomes[winner] != "refused")


async def test_a_correction_beside_a_decision_is_never_paid_unseen(office):
    for _ in range(10):
        case = await office.send("start", amount=70)
        await asyncio.gather(office.decide(case), office.send("reset", case, amount=4000))
    assert 4000 not in office.paid
    assert [item["data"] for item in await office.inbox()] == [{"amount": 4000}] * 10


async def test_a_waiting_session_outlives_the_usual_expiry(office):
    office.deploy(FLOW.replace("ttl: 1h", "ttl: 0.05"))
    idle, waiting = await office.send("start"), await office.send("start", amount=70)
    while (await office.there.session(idle["sessionId"])).get("code") != "unknown_session":  # noqa: ASYNC110
        await asyncio.sleep(0.03)
    await asyncio.sleep(0.1)
    assert [item["sessionId"] for item in await office.inbox()] == [waiting["sessionId"]]
    assert (await office.decide(waiting))["outcome"] == "paid"


def test_a_session_waits_for_a_month_past_its_deadline(scenario):
    talk = scenario(FLOW, ACTIONS)
    talk.start({"amount": 70})
    talk.now += 3600 + 7200 + KEPT_FOR - 1
    assert len(talk.run(talk.runtime.inbox(["manager"]))["items"]) == 1
    talk.now += 2
    assert talk.decide("done", "manager")["code"] == "unknown_session"


async def test_an_attestation_holds_no_answer_and_outlives_its_session(office):
    case = await office.send("start", amount=4321, pin="secret")
    other = await office.send("start", amount=1)
    item = next(each for each in await office.inbox() if each["sessionId"] == case["sessionId"])
    await office.decide(case)
    for each in (case, other):
        assert (await office.here.erase(each["sessionId"]))["erased"]
    (statement,) = await office.attested()
    assert statement == statement | {
        "person": "Ada",
        "role": "manager",
        "step": "approval",
        "version": office.flow.version,
    }
    assert statement["shown"] == attestations.shown_digest(case["sessionId"], item["data"])
    assert not {4321, "4321", "secret", case["sessionId"]} & set(statement.values())
    assert "secret" not in json.dumps(item)
    assert (await office.inbox(), await office.stores[0].page(inbox_name("manager"))) == ([], [])


async def test_the_inbox_reads_only_the_sessions_that_wait_for_its_roles_the_oldest_first(office, monkeypatch):
    cases = []
    for minutes in range(20, 0, -1):
        office.skew = minutes * 60
        await office.send("start")
        cases.append(await office.send("start", amount=1))
    loaded, load = [], office.stores[1].load
    monkeypatch.setattr(office.stores[1], "load", lambda key: loaded.append(key) or load(key))
    items = await office.inbox("manager", "auditor")
    assert [item["sessionId"] for item in items] == [case["sessionId"] for case in reversed(cases)]
    assert len(loaded) == 20


@pytest.mark.parametrize(
    ("old", "new", "role"),
    [("[amount, pin]", "[amount, reason]", "manager"), ("role: manager", "role: owner", "owner")],
)
async def test_a_new_version_of_the_step_loses_no_case(office, old, new, role):
    case = await office.send("start", amount=70, reason="Damp")
    office.deploy(FLOW.replace(old, new))
    assert (await office.decide(case, role=role))["code"] == "conflict"
    assert len(await office.inbox("manager")) == (role == "manager")
    (item,) = await office.inbox(role)
    assert (await office.decide(item, role=role))["outcome"] == "paid"


async def test_a_decision_cut_short_by_an_outage_is_attested_and_goes_on(office, monkeypatch):
    async def fail(*_):
        raise StoreUnavailable("down")

    case, add = await office.send("start", amount=6000), office.stores[1].add
    with monkeypatch.context() as patch:
        patch.setattr(office.stores[1], "add", lambda name, *rest: (fail if name == ATTESTATIONS else add)(name, *rest))
        assert (await office.decide(case))["code"] == "store_unavailable"
    assert await office.inbox() == []
    await office.here.tick()
    assert [each["outcome"] for each in await office.attested()] == ["done"]
    assert [item["step"] for item in await office.inbox("auditor")] == ["audit"]


async def test_a_session_that_cannot_be_read_hides_no_other(office):
    await office.send("start", amount=1)
    office.deploy("flow: other\n" + FLOW)
    case = await office.here.call("other", {"action": "start", "amount": 2})
    assert [item["sessionId"] for item in await office.inbox()] == [case["sessionId"]]


@pytest.mark.parametrize(
    "steps",
    [
        "[{end: paid, needs: ok}, {person: ok, role: a}, {end: x}]",
        "[{person: ok, role: a, when: n > 1}, {end: paid, needs: ok}]",
        "[{goto: paid, when: n > 1}, {person: ok, role: a}, {end: paid, needs: ok}]",
        "[{person: ok, role: a, on: {refused: paid}}, {end: paid, needs: ok}]",
    ],
)
def test_a_flow_with_a_way_round_a_needed_person_does_not_load(tmp_path, steps):
    with pytest.raises(FlowError, match="a path reaches this step without 'ok' agreeing"):
        load_flows(write_flow(tmp_path, f"fields: {{n: {{type: integer, default: 1}}}}\nsteps: {steps}"))
