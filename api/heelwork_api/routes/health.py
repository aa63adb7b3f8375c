"""Routes for whoever operates the server."""

from fastapi import FastAPI

from heelwork_api.server import Server


def add_routes(app: FastAPI, server: Server) -> None:
    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}
