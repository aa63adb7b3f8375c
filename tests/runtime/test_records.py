"""What a session costs in a store, and that a stored one still opens."""

import json
from pathlib import Path

import pytest

from heelwork.engine.effects import Failed
from heelwork.stores import Record
from scenario import DOG, PET, asked, rejected, shown, write_flow

FORMAT_1 = json.loads(Path(__file__).with_name("format_1").joinpath("order.json").read_text("utf-8"))
ORDER = """
    fields:
      item: {enum: [tea, coffee]}
      size: {type: integer, resets_with: [item]}
      price: {type: integer}
      ok: {type: boolean}
      receipt: {}
      paid: {type: boolean}
    steps:
      - ask: [item, size]
      - {id: price, http: "POST https://shop.example/price", with: [item, size], sets: [price], pure: true}
      - {confirm: ok, show: [item, size, price]}
      - {id: order, http: "POST https://shop.example/order", with: [item, size], sets: [receipt], once: true}
      - {wait: settled, sets: [paid], timeout: 3600}
      - {end: done, result: [receipt]}
"""


@pytest.fixture
def stored(scenario):
    """A conversation on a record as the first release wrote it. Those records are never regenerated."""

    def open_(record):
        chat = scenario(ORDER, price=Failed("must not run again"), order={"receipt": "R-1"})
        chat.id = record["id"]
        chat.run(chat.store.swap(f"session:{chat.id}", None, Record(bytes(12), json.dumps(record).encode()), 60))
        return chat

    return open_


def test_a_stored_summary_can_be_confirmed(stored):
    chat = stored(record := FORMAT_1["at the summary"])
    assert chat.say({"ok": True}, pauseId=record["pause"]["id"])["status"] == "waiting"
    assert [name for name, _, _ in chat.sent] == ["order"]


def test_a_stored_answer_still_resets_with_another(stored):
    assert asked(stored(FORMAT_1["at the summary"]).reset({"item": "coffee"})) == ["size"]


def test_a_stored_step_in_doubt_keeps_its_key_and_its_locks(stored):
    chat = stored(record := FORMAT_1["in doubt"])
    assert rejected(chat.reset({"size": 3})) == {"size": "locked"}
    assert chat.keys("order") == [record["pending"]["journal"]["order"]["key"]]


def test_a_stored_ending_keeps_its_state(stored):
    chat = stored(FORMAT_1["complete"])
    assert chat.say()["result"] == {"receipt": "R-1"}
    assert chat.state == {"item": "tea", "size": 2, "price": 300, "ok": True, "receipt": "R-1", "paid": True}


def test_a_later_format_is_refused_and_left_as_it_is(stored):
    chat = stored(record := FORMAT_1["at the summary"] | {"format": 3})
    assert chat.say({"ok": True})["code"] == "flow_failed"
    assert json.loads(chat.run(chat.store.load(f"session:{chat.id}")).data) == record


@pytest.fixture
def pet(scenario):
    return scenario(PET)


def size(chat):
    return len(chat.run(chat.store.load(f"session:{chat.id}")).data)


@pytest.mark.parametrize(("rounds", "most"), [(6, 4096), (100, 10_000)])
def test_a_finished_quote_is_small_however_often_it_was_corrected(pet, rounds, most):
    pet.start(DOG, intent="Insure a dog")
    for round in range(rounds):
        pet.reset({"petName": f"Bo {round}"})
        pet.say({"confirmed": True})
    assert pet.say({"pricingAction": "done"})["status"] == "complete"
    assert size(pet) <= most


def test_a_worker_whose_copy_is_out_of_date_sends_no_request_from_it(scenario):
    chat = scenario(ORDER, price={"price": 300})
    chat.start({"item": "tea"})
    first = chat.runtime
    chat.deploy(chat.flow)
    chat.say({"item": "coffee"})
    chat.runtime = first
    chat.say({"size": 2})
    assert chat.inputs("price") == [{"item": "coffee", "size": 2}]


@pytest.mark.parametrize("corrections", [0, 100])
def test_the_worker_that_served_the_last_turn_only_writes(pet, monkeypatch, corrections):
    pet.start(DOG)
    for round in range(corrections):
        pet.reset(
            {
                "petName": f"Bo {round}",
                "breed": ["Beagle", "Boxer"][round % 2],
                "municipality": f"Upper Uppsala {round}",
            }
        )
    assert size(pet) > 85 * corrections
    monkeypatch.setattr(pet.store, "load", None)
    pet.say({"confirmed": True}, pauseId=pet.reply["pauseId"])
    assert shown(pet.say({"pricingAction": "adjust", "copay": 0.15}, pauseId=pet.reply["pauseId"])) == "pricingAction"


def test_a_step_in_doubt_that_is_no_longer_once_is_sent_one_more_time(stored, tmp_path):
    chat = stored(FORMAT_1["in doubt"])
    chat.deploy(write_flow(tmp_path / "later", ORDER.replace(", once: true", "")))
    # A second attempt would fail, so that a loop ends.
    chat.stubs["order"] = [{"receipt": "R-1"}, Failed("was sent again")]
    assert chat.say()["status"] == "waiting"
