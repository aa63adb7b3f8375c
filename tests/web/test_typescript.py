"""The TypeScript declarations that the server makes from its OpenAPI document."""

import re

import httpx
import pytest

from heelwork import Runtime, load_flows
from heelwork_api import create_app
from heelwork_api.http.typescript import declarations
from servers import add_key
from web.other_site import HERE


def declared(schema):
    document = {"info": {"title": "Test", "version": "1"}, "components": {"schemas": {"A": schema}}}
    return declarations(document).partition("export type A = ")[2].removesuffix(";\n")


async def test_the_served_types_have_every_shape_and_key_of_the_document_and_need_no_key(tmp_path):
    add_key(tmp_path / "keys.yaml", "shop")
    app = create_app(Runtime(load_flows(HERE / "flows/order")), keys=tmp_path / "keys.yaml")
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://heelwork.test") as client:
        text, document = (await client.get("/heelwork.d.ts")).text, (await client.get("/openapi.json")).json()
    types = dict(re.findall(r"^export type (\w+) = (\{\n.*?^\}|[^\n]*);$", text, re.MULTILINE | re.DOTALL))
    schemas = document["components"]["schemas"]
    assert types.keys() == schemas.keys()
    for name, schema in schemas.items():
        marks = {key: "?" * (key not in schema.get("required", ())) for key in schema.get("properties", ())}
        assert dict(re.findall(r"^  (\w+)(\??): ", types[name], re.MULTILINE)) == marks
    # A union narrows on a key that each member must have, as a literal.
    statuses = [re.search(r'^  status: "(\w+)";', types[name], re.MULTILINE)[1] for name in types["Reply"].split(" | ")]
    assert set(statuses) == {"interrupt", "widget", "waiting", "complete", "error"}


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"type": "array", "items": {"enum": ["a", 1]}}, 'Array<"a" | 1>'),
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, "number | null"),
        ({"type": "object", "additionalProperties": {"type": "string"}}, "Record<string, string>"),
        ({"type": "object", "properties": {"a-b": {"description": "*/"}}}, '{\n  /** *\\/ */\n  "a-b"?: unknown;\n}'),
    ],
)
def test_a_schema_is_declared_as_the_type_that_it_allows(schema, expected):
    assert declared(schema) == expected


def test_a_shape_that_it_cannot_declare_is_never_passed_off_as_unknown():
    with pytest.raises(ValueError, match="allOf"):
        declared({"allOf": [{"type": "string"}]})
