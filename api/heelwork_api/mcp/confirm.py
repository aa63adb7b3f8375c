"""Puts a `confirm` to the user through the client's own dialog, so that the model does not relay the answer."""

from typing import Any

import msgspec
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.request_state import InvalidRequestState, RequestStateCodec
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from heelwork.errors import CallError
from heelwork.flow.steps import SUMMARY_TOOL
from heelwork.payloads import Reply
from heelwork.service.runtime import Runtime
from heelwork.stores.base import Store, StoreUnavailable
from heelwork_api.http.caller import Caller
from heelwork_api.mcp.request_state import codec

_REQUEST = "confirm"


class _Asked(msgspec.Struct):
    """What a 2026 client holds while it asks."""

    session_id: str
    pause_id: str
    field: str
    cleared: list[str]


def can_ask(context: ServerRequestContext[Any, Any]) -> bool:
    capabilities = context.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    has_forms = modes is not None and (modes.form is not None or modes.url is None)
    return has_forms and (context.protocol_version in MODERN_PROTOCOL_VERSIONS or context.session.can_send_request)


class Confirming:
    """The confirmations of one tool call."""

    def __init__(self, runtime: Runtime, store: Store, flow: str, caller: Caller) -> None:
        self._runtime, self._store, self._flow, self._caller = runtime, store, flow, caller
        self._has_refused = False

    async def ask(
        self, context: ServerRequestContext[Any, Any], params: types.CallToolRequestParams, reply: Reply
    ) -> Reply | types.InputRequiredResult:
        """The reply once the user has answered each summary; on 2026 revisions, the question for the next round."""
        while self._is_due(reply, params):
            asked = _Asked(reply["sessionId"], reply["pauseId"], reply["field"], reply.get("cleared", []))
            form = _form(reply)
            try:
                if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                    return types.InputRequiredResult(
                        input_requests={_REQUEST: types.ElicitRequest(params=form)},
                        request_state=(await self._codec()).seal(msgspec.json.encode(asked)),
                    )
                answer = await context.session.elicit_form(form.message, form.requested_schema, context.request_id)
            except (MCPError, StoreUnavailable):
                return reply
            reply = await self._answer(asked, answer)
        return reply

    async def resume(self, params: types.CallToolRequestParams) -> Reply:
        """The round that brings the answer. Its arguments are the first round's, so they are not applied again."""
        try:
            asked = msgspec.json.decode((await self._codec()).unseal(params.request_state or ""), type=_Asked)
        except StoreUnavailable:
            return CallError("store_unavailable", "The session store is unavailable.").reply()
        except InvalidRequestState:
            return CallError("invalid_call", "Send requestState exactly as the server gave it, or none.").reply()
        return await self._answer(asked, (params.input_responses or {}).get(_REQUEST))

    async def _codec(self) -> RequestStateCodec:
        return await codec(self._store, self._flow, self._caller.id)

    async def _answer(self, asked: _Asked, answer: object) -> Reply:
        verdict = _verdict(answer, asked.field)
        self._has_refused = verdict is not True
        call = {
            "action": "continue",
            "sessionId": asked.session_id,
            "pauseId": asked.pause_id,
            "stateUpdates": {asked.field: verdict},
        }
        reply = await self._caller.call(self._runtime, self._flow, call, None)
        # The model gets one reply for all rounds. A summary that lapsed was answered anew, so it is not named.
        cleared = [path for path in asked.cleared if path != asked.field or not verdict] + reply.get("cleared", [])
        return reply | {"cleared": list(dict.fromkeys(cleared))} if cleared else reply

    def _is_due(self, reply: Reply, params: types.CallToolRequestParams) -> bool:
        if reply.get("tool") != SUMMARY_TOOL or reply.get("fieldSchema", {}).get("type") != "boolean":
            return False
        # Beside a refused change, the summary is not yet what the user wants: the model must mend that first.
        if self._has_refused or any(each["field"] != reply["field"] for each in reply.get("rejected", ())):
            return False
        return params.request_state is not None or not self._runtime.says_no(
            self._flow, params.arguments, reply["field"]
        )


def _form(reply: Reply) -> types.ElicitRequestFormParams:
    question = reply["text"].rpartition("\n")[2]
    properties = {reply["field"]: {"type": "boolean", "title": question}}
    return types.ElicitRequestFormParams(
        message="\n".join(filter(None, (reply.get("notice"), reply["text"]))),
        requested_schema={"type": "object", "properties": properties, "required": [reply["field"]]},
    )


def _verdict(answer: object, field: str) -> bool | None:
    """None if the user gave no answer: the summary then goes to the model, as for any other client."""
    if not isinstance(answer, types.ElicitResult) or answer.action == "cancel":
        return None
    said = (answer.content or {}).get(field) if answer.action == "accept" else False
    return said if isinstance(said, bool) else None
