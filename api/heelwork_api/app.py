"""The FastAPI app."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from heelwork.network import tracing
from heelwork.service.runtime import Runtime
from heelwork_api import tool_routes
from heelwork_api.http.access import Gate
from heelwork_api.http.fallbacks import refuse_example_fallbacks
from heelwork_api.http.keys import Key
from heelwork_api.http.middleware import RequestMiddleware, unroutable
from heelwork_api.http.openapi import Api, operation_id
from heelwork_api.http.routes import calls, discovery, health, messages, pages, people, support
from heelwork_api.http.server import Server
from heelwork_api.http.settings import Settings
from heelwork_api.http.sign_in import Identify


def build_app(
    runtime: Runtime,
    settings: Settings,
    run_keys: Iterable[Key] = (),
    *,
    local: bool = False,
    identify: Identify | None = None,
    more_routes: Callable[[FastAPI, Server], None] | None = None,
) -> FastAPI:
    """A `local` app answers only to loopback's names. One that is mounted cannot know its names, and is not."""
    server = Server(runtime, settings, Gate(runtime, settings, run_keys, identify))
    if settings.is_for_others:
        refuse_example_fallbacks(runtime.flows.values())
    runtime.observe(server.metrics.observe)
    if settings.webhook:
        runtime.add_webhook(settings.webhook, os.environ.get("HEELWORK_WEBHOOK_SECRET", ""))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with runtime:
            yield
        await asyncio.to_thread(tracing.flush)

    app = Api(
        title="Heelwork",
        description="A model calls one tool for each flow, and the server decides what comes next.",
        version=version("heelwork"),
        lifespan=lifespan,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=operation_id,
        # FastAPI's own spans and logs would hold paths, and so session ids.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        exception_handlers={HTTPException: unroutable, RequestValidationError: unroutable},
    )
    for module in (calls, messages, tool_routes, people, support, discovery, health, pages):
        module.add_routes(app, server)
    if more_routes:
        more_routes(app, server)
    app.add_middleware(RequestMiddleware, server=server, local=local)
    if settings.origin:
        # Added last, so that it is outermost and a page can read errors too.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.origin,
            allow_methods=("GET", "POST", "DELETE"),
            allow_headers=("*",),
            expose_headers=("Retry-After", "WWW-Authenticate"),
        )
    return app
