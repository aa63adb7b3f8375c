"""A model points at words. Whatever else it does changes nothing."""

import json

import httpx
import pytest

from loopback import Loopback

ORDER = """
    flow: order
    title: Order a cake
    fields:
      flavour: {question: "Which flavour, {customer}?"}
      size: {enum: [small, large]}
      customer: {default: Kim}
      pin: {private: true}
      agreed: {type: boolean}
    steps: [{ask: [flavour, size]}, {ask: pin}, {confirm: agreed, show: [flavour, size]}, {end: ordered}]
"""
HOURS = """
    flow: hours
    title: Opening hours
    steps: [{end: told, text: From nine.}]
"""


def test_it_points_at_a_text_and_chooses_an_option_beside_its_words(talk, endpoint):
    endpoint.content = {"flavour": "with LEMON curd", "size": {"words": "huge", "option": "large"}}
    user = talk(ORDER, **endpoint.settings).start()
    assert user.changes("bake me a huge one with lemon curd") == {"flavour": "lemon curd", "size": "large"}
    assert {each["by"] for each in user.answer["understood"]} == {"model"}
    (request,) = endpoint.requests
    assert list(request["response_format"]["json_schema"]["schema"]["properties"]) == ["flavour", "size"]
    assert "Kim" not in json.dumps(request)


@pytest.mark.parametrize(
    ("said", "content"),
    [
        ("bake me whatever sells", {"flavour": "lemon", "size": {"words": "giant", "option": "large"}}),
        ("bake me whatever sells", {"flavour": "sell", "size": {"words": "", "option": "large"}}),
        ("bake me a huge one", {"size": {"words": "huge", "option": "gigantic"}, "customer": "huge", "agreed": True}),
        ("I really don't fancy lemon", {"flavour": "lemon"}),
        ("honestly lemon doesn't tempt me", {"flavour": "lemon"}),
        ("my sister adores lemon", {"flavour": "lemon"}),
        ("would lemon taste odd here?", {"flavour": "lemon"}),
        ("bake me a huge one", {"flavour": ["huge"], "size": "large"}),
    ],
)
def test_it_adds_nothing_that_the_user_did_not_state(talk, endpoint, said, content):
    endpoint.content = content
    assert talk(ORDER, **endpoint.settings).start().changes(said) == {}
    assert endpoint.requests


def test_it_cannot_agree(talk, endpoint):
    endpoint.content = {"agreed": {"words": "peachy", "option": "yes"}}
    user = talk(ORDER, **endpoint.settings).start(flavour="lemon", size="small", pin="1")
    user.say("sorry, I meant to say that this is peachy")
    assert endpoint.requests and user.outcome is None


def test_it_is_not_asked_for_what_was_read_or_while_a_private_field_is_asked(talk, endpoint):
    endpoint.content = {}
    user = talk(ORDER, HOURS, **endpoint.settings).start()
    assert user.changes("lemon, large") == {"flavour": "lemon", "size": "large"}
    user.say("the secret should really be swordfish or so")
    assert endpoint.requests == []


def test_it_may_choose_the_flow_in_the_one_request_of_a_message(talk, endpoint):
    endpoint.content = {"service": {"words": "drop by", "option": "hours"}}
    assert talk(ORDER, HOURS, **endpoint.settings).say("how early can I drop by?") == "From nine."
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    ("status", "body"),
    [(500, b"{}"), (200, b"<html>"), (200, b'{"choices": []}'), (200, b"[" * 100_000), (200, None)],
    ids=["error", "no JSON", "no choice", "endless", "slow"],
)
def test_the_turn_goes_on_without_a_model_that_fails(talk, endpoint, status, body):
    endpoint.status, endpoint.body = status, body
    user = talk(ORDER, **endpoint.settings, timeout=5 if body else 0.2).start()
    assert user.changes("bake a large one with lemon curd") == {"size": "large"}


def test_an_option_has_no_quote_or_line_break_which_strict_mode_refuses(talk, endpoint):
    endpoint.content = {"size": {"words": "huge", "option": "12\N{DOUBLE PRIME} round"}}
    user = talk(ORDER.replace("[small, large]", r"""['12" round', "cup\ncake"]"""), **endpoint.settings).start()
    assert user.changes("bake me a huge one") == {"size": '12" round'}
    assert "\\" not in json.dumps(endpoint.requests[0]["response_format"], ensure_ascii=False)


def test_a_model_that_refuses_a_token_limit_is_asked_without(talk, monkeypatch):
    def as_on_azure(request):
        if {"max_tokens", "temperature"} & json.loads(request.content).keys():
            return httpx.Response(400, json={"error": {"param": "max_tokens", "code": "unsupported_parameter"}})
        return httpx.Response(200, json={"choices": [{"message": {"content": '{"flavour": "lemon curd"}'}}]})

    with Loopback(as_on_azure) as server:
        user = talk(ORDER, model="stand-in", base_url=server.url).start()
        assert user.changes("bake me one with lemon curd") == {"flavour": "lemon curd"}


def test_a_model_that_reasons_past_the_token_limit_is_named_in_the_log(talk, endpoint, caplog):
    endpoint.body = b'{"choices": [{"finish_reason": "length", "message": {"content": ""}}]}'
    assert talk(ORDER, **endpoint.settings).start().changes("bake me one with lemon curd") == {}
    assert "ran out of tokens" in caplog.text


def test_openais_key_goes_to_no_other_endpoint(talk, endpoint, monkeypatch):
    endpoint.content = {}
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    monkeypatch.delenv("HEELWORK_MODEL_KEY", raising=False)
    user = talk(ORDER, **endpoint.settings).start()
    user.say("bake me whatever sells")
    monkeypatch.setenv("HEELWORK_MODEL_KEY", "for-this")
    user.say("bake me whatever sells")
    assert endpoint.keys == [None, "Bearer for-this"]
