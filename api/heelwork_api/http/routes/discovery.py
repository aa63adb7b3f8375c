"""What an agent reads before it calls. None of it needs a key."""

from functools import cache, lru_cache
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import ConfigDict, Field

from heelwork.flow.compiled import Flow
from heelwork.formats.agent import Directory
from heelwork.formats.manifest import SolverManifest, has_type, solver_manifest
from heelwork.payloads import encode
from heelwork_api.http.openapi import documented
from heelwork_api.http.schemas import Shape
from heelwork_api.http.server import Server, respond
from heelwork_api.http.settings import ANY_ORIGIN, split_address

Wanted = Annotated[list[str], Query(default_factory=list)]


class ListedFlow(Shape):
    id: str
    title: str
    description: str
    version: str
    """A digest of the flow's files."""


class Flows(Shape):
    flows: list[ListedFlow]


class AgentAction(Shape):
    id: str
    flow: str
    """The flow's id and its MCP tool's name. `id` is the same, in small letters and without hyphens."""
    label: str
    description: str
    url: str
    """The flow's chat page."""
    endpoint: str
    method: str
    mcp: str
    docs: str
    auth: str
    """`none`, or what is needed."""
    uploads_data: bool
    phi_allowed: bool
    safe_to_hand_to_user: bool
    body_schema: dict[str, Any]
    returns: dict[str, Any]
    attestation: str = ""
    """Where a person decides. Absent when nobody does."""


class AgentManifest(Shape):
    """The site file may add `job`, `care`, `facts`, `brands`, `pollen` and a Bookable record."""

    model_config = ConfigDict(extra="allow")

    schema_: str = Field(alias="schema")
    name: str
    url: str
    updated: str
    summary: str
    publisher: dict[str, str]
    audience: list[str]
    jobs_to_be_done: list[str]
    actions: list[AgentAction]
    attestation_model: str
    llms_txt: str


def add_routes(app: FastAPI, server: Server) -> None:
    flows, settings = server.runtime.flows, server.settings
    directory = Directory(flows.values(), settings.site, lambda flow: _needs_key(server, flow))
    manifest_of = cache(solver_manifest)
    agent_json = lru_cache(16)(lambda base: encode(directory.agent_manifest(base)))

    @app.get("/v1/flows", tags=["discovery"], **documented(Flows))
    async def list_flows(capability: Wanted, input_type: Wanted, output_type: Wanted, type: Wanted) -> Response:
        """The flows that have all that is asked for.

        A type is an entry of a manifest's `input_types` or `output_types`, or either half of one; `type` looks in both.
        """

        def fits(each: SolverManifest) -> bool:
            asked = [(each.input_types, input_type), (each.output_types, output_type)]
            asked += [(each.input_types + each.output_types, type)]
            has_types = all(has_type(types, name) for types, names in asked for name in filter(None, names))
            return has_types and {*map(str.casefold, capability)} <= {"", *map(str.casefold, each.capabilities)}

        listed = [
            {"id": each.solver_id, "title": each.title, "description": each.description, "version": each.version}
            for each in filter(fits, map(manifest_of, flows.values()))
        ]
        return respond({"flows": listed})

    @app.get("/v1/flows/{flow}/manifest", tags=["discovery"], **documented(SolverManifest))
    async def read_manifest(flow: str) -> Response:
        """The flow's SolverManifest."""
        return respond(manifest_of(server.runtime.flow(flow)).model_dump(exclude_none=True))

    @app.get("/.well-known/agent.json", tags=["discovery"], **documented(AgentManifest))
    async def read_agent_manifest(request: Request) -> Response:
        """What an agent may do here: one action for each flow."""
        return Response(agent_json(settings.public_url or _bound_address(request)), media_type="application/json")

    @app.get("/llms.txt", tags=["discovery"], response_class=PlainTextResponse)
    async def read_llms_txt(request: Request) -> str:
        """The same in short, as Markdown for a model."""
        return directory.llms_txt(settings.public_url or _bound_address(request))


def _needs_key(server: Server, flow: Flow) -> bool:
    """For an agent. A flow that is open only to certain pages' visitors is not open to one."""
    settings = server.settings
    is_open = server.gate.is_open(flow.id) and (not settings.keys or ANY_ORIGIN in settings.origin)
    return not is_open or any(not field.spec.optional and field.rules.default is None for field in flow.hosted)


def _bound_address(request: Request) -> str:
    """Never the Host header: a caller chooses that, and a cache would hand its choice on."""
    host, port = request.scope.get("server") or ("", None)
    host = "localhost" if not host or "/" in host else f"[{host.partition('%')[0]}]" if ":" in host else host
    origin, _ = split_address(f"{request.scope['scheme']}://{host}{f':{port}' if port else ''}")
    return origin + quote(request.scope.get("root_path", "").rstrip("/"))
