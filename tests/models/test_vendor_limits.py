"""Any flow that loads gives definitions that the vendors take, and the engine takes what those let a model send."""

import json
import random
import re
from urllib.parse import quote

import jsonschema_rs
import pytest

from heelwork import Runtime, load_flows, tool_definition
from models.samples import padded
from scenario import rejected, write_flow

NAMES = ["age", "town", "notes", "kind", "size", "ålder", "first-name", "n" * 70]
ODD_KEYS = ['a "key"', "two\nlines", "1st", "$ref"]
TEXTS = ["red", "blå", '5" nail', "two\nlines", "back\\slash", "tab\tstop"]
ACTIONS = """
def many(): return [f"town {number}" for number in range(1500)]
def some(): return [f"town {number}" for number in range(400)]
def wordy(): return [f"{number} {'x' * 60}" for number in range(300)]
def huge(): return [f"{number} {'x' * 700}" for number in range(200)]
"""
FIRST_OF = {"many": "town 0", "some": "town 0", "wordy": f"0 {'x' * 60}", "huge": f"0 {'x' * 700}"}


def load(folder, fields):
    text = f"fields: {json.dumps(fields, ensure_ascii=False)}\nsteps: [{{end: done}}]"
    return load_flows(write_flow(folder, text, ACTIONS))[0]


def scalar(rng):
    """A schema, and a value that fits it."""
    texts = rng.sample(TEXTS, 2)
    return rng.choice(
        [
            ({"type": "integer"}, 3),
            ({"type": "boolean"}, True),
            ({"type": "string", "maxLength": 9}, "text"),
            ({"const": True}, True),
            ({"const": 7}, 7),
            ({"enum": [1, 2.5]}, 2.5),
            ({"enum": [False, 1]}, 1),
            ({"enum": [*texts, ""]}, texts[0]),
            ({"oneOf": [{"const": 1}, {"const": 2}]}, 2),
            ({"oneOf": [{"const": "all"}, {"const": 2}]}, 2),
            ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, 4),
            ({"anyOf": [{"type": "integer"}, {"type": "boolean"}]}, 4),
            ({"type": "array"}, [1, "a"]),
            ({"type": "object"}, {"a": 1}),
            ({"type": "array", "prefixItems": [{"type": "integer"}, {"type": "array"}]}, [1, [2]]),
        ]
    )


def whole(rng, depth, pointer="#"):
    if not depth:
        return scalar(rng)
    if rng.random() < 0.4:
        schema, value = part(rng, depth - 1, f"{pointer}/items")
        return {"type": "array", "items": schema}, [value]
    name, other = rng.sample(NAMES[:5] if rng.random() < 0.9 else NAMES, 2)
    other = rng.choice(ODD_KEYS) if rng.random() < 0.1 else other
    (schema, value), (leaf, held) = part(rng, depth - 1, f"{pointer}/properties/{quote(name)}"), scalar(rng)
    return {"type": "object", "properties": {name: schema, other: leaf}}, {name: value, other: held}


def part(rng, depth, pointer):
    """A schema within another, in one of the ways that JSON Schema has to say the same."""
    way = rng.choice(["plain", "nullable", "optional", "reference", "all"] if depth < 4 else ["plain"])
    inner = {"optional": "/anyOf/0", "reference": "/$defs/it", "all": "/allOf/0"}.get(way, "")
    schema, value = whole(rng, depth, pointer + inner)
    return {
        "plain": schema,
        "nullable": schema | {"type": [schema["type"], "null"]} if "type" in schema else schema,
        "optional": {"anyOf": [schema, {"type": "null"}]},
        "reference": {"$defs": {"it": schema}, "$ref": pointer + inner},
        "all": {"allOf": [schema]},
    }[way], value


def field(rng):
    if rng.random() < 0.25:
        name = rng.choice(list(FIRST_OF))
        return {"enum_from": name}, FIRST_OF[name]
    return whole(rng, rng.choice([0, 0, 1, 1, 2, 3, 11]))


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """Flows, each with an answer to all its fields."""
    folder, made = tmp_path_factory.mktemp("shapes"), []
    for seed in range(60):
        rng = random.Random(seed)
        fields = {name: field(rng) for name in rng.sample(NAMES if seed % 6 == 0 else NAMES[:5], 4)}
        flow = load(folder / str(seed), {name: schema for name, (schema, _) in fields.items()})
        made.append((flow, {name: value for name, (_, value) in fields.items()}))
    for name, keys in {"wide": [f"k{n}" for n in range(5001)], "long": [f"k{n:060}" for n in range(2000)]}.items():
        flow = load(folder / name, {"row": {"properties": {key: {} for key in keys}}})
        made.append((flow, {"row": {keys[0]: "a"}}))
    return made


def parameters(flow, format):
    definition = tool_definition(flow, format)
    return definition.get("function", definition)["parameters"]


def nodes(schema, level=0):
    """Each schema, with the number of objects and arrays around it."""
    yield schema, level
    parts = [*schema.get("properties", {}).values(), *schema.get("prefixItems", ()), *schema.get("anyOf", ())]
    for each in [*parts, *([schema["items"]] if "items" in schema else [])]:
        yield from nodes(each, level + 1)


def test_every_array_has_items_and_no_reference_dangles(cases):
    for flow, _ in cases:
        schema = parameters(flow, "openai")
        jsonschema_rs.meta.validate(schema)
        assert '"$ref": "' not in json.dumps(schema)
        assert all("items" in node for node, _ in nodes(schema) if "array" in node.get("type", ()))


def test_a_strict_definition_is_within_openais_limits(cases):
    for flow, _ in cases:
        found = list(nodes(parameters(flow, "openai-strict")))
        names = [name for node, _ in found for name in node.get("properties", ())]
        enums = [list(map(str, node["enum"])) for node, _ in found if "enum" in node]
        texts = [*names, *(value for enum in enums for value in enum)]
        assert max(level for _, level in found) <= 10
        assert len(names) <= 5000 and sum(map(len, enums)) <= 1000 and sum(map(len, texts)) <= 120_000
        assert all(sum(map(len, enum)) <= 15_000 for enum in enums if len(enum) > 250)
        assert not any('"' in text or "\n" in text for text in texts)
        for node, _ in found:
            assert ("array" in node["type"]) == ("items" in node)
            if "object" in node["type"]:
                assert node["additionalProperties"] is False and node["required"] == list(node["properties"])


def test_a_gemini_definition_has_only_names_and_values_that_gemini_takes(cases):
    for flow, _ in cases:
        for node, _ in nodes(parameters(flow, "gemini")):
            assert all(re.fullmatch("[A-Za-z_][A-Za-z0-9_]{0,63}", name) for name in node.get("properties", ()))
            assert all(isinstance(value, str) and value for value in node.get("enum", ()))
            assert (node["type"] == "OBJECT") == bool(node.get("properties"))
            assert (node["type"] == "ARRAY") == ("items" in node)


def written(value, schema):
    """The value as a model writes it that keeps to the schema."""
    if "string" in schema.get("type", ()) and not isinstance(value, str):
        return json.dumps(value)
    if "properties" in schema:
        return {name: written(each, schema["properties"][name]) for name, each in value.items()}
    return [written(each, schema["items"]) for each in value] if "items" in schema else value


@pytest.mark.parametrize("format", ["openai", "openai-strict", "gemini"])
async def test_what_a_definition_lets_a_model_send_is_stored_as_the_answer(cases, format):
    for flow, answers in cases:
        schema, runtime = parameters(flow, format), Runtime([flow])
        for node, _ in nodes(schema) if format == "gemini" else ():
            node["type"] = node["type"].lower()
        call = written({"action": "start", "stateUpdates": answers}, schema)
        call = padded(call, schema) if format == "openai-strict" else call
        jsonschema_rs.validate(schema, call)
        reply = await runtime.call(flow.id, call)
        assert not rejected(reply)
        assert (await runtime.session(reply["sessionId"]))["state"] == answers


def test_only_what_a_vendor_would_refuse_is_put_in_words(tmp_path):
    fields = {"town": {"enum_from": "many"}, "nail": {"enum": ['5"', '6"']}, "size": {"enum": ["S", "L"]}}
    strict = parameters(load(tmp_path, fields), "openai-strict")["properties"]["stateUpdates"]["properties"]
    assert strict["town"]["description"] == "One of 1500 values, such as town 0, town 1, town 2, town 3 or town 4."
    assert strict["nail"] == {"type": ["string", "null"], "description": 'One of 5" or 6".'}
    assert strict["size"]["enum"] == ["S", "L", None]


def test_fields_that_gemini_cannot_name_are_described(tmp_path):
    updates = parameters(load(tmp_path, {"ålder": {"type": "integer"}}), "gemini")["properties"]["stateUpdates"]
    assert updates["type"] == "STRING" and '{"ålder":{"type":"integer"}}' in updates["description"]


def test_a_nullable_or_referred_part_keeps_its_type(tmp_path):
    row = {
        "$id": "https://shop.example/row",
        "$defs": {"count": {"type": "integer"}},
        "properties": {"a": {"type": ["integer", "null"]}, "b": {"$ref": "#/$defs/count"}, "c": {"const": True}},
    }
    updates = parameters(load(tmp_path, {"rows": {"items": row}}), "gemini")["properties"]["stateUpdates"]
    parts = updates["properties"]["rows"]["items"]["properties"]
    assert [each["type"] for each in parts.values()] == ["INTEGER", "INTEGER", "BOOLEAN"]


async def test_a_schema_that_refers_to_itself_takes_any_depth(tmp_path):
    flow = load(tmp_path, {"tree": {"properties": {"size": {"type": "integer"}, "branch": {"$ref": "#"}}}})
    schema, tree = parameters(flow, "openai-strict"), {"size": 1, "branch": {"size": 2, "branch": {"size": 3}}}
    runtime = Runtime([flow])
    reply = await runtime.call(flow.id, written({"action": "start", "stateUpdates": {"tree": tree}}, schema))
    assert (await runtime.session(reply["sessionId"]))["state"] == {"tree": tree}


def test_references_that_multiply_give_a_small_definition(tmp_path):
    levels = {
        f"d{n}": {"properties": {side: {"$ref": f"#/items/$defs/d{n + 1}"} for side in "ab"}} for n in range(40)
    } | {"d40": {"type": "integer"}}
    flow = load(tmp_path, {"tree": {"items": {"$defs": levels, "$ref": "#/items/$defs/d0"}}})
    assert len(json.dumps(tool_definition(flow))) < 20_000


@pytest.mark.parametrize(
    ("rules", "sent", "stored"),
    [
        ("{const: true}", "yes", True),
        ("{oneOf: [{const: 1}, {const: 2}]}", "2", 2),
        ("{oneOf: [{const: S}, {const: L}]}", "l", "L"),
        ("{items: {type: [integer, 'null']}}", ["4"], [4]),
    ],
)
def test_constants_and_nullable_parts_are_read_by_their_type(scenario, rules, sent, stored):
    talk = scenario(f"fields: {{x: {rules}}}\nsteps: [{{ask: x}}, {{end: done}}]")
    talk.start({"x": sent})
    assert json.dumps(talk.state["x"]) == json.dumps(stored)
