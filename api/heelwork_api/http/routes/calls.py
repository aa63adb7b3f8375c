"""The call itself, and a session's own routes."""

from fastapi import FastAPI, Request, Response

from heelwork.errors import CallError
from heelwork_api.http.openapi import documented
from heelwork_api.http.schemas import Call, Erasure, Event, Receipt, Reply, Session, SubjectErasure, SubjectSessions
from heelwork_api.http.server import Server, respond, uncached

_SUBJECT = {"Heelwork-Subject": "Your own name for the user whom the request is for. It needs an agent's key."}
CALL_HEADERS = _SUBJECT | {
    "Idempotency-Key": "A repeat under this key gets the first reply that was no 5xx. At most 255 characters.",
    "Heelwork-Host": "A JSON object with the values of `from: host` fields. It needs an agent's key.",
}


def add_routes(app: FastAPI, server: Server) -> None:
    runtime, gate = server.runtime, server.gate

    @app.post("/v1/flows/{flow}", tags=["calls"], **documented(Reply, body=Call, key="agent", headers=CALL_HEADERS))
    async def call_flow(flow: str, request: Request) -> Response:
        """Starts, continues or corrects a session. A reply that lists `rejected` values is still a 200."""
        caller = await gate.admit(request, "agent", flow)
        arguments = await server.read_json(request)
        return respond(await caller.call(runtime, flow, arguments, request.headers.get("idempotency-key")))

    @app.get("/v1/sessions", tags=["calls"], **documented(SubjectSessions, key="agent", headers=_SUBJECT))
    async def list_sessions(request: Request) -> Response:
        """The subject's sessions, the newest first."""
        caller = await gate.admit(request, "agent")
        return uncached(await runtime.sessions(caller=caller.id, subject=caller.subject))

    @app.delete("/v1/sessions", tags=["calls"], **documented(SubjectErasure, key="agent", headers=_SUBJECT))
    async def erase_subject(request: Request) -> Response:
        """Erases the subject's sessions, and all else that is kept about it. Attestations of decisions remain."""
        caller = await gate.admit(request, "agent")
        return respond(await runtime.erase_subject(caller=caller.id, subject=caller.subject))

    @app.get("/v1/sessions/{id}", tags=["calls"], **documented(Session, key="agent", headers=_SUBJECT))
    async def read_session(id: str, request: Request) -> Response:
        """The session's state and its current reply. It runs no step and changes nothing."""
        caller = await gate.admit_to_session(request, id)
        return uncached(await runtime.session(id, caller=caller.id, subject=caller.subject, host=caller.host))

    @app.delete("/v1/sessions/{id}", tags=["calls"], **documented(Erasure, key="agent", headers=_SUBJECT))
    async def erase_session(id: str, request: Request) -> Response:
        """Erases the session, its stored replies and its place in an inbox. Attestations of decisions remain."""
        caller = await gate.admit_to_session(request, id)
        return respond(await runtime.erase(id, caller=caller.id, subject=caller.subject, host=caller.host))

    @app.post("/v1/sessions/{id}/events", tags=["calls"], **documented(Receipt, body=Event, key="service"))
    async def post_event(id: str, request: Request) -> Response:
        """Another system's event, for a `wait` step. One that the session does not expect is a conflict."""
        await gate.admit(request, "service")
        body = await server.read_json(request)
        if not (isinstance(body, dict) and isinstance(body.get("event"), str) and body.keys() <= {"event", "data"}):
            raise CallError("invalid_call", 'Send only an event and its data, such as {"event": "paid", "data": {}}.')
        return respond(await runtime.post_event(id, body["event"], body.get("data")))
