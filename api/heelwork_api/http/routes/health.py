"""Routes for whoever operates the server."""

from fastapi import FastAPI, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from heelwork_api.http.openapi import documented
from heelwork_api.http.schemas import Health
from heelwork_api.http.server import Server, respond


def add_routes(app: FastAPI, server: Server) -> None:
    @app.head("/healthz", include_in_schema=False)
    @app.get("/healthz", tags=["operating"], **documented(Health))
    async def health() -> Response:
        """Whether the process answers. It does not ask the store."""
        return respond({"status": "ok"})

    @app.head("/readyz", include_in_schema=False)
    @app.get("/readyz", tags=["operating"], **documented(Health))
    async def readiness() -> Response:
        """Whether the store answers too."""
        await server.service.store.ping()
        return respond({"status": "ok"})

    @app.get("/metrics", tags=["operating"], response_class=PlainTextResponse)
    async def metrics() -> Response:
        """Counts and timings of all workers, for Prometheus."""
        return Response(server.metrics.exposition(), media_type=CONTENT_TYPE_LATEST)
