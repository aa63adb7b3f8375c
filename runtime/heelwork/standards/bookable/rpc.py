"""JSON-RPC 2.0 to a venue. The address comes from the operator's environment: a record is never asked for one."""

import logging
import os
import ssl
from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from typing import TypeVar

import msgspec

from heelwork.actions import Unavailable
from heelwork.engine.effects import Failed
from heelwork.flow.paths import dig
from heelwork.payloads import Json, Limits

log = logging.getLogger("heelwork")

Send = Callable[[Json], Awaitable[Json]]
"""Carries a request to a venue, and gives its response."""
Result = TypeVar("Result")

REASONS = ("unavailable", "price_changed", "unknown_booking")
_NEVER_RAN = (-32700, -32600, -32601, -32602)
_RESERVED = range(-32768, -31999)


class Declined(Exception):
    """The venue said no, and did nothing. `reason` is one of REASONS, or empty."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Client:
    def __init__(self, send: Send, methods: Mapping[str, str]) -> None:
        """`methods` has the venue's name for each capability."""
        self.send, self.methods = send, methods

    async def call(self, capability: str, params: dict[str, Json], key: str, shape: type[Result]) -> Result:
        """Raises Declined, or Unavailable. Neither holds a word of the venue's."""
        params = {name: value for name, value in params.items() if value is not None} | {"idempotencyKey": key}
        response = await self.send({"jsonrpc": "2.0", "id": key, "method": self.methods[capability], "params": params})
        match response:
            case {"error": {"code": int(code)}} if code in _NEVER_RAN and not _reason(response):
                raise Unavailable(f"was not understood by the venue (JSON-RPC error {code})", definite=True)
            case {"id": id, "error": {"code": int(code)}} if id == key:
                if _reason(response) or code not in _RESERVED:
                    raise Declined(_reason(response))
                raise Unavailable(f"failed at the venue (JSON-RPC error {code})")
            case {"id": id, "result": result} if id == key:
                try:
                    return msgspec.convert(result, shape, strict=False)
                except msgspec.ValidationError as error:
                    log.warning("the venue's result for %s does not fit: %s", capability, error)
        raise Unavailable("got an answer from the venue that cannot be used")


class Endpoint:
    """Posts to the address in `<prefix>_URL`, with the bearer token in `<prefix>_TOKEN` if there is one."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix

    async def __call__(self, request: Json) -> Json:
        import httpx  # Slow to import, and checking a flow sends nothing.

        url, token = (os.environ.get(f"{self.prefix}_{name}", "").strip() for name in ("URL", "TOKEN"))
        if not url.lower().startswith(("http://", "https://")):
            raise Unavailable(f"has no venue to call: the operator must set {self.prefix}_URL", definite=True)
        headers = {"Idempotency-Key": request["id"], "Accept-Encoding": "identity"}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        content = bytearray()
        try:
            # A client to each call, so that no cookie passes from one guest to the next. The step has the time limit.
            async with (
                httpx.AsyncClient(verify=_certificates(), timeout=None) as client,
                client.stream("POST", url, json=request, headers=headers) as response,
            ):
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > Limits().body:
                        raise Unavailable("got an answer from the venue that is too large")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Unavailable("could not reach the venue", definite=isinstance(error, httpx.ConnectError)) from None
        return _read(response.status_code, content)


def _read(status: int, content: bytearray) -> Json:
    try:
        answer = msgspec.json.decode(content)
    except (ValueError, RecursionError):
        answer = None
    # Some servers send a JSON-RPC error under an HTTP error's status.
    if 200 <= status < 300 or (dig(answer, ["jsonrpc"]) and "error" in answer):
        return answer
    raise Unavailable(f"got HTTP {status} from the venue", definite=Failed.of_status(status).definite)


def _reason(response: Json) -> str:
    reason = dig(response, ["error", "data", "reason"])
    return str(reason) if reason in REASONS else ""


@cache
def _certificates() -> ssl.SSLContext:
    import httpx

    return httpx.create_ssl_context()
