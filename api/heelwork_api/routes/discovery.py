"""What an agent reads before it calls. None of it needs a key."""

from fastapi import FastAPI

from heelwork_api.server import Server


def add_routes(app: FastAPI, server: Server) -> None:
    @app.get("/v1/flows")
    async def list_flows() -> dict[str, list[dict[str, str]]]:
        return {
            "flows": [
                {
                    "id": id,
                    "title": flow.spec.title or id,
                    "description": flow.spec.description,
                    "version": flow.version,
                }
                for id, flow in server.service.flows.items()
            ]
        }
