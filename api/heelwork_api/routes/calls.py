"""The call itself, and a session's own routes."""

from fastapi import FastAPI, Request, Response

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
        return respond(await runtime.session(id, caller=(await gate.admit(request, "agent")).id))

    @app.delete("/v1/sessions/{id}")
    async def erase_session(id: str, request: Request) -> Response:
        return respond(await runtime.erase(id, caller=(await gate.admit(request, "agent")).id))
