"""Sends HTTP requests, and knows whether one that failed ever left.

Invariants:
- Nothing passes from one request to another, and no redirect is followed.
- No address, header or answer is logged.
- It sets no time-out. The step's covers the whole attempt, so a back end cannot stretch it by dripping its answer.
"""

import logging
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import Any

import httpx
from socksio import SOCKSError

from heelwork.backends.failures import TIMED_OUT, Failure, on_time_out
from heelwork.engine.effects import Failed
from heelwork.network import Network

log = logging.getLogger("heelwork")
_KEEP_ALIVE = 5.0
_UNREACHED = Failed("could not reach its back end", definite=True, passing=True)
_CUT_OFF = Failed("got no whole answer from its back end", passing=True)

# httpcore logs hosts, headers and a proxy's password. Drop those lines for our requests, and leave the host's own.
_sending = ContextVar("sending", default=False)
for _name in ("connection", "http11", "proxy", "socks"):
    logging.getLogger(f"httpcore.{_name}").addFilter(lambda _: not _sending.get())

_Idle = deque[tuple[httpx.AsyncHTTPTransport, float]]
"""The unused connections to one origin, each with the time of its last use, the oldest first."""


class Client:
    """Gives each connection a transport of its own: a shared one looks at all its connections for every request."""

    def __init__(self) -> None:
        """Raises BadSetting."""
        self._network = Network()
        self._idle: defaultdict[tuple[str, bytes], _Idle] = defaultdict(deque)

    @asynccontextmanager
    async def send(self, request: httpx.Request) -> AsyncIterator[httpx.Response]:
        """Gives the response, with its body still to be read. Raises Failure."""
        has_left = False

        async def watch(event: str, details: dict[str, Any]) -> None:
            nonlocal has_left
            # CONNECT only asks a proxy for a tunnel.
            if event.endswith("send_request_headers.started") and details["request"].method != b"CONNECT":
                has_left = True
                on_time_out.set(TIMED_OUT)

        request.extensions["trace"] = watch
        if request.url.userinfo:
            request = next(httpx.BasicAuth(request.url.username, request.url.password).auth_flow(request))
        on_time_out.set(_UNREACHED)
        token = _sending.set(True)
        try:
            async with self._connection(request.url) as connection:
                response = await connection.handle_async_request(request)
                yield response
                await response.aclose()
        except (httpx.HTTPError, SOCKSError, OSError) as error:
            log.warning("a request to a back end failed: %s", type(error).__name__)
            raise Failure(_CUT_OFF if has_left else _UNREACHED) from None
        finally:
            _sending.reset(token)

    async def aclose(self) -> None:
        while self._idle:
            for connection, _ in self._idle.popitem()[1]:
                await connection.aclose()

    @asynccontextmanager
    async def _connection(self, url: httpx.URL) -> AsyncIterator[httpx.AsyncHTTPTransport]:
        idle = self._idle[url.scheme, url.netloc]
        while idle and idle[0][1] < time.monotonic() - _KEEP_ALIVE:
            await idle.popleft()[0].aclose()
        if idle:
            connection, _ = idle.pop()
        else:
            connection = httpx.AsyncHTTPTransport(self._network.certificates, proxy=self._network.proxy_for(url))
        try:
            yield connection
        except BaseException:
            await connection.aclose()
            raise
        idle.append((connection, time.monotonic()))
