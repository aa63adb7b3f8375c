"""What a person's key can do: read the inbox, download a sheet, and decide."""

from dataclasses import asdict
from datetime import datetime
from typing import Literal
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config

from heelwork.errors import CallError
from heelwork.payloads import Json
from heelwork.presentation.cases import Query
from heelwork_api.http.openapi import documented
from heelwork_api.http.schemas import Reply, Shape
from heelwork_api.http.server import Server, respond, uncached
from heelwork_api.http.validation import field_errors

_QUERY: TypeAdapter[Query] = TypeAdapter(with_config(ConfigDict(use_attribute_docstrings=True))(Query))
_UNCACHED = {"Cache-Control": "no-store"}
_SHEET = {"security": [{"person": []}], "responses": {"200": {"content": {"text/csv": {"schema": {"type": "string"}}}}}}


class Hold(Shape):
    time: datetime
    person: str
    outcome: Literal["held"]
    remark: str


class InboxItem(Shape):
    sessionId: str
    reference: str
    """A short name for the case, which the customer's screen shows too."""
    flow: str
    step: str
    role: str
    pauseId: str
    """Send it with the decision. It changes whenever what is shown does."""
    data: dict[str, Json]
    """What the step shows, as raw values."""
    text: str
    """The same in words, a line for each value."""
    since: datetime
    deadline: datetime | None = None
    overdue: bool
    """The step's deadline has passed. It can still be decided."""
    outcomes: list[str]
    """Those that the step offers. None while a step above it has yet to run for a change."""
    hold: Hold | None = None
    changed: list[str] = Field(default_factory=list)
    """Present if the case has come back: the fields that have changed since the last decision."""
    sheets: list[str]
    """The paths in `data` that download as CSV."""
    recordSchema: dict[str, Json] = Field(default_factory=dict)
    """Present if the decision needs a `record`: its JSON Schema."""


class Inbox(Shape):
    items: list[InboxItem]
    """The nearest deadline first, then those without one, the oldest first."""
    total: int
    """All that wait for the key's roles, whatever the query."""
    next: str = ""
    """Present if there may be more: send it as `after`."""


class Decision(Shape):
    model_config = ConfigDict(extra="forbid")

    pauseId: str
    """As in the inbox item that the person read."""
    outcome: Literal["done", "changed", "not_needed", "held", "refused"]
    """The first three go on, `held` keeps waiting, and `refused` ends the flow."""
    record: Json = None
    """Needed to go on, if the item has a `recordSchema`."""
    remark: str = ""
    """For colleagues with the same role. The caller never sees it."""


def add_routes(app: FastAPI, server: Server) -> None:
    runtime, gate = server.runtime, server.gate

    listing = documented(Inbox, key="person")
    listing["openapi_extra"]["parameters"] = [
        {"name": name, "in": "query", "schema": schema} for name, schema in _QUERY.json_schema()["properties"].items()
    ]

    @app.get("/v1/inbox", tags=["people"], **listing)
    async def inbox(request: Request) -> Response:
        """What waits for a person in the key's roles."""
        person = await gate.admit(request, "person")
        return uncached(await runtime.inbox(person.roles, **read_query(request)))

    @app.post("/v1/sessions/{id}/decisions", tags=["people"], **documented(Reply, body=Decision, key="person"))
    async def decide(id: str, request: Request) -> Response:
        """Takes a person's decision, and answers with the session's next reply. An old `pauseId` is a conflict."""
        person = await gate.admit(request, "person")
        given = _decision(await server.read_json(request))
        return respond(
            await runtime.decide(
                id,
                given.pauseId,
                given.outcome,
                person=person.name,
                roles=person.roles,
                record=given.record,
                remark=given.remark,
            )
        )

    @app.get("/v1/sessions/{id}/sheets/{name}.csv", tags=["people"], response_class=Response, openapi_extra=_SHEET)
    async def sheet(id: str, name: str, request: Request, pauseId: str = "") -> Response:
        """One of an inbox item's `sheets`, safe to open in a spreadsheet. An old `pauseId` is a conflict."""
        person = await gate.admit(request, "person")
        content = await runtime.sheet(id, name, person.roles, pauseId)
        download = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}.csv"}
        return Response(content, media_type="text/csv", headers=download | _UNCACHED)


def read_query(request: Request) -> dict[str, Json]:
    try:
        return asdict(_QUERY.validate_python(dict(request.query_params)))
    except ValidationError as error:
        raise CallError("invalid_call", " ".join(f"{name}: {why}." for name, why in field_errors(error))) from None


def _decision(body: Json) -> Decision:
    try:
        return Decision.model_validate(body)
    except ValidationError as error:
        # Not pydantic's own report: it quotes what was sent.
        wrong = [
            f"{each['loc'][0]}: {each['msg']}."
            for each in error.errors()
            if each["loc"] and each["loc"][0] in Decision.model_fields
        ]
        usage = "Send a JSON object with pauseId, outcome and, if the step takes one, record."
        raise CallError("invalid_call", " ".join(wrong) or usage) from None
