"""The FastAPI app."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from fastapi import FastAPI, Request, Response

from heelwork.engine.errors import CallError
from heelwork.runtime import Runtime, as_call_error
from heelwork.stores import StoreUnavailable
from heelwork_api.access import Gate
from heelwork_api.routes import calls, discovery, health, pages, people, tools
from heelwork_api.server import Server, respond
from heelwork_api.settings import Settings


def build_app(runtime: Runtime, settings: Settings) -> FastAPI:
    server = Server(runtime, settings, Gate())

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(runtime)
            for each in server.lifespans:
                await stack.enter_async_context(each())
            yield

    async def failed(_: Request, error: Exception) -> Response:
        return respond(as_call_error(error).reply())

    app = FastAPI(title="Heelwork", lifespan=lifespan, exception_handlers={CallError: failed, StoreUnavailable: failed})
    for module in (calls, tools, people, discovery, health, pages):
        module.add_routes(app, server)
    return app
