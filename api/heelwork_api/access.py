"""Who is calling, and whether they may."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from starlette.requests import HTTPConnection

from heelwork.paths import Json

Kind = Literal["agent", "person", "service"]


class Caller(NamedTuple):
    kind: Kind
    name: str = ""
    id: str = ""
    """What its sessions are bound to. Empty for a caller without a key."""
    roles: frozenset[str] = frozenset()
    host: Mapping[str, Json] | None = None
    """The `from: host` values that came with the request."""


class Gate:
    async def admit(self, request: HTTPConnection, kind: Kind, flow: str | None = None) -> Caller:
        """The request's caller, who must be of this kind. Raises CallError.

        `flow` is the flow that the request is about, where that is known: it may be open to visitors without a key.
        """
        return Caller(kind)
