"""Whoever made a request, and a tool call in their name."""

from collections.abc import Mapping
from typing import NamedTuple

from heelwork import Runtime
from heelwork.errors import CallError
from heelwork.payloads import Json, token, unpacked
from heelwork.service.identity import Identity
from heelwork_api.http.keys import Kind

_SHORTEST_START_KEY, _LONGEST_KEY = 16, 255


class Challenge(CallError):
    """A refusal whose `WWW-Authenticate` header says how to be let in."""

    def __init__(self, code: str, message: str, header: str) -> None:
        super().__init__(code, message)
        self.header = header


class Caller(NamedTuple):
    kind: Kind
    name: str = ""
    id: str = ""
    """What its sessions are bound to. Empty for a visitor, and for a user of the app that mounts this one."""
    roles: frozenset[str] = frozenset()
    host: Mapping[str, Json] | None = None
    """The `from: host` values that came with the request."""
    subject: str | None = None
    address: str = ""
    """A digest of a visitor's network address."""
    is_stranger: bool = False
    """Whether it is a visitor of a server that others reach, where many may share an address."""
    flows: frozenset[str] | None = None
    """The only flows that it may call, if it may not call all."""

    @property
    def identity(self) -> Identity:
        return Identity(self.id, self.subject, self.host)

    def may_call(self, flow: str) -> bool:
        return self.flows is None or flow in self.flows

    async def call(self, runtime: Runtime, flow: str, arguments: Json, idempotency_key: str | None) -> dict[str, Json]:
        """One tool call. A failure is a reply."""
        if flow in runtime.flows and not self.may_call(flow):
            return CallError("unauthorized", "This flow is not open to visitors.").reply()
        if idempotency_key and self.address:
            try:
                idempotency_key = self._visitors_key(idempotency_key, unpacked(arguments))
            except CallError as error:
                return error.reply()
        return await runtime.call(
            flow, arguments, caller=self.id, subject=self.subject, host=self.host, idempotency_key=idempotency_key
        )

    def _visitors_key(self, key: str, arguments: Json) -> str:
        """The runtime takes all visitors for one caller, so each one's keys are set apart here.

        A session's id tells visitors apart. Before there is one, only their address and the key itself do.
        """
        if len(key) > _LONGEST_KEY:
            raise CallError("invalid_call", f"An Idempotency-Key is at most {_LONGEST_KEY} characters.")
        match arguments:
            case {"action": "continue" | "reset", "sessionId": str(session_id)} if session_id:
                return token(["session", session_id, key], 16)
        if self.is_stranger and len(key) < _SHORTEST_START_KEY:
            raise CallError(
                "invalid_call",
                f"Another visitor could send the same Idempotency-Key. Start with a random one of at least "
                f"{_SHORTEST_START_KEY} characters, such as a UUID.",
            )
        return token(["address", self.address, key], 16)
