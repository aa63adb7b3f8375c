"""The MCP Apps resource: the renderer as one document that needs no network."""

import re
from collections.abc import Iterable

from heelwork.errors import CallError
from heelwork.flow.compiled import Flow
from heelwork.formats.news import Causes
from heelwork.formats.view import view, view_after
from heelwork.payloads import Json, Reply
from heelwork.service.identity import Identity
from heelwork.service.runtime import Runtime
from heelwork.stores import StoreUnavailable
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


async def result_meta(runtime: Runtime, reply: Reply, who: Identity, causes: Causes) -> dict[str, Json] | None:
    """A result's `_meta`, which hosts hand to the app and keep from the model."""
    drawn = await view_after(runtime, reply, who, causes=causes)
    return {VIEW: drawn} if drawn else None


async def refuse_old_card(
    runtime: Runtime, flow: str, arguments: dict[str, Json], who: Identity
) -> tuple[Reply, dict[str, Json]] | None:
    """The reply and `_meta` for a press in a card that the session has left behind. A host keeps every card it drew."""
    try:
        standing = await runtime.standing(str(arguments.get("sessionId")), who.caller, who.host, who.subject)
    except (CallError, StoreUnavailable):
        return None  # The call itself says what is wrong.
    if standing.flow.id != flow or standing.kind == "stalled" or arguments.get("pauseId") == standing.pause_id:
        return None
    refusal = CallError("conflict", "The card was out of date, and is drawn again.", sessionId=standing.session_id)
    return refusal.reply(), {VIEW: view(standing)}
