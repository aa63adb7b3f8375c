"""The MCP Apps resource: the renderer as one document that needs no network."""

import re
from collections.abc import Iterable

from heelwork.flow.model import Flow
from heelwork.formats.view import view_after
from heelwork.payloads import Json, Reply
from heelwork.service.identity import Identity
from heelwork.service.runtime import Runtime
from heelwork_api.web import bundle

EXTENSION = "io.modelcontextprotocol/ui"
URI = "ui://heelwork/chat"
MIME_TYPE = "text/html;profile=mcp-app"
TOOL_META = {"ui": {"resourceUri": URI}}
RESOURCE_META = {"ui": {"prefersBorder": False}}
VIEW = "heelwork/view"
IDEMPOTENCY_KEY = "heelwork/idempotencyKey"


def html(flows: Iterable[Flow]) -> str:
    scripts = [bundle.script("mcp-app/mcp-app.js"), *filter(None, (bundle.widgets_of(flow.folder) for flow in flows))]
    # Either sequence would change where the HTML parser thinks that the script ends.
    escaped = [re.sub(r"<(?=/script|!--)", r"\\x3C", each, flags=re.IGNORECASE) for each in scripts]
    return bundle.read("mcp-app/mcp-app.html").replace(
        "<!-- scripts -->", "".join(f"<script>{s}</script>" for s in escaped)
    )


async def result_meta(runtime: Runtime, reply: Reply, who: Identity) -> dict[str, Json] | None:
    """A result's `_meta`, which hosts hand to the app and keep from the model."""
    view = await view_after(runtime, reply, who)
    return {VIEW: view} if view else None
