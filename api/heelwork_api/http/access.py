"""Who is calling, and whether they may."""

import time
from collections.abc import Iterable, Mapping
from ipaddress import IPv6Address, ip_address, ip_network

from pydantic_core import from_json
from starlette.datastructures import Headers
from starlette.requests import HTTPConnection

from heelwork.errors import CallError
from heelwork.flow.faults import unknown
from heelwork.payloads import Json, check_size, digest
from heelwork.service.runtime import Runtime
from heelwork.service.sessions import unknown_session
from heelwork_api.http.caller import Caller
from heelwork_api.http.keys import Key, KeyFile, Kind, fingerprint
from heelwork_api.http.settings import ANY_ORIGIN, Settings

_WINDOW = 60
_KEY_OF = {"agent": "an agent's key", "person": "a person's key", "service": "a service's key"}


class Gate:
    def __init__(self, runtime: Runtime, settings: Settings, run_keys: Iterable[Key] = ()) -> None:
        """`run_keys` stand in for a key file. Raises FlowError for a faulty one."""
        for flow in settings.open:
            if flow not in runtime.flows:
                raise ValueError(f"--open: {unknown('flow', flow, runtime.flows)}")
        self._runtime, self._settings = runtime, settings
        self._keys = KeyFile(settings.keys) if settings.keys else {key.sha256: key for key in run_keys}

    async def admit(self, request: HTTPConnection, kind: Kind, flow: str | None = None) -> Caller:
        """The request's caller, who must be of this kind. Raises CallError.

        `flow` is the flow that the request is about, where that is known: it may be open to visitors without a key.
        """
        if kind == "agent" and self.is_open(flow) and not self._key(request.headers):
            return await self._admit_visitor(request)
        key = self.require_key(request, kind)
        # The keys of one run change at every start, and their sessions must outlive that.
        id = key.owner if self._settings.keys else "run"
        if self._settings.keys and self._settings.rate_limit:
            await self._count(id, self._settings.rate_limit)
        return Caller(kind, key.name, id, frozenset(key.roles), self._host_values(request.headers))

    async def admit_to_session(self, request: HTTPConnection, session_id: str) -> Caller:
        """An agent, for a request that names a session and not its flow. Visitors reach only open flows' sessions."""
        if not self._settings.open or self._key(request.headers):
            return await self.admit(request, "agent")
        visitor = await self._admit_visitor(request)
        if not self.is_open((await self._runtime.standing(session_id, None)).flow.id):
            raise unknown_session()
        return visitor

    def require_key(self, request: HTTPConnection, kind: Kind) -> Key:
        """The request's key, which must be of this kind. Raises CallError."""
        key = self._key(request.headers)
        if key is None:
            raise _needs(kind)
        if key.kind != kind:
            raise CallError("forbidden", f"This needs {_KEY_OF[kind]}, and that is {_KEY_OF[key.kind]}.")
        return key

    def is_open(self, flow: str | None) -> bool:
        """Whether it can be called without a key."""
        return not self._settings.keys or flow in self._settings.open

    def _key(self, headers: Headers) -> Key | None:
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        key = self._keys.get(fingerprint(secret.strip()))
        if key is None and self._settings.keys:
            raise CallError("unauthorized", "This key is not known: it may have been revoked.")
        return key

    async def _admit_visitor(self, request: HTTPConnection) -> Caller:
        if "heelwork-host" in request.headers:
            raise CallError("unauthorized", "Values in Heelwork-Host are taken only with an agent's key.")
        self.check_origin(request)
        address = _address(request)
        if self._settings.keys:
            await self._count(address, self._settings.visitor_rate_limit)
        return Caller("agent", address=address, is_stranger=self._settings.is_for_others)

    def check_origin(self, request: HTTPConnection) -> None:
        """CORS only hides the answer: any page that the user opens could still post to a server on their machine."""
        if ANY_ORIGIN in self._settings.origin:
            return
        origin = request.headers.get("origin")
        if origin is None:
            # A browser names its origin in every request but a GET to the page's own server.
            if self._settings.keys and request.scope.get("method") != "GET":
                raise _needs("agent")
            return
        is_own = origin.partition("://")[2] == request.headers.get("host")
        if not (is_own or origin == self._settings.public_origin or origin in self._settings.origin):
            raise CallError("forbidden", "Pages of this site may not call this server. Its operator can add --origin.")

    def _host_values(self, headers: Headers) -> Mapping[str, Json] | None:
        if "heelwork-host" not in headers:
            return None
        # Two of them, as when a proxy adds its own to the user's, join to no JSON and are refused.
        sent = ",".join(headers.getlist("heelwork-host"))
        try:
            values = from_json(sent.encode("latin-1"), allow_inf_nan=False)
        except ValueError:
            values = None
        if not isinstance(values, dict):
            raise CallError("invalid_call", 'Heelwork-Host must be one JSON object, such as {"customerId": "C-1"}.')
        check_size(values, self._runtime.limits)
        return values

    async def _count(self, who: str, limit: int) -> None:
        if await self._runtime.store.count(f"rate:{who}:{int(time.time() // _WINDOW)}", _WINDOW) > limit:
            wait = seconds_left_in_window()
            raise CallError("rate_limited", f"The limit is {limit} requests a minute. Try again in {wait} s.")


def seconds_left_in_window() -> int:
    return _WINDOW - int(time.time() % _WINDOW)


def _needs(kind: Kind) -> CallError:
    return CallError("unauthorized", f"This needs {_KEY_OF[kind]}. Send it as Authorization: Bearer KEY.")


def _address(request: HTTPConnection) -> str:
    """A name for the visitor's address. One IPv6 subscriber has a whole /64."""
    host = request.client.host if request.client else ""
    try:
        address = ip_address(host)
    except ValueError:
        return digest(host)
    if isinstance(address, IPv6Address):
        return digest(str(address.ipv4_mapped or ip_network((int(address), 64), strict=False)))
    return digest(host)
