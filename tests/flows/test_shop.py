"""The bundled shop: one customer moves among its flows. Each flow's own ways are in its dialogues."""

import asyncio

import pytest

from heelwork import Runtime, load_flows, tool_definition
from heelwork.authoring.catalogues import languages
from heelwork.authoring.check import check
from scenario import asked


@pytest.fixture(scope="module")
def shop():
    return {flow.id: flow for flow in load_flows("shop")}


def test_every_flow_is_short_sound_and_in_four_languages(shop):
    assert len(shop) == 7
    for flow in shop.values():
        assert len((flow.folder / "flow.yaml").read_text("utf-8").splitlines()) <= 80
        assert sorted(languages(flow)) == ["de", "fr", "sv"] and check(flow).warnings == []


def test_a_tool_has_no_field_that_only_a_sub_flows_own_exit_would_ask(shop):
    fields = tool_definition(shop["shop_return"])["inputSchema"]["properties"]["stateUpdates"]["properties"]
    assert list(fields["purchase"]["properties"]) == ["order", "account"] and "support" in fields


def test_a_customer_signs_in_once_for_all_flows_and_returns_an_order_once(shop, monkeypatch):
    monkeypatch.delenv("SHOP_DESK_URL", raising=False)

    async def visit(runtime):
        async def call(flow, action, updates, subject="ann", **more):
            arguments = {"action": action, "stateUpdates": updates, **more}
            return await runtime.call(f"shop_{flow}", arguments, subject=subject)

        await call("track_order", "start", {"account": {"email": "ann@example.com", "code": "246810"}})
        assert asked(await call("return", "start", {}, subject="bo")) == ["purchase.account.email"]
        parka = {"locale": "de", "purchase.order": "B-201", "reason": "damaged"}
        first, second = [await call("return", "start", parka) for _ in range(2)]
        assert first["notice"] == "Bestellung B-201 (Fjällgås Parka, M) ist zugestellt."
        ends = [
            await call("return", "continue", {"confirmed": True}, sessionId=it["sessionId"]) for it in (first, second)
        ]
        assert [end["outcome"] for end in ends] == ["return_booked", "returned_before"]
        assert (await call("track_order", "start", {"order": "B-201"}))["result"]["status"] == "closed"
        await runtime.close()

    asyncio.run(visit(Runtime(shop.values())))
