"""What every route works with."""

from dataclasses import dataclass, field

from pydantic_core import from_json
from starlette.requests import Request
from starlette.responses import Response

from heelwork.assistant.assistant import Assistant
from heelwork.errors import CallError, http_status
from heelwork.payloads import Json, encode, too_large
from heelwork.service.runtime import Runtime
from heelwork_api.http.access import Gate, seconds_left_in_window
from heelwork_api.http.metrics import Metrics
from heelwork_api.http.settings import Settings


@dataclass
class Server:
    runtime: Runtime
    settings: Settings
    gate: Gate
    metrics: Metrics = field(default_factory=Metrics)

    def __post_init__(self) -> None:
        settings = self.settings
        self.assistant = Assistant(self.runtime, settings.model, settings.base_url, timeout=settings.model_timeout)

    async def read_json(self, request: Request) -> Json:
        """Raises CallError."""
        body = await read_body(request, self.runtime.limits.body)
        try:
            return from_json(body.removeprefix(b"\xef\xbb\xbf"))
        except ValueError as error:
            if "recursion limit" in str(error):
                raise CallError(
                    "too_large", f"A call nests at most {self.runtime.limits.nesting} levels deep."
                ) from None
            raise CallError("invalid_call", f"The body must be JSON: {error}.") from None


async def read_body(request: Request, most: int, envelope: int = 0) -> bytes:
    """Reads no further than a call of `most` bytes in its envelope, whatever Content-Length says. Raises CallError."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most + envelope:
            raise too_large(most)
    return bytes(body)


def respond(reply: dict[str, Json]) -> Response:
    status, headers = http_status(reply), None
    if status == 401:
        headers = {"WWW-Authenticate": "Bearer"}
    elif status == 429:
        headers = {"Retry-After": str(seconds_left_in_window())}
    elif "retryAfter" in reply:
        headers = {"Retry-After": str(reply["retryAfter"])}
    return Response(encode(reply), status, headers, "application/json")


def uncached(reply: dict[str, Json]) -> Response:
    response = respond(reply)
    response.headers["Cache-Control"] = "no-store"
    return response
