"""What the inbox page reads, beside the routes that every person's key has."""

from fastapi import FastAPI, Request, Response

from heelwork.formats import inbox_view
from heelwork_api.http.routes.people import read_query
from heelwork_api.http.server import Server, uncached


def add_routes(app: FastAPI, server: Server) -> None:
    runtime, gate = server.runtime, server.gate

    @app.get("/web/inbox", include_in_schema=False)
    async def page(request: Request) -> Response:
        person = await gate.admit(request, "person")
        return uncached(await inbox_view.page(runtime, person.roles, **read_query(request)) | {"person": person.name})

    @app.get("/web/inbox/{id}/{pause_id}", include_in_schema=False)
    async def fate(id: str, pause_id: str, request: Request) -> Response:
        return uncached(await inbox_view.fate(runtime, (await gate.admit(request, "person")).roles, id, pause_id))

    @app.post("/web/inbox/{id}/retry", include_in_schema=False)
    async def retry(id: str, request: Request) -> Response:
        return uncached(await inbox_view.retry(runtime, (await gate.admit(request, "person")).roles, id))
