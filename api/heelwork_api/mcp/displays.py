"""The tools that widget replies name in `tool`. Some clients call them next, and most can call only what is listed."""

import re

from heelwork.errors import unknown_session
from heelwork.payloads import Json, Reply
from heelwork.service.runtime import Runtime
from heelwork_api.http.caller import Caller

_PORTABLE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")


class Displays:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        flows = runtime.flows
        named = {step.tool for flow in flows.values() for step in flow.widgets}
        self._names = named - flows.keys()

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def definitions(self) -> list[dict[str, Json]]:
        return [
            {
                "name": name,
                "description": "Gives a flow's current widget again. It changes nothing.",
                "inputSchema": {"type": "object", "properties": {"sessionId": {"type": "string"}}},
                "annotations": {"readOnlyHint": True, "openWorldHint": False},
            }
            for name in sorted(self._names)
            if _PORTABLE_NAME.fullmatch(name)
        ]

    async def show(self, name: str, arguments: dict[str, Json], caller: Caller) -> Reply:
        """Where the session stands now. A client that passes on only the widget's `data` is given that back."""
        if isinstance(id := arguments.get("sessionId"), str) and id.strip():
            session = await self._runtime.session(
                id.strip(), caller=caller.id, subject=caller.subject, host=caller.host
            )
            if "flow" in session and not caller.may_call(session["flow"]):
                return unknown_session().reply()
            reply: Reply = session.get("reply", session)
            return reply
        next_step = "Show the user the text of the flow's last reply, then call the flow with action continue."
        return {"status": "widget", "tool": name, "data": arguments, "nextStep": next_step}
