"""A user's own words."""

from fastapi import FastAPI, Request, Response

from heelwork.errors import CallError
from heelwork.payloads import Json
from heelwork_api.http.openapi import documented
from heelwork_api.http.routes.calls import CALL_HEADERS
from heelwork_api.http.schemas import Answer, UserMessage
from heelwork_api.http.server import Server, uncached

_HEADERS = {name: text for name, text in CALL_HEADERS.items() if name != "Idempotency-Key"}


def add_routes(app: FastAPI, server: Server) -> None:
    settings, assistant = server.settings, server.assistant

    @app.post("/v1/messages", tags=["calls"], **documented(Answer, body=UserMessage, key="agent", headers=_HEADERS))
    async def send_message(request: Request) -> Response:
        """Reads a user's message, makes the call that it means, and words the answer."""
        caller = await server.gate.admit(request, "agent", next(iter(settings.open), None))
        body = _checked(await server.read_json(request))
        if "flow" in body and not caller.may_call(server.runtime.flow(body["flow"]).id):
            raise server.gate.needs("agent")
        answer = await assistant.say(
            body["text"],
            subject=caller.subject,
            conversation_id=body.get("conversationId"),
            session_id=body.get("sessionId"),
            flows=[body["flow"]] if "flow" in body else list(filter(caller.may_call, server.runtime.flows)),
            caller=caller.id,
            host=caller.host,
        )
        # A step that failed is part of the conversation. A message that reached no session is an error.
        is_refused = "reply" in answer and "sessionId" not in answer
        return uncached(answer["reply"] if is_refused else answer)


def _checked(body: Json) -> dict[str, str]:
    given = {name: value for name, value in body.items() if value is not None} if isinstance(body, dict) else {}
    is_known = "text" in given and given.keys() <= UserMessage.model_fields.keys()
    if not (is_known and all(isinstance(value, str) for value in given.values())):
        raise CallError("invalid_call", 'Send {"text": "..."}, and perhaps a flow, conversationId or sessionId.')
    return given
