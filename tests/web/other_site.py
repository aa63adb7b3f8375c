"""A company's own site: it embeds the element, hosts MCP apps, and has Heelwork mounted under a prefix."""

import asyncio
import socket
import time
from contextlib import asynccontextmanager
from pathlib import Path

import mcp
import uvicorn
from mcp.client import advertise
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, JSONResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from heelwork import Runtime, load_flows
from heelwork.flow.bundled import FLOWS
from heelwork.stores.memory import MemoryStore
from heelwork_api import create_app
from heelwork_api.mcp import FlowServer
from servers import add_key

HERE = Path(__file__).parent
PREFIX, MEMBERS = "/apps/web", "/members"
USERS = {
    "ann": {"subject": "ann"},
    "bo": {"subject": "bo"},
    "cy": {"subject": "cy"},
    "ada": {"person": "Ada", "roles": ["manager"]},
}
APPS = advertise("io.modelcontextprotocol/ui", {"mimeTypes": ["text/html;profile=mcp-app"]})
OPEN = ["pet_insurance_quote", "controls", "party", "order", "expense", "times", "note"]


class Site:
    def __init__(self, folder):
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.socket.getsockname()[1]}"
        self.home = f"{self.url}{PREFIX}/"
        self.later = 0
        """Seconds by which the mounted app's clock is ahead."""
        self.embedding = ("", "")
        """The markup of /embedding, and the server that its policy allows."""
        self.keys = folder / "keys.yaml"
        self.manager = add_key(self.keys, "Ada", "person", "manager")
        self.cashier = add_key(self.keys, "Cy", "person", "cashier")
        flows = [*load_flows(HERE / "flows"), *load_flows(FLOWS / "pet_insurance_quote")]
        self.runtime = Runtime(flows, MemoryStore(self.now), clock=self.now)
        self.tools = FlowServer(self.runtime).sdk

    def now(self):
        return time.time() + self.later

    @asynccontextmanager
    async def running(self):
        mounted = create_app(self.runtime, keys=self.keys, open=OPEN, visitor_rate_limit=10**6)
        routes = [
            Route("/embedding", self._embedding),
            Route("/mcp-client", self._mcp_client, methods=["POST"]),
            Mount(PREFIX, mounted),
            Mount(MEMBERS, create_app(self.runtime, identify=self._identify)),
            Mount("/", StaticFiles(directory=HERE / "site")),
        ]
        server = uvicorn.Server(uvicorn.Config(Starlette(routes=routes), log_config=None, lifespan="off"))
        async with self.runtime:
            serving = asyncio.create_task(server.serve([self.socket]))
            yield self
            server.should_exit = True
            await serving

    async def _identify(self, request):
        return USERS.get(request.cookies.get("user"))

    async def _embedding(self, _):
        markup, server = self.embedding
        policy = f"default-src 'none'; script-src {server}; connect-src {server} 'self'; style-src 'self'"
        policy += "; img-src 'self'"
        page = f'<!doctype html><html lang="en"><title>An insurer</title><main><h1>An insurer</h1>{markup}</main>'
        return HTMLResponse(page, headers={"Content-Security-Policy": policy})

    async def _mcp_client(self, request):
        message = await request.json()
        params = message.get("params")
        async with mcp.Client(self.tools, extensions=[APPS]) as client:
            match message["method"]:
                case "tools/list":
                    result = await client.list_tools()
                case "resources/read":
                    result = await client.read_resource(params["uri"])
                case "tools/call":
                    result = await client.call_tool(params["name"], params["arguments"], meta=params.get("_meta"))
        return JSONResponse(result.model_dump(mode="json", by_alias=True, exclude_none=True))
