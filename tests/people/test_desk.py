"""The inbox as a queue: its order, pages and searches, and what it says of each case. No browser is needed."""

import httpx
import pytest

from heelwork import Runtime, load_flows
from heelwork.flow.faults import FlowError
from heelwork.formats import inbox_view
from heelwork.service import worklist
from heelwork.service.indexes import inbox_name, references_name
from heelwork.stores.memory import MemoryStore
from heelwork_api import create_app
from scenario import NOW
from servers import add_key, bearer
from web.other_site import HERE

CASHIER, BOTH = ["cashier"], ["cashier", "manager"]


class Office(MemoryStore):
    def __init__(self):
        super().__init__(lambda: self.now)
        self.now, self.loads = NOW, 0
        self.runtime = Runtime(load_flows(HERE / "flows"), self, clock=lambda: self.now)

    async def load(self, key):
        self.loads += 1
        return await super().load(key)

    async def ask(self, payee, amount=500, **more):
        self.now += 1
        return await self.runtime.call("payout", {"action": "start", "payee": payee, "amount": amount, **more})

    async def decide(self, case, outcome, person="Ada", **more):
        more = ({"record": {"outcome": "done"}} if outcome == "done" else {}) | more
        return await self.runtime.decide(
            case["sessionId"], case["pauseId"], outcome, person=person, roles=CASHIER, **more
        )

    async def names(self, roles=CASHIER, **query):
        """From every page."""
        page = await self.runtime.inbox(roles, **query)
        names = [next(iter(item["data"].values())) for item in page["items"]]
        return names + (await self.names(roles, **query | {"after": page["next"]}) if "next" in page else [])


@pytest.fixture
def office():
    return Office()


@pytest.mark.parametrize("limit", [None, 1, 2, 3])
async def test_pages_give_every_roles_cases_once_the_nearest_deadline_first(office, limit):
    await office.ask("Ann")
    await office.ask("Bo")
    await office.runtime.call("expense", {"action": "start", "purpose": "Lunch"})
    assert await office.names(BOTH, limit=limit) == ["Lunch", "Ann", "Bo"]
    office.now += 3601
    assert await office.names(BOTH, limit=limit, overdue=True) == ["Lunch"]
    assert await office.names(BOTH, limit=limit, flow="payout") == ["Ann", "Bo"]


async def test_a_page_or_a_reference_loads_only_its_own_cases_and_a_search_is_bounded(office, monkeypatch):
    monkeypatch.setattr(worklist, "MOST_READ", 12)
    last = [await office.ask(name) for name in ["Ann"] * 59 + ["Zoë Ollé"]][-1]
    for query, found, most in (
        ({}, 5, 6),
        ({"search": last["reference"].lower()}, 1, 1),
        ({"search": "nobody"}, 0, 18),
    ):
        office.loads = 0
        page = await office.runtime.inbox(CASHIER, limit=5, **query)
        assert (len(page["items"]), page["total"]) == (found, 60)
        assert office.loads <= most
    assert await office.names(limit=5, search="OLLE €5 zoe") == ["Zoë Ollé"]
    assert await office.names(limit=5, search="not for the cashier") == []


async def test_a_reference_is_found_without_reading_the_inbox_and_goes_with_its_case(office, monkeypatch):
    _, bo = await office.ask("Ann"), await office.ask("Bo")
    listed, page = [], office.page

    async def noting(*arguments):
        listed.extend(members := await page(*arguments))
        return members

    monkeypatch.setattr(office, "page", noting)
    assert (await office.names(search=bo["reference"]), len(listed)) == (["Bo"], 1)
    await office.decide(bo, "refused")
    assert await office.size(references_name("cashier")) == 1


async def test_a_case_that_was_ranked_by_age_takes_its_place_when_it_is_read(office):
    await office.ask("Ann")
    await office.ask("Bo")
    _, (_, bo) = await office.page(inbox_name("cashier"))
    await office.add(inbox_name("cashier"), bo, NOW)
    assert await office.names(limit=1) == ["Ann", "Bo"]


@pytest.mark.parametrize("said", [{"remark": "Ring her"}, {"record": {"outcome": "held", "remark": "Ring her"}}])
async def test_a_hold_marks_the_case_and_keeps_its_remark_from_the_caller(office, said):
    case, _ = await office.ask("Ann"), await office.ask("Bo")
    await office.decide(case, "held", **said)
    (item,) = (await office.runtime.inbox(CASHIER, held=True))["items"]
    assert (item["hold"]["person"], item["hold"]["remark"]) == ("Ada", "Ring her")
    told = repr([await office.runtime.session(case["sessionId"]), await office.runtime.history(case["sessionId"])])
    assert "Ring her" not in told and "Ada" not in told
    await office.runtime.call("payout", {"action": "reset", "sessionId": case["sessionId"], "amount": 7})
    assert await office.names(held=True) == []


async def test_only_an_offered_outcome_is_taken_and_a_second_decision_is_told_of_the_first(office):
    case = await office.ask("Ann")
    assert (await office.decide(case, "changed"))["error"] == "outcome must be one of done, held, refused."
    assert (await office.decide(case, "held", remark="x" * 1001))["code"] == "invalid_call"
    await office.decide(case, "refused")
    assert (await office.decide(case, "done", "Bob"))["error"] == "Ada has already decided this: refused."
    assert await inbox_view.fate(office.runtime, ["manager"], case["sessionId"], case["pauseId"]) == {}


@pytest.mark.parametrize(
    ("keys", "fault"),
    [("outcomes: {held: Wait}", "lets the flow go on"), ("outcomes: {done: Pay}, on: {refused: over}", "not offered")],
)
def test_outcomes_that_cannot_work_do_not_load(scenario, keys, fault):
    with pytest.raises(FlowError, match=fault):
        scenario(f"steps: [{{person: look, role: clerk, {keys}}}, {{end: over}}]")


async def test_a_case_shows_its_amount_and_its_history_with_no_value_that_the_step_does_not_show(office):
    case = await office.ask("Ann", motive="A secret")
    await office.decide(case, "held", remark="Too much")
    await office.runtime.call("payout", {"action": "reset", "sessionId": case["sessionId"], "payee": "Bo"})
    (item,) = (await inbox_view.page(office.runtime, CASHIER))["items"]
    view = item["view"]
    assert (view["figure"]["text"], [each["text"] for each in view["main"]]) == ("€5", ["Bo", "€1,000"])
    assert [part["name"] for part in view["inputs"][0]["parts"]] == ["remark"]
    assert [(each["by"], each.get("labels") or each["remark"]) for each in view["history"]] == [
        ("caller", ["Payee", "Amount"]),
        ("person", "Too much"),
        ("caller", ["Payee"]),
    ]
    assert not any(word in repr(item) for word in ("secret", "Motive", "Ann"))


async def test_the_routes_refuse_a_bad_query_an_old_sheet_and_another_flows_stuck_session(office, tmp_path):
    cashier, manager = (bearer(add_key(tmp_path / "keys.yaml", role, "person", role)) for role in BOTH)
    transport = httpx.ASGITransport(create_app(office.runtime, keys=tmp_path / "keys.yaml"))
    case = await office.ask("Closed", 11)
    id = case["sessionId"]
    async with httpx.AsyncClient(transport=transport, base_url="http://heelwork.test", headers=cashier) as client:
        for query in ("limit=0", "limit=101", "limit=x", "after=x", "after=nan+x", "held=maybe", "search=" + "x" * 201):
            assert (await client.get(f"/v1/inbox?{query}")).json()["code"] == "invalid_call", query
        assert (await client.post(f"/web/inbox/{id}/retry")).status_code == 409
        await office.decide(case, "done")
        assert (await client.get(f"/v1/sessions/{id}/sheets/a.csv?pauseId={case['pauseId']}")).status_code == 409
        assert (await client.get("/web/inbox", headers=manager)).json()["stuck"]["sessions"] == []
        assert (await client.post(f"/web/inbox/{id}/retry", headers=manager)).status_code == 403
        assert (await client.post(f"/web/inbox/{id}/retry")).json()["outcome"] == "paid"
