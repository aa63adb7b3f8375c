"""`from: host`: values that the model can neither give nor change."""

import pytest

from scenario import asked, rejected

FLOW = """
    fields:
      customer: {from: host, pattern: '^c-'}
      tier: {from: host, enum: [basic, gold], default: basic}
      topic: {}
    steps:
      - ask: topic
      - {id: file, http: "POST ${URL}", with: [customer, tier, topic]}
      - {end: done}
"""
HOST = {"customer": "c-1"}


@pytest.fixture
def chat(scenario):
    return scenario(FLOW, file={})


def test_a_step_gets_the_hosts_value_without_the_host_repeating_it(chat):
    chat.start(host=HOST | {"forAnotherFlow": 1})
    chat.say({"topic": "late"})
    assert chat.inputs("file") == [{"customer": "c-1", "tier": "basic", "topic": "late"}]


@pytest.mark.parametrize("host", [None, {}, {"customer": ""}, {"customer": "x"}, {"customer": ["c-1"]}])
def test_no_session_starts_without_a_fitting_value_from_the_host(chat, host):
    reply = chat.start({"customer": "c-1"}, host=host)
    assert reply["code"] == "invalid_call"
    assert "customer" in reply["error"]
    assert "sessionId" not in reply


@pytest.mark.parametrize("path, value", [("customer", "c-2"), ("tier", "gold")])
def test_the_model_cannot_give_one(chat, path, value):
    assert rejected(chat.start({path: value, "topic": "late"}, host=HOST)) == {path: "read_only"}
    assert chat.inputs("file") == [{"customer": "c-1", "tier": "basic", "topic": "late"}]


def test_the_model_can_neither_forget_nor_skip_one(chat):
    chat.start(host=HOST)
    assert rejected(chat.reset(forget=["customer"])) == {"customer": "read_only"}
    assert list(rejected(chat.say(skip=["customer"]))) == ["customer"]
    assert chat.state["customer"] == "c-1"


@pytest.mark.parametrize("other", [{"customer": "c-2"}, HOST | {"tier": "gold"}])
def test_it_is_fixed_for_the_session(chat, other):
    chat.start(host=HOST)
    assert chat.say({"topic": "late"}, host=other)["code"] == "forbidden"
    assert asked(chat.say(host=HOST)) == ["topic"]


def test_a_host_may_name_the_default_that_is_in_force(chat):
    chat.start(host=HOST)
    assert chat.say({"topic": "late"}, host=HOST | {"tier": "basic"})["status"] == "complete"


def test_a_start_is_not_replayed_to_another_customer(chat):
    chat.start(host=HOST, key="k")
    assert chat.start(host={"customer": "c-2"}, key="k")["code"] == "conflict"


def test_a_misspelled_field_does_not_point_at_one(chat):
    (refusal,) = chat.start({"custmer": "c-2"}, host=HOST)["rejected"]
    assert "customer" not in refusal["message"]


def test_a_version_that_needs_a_new_one_sends_nothing_without_it(scenario, tmp_path):
    chat = scenario(FLOW.replace("customer: {from: host, pattern: '^c-'}", "customer: {}"), file={})
    chat.start({"customer": "c-666"})
    chat.deploy(scenario(FLOW).flow.folder)
    chat.say({"topic": "late"})
    assert chat.inputs("file") == []


@pytest.mark.parametrize("other", [{}, {"tier": "gold"}, {"customer": "c-1"}, {"customer": "c-2", "tier": "gold"}])
def test_a_later_call_a_reading_and_an_erasure_need_all_the_same_values(chat, other):
    chat.start(host=(own := HOST | {"tier": "gold"}))
    replies = [
        chat.say(host=other),
        *(chat.run(ask(chat.id, host=other)) for ask in (chat.runtime.session, chat.runtime.erase)),
    ]
    assert [reply["code"] for reply in replies] == ["forbidden"] * 3
    assert chat.run(chat.runtime.erase(chat.id, host=own))["erased"]
