"""Two versions of a flow on one store, as during a rolling upgrade."""

from contextlib import AsyncExitStack

import pytest

from heelwork import Runtime, load_flows
from heelwork_api import create_app
from scenario import write_flow

OLD = """
flow: table
fields:
  name: {question: What is your name?}
  guests: {type: integer, question: For how many?}
  confirmed: {type: boolean}
  reference: {}
  note: {question: Anything else?}
steps:
  - ask: name
  - ask: guests
  - {confirm: confirmed, show: [name, guests]}
  - {id: book, call: book, with: {party: guests}, sets: [reference], once: true}
  - ask: note
  - {end: booked, result: [reference]}
"""
ACTIONS = """
def book(party, context):
    with open("sent", "a") as sent:
        print(context.key, file=sent)
    return f"T-{party}"
"""
RENAMED = OLD.replace("guests", "seats").replace("seats: {", "seats: {was: guests, ")
RENAMED = RENAMED.replace("id: book,", "id: reserve, was: book,")
TABLE, YES = {"name": "Kim", "guests": 2}, {"confirmed": True}


class Worker:
    def __init__(self, http):
        self.http = http

    async def start(self, updates):
        return (await self.http.call("table", "start", updates))["sessionId"]

    async def say(self, id, updates=None):
        return await self.http.call("table", "continue", updates, sessionId=id)

    async def state(self, id):
        return (await self.http.get(f"/v1/sessions/{id}")).json()["state"]


@pytest.fixture
async def beside(tmp_path, connect):
    """Makes a worker on the old version, and one on this."""
    async with AsyncExitStack() as stack:

        async def worker(name, text):
            runtime = Runtime(load_flows(write_flow(tmp_path / name, text, ACTIONS)), f"sqlite:///{tmp_path}/shared.db")
            return Worker(await connect(create_app(await stack.enter_async_context(runtime))))

        async def make(text):
            return await worker("old", OLD), await worker("new", text)

        yield make


@pytest.fixture
def sent(tmp_path):
    return lambda: len((tmp_path / "sent").read_text().split())


async def test_a_renamed_answer_is_read_and_corrected_by_both_versions(beside):
    old, new = await beside(RENAMED)
    id = await old.start({"guests": 2})
    assert await new.state(id) == {"seats": 2}
    await new.say(id, {"seats": 3})
    assert (await old.say(id, {"name": "Kim"}))["data"] == {"name": "Kim", "guests": 3}
    await old.say(id, {"guests": 4})
    assert await new.state(id) == {"name": "Kim", "seats": 4}


async def test_a_summary_and_a_booking_hold_across_a_rename_and_back(beside, sent):
    old, new = await beside(RENAMED)
    id = await old.start(TABLE)
    assert (await new.say(id, YES))["field"] == "note"
    assert (await old.say(id, {"note": "No"}))["result"] == {"reference": "T-2"}
    assert sent() == 1


async def test_a_version_that_lacks_a_field_leaves_its_answer_for_the_other(beside):
    added = OLD.replace("fields:", "fields:\n  room: {question: Where?}").replace("steps:", "steps:\n  - ask: room")
    old, new = await beside(added)
    id = await old.start({"name": "Kim"})
    assert (await new.say(id))["field"] == "room"
    await new.say(id, {"room": "A"})
    assert (await old.say(id, {"guests": 2}))["status"] == "widget"
    assert (await old.state(id), await new.state(id)) == (TABLE, TABLE | {"room": "A"})


async def test_reordered_questions_are_not_asked_again(beside):
    old, new = await beside(OLD.replace("ask: name\n  - ask: guests", "ask: guests\n  - ask: name"))
    id = await old.start({"name": "Kim"})
    assert (await new.say(id, {"guests": 2}))["data"] == TABLE


async def test_a_yes_does_not_cover_what_only_the_new_version_shows(beside, tmp_path):
    old, new = await beside(OLD.replace("show: [name, guests]", "show: {name: name, deposit: guests * 100}"))
    id = await old.start(TABLE)
    assert (await new.say(id, YES))["data"] == {"name": "Kim", "deposit": 200}
    assert not (tmp_path / "sent").exists()


async def test_a_booking_that_the_new_version_cannot_match_is_not_made_again(beside, sent):
    old, new = await beside(OLD.replace("id: book,", "id: reserve,"))
    id = await old.start(TABLE)
    await old.say(id, YES)
    assert (await new.say(id))["code"] == "flow_failed"
    assert (await old.say(id, {"note": "No"}))["outcome"] == "booked"
    assert ((await new.say(id))["outcome"], sent()) == ("booked", 1)
