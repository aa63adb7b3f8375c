"""Who is calling, and whether they may."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from ipaddress import IPv6Address, ip_address, ip_network

from pydantic_core import from_json
from starlette.datastructures import Headers
from starlette.requests import Request

from heelwork.errors import CallError, unknown_session
from heelwork.flow.faults import unknown
from heelwork.payloads import Json, check_size, digest, token
from heelwork.service.runtime import Runtime
from heelwork_api.http.caller import Caller
from heelwork_api.http.keys import RUN, Key, KeyFile, Kind, fingerprint
from heelwork_api.http.settings import ANY_ORIGIN, Settings
from heelwork_api.http.sign_in import Identify, User, signed_in

_WINDOW = 60
_KEY_OF = {"agent": "an agent's key", "person": "a person's key", "service": "a service's key"}


class Gate:
    def __init__(
        self, runtime: Runtime, settings: Settings, run_keys: Iterable[Key] = (), identify: Identify | None = None
    ) -> None:
        """`run_keys` stand in for a key file. Raises FlowError for a faulty one."""
        self._runtime, self._settings, self.identify = runtime, settings, identify
        self.is_guarded = bool(settings.keys or settings.oauth_issuer or identify)
        if settings.open and not self.is_guarded:
            raise ValueError("--open needs --keys or --oauth-issuer: without, every flow is open, with no rate limit")
        for flow in settings.open:
            if flow not in runtime.flows:
                raise ValueError(f"--open: {unknown('flow', flow, runtime.flows)}")
        self._keys = KeyFile(settings.keys) if settings.keys else {key.sha256: key for key in run_keys}
        self.oauth = None
        if settings.oauth_issuer:
            from heelwork_api.http.oauth import ResourceServer  # The MCP SDK is slow to import.

            self.oauth = ResourceServer(settings.oauth_issuer, settings)

    async def admit(self, request: Request, kind: Kind, flow: str | None = None) -> Caller:
        """The request's caller, who must be of this kind. Raises CallError.

        `flow` is the flow that the request is about, where that is known: it may be open to visitors without a key.
        """
        if caller := await self._admit_known(request, kind):
            return caller
        # A browser names its origin in every request but a GET to the page's own server.
        is_from_a_page = "origin" in request.headers or request.method == "GET"
        is_welcome = is_from_a_page or not self.is_guarded or ANY_ORIGIN in self._settings.origin
        if kind == "agent" and self.is_open(flow) and is_welcome:
            return await self._admit_visitor(request)
        raise self.needs(kind)

    async def admit_to_session(self, request: Request, session_id: str) -> Caller:
        """An agent, for a request that names a session and not its flow. Visitors reach only open flows' sessions."""
        any_open_flow = next(iter(self._settings.open), None)
        caller = await self.admit(request, "agent", any_open_flow)
        if caller.flows and not caller.may_call((await self._runtime.standing(session_id, None)).flow.id):
            raise unknown_session()
        return caller

    async def admit_to_mcp(self, request: Request) -> Caller:
        """An agent, which here may be a visitor though it is no page. The door must ask which flows it `may_call`."""
        self._check_origin(request)  # MCP demands the check of every caller, also of one with a key.
        if caller := await self._admit_known(request, "agent"):
            return caller
        if self.is_guarded and not self._settings.open:
            raise self.needs("agent")
        return await self._admit_visitor(request)

    def require_key(self, request: Request, kind: Kind) -> Key:
        """The request's key, which must be of this kind. Raises CallError."""
        key = self._keys.get(fingerprint(_bearer(request) or ""))
        if key is None:
            raise self.needs(kind)
        if key.kind != kind:
            raise CallError("forbidden", f"This needs {_KEY_OF[kind]}, and that is {_KEY_OF[key.kind]}.")
        return key

    def has_key(self, request: Request, kind: Kind) -> bool:
        key = self._keys.get(fingerprint(_bearer(request) or ""))
        return key is not None and key.kind == kind

    def is_open(self, flow: str | None) -> bool:
        """Whether a visitor can call it."""
        return not self.is_guarded or flow in self._settings.open

    def needs(self, kind: Kind) -> CallError:
        """The error for a caller who has not said who they are."""
        if self.oauth and kind == "agent":
            return self.oauth.challenge("unauthorized", "Sign in, and send the token as Authorization: Bearer TOKEN.")
        if self.identify and kind != "service":
            return CallError("unauthorized", "Sign in first.")
        return CallError("unauthorized", f"This needs {_KEY_OF[kind]}. Send it as Authorization: Bearer KEY.")

    async def _admit_known(self, request: Request, kind: Kind) -> Caller | None:
        """The holder of a key, a user of the host's, or the holder of an access token. None for a visitor."""
        secret = _bearer(request)
        if secret and self._keys.get(fingerprint(secret)):
            return await self._admit_key(request, self.require_key(request, kind))
        if self.identify and kind != "service" and (user := await signed_in(self.identify, request)):
            # A browser sends the host's cookie from any site's page, so `*` lets none of them in.
            self._check_origin(request, allows_any=False)
            return await self._admit_user(request, kind, user, "")
        if self.oauth and kind == "agent" and secret is not None:
            subject = await self.oauth.subject(secret)
            user = User(subject=subject, host={"sub": subject})
            return await self._admit_user(request, kind, user, self.oauth.caller)
        if secret is not None and self._settings.keys:
            raise CallError("unauthorized", "This key is not known: it may have been revoked.")
        return None

    async def _admit_key(self, request: Request, key: Key) -> Caller:
        id = key.owner if self._settings.keys else RUN
        if self._settings.keys:
            await self._count(id, self._settings.rate_limit)
        headers = request.headers
        return Caller(key.kind, key.name, id, frozenset(key.roles), self._host_values(headers), _subject(headers))

    async def _admit_user(self, request: Request, kind: Kind, user: User, id: str) -> Caller:
        _refuse_vouching(request, "forbidden")
        if kind == "person" and not user.person:
            raise CallError("forbidden", "This is for the people who decide, and this user is none of them.")
        await self._count(token([id, user.subject or user.person or _address(request)], 16), self._settings.rate_limit)
        caller = Caller(kind, user.person or "", id, user.roles or frozenset(), user.host, user.subject)
        # Without a subject, only the host's values and an address tell this user from the next.
        return (
            caller
            if user.subject
            else caller._replace(host=user.host or {}, address=_address(request), is_stranger=True)
        )

    async def _admit_visitor(self, request: Request) -> Caller:
        _refuse_vouching(request, "unauthorized")
        self._check_origin(request)
        visitor = Caller("agent", address=_address(request), is_stranger=self._settings.is_for_others)
        if not self.is_guarded:
            return visitor
        await self._count(visitor.address, self._settings.visitor_rate_limit)
        # The host's users are the same caller as visitors, who must not reach a session that has the host's values.
        host: dict[str, Json] | None = {} if self.identify else None
        return visitor._replace(host=host, is_stranger=True, flows=frozenset(self._settings.open))

    def _check_origin(self, request: Request, allows_any: bool = True) -> None:
        """CORS only hides the answer: any page that the user opens could still post to a server on their machine."""
        origin, allowed = request.headers.get("origin"), self._settings.origin
        if origin is None or (allows_any and ANY_ORIGIN in allowed):
            return
        is_own = origin.partition("://")[2] == request.headers.get("host")
        if not (is_own or origin == self._settings.public_origin or origin in allowed):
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
        if limit and await self._runtime.store.count(f"rate:{who}:{int(time.time() // _WINDOW)}", _WINDOW) > limit:
            wait = seconds_left_in_window()
            raise CallError("rate_limited", f"The limit is {limit} requests a minute. Try again in {wait} s.")


def seconds_left_in_window() -> int:
    return _WINDOW - int(time.time() % _WINDOW)


def _bearer(request: Request) -> str | None:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def _subject(headers: Headers) -> str | None:
    match headers.getlist("heelwork-subject"):
        case []:
            return None
        case [name] if name:
            with suppress(UnicodeError):
                return name.encode("latin-1").decode()
    raise CallError("invalid_call", "Heelwork-Subject must be sent once, with a name in UTF-8.")


def _refuse_vouching(request: Request, code: str) -> None:
    for header in ("Heelwork-Host", "Heelwork-Subject"):
        if header in request.headers:
            raise CallError(code, f"{header} is taken only with an agent's key.")


def _address(request: Request) -> str:
    """A name for the visitor's address. One IPv6 subscriber has a whole /64."""
    host = request.client.host if request.client else ""
    try:
        address = ip_address(host)
    except ValueError:
        return digest(host)
    if isinstance(address, IPv6Address):
        return digest(str(address.ipv4_mapped or ip_network((int(address), 64), strict=False)))
    return digest(host)
