"""A flow's tool definition, and the MCP endpoint."""

import asyncio
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

from fastapi import FastAPI, Query, Request, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from heelwork.errors import CallError
from heelwork.formats.tools import FORMATS, tool_definition
from heelwork_api.http.server import Server, respond
from heelwork_api.http.settings import OAUTH_METADATA

if TYPE_CHECKING:
    from heelwork_api.mcp import FlowServer


def add_routes(app: FastAPI, server: Server) -> None:
    @app.get("/v1/flows/{flow}/tool", summary="A flow's tool definition", tags=["models"])
    async def tool(
        flow: str, format: Annotated[str, Query(json_schema_extra={"enum": [*FORMATS]})] = "mcp"
    ) -> Response:
        """The flow as a tool, in the form that this vendor takes. It needs no key."""
        try:
            return respond(tool_definition(server.runtime.flow(flow), format))
        except ValueError as error:
            raise CallError("invalid_call", str(error)) from None

    app.router.routes.append(_Mcp(server).route)
    if oauth := server.gate.oauth:

        @app.get(OAUTH_METADATA, include_in_schema=False)
        @app.get(f"{OAUTH_METADATA}/mcp", include_in_schema=False)
        async def oauth_metadata() -> Response:
            response = respond(oauth.metadata())
            response.headers["Access-Control-Allow-Origin"] = "*"
            return response


class _Mcp:
    """Loads the MCP server on its first request, and off the event loop."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._flows: FlowServer | None = None
        self.route = Route("/mcp", self, methods=["POST"])  # A mount would redirect /mcp to /mcp/.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["route"] = self.route  # As FastAPI's own routes do, for the metrics.
        caller = await self._server.gate.admit_to_mcp(Request(scope))
        if self._flows is None:
            package = await asyncio.to_thread(import_module, "heelwork_api.mcp")
            self._flows = package.FlowServer(self._server.runtime, gate=self._server.gate)
        await self._flows.serve_request(caller, scope, receive, send)
