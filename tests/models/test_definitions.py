import json
import random

import jsonschema
import pytest
from pydantic import TypeAdapter

from heelwork import Runtime, load_flows, tool_definition
from heelwork.formats.tools import FORMATS, input_schema
from models.samples import PET, RENTAL, VAN, padded
from random_flows import RandomFlow
from scenario import rejected, shown, write_flow


@pytest.fixture(scope="module")
def flows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("random")
    made = [RandomFlow(random.Random(seed)).write(folder / str(seed)) for seed in range(20)]
    return [*load_flows(), *(flow for each in [RENTAL, *made] for flow in load_flows(each))]


@pytest.fixture
def described(tmp_path):
    def describe(fields, steps="[{end: done}]"):
        (flow,) = load_flows(write_flow(tmp_path, f"fields: {fields}\nsteps: {steps}"))
        return {name: part.get("description", "") for name, part in fields_of(input_schema(flow)).items()}

    return describe


def fields_of(schema):
    return schema["properties"]["stateUpdates"]["properties"]


def nodes(schema):
    yield schema
    for part in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from nodes(part)


def test_each_vendors_sdk_takes_its_definition_and_drops_nothing(flows):
    from anthropic.types import ToolParam
    from openai.types.chat import ChatCompletionFunctionToolParam
    from openai.types.responses import FunctionToolParam

    types = {"anthropic": TypeAdapter(ToolParam)}
    types |= dict.fromkeys(("openai", "openai-strict"), TypeAdapter(ChatCompletionFunctionToolParam))
    types |= dict.fromkeys(("openai-responses", "openai-responses-strict"), TypeAdapter(FunctionToolParam))
    for flow in flows:
        for format, adapter in types.items():
            definition = tool_definition(flow, format)
            assert adapter.validate_python(definition) == definition


@pytest.mark.filterwarnings("error::UserWarning")  # Google's SDK only warns of an unknown type.
def test_geminis_and_mcps_sdks_take_their_definitions_and_drop_nothing(flows):
    from google.genai.types import FunctionDeclaration
    from mcp.types import Tool

    for flow in flows:
        for format, model in {"gemini": FunctionDeclaration, "mcp": Tool}.items():
            definition = tool_definition(flow, format)
            assert (
                model.model_validate(definition).model_dump(mode="json", by_alias=True, exclude_none=True) == definition
            )


def test_every_schema_is_valid_json_schema(flows):
    for flow in flows:
        jsonschema.Draft202012Validator.check_schema(input_schema(flow))
        jsonschema.Draft202012Validator.check_schema(tool_definition(flow, "openai-responses-strict")["parameters"])


def test_strict_mode_closes_every_object_and_holds_no_limit_that_could_bend_an_answer(flows):
    for flow in flows:
        for node in nodes(tool_definition(flow, "openai-strict")["function"]["parameters"]):
            assert node.keys() <= {
                "type",
                "enum",
                "description",
                "items",
                "properties",
                "required",
                "additionalProperties",
            }
            if "object" in node["type"]:
                assert node["additionalProperties"] is False and node["required"] == list(node["properties"])
            assert ("array" in node["type"]) == ("items" in node)


def test_gemini_gets_enums_on_text_alone_and_no_empty_object(flows):
    for flow in flows:
        for node in nodes(tool_definition(flow, "gemini")["parameters"]):
            assert node.keys() <= {"type", "enum", "description", "items", "properties", "required"}
            assert "enum" not in node or node["type"] == "STRING"
            assert (node["type"] == "OBJECT") == bool(node.get("properties"))
            assert (node["type"] == "ARRAY") == ("items" in node)


def test_what_a_subset_cannot_hold_is_said_in_words(rental):
    fields = fields_of(tool_definition(rental, "gemini")["parameters"])
    assert fields["doors"] == {"type": "INTEGER", "description": "How many doors? One of 2 or 4."}
    assert fields["tags"] == {"type": "STRING", "description": "A JSON object, as text."}
    assert "^[0-9]{4}$" in fields["pin"]["description"]
    assert "YYYY-MM-DD" in fields["drivers"]["items"]["properties"]["born"]["description"]


def test_the_pet_flows_definition_fits_5000_bytes_with_every_hint(pet):
    text = json.dumps(tool_definition(pet, "openai"), separators=(",", ":"))
    hints = [field.rules.hint for field in pet.fields.values() if field.writable and field.rules.hint]
    assert len(text) <= 5000
    assert len(hints) > 10 and all(json.dumps(hint)[1:-1] in text for hint in hints)
    assert "Only when animalType is cat." in fields_of(input_schema(pet))["indoorOutdoor"]["description"]


def test_fields_that_a_model_may_not_write_are_left_out(rental):
    fields = fields_of(input_schema(rental))
    assert not {"customer", "slots"} & fields.keys()
    assert list(fields["trailer"]["properties"]) == ["weight"]
    assert list(fields["drivers"]["items"]["properties"]) == ["name", "born"]


def test_an_argument_is_offered_only_where_the_flow_has_a_use_for_it(pet, rental, tmp_path):
    (bare,) = load_flows(write_flow(tmp_path, "keep_intent: false\nsteps: [{end: done}]"))
    assert "skip" in input_schema(rental)["properties"] and "skip" not in input_schema(pet)["properties"]
    assert list(input_schema(bare)["properties"]) == ["action", "sessionId", "exit", "pauseId"]


def test_cases_are_described_in_their_order_and_only_shared_rules_bind(rental):
    assert fields_of(input_schema(rental))["seats"] == {
        "type": "integer",
        "description": "How many seats? If size is S: 2 or 3; Three is tight. Else: minimum 2; maximum 9.",
    }


@pytest.mark.parametrize(
    ("when", "words"),
    [
        ("kind == 'cat'", "kind is cat"),
        ("kind != 'guinea pig'", "kind is not 'guinea pig'"),
        ("kind in ['cat', 'dog', 'rat']", "kind is cat, dog or rat"),
        ("kind not in ['cat', 'dog']", "kind is none of cat, dog"),
        ("not tame", "tame is false"),
        ("kind and not age", "kind is given and age is not given"),
        ("tame and (age > 3 or kind == 'cat')", "tame is true and (age > 3 or kind is cat)"),
        ("tame and kind in ['cat', 'dog'] or age <= 1", "(tame is true and kind is cat or dog) or age <= 1"),
        ("not (tame and age >= 2)", "not (tame is true and age >= 2)"),
        ("1 < age + 1 < 9", "1 < age + 1 < 9"),
    ],
)
def test_a_condition_is_described_from_its_own_expression(described, when, words):
    fields = f'{{kind: {{}}, tame: {{type: boolean}}, age: {{type: integer}}, x: {{when: "{when}"}}}}'
    assert described(fields)["x"] == f"Only when {words}."


def test_the_conditions_on_the_way_to_a_question_are_described(described):
    steps = "[{when: a == 'x', steps: [{ask: c, when: b == 'y'}]}, {end: done}]"
    assert described("{a: {}, b: {}, c: {}}", steps)["c"] == "Only when a is x and b is y."


def test_a_definition_gives_away_no_secret_and_no_value_from_the_host(described):
    fields = """{code: {private: true, default: sesame}, tier: {from: host}, a: {when: "code == 'sesame'"},
        b: {cases: [{when: "tier == 'gold'", maxLength: 9}]}}"""
    assert described(fields) == {"code": "", "a": "", "b": "A reply says what is allowed."}


def test_a_value_that_the_flow_tidies_is_not_held_to_its_limits_before_that(tmp_path):
    text = "fields: {plate: {parse: tidy, pattern: '^[A-Z]+$'}}\nsteps: [{end: done}]"
    (flow,) = load_flows(write_flow(tmp_path, text, "def tidy(value): return value.upper()"))
    assert fields_of(input_schema(flow)) == {"plate": {"type": "string"}}


def test_changing_a_definition_does_not_change_the_flow(rental):
    before = json.dumps(tool_definition(rental))
    for node in list(nodes(input_schema(rental))):
        node.get("enum", []).clear()
        node.clear()
    assert json.dumps(tool_definition(rental)) == before


def as_sent(format, flow, call):
    """The call as a model sends it that keeps to this format's definition."""
    definition = tool_definition(flow, format)
    schema = definition.get("function", definition)["parameters"]
    if format != "openai" and (tags := call["stateUpdates"].get("tags")):
        call = call | {"stateUpdates": call["stateUpdates"] | {"tags": json.dumps(tags)}}
    call = padded(call, schema) if format == "openai-strict" else call
    for node in nodes(schema) if format == "gemini" else ():
        node["type"] = node["type"].lower()
    jsonschema.validate(call, schema)
    # Gemini's arguments are a protobuf Struct, in which every number is a float.
    return json.loads(json.dumps(call), parse_int=float) if format == "gemini" else call


@pytest.mark.parametrize("format", ["openai", "openai-strict", "gemini"])
async def test_the_engine_understands_what_each_definition_lets_a_model_send(rental, format):
    runtime, more = Runtime([rental]), {"tags": {"colour": "red"}, "trailer": {"weight": 300.5}}

    async def send(action, updates, **rest):
        reply = await runtime.call(
            "rental", as_sent(format, rental, {"action": action, "stateUpdates": updates, **rest})
        )
        assert not rejected(reply)
        return reply

    reply = await send("start", VAN | more | {"slot": "1400", "pin": "1234", "more": False}, skip=["note"])
    assert shown(reply) == "confirmed"
    id = reply["sessionId"]
    await send("reset", {"drivers": [{}, {"name": "Cy"}], "address": {"floor": 2}, "trailer": {}}, sessionId=id)
    assert (await send("continue", {"confirmed": True}, sessionId=id))["result"] == VAN | more | {
        "address": {"street": "Storgatan 1", "floor": 2},
        "drivers": [VAN["drivers"][0], {"name": "Cy", "born": "1991-03-04"}],
    }


async def test_objects_full_of_nulls_state_nothing(rental):
    updates = {"size": "S", "drivers": [{}, {}], "address": {}, "trailer": {}}
    runtime = Runtime([rental])
    reply = await runtime.call("rental", as_sent("openai-strict", rental, {"action": "start", "stateUpdates": updates}))
    assert not rejected(reply)
    assert (await runtime.session(reply["sessionId"]))["state"] == {"size": "S", "drivers": [{}]}


def test_numbers_that_an_adapter_turned_into_text_enums_are_understood(scenario):
    talk = scenario("fields: {locale: {enum: [de]}, rate: {enum: [1.125, 2]}}\nsteps: [{ask: rate}, {end: done}]")
    talk.start({"locale": "de", "rate": "1.125"})
    assert talk.state["rate"] == 1.125


@pytest.mark.parametrize(
    ("step", "destructive", "open_world"),
    [
        ("{ask: a}", False, False),
        ("{http: GET https://shop.example/orders}", True, True),
        ("{http: POST https://shop.example/search, pure: true}", False, True),
        ("{http: POST https://shop.example/orders/7/cancel}", True, True),
        ("{call: act, pure: true}", False, True),
        ("{call: act}", True, True),
        ("{http: POST https://shop.example/orders, once: true}", True, True),
        ("{http: DELETE https://shop.example/orders}", True, True),
    ],
)
def test_annotations_follow_from_the_steps(tmp_path, step, destructive, open_world):
    text = f"fields: {{a: {{}}}}\nsteps: [{step}, {{end: done}}]"
    (flow,) = load_flows(write_flow(tmp_path, text, "def act(): pass"))
    assert tool_definition(flow)["annotations"] == {
        "readOnlyHint": False,
        "idempotentHint": False,
        "destructiveHint": destructive,
        "openWorldHint": open_world,
    }


@pytest.mark.parametrize("format", FORMATS)
def test_the_command_the_route_and_python_give_the_same_definition(pet, served, command, format):
    routed = served.http.get(f"/v1/flows/{PET}/tool", params={"format": format}).json()
    assert command("tool", PET, "--format", format).json() == routed == tool_definition(pet, format)


def test_an_unknown_format_is_refused_with_the_known_ones(served, command):
    response, run = served.http.get(f"/v1/flows/{PET}/tool?format=claude"), command("tool", PET, "--format", "claude")
    assert (response.status_code, response.json()["code"], run.status) == (400, "invalid_call", 1)
    assert "anthropic" in response.json()["error"] and "anthropic" in run.out
    assert served.http.get("/v1/flows/nope/tool").json()["code"] == "unknown_flow"
