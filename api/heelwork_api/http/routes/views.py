"""What a screen reads: the call and the inbox as everyone gets them, with a view beside each reply and item."""

from secrets import token_hex
from typing import Annotated

from fastapi import FastAPI, Query, Request, Response
from pydantic import BaseModel, ConfigDict, RootModel, ValidationError

from heelwork.errors import CallError, unknown_session
from heelwork.flow.compiled import Flow
from heelwork.flow.language import Language
from heelwork.formats import a2ui
from heelwork.formats import view as views
from heelwork.formats.languages import catalogues, locales, own_name, tag, title, words
from heelwork.formats.news import CauseReader
from heelwork.payloads import Json, Reply
from heelwork.values.reading import read_locale
from heelwork_api.http.caller import Caller
from heelwork_api.http.openapi import documented
from heelwork_api.http.routes.calls import CALL_HEADERS
from heelwork_api.http.schemas import Call, Shape
from heelwork_api.http.server import Server, respond, uncached
from heelwork_api.http.storage_keys import storage_key
from heelwork_api.web import bundle

_MOST_LANGUAGES = 20


class Viewed(BaseModel):
    """A reply's own keys, and its view."""

    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)

    sessionId: str
    view: dict[str, Json] = {}
    """What to draw, in the session's language."""


class Surfaced(BaseModel):
    """A reply's own keys, and the messages that draw it."""

    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)

    sessionId: str
    a2ui: list[dict[str, Json]] = []
    """A2UI v0.9 messages, in order, for the basic catalogue."""


class ScreenMessage(Shape):
    text: str
    pauseId: str
    """As in the view on the screen. If the session has moved on, the message is a conflict."""


class ActionMessage(Shape):
    """What an A2UI client sends when a button is pressed."""

    version: str = ""
    action: dict[str, Json]


class CallOrAction(RootModel[Call | ActionMessage]):
    """A call begins a session. From then on, its surfaces' actions can carry it."""


def add_routes(app: FastAPI, server: Server) -> None:
    runtime, gate = server.runtime, server.gate
    reader = CauseReader(runtime)

    async def call(flow: str, request: Request, caller: Caller, arguments: Json) -> tuple[Reply, views.View | None]:
        with reader.listening() as causes:
            reply = await _requiring_host(caller).call(runtime, flow, arguments, request.headers.get("idempotency-key"))
        return reply, await views.view_after(runtime, reply, caller.identity, flow, causes)

    async def read(flow: str, id: str, caller: Caller) -> tuple[Reply, views.View]:
        standing = await runtime.standing(id, caller.id, _requiring_host(caller).host, caller.subject)
        if standing.flow.id != flow:
            raise unknown_session()
        return {"sessionId": id}, views.view(standing, served=runtime.flows)

    async def viewed(reply: Reply, view: views.View | None) -> Response:
        if view and view["personal"]:
            view["storageKey"] = await storage_key(runtime.store, view["sessionId"])
        return uncached(reply | {"view": view} if view else reply)

    @app.post("/v1/views/{flow}", tags=["views"], **documented(Viewed, body=Call, key="agent", headers=CALL_HEADERS))
    async def call_flow_with_view(flow: str, request: Request) -> Response:
        """The same call as `POST /v1/flows/{flow}`, for a caller that draws the reply."""
        caller = await gate.admit(request, "agent", flow)
        return await viewed(*await call(flow, request, caller, await server.read_json(request)))

    @app.get("/v1/views/{flow}/{id}", tags=["views"], **documented(Viewed, key="agent"))
    async def read_view(flow: str, id: str, request: Request) -> Response:
        """Where a session stands. It runs no step and changes nothing."""
        return await viewed(*await read(flow, id, await gate.admit(request, "agent", flow)))

    @app.post("/v1/views/{flow}/{id}/messages", tags=["views"], **documented(Viewed, body=ScreenMessage, key="agent"))
    async def send_message_with_view(flow: str, id: str, request: Request) -> Response:
        """A message that was typed beside a view. The reply also has `understood` and `remarks`."""
        who = _requiring_host(await gate.admit(request, "agent", flow)).identity
        message = _message(await server.read_json(request))
        with reader.listening() as causes:
            answer = await server.assistant.say(
                message.text, session_id=id, pause_id=message.pauseId, flows=[flow], **who._asdict()
            )
        reply = answer["reply"] | {key: answer[key] for key in ("understood", "remarks") if key in answer}
        return await viewed(reply, await views.view_after(runtime, reply, who, flow, causes))

    @app.post(
        "/v1/a2ui/{flow}", tags=["views"], **documented(Surfaced, body=CallOrAction, key="agent", headers=CALL_HEADERS)
    )
    async def call_flow_with_surface(flow: str, request: Request) -> Response:
        """A call, or an A2UI client's action as it came. The reply has A2UI v0.9 messages that draw it."""
        caller = await gate.admit(request, "agent", flow)
        body = await server.read_json(request)
        press = a2ui.read_press(body)
        if press and not press.call:
            return _surfaced(*await read(flow, press.session_id, caller), press)
        return _surfaced(*await call(flow, request, caller, press.call if press else body), press)

    @app.get("/v1/a2ui/{flow}/{id}", tags=["views"], **documented(Surfaced, key="agent"))
    async def read_surface(flow: str, id: str, request: Request) -> Response:
        """Where a session stands, as A2UI v0.9 messages. It runs no step and changes nothing."""
        return _surfaced(*await read(flow, id, await gate.admit(request, "agent", flow)))

    @app.get("/web/front", include_in_schema=False)
    async def front(language: Annotated[list[str], Query(default_factory=list)]) -> Response:
        response = respond(_front(server, language[:_MOST_LANGUAGES]))
        # It tells no more than /v1/flows, and an element needs its words even to say that it was turned away.
        response.headers["Access-Control-Allow-Origin"] = "*"
        return response


def _requiring_host(caller: Caller) -> Caller:
    """One key may serve all of a site's customers, so a screen that names none reaches no customer's session."""
    return caller._replace(host=caller.host or {}) if caller.id else caller


def _message(body: Json) -> ScreenMessage:
    try:
        return ScreenMessage.model_validate(body)
    except ValidationError:
        raise CallError("invalid_call", 'Send {"text": "...", "pauseId": "..."}.') from None


def _surfaced(reply: Reply, view: views.View | None, press: a2ui.Press | None = None) -> Response:
    # A client refuses to make a surface that it has, so each reply's is new.
    return uncached(reply | {"a2ui": a2ui.messages(view, f"heelwork-{token_hex(8)}", press)} if view else reply)


def _front(server: Server, wanted: list[str]) -> dict[str, Json]:
    """What a page shows before it has a session, in the first of the wanted languages that there are words for."""
    flows = list(server.runtime.flows.values())
    languages = {code: Language(code, {}) for code in ("en", *catalogues())}
    language = languages[_first(wanted, list(languages)) or "en"]
    return {
        "language": language.code,
        "languages": [{"value": code, "tag": code, "label": own_name(each)} for code, each in languages.items()],
        "words": words(language),
        "flows": [_cover(server, flow, _first(wanted, locales(flow))) for flow in flows],
        "inbox": any(flow.roles for flow in flows),
        "signIn": {
            "byHost": bool(server.gate.identify),
            "byKey": bool(server.settings.keys or not server.gate.identify),
        },
        "studio": server.settings.dev,
    }


def _cover(server: Server, flow: Flow, locale: str | None) -> dict[str, Json]:
    language = flow.language(locale)
    return {
        "id": flow.id,
        "title": title(flow, language),
        "description": language.say(flow.spec.description),
        "language": tag(language),
        "locale": locale,
        "needs": _needs(server, flow),
        "widgets": bool(bundle.widgets_of(flow.folder)),
    }


def _needs(server: Server, flow: Flow) -> str | None:
    """What the server's own page lacks to start the flow. Under the host's sign-in, nothing."""
    if server.gate.identify:
        return None
    if any(field.is_required for field in flow.hosted):
        return "host"
    return None if server.gate.is_open(flow.id) else "key"


def _first(wanted: list[str], known: list[str]) -> str | None:
    return next((code for each in wanted if (code := read_locale(each, known)) in known), None)
