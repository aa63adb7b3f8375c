"""The call itself, and a session's own routes."""

from fastapi import FastAPI, Request, Response

from heelwork.engine.errors import CallError
from heelwork_api.server import Server, respond


def add_routes(app: FastAPI, server: Server) -> None:
    runtime, gate = server.runtime, server.gate

    @app.post("/v1/flows/{flow}")
    async def call(flow: str, request: Request) -> Response:
        caller = await gate.admit(request, "agent", flow)
        arguments, key = await server.read_json(request), request.headers.get("idempotency-key")
        return respond(await runtime.call(flow, arguments, caller=caller.id, host=caller.host, idempotency_key=key))

    @app.get("/v1/sessions/{id}")
    async def read_session(id: str, request: Request) -> Response:
        return respond(await runtime.session(id, caller=(await gate.admit_to_session(request, id)).id))

    @app.delete("/v1/sessions/{id}")
    async def erase_session(id: str, request: Request) -> Response:
        return respond(await runtime.erase(id, caller=(await gate.admit_to_session(request, id)).id))

    @app.post("/v1/sessions/{id}/events")
    async def post_event(id: str, request: Request) -> Response:
        await gate.admit(request, "service")
        body = await server.read_json(request)
        if not (isinstance(body, dict) and isinstance(body.get("event"), str) and body.keys() <= {"event", "data"}):
            raise CallError(
                "invalid_call", 'Send the event\'s name and its data, such as {"event": "paid", "data": {}}.'
            )
        return respond(await runtime.post_event(id, body["event"], body.get("data")))
