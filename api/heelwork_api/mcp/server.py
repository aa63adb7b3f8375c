"""Each flow as an MCP tool, over Streamable HTTP or stdio. The server keeps nothing between requests."""

from dataclasses import replace
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server.apps import client_supports_apps
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from heelwork.formats.news import CauseReader
from heelwork.formats.tools import tool_definition
from heelwork.payloads import Json, Reply, encode, unpacked
from heelwork.service.runtime import Runtime
from heelwork_api.http.access import Gate
from heelwork_api.http.caller import Caller
from heelwork_api.http.server import read_body
from heelwork_api.mcp.confirm import Confirming, can_ask
from heelwork_api.mcp.displays import Displays
from heelwork_api.web import mcp_app

Context = ServerRequestContext[Any, Any]

_CALLER = "heelwork.caller"
_ANYONE = Caller("agent")
_ENVELOPE = 16 * 1024
"""Room for JSON-RPC around the arguments, so that the runtime's own limit is the one that a model meets."""


class FlowServer:
    def __init__(self, runtime: Runtime, local: Caller = _ANYONE, gate: Gate | None = None) -> None:
        """`local` is who calls over stdio. Over HTTP, the `gate` admits each request's caller."""
        self._runtime, self._local, self._gate = runtime, local, gate
        self._displays = Displays(runtime)
        self._causes = CauseReader(runtime)
        definitions = [tool_definition(flow) | {"_meta": mcp_app.TOOL_META} for flow in self._runtime.flows.values()]
        self._tools = [types.Tool.model_validate(each) for each in definitions + self._displays.definitions()]
        self.sdk: Server[Any] = Server(
            "heelwork",
            version=version("heelwork"),
            get_tool_input_schema=lambda _: None,  # No argument travels in a header, so there is none to check.
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=self._list_resources,
            on_read_resource=self._read_resource,
        )
        self.sdk.extensions[mcp_app.EXTENSION] = {}
        self.sdk.middleware.append(_unpack_arguments)

    async def serve_stdio(self) -> None:
        async with stdio_server() as (incoming, outgoing):
            await self.sdk.run(incoming, outgoing, self.sdk.create_initialization_options())

    async def serve_request(self, caller: Caller, scope: Scope, receive: Receive, send: Send) -> None:
        """One HTTP request, whose caller and origin the gate has admitted."""
        most = self._runtime.limits.body
        # Read here, since the SDK's own refusal of a large body is not JSON.
        body = await read_body(Request(scope, receive), most, _ENVELOPE)
        # A client signs its user in only after a 401, which the SDK's handlers cannot give.
        if self._gate and caller.flows and self._is_closed(_called_tool(body), caller):
            raise self._gate.needs("agent")
        unread = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        # A manager for each request: one for all would need the lifespan, which a mounted app does not get.
        manager = StreamableHTTPSessionManager(
            self.sdk, json_response=True, stateless=True, max_request_body_size=most + _ENVELOPE
        )
        async with manager.run():
            await manager.handle_request({**scope, _CALLER: caller}, replay, send)

    def _caller(self, context: Context) -> Caller:
        return context.request.scope[_CALLER] if context.request else self._local

    def _is_closed(self, tool: str, caller: Caller) -> bool:
        return tool in self._runtime.flows and not caller.may_call(tool)

    async def _list_tools(self, context: Context, _: object) -> types.ListToolsResult:
        if self._gate and self._gate.oauth:  # Calling a closed flow is how a visitor comes to sign in.
            return types.ListToolsResult(tools=self._tools)
        caller = self._caller(context)
        return types.ListToolsResult(tools=[tool for tool in self._tools if not self._is_closed(tool.name, caller)])

    async def _call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        caller, arguments = self._caller(context), params.arguments
        if params.name in self._displays:
            return _result(await self._displays.show(params.name, arguments or {}, caller))
        is_from_card = (context.meta or {}).get(mcp_app.VIEW) and caller.may_call(params.name)
        if is_from_card and (
            old := await mcp_app.refuse_old_card(self._runtime, params.name, arguments or {}, caller.identity)
        ):
            return _result(*old)
        confirming = Confirming(self._runtime, self._runtime.store, params.name, caller)
        with self._causes.listening() as causes:
            if params.request_state is None:
                reply = await caller.call(self._runtime, params.name, arguments, _idempotency_key(context))
            else:
                reply = await confirming.resume(params)
        has_app = _has_app(context)
        # An app asks on its own card.
        outcome = await confirming.ask(context, params, reply) if can_ask(context) and not has_app else reply
        if isinstance(outcome, types.InputRequiredResult):
            return outcome
        meta = None if has_app is False else await mcp_app.result_meta(self._runtime, outcome, caller.identity, causes)
        return _result(outcome, meta)

    async def _list_resources(self, _: Context, __: object) -> types.ListResourcesResult:
        app = types.Resource(uri=mcp_app.URI, name="chat", mime_type=mcp_app.MIME_TYPE, _meta=mcp_app.RESOURCE_META)
        return types.ListResourcesResult(resources=[app])

    async def _read_resource(self, _: Context, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        if params.uri != mcp_app.URI:
            raise MCPError(types.INVALID_PARAMS, f"There is no such resource. The only one is {mcp_app.URI}.")
        page = types.TextResourceContents(
            uri=mcp_app.URI,
            mime_type=mcp_app.MIME_TYPE,
            text=mcp_app.html(self._runtime.flows.values()),
            _meta=mcp_app.RESOURCE_META,
        )
        return types.ReadResourceResult(contents=[page])


async def _unpack_arguments(ctx: Context, call_next: CallNext) -> HandlerResult:
    """Arguments that are no object would be a protocol error, which hosts do not show to the model."""
    if ctx.method == "tools/call" and ctx.params and not isinstance(sent := ctx.params.get("arguments"), dict):
        arguments = unpacked(sent)
        ctx = replace(ctx, params={**ctx.params, "arguments": arguments if isinstance(arguments, dict) else None})
    return await call_next(ctx)


def _called_tool(body: bytes) -> str:
    match unpacked(body.decode(errors="replace")):
        case {"method": "tools/call", "params": {"name": str(name)}}:
            return name
    return ""


def _idempotency_key(context: Context) -> str | None:
    own = (context.meta or {}).get(mcp_app.IDEMPOTENCY_KEY)
    if isinstance(own, str):
        return own
    return context.request.headers.get("idempotency-key") if context.request else None


def _has_app(context: Context) -> bool | None:
    """Whether the client draws our app. None if it has not said: a stateless 2025 call carries no capabilities."""
    if (context.meta or {}).get(mcp_app.VIEW):
        return True
    return None if context.session.client_capabilities is None else client_supports_apps(context)


def _result(reply: Reply, meta: dict[str, Json] | None = None) -> types.CallToolResult:
    # The same JSON twice, since hosts pass on only one of the two.
    return types.CallToolResult(
        content=[types.TextContent(text=encode(reply).decode())],
        structured_content=reply,
        is_error=reply.get("status") == "error",
        _meta=meta,
    )
