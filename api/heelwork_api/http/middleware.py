"""The one middleware that every request passes: it checks the Host, turns any failure into a reply, and measures."""

import logging
from asyncio import CancelledError
from contextlib import AbstractContextManager, nullcontext
from time import perf_counter
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from heelwork.errors import CallError
from heelwork.network import tracing
from heelwork.presentation.failures import as_call_error
from heelwork_api.http.caller import Challenge
from heelwork_api.http.server import Server, respond
from heelwork_api.http.settings import is_loopback

_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_TRACE_HEADERS = (b"traceparent", b"tracestate")

log = logging.getLogger("heelwork")


class RequestMiddleware:
    def __init__(self, app: ASGIApp, server: Server, local: bool) -> None:
        self._app, self._server, self._local = app, server, local
        self._public_host = urlsplit(server.settings.public_url or "").hostname

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, status = perf_counter(), 0

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            if self._local:
                self._check_host(scope)
            if "app_root_path" in scope:
                self._server.runtime.tick_in_background()  # A mounted app gets no lifespan to begin it in.
            with _in_callers_trace(scope):
                await self._app(scope, receive, noting_status)
        except ClientDisconnect:
            return
        except CancelledError:
            # A shutdown has run out of patience, and uvicorn would answer with a plain-text 500.
            if not status:
                stopping = CallError("store_unavailable", "This server is stopping. Send the same call again shortly.")
                await respond(stopping.reply())(scope, receive, send)
            raise
        except Exception as error:
            if status:
                raise
            response = respond(as_call_error(error).reply())
            if isinstance(error, Challenge):
                response.headers["WWW-Authenticate"] = error.header
            await response(scope, receive, noting_status)
        self._record(scope, status, perf_counter() - began)

    def _check_host(self, scope: Scope) -> None:
        """A foreign site can point its own name at 127.0.0.1, and so become this server's origin."""
        text = Headers(scope=scope).get("host", "localhost").lower()
        name = (text if text.endswith("]") else text.rpartition(":")[0] or text).strip("[]")
        if not (is_loopback(name) or name == self._public_host):
            raise CallError("forbidden", "This server answers only as localhost. Behind a proxy, set --public-url.")

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's pattern, since the path itself may hold a session's id.
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in _METHODS else "other"
        self._server.metrics.latency(method, route, status).observe(seconds)
        if self._server.settings.access_log:
            details = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 2)}
            if (flow := scope.get("path_params", {}).get("flow")) in self._server.runtime.flows:
                details["flow"] = flow
            log.info("request", extra={"details": details})


def _in_callers_trace(scope: Scope) -> AbstractContextManager[None]:
    found: dict[str, list[str]] = {}
    for name, value in scope["headers"]:
        if name in _TRACE_HEADERS:
            found.setdefault(name.decode(), []).append(value.decode("latin-1"))
    return tracing.continued(found) if found else nullcontext()


async def unroutable(request: Request, error: Exception) -> Response:
    """FastAPI's own refusals, in the shape of every other error."""
    status, headers = (error.status_code, dict(error.headers or {})) if isinstance(error, HTTPException) else (400, {})
    if status == 405:
        # The router names the methods of only the first route with this path.
        routes = [route for route in request.app.routes if route.matches(request.scope)[0] is Match.PARTIAL]
        headers["Allow"] = ", ".join(sorted({method for route in routes for method in route.methods})) or "GET"
    message = {
        404: "There is no such route. /openapi.json lists them.",
        405: f"This route does not take that method. Use {headers.get('Allow')}.",
    }.get(status, "The request does not fit this route. /openapi.json describes it.")
    response = respond(CallError("invalid_call", message).reply())
    response.status_code = status
    response.headers.update(headers)
    return response
