"""Limits on what a connection may cost before it has sent a whole request. uvicorn has none of its own."""

import asyncio

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from heelwork.errors import CallError
from heelwork.payloads import encode

MAX_HEADERS = 65536
"""Bytes in a request's first line and headers."""
HEADERS_TIMEOUT = 10
"""Seconds from a connection's opening, or its last reply, to the end of the next request's headers."""
BODY_TIMEOUT = 20
"""Seconds from there to the end of the body."""


class LimitedConnection(HttpToolsProtocol):
    _timer: asyncio.TimerHandle | None = None
    _room = MAX_HEADERS
    """The bytes that may still come before the headers end, or more of a body comes. It bounds trailers too."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._allow(HEADERS_TIMEOUT)

    def connection_lost(self, exc: Exception | None) -> None:
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        while data and not self.transport.is_closing():
            if not self._room:
                self._refuse(431, CallError("too_large", f"A request's headers are at most {MAX_HEADERS} bytes."))
                return
            part, data = data[: self._room], data[self._room :]
            self._room -= len(part)
            super().data_received(part)

    def on_headers_complete(self) -> None:
        self._room = MAX_HEADERS
        self._allow(BODY_TIMEOUT)
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._room = MAX_HEADERS
        super().on_body(body)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if not self.transport.is_closing():
            self._allow(HEADERS_TIMEOUT)

    def _allow(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(seconds, self._time_out)

    def _time_out(self) -> None:
        if self._owes_reply() or self.flow.read_paused:  # It is the server that is slow.
            self._allow(BODY_TIMEOUT)
        elif not self.transport.is_closing():
            message = f"Send a request's headers within {HEADERS_TIMEOUT} s, and its body within {BODY_TIMEOUT} s more."
            self._refuse(408, CallError("invalid_call", message))

    def _owes_reply(self) -> bool:
        """Whether a reply is under way, or due for a request that has come whole."""
        cycle = self.cycle
        return bool(cycle and not cycle.response_complete and (cycle.response_started or not cycle.more_body))

    def _refuse(self, status: int, error: CallError) -> None:
        if not self._owes_reply():  # The refusal would be taken for that reply.
            body = encode(error.reply())
            headers = f"content-type: application/json\r\ncontent-length: {len(body)}\r\nconnection: close\r\n\r\n"
            self.transport.write(STATUS_LINE[status] + headers.encode() + body)
        self.transport.close()
