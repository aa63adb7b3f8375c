"""The OpenAPI document. Routes read their own bodies and keys, so FastAPI has to be told about both."""

from typing import Any

from fastapi import FastAPI
from fastapi.routing import APIRoute
from pydantic import BaseModel
from pydantic.alias_generators import to_camel

from heelwork.errors import CODES
from heelwork_api.http.keys import Kind

_SCHEMAS = "#/components/schemas/"
_KEYS = {
    "agent": "An agent's key. Not needed on a server without `--keys`, or for a flow that is open to visitors.",
    "person": "A person's key, with the step's role.",
    "service": "A service's key.",
}


def documented(
    reply: type[BaseModel],
    *,
    body: type[BaseModel] | None = None,
    key: Kind | None = None,
    headers: dict[str, str] | None = None,
) -> dict[str, Any]:
    """Arguments for a route's decorator. They describe, and check nothing. `headers` maps a name to its meaning."""
    extra: dict[str, Any] = {}
    if body:
        schema = body.model_json_schema(ref_template=_SCHEMAS + "{model}")
        extra["requestBody"] = {"required": True, "content": {"application/json": {"schema": schema}}}
    if key:
        extra["security"] = [{key: []}, {}] if key == "agent" else [{key: []}]
    if headers:
        extra["parameters"] = [
            {"name": name, "in": "header", "description": meaning, "schema": {"type": "string"}}
            for name, meaning in headers.items()
        ]
    return {"response_model": reply, "openapi_extra": extra}


def operation_id(route: APIRoute) -> str:
    return to_camel(route.name)


class Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        components = document["components"]
        if "securitySchemes" in components:  # FastAPI keeps the document, so it is already complete.
            return document
        components["securitySchemes"] = {
            kind: {"type": "http", "scheme": "bearer", "description": text} for kind, text in _KEYS.items()
        }
        for name in ("HTTPValidationError", "ValidationError"):
            components["schemas"].pop(name, None)
        components["responses"] = {"Error": _error()}
        for path in document["paths"].values():
            for operation in path.values():
                operation["responses"].pop("422", None)
                operation["responses"]["default"] = {"$ref": "#/components/responses/Error"}
                for content in operation.get("requestBody", {}).get("content", {}).values():
                    content["schema"] = _named(content["schema"], components["schemas"])
        return document


def _error() -> dict[str, Any]:
    codes = ", ".join(f"{status} `{code}`" for code, (status, _) in CODES.items())
    return {
        "description": f"An error: {codes}.",
        "headers": {"Retry-After": {"description": "With 429: seconds to wait.", "schema": {"type": "integer"}}},
        "content": {"application/json": {"schema": {"$ref": _SCHEMAS + "ErrorReply"}}},
    }


def _named(schema: dict[str, Any], known: dict[str, Any]) -> dict[str, Any]:
    """Moves a body's schema among the components, where generators give it a type of its own."""
    if "title" not in schema:
        return schema
    for name, each in {**schema.pop("$defs", {}), schema["title"]: schema}.items():
        known.setdefault(name, each)
    return {"$ref": _SCHEMAS + schema["title"]}
