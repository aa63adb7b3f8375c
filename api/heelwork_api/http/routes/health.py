"""Routes for whoever operates the server."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from heelwork_api.http.metrics import StuckGauge
from heelwork_api.http.openapi import documented
from heelwork_api.http.schemas import Health
from heelwork_api.http.server import Server, respond

_SERVICE_KEY: dict[str, Any] = {"security": [{"service": []}, {}]}


def add_routes(app: FastAPI, server: Server) -> None:
    @app.head("/healthz", include_in_schema=False)
    @app.get("/healthz", tags=["operating"], **documented(Health))
    async def health() -> Response:
        """Whether the process answers. It does not ask the store."""
        return respond({"status": "ok"})

    @app.head("/readyz", include_in_schema=False)
    @app.get("/readyz", tags=["operating"], **documented(Health))
    async def readiness() -> Response:
        """Whether the store takes a write."""
        await server.runtime.store.ping()
        return respond({"status": "ok"})

    @app.get("/metrics", tags=["operating"], response_class=PlainTextResponse, openapi_extra=_SERVICE_KEY)
    async def metrics(request: Request) -> Response:
        """Counts and timings of all workers, for Prometheus. A server with keys or a sign-in needs a service's key."""
        if server.gate.is_guarded:
            # Not counted against a rate limit, which is kept in the store: metrics matter most while that is down.
            server.gate.require_key(request, "service")
        stuck = await StuckGauge().exposition(server.runtime)
        return Response(server.metrics.exposition() + stuck, media_type=CONTENT_TYPE_LATEST)
