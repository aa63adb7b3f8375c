"""The pages and their files. Every address in them is relative, so the app may be mounted under any prefix."""

from functools import cache
from string import Template

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from heelwork.payloads import digest
from heelwork_api.http.routes import desk, views
from heelwork_api.http.server import Server
from heelwork_api.http.typescript import declarations
from heelwork_api.web import bundle

_SCRIPTS = {"heelwork.js": "chat/element.js", "home.js": "home/home.js", "inbox.js": "inbox/inbox.js"}
_FILES = ("site.css", "theme.css", "controls.css", "cards.css", "icon.svg")
_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css", "svg": "image/svg+xml", "ts": "text/plain"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # Asked for again each time, so that a script never outlives the server that it was written for.
    "Cache-Control": "no-cache",
}


def add_routes(app: FastAPI, server: Server) -> None:
    views.add_routes(app, server)
    desk.add_routes(app, server)

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def home(request: Request) -> Response:
        return page(request, "web/home.js")

    @app.api_route("/inbox", methods=["GET", "HEAD"], include_in_schema=False)
    async def inbox_page(request: Request) -> Response:
        return page(request, "web/inbox.js")

    declared = cache(lambda: declarations(app.openapi()))

    @app.get("/heelwork.d.ts", include_in_schema=False)
    async def types(request: Request) -> Response:
        return asset(request, declared(), "ts")

    @app.get("/web/widgets/{flow}.js", include_in_schema=False)
    async def widgets(flow: str, request: Request) -> Response:
        return asset(request, bundle.widgets_of(server.runtime.flow(flow).folder), "js")

    @app.get("/web/{name}", include_in_schema=False)
    async def file(name: str, request: Request) -> Response:
        if name in _SCRIPTS:
            return asset(request, bundle.script(_SCRIPTS[name]), "js")
        if name in _FILES:
            return asset(request, bundle.read(f"shared/{name}"), name.rpartition(".")[2])
        raise HTTPException(404)


def page(request: Request, script: str) -> Response:
    return asset(request, Template(bundle.read("shared/page.html")).substitute(script=script), "html")


def asset(request: Request, text: str, kind: str) -> Response:
    tag = f'"{digest(text)}"'
    headers = _HEADERS | {"ETag": tag}
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(text, headers=headers, media_type=_TYPES[kind])
