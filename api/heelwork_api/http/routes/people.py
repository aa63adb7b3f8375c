"""What a person's key can do: read the inbox, download a sheet, and decide."""

from datetime import datetime
from typing import Literal
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from pydantic import ConfigDict, Field, ValidationError

from heelwork.errors import CallError
from heelwork.payloads import Json
from heelwork_api.http.openapi import documented
from heelwork_api.http.schemas import Reply, Shape
from heelwork_api.http.server import Server, respond

_UNCACHED = {"Cache-Control": "no-store"}
_SHEET = {"security": [{"person": []}], "responses": {"200": {"content": {"text/csv": {"schema": {"type": "string"}}}}}}


class InboxItem(Shape):
    sessionId: str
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
    overdue: bool
    """The step's deadline has passed. It can still be decided."""
    sheets: list[str]
    """The paths in `data` that download as CSV."""
    recordSchema: dict[str, Json] = Field(default_factory=dict)
    """Present if the decision needs a `record`: its JSON Schema."""


class Inbox(Shape):
    items: list[InboxItem]
    """The oldest first."""


class Decision(Shape):
    model_config = ConfigDict(extra="forbid")

    pauseId: str
    """As in the inbox item that the person read."""
    outcome: Literal["done", "changed", "not_needed", "held", "refused"]
    """The first three go on, `held` keeps waiting, and `refused` ends the flow."""
    record: Json = None
    """Needed to go on, if the item has a `recordSchema`."""


def add_routes(app: FastAPI, server: Server) -> None:
    runtime, gate = server.runtime, server.gate

    @app.get("/v1/inbox", tags=["people"], **documented(Inbox, key="person"))
    async def inbox(request: Request) -> Response:
        """What waits for a person in the key's roles."""
        person = await gate.admit(request, "person")
        response = respond(await runtime.inbox(person.roles))
        response.headers.update(_UNCACHED)
        return response

    @app.post("/v1/sessions/{id}/decisions", tags=["people"], **documented(Reply, body=Decision, key="person"))
    async def decide(id: str, request: Request) -> Response:
        """Takes a person's decision, and answers with the session's next reply. An old `pauseId` is a conflict."""
        person = await gate.admit(request, "person")
        given = _decision(await server.read_json(request))
        return respond(
            await runtime.decide(
                id, given.pauseId, given.outcome, person=person.name, roles=person.roles, record=given.record
            )
        )

    @app.get("/v1/sessions/{id}/sheets/{name}.csv", tags=["people"], response_class=Response, openapi_extra=_SHEET)
    async def sheet(id: str, name: str, request: Request) -> Response:
        """One of an inbox item's `sheets`, safe to open in a spreadsheet."""
        person = await gate.admit(request, "person")
        content = await runtime.sheet(id, name, person.roles)
        download = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}.csv"}
        return Response(content, media_type="text/csv", headers=download | _UNCACHED)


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
