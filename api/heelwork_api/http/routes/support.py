"""What happened in a session, and the sessions that are stuck."""

from datetime import datetime
from typing import Literal

from fastapi import FastAPI, Request, Response

from heelwork.payloads import Json
from heelwork_api.http.openapi import documented
from heelwork_api.http.schemas import Shape
from heelwork_api.http.server import Server, respond, uncached


class RefusedValue(Shape):
    field: str
    code: str


class StepRun(Shape):
    step: str
    outcome: str
    """`done`, `refused`, or how it failed."""


class PastTurn(Shape):
    time: datetime
    by: Literal["caller", "person", "service", "operator", "timer"]
    action: str
    """The call's action, the decision's outcome, the event's name, `retry` or `tick`."""
    taken: list[str]
    values: dict[str, Json]
    """Of the paths that were taken, but for the private ones. A long one is cut."""
    refused: list[RefusedValue]
    cleared: list[str]
    ran: list[StepRun]
    status: str
    """The reply's status or error code, or `running` if the turn was never stored to its end."""
    step: str
    """Where it stopped."""


class History(Shape):
    """A session's last turns, the oldest first."""

    sessionId: str
    turns: list[PastTurn]


class StuckSession(Shape):
    sessionId: str
    flow: str
    step: str
    since: datetime
    reason: str


class StuckSessions(Shape):
    """Flow by flow, the oldest first."""

    sessions: list[StuckSession]


class Retried(Shape):
    """Where the session stands now. A step that fails again gives an error."""

    sessionId: str
    status: Literal["interrupt", "widget", "waiting", "complete"]
    outcome: str = ""


def add_routes(app: FastAPI, server: Server) -> None:
    runtime, gate = server.runtime, server.gate
    for_both = documented(History)
    for_both["openapi_extra"]["security"] = [{"agent": []}, {"service": []}, {}]

    @app.get("/v1/sessions/{id}/history", tags=["calls"], **for_both)
    async def read_history(id: str, request: Request) -> Response:
        """What each turn did. It is for the session's own caller, or for a service's key."""
        if gate.has_key(request, "service"):
            await gate.admit(request, "service")
            return uncached(await runtime.history(id, caller=None))
        caller = await gate.admit_to_session(request, id)
        return uncached(await runtime.history(id, caller=caller.id, subject=caller.subject, host=caller.host))

    @app.get("/v1/stuck", tags=["operating"], **documented(StuckSessions, key="service"))
    async def list_stuck(request: Request) -> Response:
        """The sessions whose owed work has been given up, each with the reason."""
        await gate.admit(request, "service")
        return uncached(await runtime.stuck())

    @app.post("/v1/sessions/{id}/retry", tags=["operating"], **documented(Retried, key="service"))
    async def retry_session(id: str, request: Request) -> Response:
        """Sends the session's failed step again now. Without one it is a conflict."""
        await gate.admit(request, "service")
        return respond(await runtime.retry(id))
