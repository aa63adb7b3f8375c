"""JSON-RPC 2.0 to a venue. The address comes from the operator's environment: a record is never asked for one."""

import logging
import os
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

import msgspec

from heelwork.actions import Unavailable
from heelwork.backends.failures import Failure
from heelwork.engine.effects import Failed
from heelwork.flow.paths import dig
from heelwork.payloads import Json

log = logging.getLogger("heelwork")

Send = Callable[[Json], Awaitable[Json]]
"""Carries a request to a venue, and gives its response."""
Result = TypeVar("Result")

REASONS = ("unavailable", "price_changed", "too_many_guests", "unknown_booking")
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
                raise Unavailable(
                    f"was not understood by the venue (JSON-RPC error {code})", definite=True, passing=False
                )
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
        # httpx is slow to import, and checking a flow sends nothing.
        from heelwork.backends.posts import post_json

        url, token = (os.environ.get(f"{self.prefix}_{name}", "").strip() for name in ("URL", "TOKEN"))
        if not url.lower().startswith(("http://", "https://")):
            raise Failure(Failed(f"has no venue to call: the operator must set {self.prefix}_URL", definite=True))
        headers = {"Idempotency-Key": request["id"]} | ({"Authorization": f"Bearer {token}"} if token else {})
        answer, failed = await post_json(url, request, headers)
        # Some servers send a JSON-RPC error under an HTTP error's status.
        if failed and not (dig(answer, ["jsonrpc"]) and "error" in answer):
            raise Failure(failed)
        return answer


def _reason(response: Json) -> str:
    reason = dig(response, ["error", "data", "reason"])
    return str(reason) if reason in REASONS else ""
