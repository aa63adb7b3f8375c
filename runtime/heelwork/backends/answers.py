"""What a back end's response means for its step."""

import codecs
import contextlib
import re
import time
import zlib
from collections.abc import AsyncIterable
from email.utils import mktime_tz, parsedate_tz
from typing import TYPE_CHECKING

from pydantic_core import from_json

from heelwork.engine.effects import Done, Failed, Outcome, Refused
from heelwork.flow.model import Http
from heelwork.payloads import Json

if TYPE_CHECKING:
    import httpx

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class _Unreadable(Exception):
    pass


async def read_answer(step: Http, response: "httpx.Response", limit: int) -> Outcome:
    status = response.status_code
    try:
        answer = _parsed(await _content(response, limit))
    except _Unreadable as error:
        if response.is_success and step.sets:
            return Failed(f"gave an answer {error}")
        answer = {}
    if response.is_success:
        return Done(answer if step.sets else {})
    match status, answer:
        case 422, {"field": str(field), "message": str(message)}:
            return Refused(field, message)
    return Failed.of_status(status, _seconds(response.headers.get("Retry-After", "")))


async def _content(response: "httpx.Response", limit: int) -> bytes:
    # The raw stream: httpx would inflate each chunk whole, to a thousand times its size, before we could count it.
    assert isinstance(response.stream, AsyncIterable)
    content = bytearray()
    async for chunk in response.stream:
        content += chunk
        if len(content) > limit:
            raise _Unreadable(f"of over {limit} bytes")
    if response.headers.get("Content-Encoding", "").lower() not in ("gzip", "deflate"):
        return bytes(content)
    try:
        inflated = zlib.decompressobj(_GZIP_OR_ZLIB).decompress(content, limit + 1)
    except zlib.error:
        raise _Unreadable("that is not JSON") from None
    if len(inflated) > limit:
        raise _Unreadable(f"of over {limit} bytes")
    return inflated


def _parsed(content: bytes) -> Json:
    try:
        return from_json(content.removeprefix(codecs.BOM_UTF8).strip() or b"{}", allow_inf_nan=False)
    except ValueError:
        raise _Unreadable("that is not JSON") from None


def _seconds(retry_after: str) -> float:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    with contextlib.suppress(ValueError, OverflowError):
        if moment := parsedate_tz(retry_after):
            return max(0.0, mktime_tz(moment) - time.time())
    return 0
