from prometheus_client.parser import text_string_to_metric_families


async def samples(http, name, *labels):
    families = text_string_to_metric_families((await http.get("/metrics")).text)
    found = [sample for family in families for sample in family.samples if sample.name == f"heelwork_{name}"]
    return {" ".join(sample.labels[label] for label in labels): sample.value for sample in found}


async def test_turns_and_requests_are_counted(serve):
    http = await serve()
    id = (await http.call("booking", "start"))["sessionId"]
    await http.call("booking", "continue", {"name": "Faulty", "guests": 1, "pin": "424242"}, sessionId=id)
    await http.call("booking", "continue", {"confirmed": True}, sessionId=id)
    await http.call("booking", "continue")
    assert await samples(http, "request_seconds_count", "route", "status") == {
        "/v1/flows/{flow} 200": 2,
        "/v1/flows/{flow} 400": 1,
        "/v1/flows/{flow} 500": 1,
    }
    assert await samples(http, "turns_total", "status") == {"interrupt": 1, "widget": 1, "flow_failed": 1}


async def test_arrivals_less_departures_is_where_sessions_were_left(serve):
    http = await serve()
    table, yes = {"guests": 2, "pin": "424242"}, {"confirmed": True}
    talks = [
        [],
        [{"guests": 0}],
        [{"name": "A"}],
        [{"name": "B"}, table, yes, {}],
        [{"name": "Faulty"}, table, yes, {}],
    ]
    for talk in talks:
        id = (await http.call("booking", "start"))["sessionId"]
        for updates in talk:
            await http.call("booking", "continue", updates, sessionId=id)
    arrivals, departures = [await samples(http, f"step_{name}_total", "step") for name in ("arrivals", "departures")]
    assert arrivals == {"who": 5, "party": 3, "confirmed": 2, "book": 1, "booked": 1}
    assert departures == {"who": 3, "party": 2, "confirmed": 2}


async def test_a_lists_items_count_as_one_field_and_one_step(serve):
    http = await serve()
    await http.call("claim", "start", {"items": [{"worth": -1}, {"worth": -2}]})
    assert await samples(http, "refusals_total", "field", "code") == {"items.worth invalid": 2}
    assert await samples(http, "step_arrivals_total", "step") == {"item": 1}


async def test_no_label_is_a_callers_text(serve):
    http = await serve()
    id = (await http.call("booking", "start", {"zebra": 1, "pin": "zebra"}))["sessionId"]
    await http.call("zebra", "start")
    for method, path in (("GET", f"/v1/sessions/{id}"), ("GET", "/zebra"), ("ZEBRA", "/healthz")):
        await http.request(method, path)
    assert await samples(http, "refusals_total", "field", "code") == {"(other) unknown_field": 1, "pin invalid": 1}
    text = (await http.get("/metrics")).text
    assert "zebra" not in text.lower()
    assert id not in text
