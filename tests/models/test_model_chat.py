import sys

import pytest

from heelwork import tool_definition
from heelwork_api.cli.terminal.model import MAX_ROUNDS
from models.endpoint import SESSION, Raw
from models.samples import DOG, PET
from scenario import rejected, shown


def says(updates):
    return PET, {"action": "continue", "sessionId": SESSION, "stateUpdates": updates}


@pytest.fixture
def talk(command, endpoint):
    def run(script, *lines):
        endpoint.script = script
        return command("chat", PET, "--model", "scripted", "--base-url", f"{endpoint.url}/v1", lines=lines)

    return run


def test_a_model_drives_a_quote_and_each_call_and_the_totals_are_shown(talk, endpoint, pet):
    start = (PET, {"action": "start", "stateUpdates": DOG})
    script = [[start], "Right?", [says({"confirmed": True})], "A price.", [says({"pricingAction": "done"})], "Done!"]
    run = talk(script, "Insure Sixten", "", "yes", "fine")
    assert endpoint.tool_results()[-1]["outcome"] == "quoted"
    assert endpoint.requests[0]["tools"] == [tool_definition(pet, "openai")]
    assert run.out.count(f"→ {PET} {{") == 3 and "← widget: confirmed\nRight?\n" in run.out
    assert run.status == 0 and run.out.endswith("Model calls: 6. Tool calls: 3. Tokens: 600 in, 42 out.\n")


def test_broken_arguments_and_unknown_tools_go_back_to_the_model(talk, endpoint):
    run = talk([[(PET, '{"action": "sta')], [("get_weather", {})], [(PET, {"action": "start"})], "Where?"], "Hi")
    assert [reply.get("code") for reply in endpoint.tool_results()] == ["invalid_call", "unknown_flow", None]
    assert run.status == 0


def test_a_parallel_call_cannot_confirm_what_the_call_beside_it_raised(talk, endpoint):
    talk([[(PET, {"action": "start"})], [says(DOG), says({"confirmed": True})], "Right?"], "Hi")
    last = endpoint.tool_results()[-1]
    assert shown(last) == "confirmed" and rejected(last) == {"confirmed": "stale"}


def test_a_model_that_never_stops_calling_is_stopped(talk, endpoint):
    run = talk([[(PET, {"action": "start"})]] * (MAX_ROUNDS + 5), "Hi")
    assert len(endpoint.requests) == MAX_ROUNDS and "It is your turn" in run.out


def test_a_models_words_cannot_steer_the_terminal(talk):
    assert "\\x1b]0;title\\x07[bold]hi" in talk(["\x1b]0;title\x07[bold]hi"], "Hi").out


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Raw(404, "application/json", '{"error": {"message": "no such model"}}'), "no such model"),
        (Raw(200, "text/html", "<h1>Welcome</h1>"), "no chat completion"),
        (Raw(200, "application/json", '{"choices": []}'), "no chat completion"),
        (Raw(200, "application/json", '{"choices": [{}]}'), "no chat completion"),
        (Raw(200, "application/json", '{"choices": [{"message": {"tool_calls": [{}]}}]}'), "no chat completion"),
        (Raw(200, "application/json", "{"), "no chat completion"),
    ],
)
def test_a_failing_endpoint_ends_the_chat_with_its_cause(talk, answer, cause):
    run = talk([answer], "Hi")
    assert run.status == 1 and cause in run.out and "Tokens: not reported" in run.out


@pytest.mark.parametrize(
    ("is_openais", "model_key", "sent"),
    [(True, "", "made-up"), (False, "", "none"), (False, "its-own", "its-own")],
)
def test_openais_key_goes_only_where_its_settings_point(command, endpoint, monkeypatch, is_openais, model_key, sent):
    monkeypatch.setenv("HEELWORK_MODEL_KEY", model_key)
    if not is_openais:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{endpoint.url}/another/v1")
    endpoint.script = [Raw(401, "application/json", "{}")]
    run = command("chat", PET, "--model", "scripted", "--base-url", f"{endpoint.url}/v1", lines=["Hi"])
    assert endpoint.keys == [f"Bearer {sent}"]
    assert f"Put its key in {'OPENAI_API_KEY' if is_openais else 'HEELWORK_MODEL_KEY'}." in run.out


def test_a_local_endpoint_needs_no_key(talk, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    assert "Hello" in talk(["Hello"], "Hi").out


def test_what_is_missing_is_named_before_any_call(command, endpoint, monkeypatch):
    def complaint(*options):
        run = command("chat", PET, *options)
        assert run.status == 1
        return run.out

    assert "needs --model" in complaint("--base-url", endpoint.url)
    for address in ("127.0.0.1:1", "http://127.0.0.1:port"):
        assert "takes an address" in complaint("--model", "scripted", "--base-url", address)
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert "OPENAI_API_KEY" in complaint("--model", "scripted")
    monkeypatch.setitem(sys.modules, "openai", None)
    assert "pip install openai" in complaint("--model", "scripted")
