"""What a connection may send, and how slowly."""

import asyncio
import json
import socket
from contextlib import suppress

import pytest
import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from heelwork_api.http import connections
from heelwork_api.http.connections import MAX_HEADERS, LimitedConnection

PATIENCE = 0.2
LAST = b"Connection: close\r\n\r\n"


async def counting(scope, receive, send):
    """Answers with the body's length: at /early without reading it, and at /slow after both time-outs."""
    with suppress(ClientDisconnect):
        body = b"" if scope["path"] == "/early" else await Request(scope, receive).body()
        await asyncio.sleep(3 * PATIENCE * (scope["path"] == "/slow"))
        await Response(str(len(body)))(scope, receive, send)


@pytest.fixture
async def exchange():
    """Sends these bytes, then `drip` over and over, and gives all that came before the server closed."""
    server = uvicorn.Server(uvicorn.Config(counting, http=LimitedConnection, lifespan="off", log_config=None))
    listener = socket.create_server(("127.0.0.1", 0))
    serving = asyncio.create_task(server.serve([listener]))

    async def run(first, drip=b""):
        # The server shares this loop, so what is sent before it runs again is in time on any machine.
        connection = socket.create_connection(listener.getsockname())
        connection.sendall(first[:1024])
        reader, writer = await asyncio.open_connection(sock=connection)
        writer.write(first[1024:])
        heard = b""
        async with asyncio.timeout(30):
            with suppress(ConnectionError):
                while not reader.at_eof():
                    try:
                        heard += await asyncio.wait_for(reader.read(4096), PATIENCE / 4)
                    except TimeoutError:
                        writer.write(drip)
        writer.close()
        return heard

    yield run
    server.should_exit = True
    await serving


@pytest.fixture
def impatient(monkeypatch):
    for name in ("HEADERS_TIMEOUT", "BODY_TIMEOUT"):
        monkeypatch.setattr(connections, name, PATIENCE)


def request_of(size):
    begin, end = b"GET / HTTP/1.1\r\nCookie: ", b"\r\n" + LAST
    return begin + b"x" * (size - len(begin + end)) + end


async def test_headers_are_taken_up_to_their_limit(exchange):
    assert (await exchange(request_of(MAX_HEADERS))).startswith(b"HTTP/1.1 200")
    head, _, body = (await exchange(request_of(MAX_HEADERS + 1))).partition(b"\r\n\r\n")
    assert (head.split()[1], json.loads(body)["code"]) == (b"431", "too_large")


async def test_a_body_does_not_count_as_headers_but_its_trailers_do(exchange):
    large = b"x" * 3 * MAX_HEADERS
    sized = b"POST / HTTP/1.1\r\nContent-Length: %d\r\n" % len(large) + LAST
    assert (await exchange(sized + large)).endswith(b"\r\n\r\n%d" % len(large))
    chunked = b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n" + LAST
    assert b" 200 " not in await exchange(chunked + b"0\r\nTrailer: " + large + b"\r\n\r\n")


async def test_a_silent_or_dripping_connection_is_closed(exchange, impatient):
    silent, *dripping = await asyncio.gather(
        exchange(b""),
        exchange(b"GET / HTTP/1.1\r\nCookie: ", b"x"),
        exchange(b"POST / HTTP/1.1\r\nContent-Length: 9999\r\n\r\n", b"x"),
        exchange(b"POST /early HTTP/1.1\r\nContent-Length: 9999\r\n\r\n", b"x"),
        exchange(b"GET / HTTP/1.1\r\n\r\n", b"\r\n"),
    )
    assert silent.startswith(b"HTTP/1.1 408")
    assert [b"HTTP/1.1 200" in each for each in dripping[:2]] == [False, False]


async def test_a_slow_reply_is_waited_for(exchange, impatient):
    assert (await exchange(b"GET /slow HTTP/1.1\r\n" + LAST)).startswith(b"HTTP/1.1 200")
