"""Routes for whoever operates the server."""

from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST

from heelwork_api.server import Server, respond


def add_routes(app: FastAPI, server: Server) -> None:
    @app.get("/healthz")
    async def health() -> Response:
        """Whether the process answers. It does not ask the store."""
        return respond({"status": "ok"})

    @app.get("/readyz")
    async def readiness() -> Response:
        """Whether the store answers too."""
        await server.service.store.ping()
        return respond({"status": "ok"})

    @app.get("/metrics")
    async def metrics() -> Response:
        """Counts and timings of all workers, for Prometheus."""
        return Response(server.metrics.exposition(), media_type=CONTENT_TYPE_LATEST)
