"""What a back end's response means for its step."""

import codecs
import contextlib
import re
import time
import zlib
from collections.abc import AsyncIterable
from email.utils import mktime_tz, parsedate_tz

import httpx
from pydantic_core import from_json

from heelwork.engine.effects import Done, Failed, Outcome, Refused
from heelwork.flow.step_kinds import Http
from heelwork.payloads import Json

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class UnreadableBody(Exception):
    """Its message goes on from "an answer"."""


async def read_answer(step: Http, response: httpx.Response, limit: int) -> Outcome:
    status = response.status_code
    try:
        answer = await read_body(response, limit)
    except UnreadableBody as error:
        if response.is_success and step.sets:
            return Failed(f"gave an answer {error}")
        answer = {}
    if response.is_success:
        return Done(answer if step.sets else {})
    match status, answer:
        case 422, {"field": str(field), "message": str(message)}:
            return Refused(field, message)
    return failure_of(response)


def failure_of(response: httpx.Response) -> Failed:
    return Failed.of_status(response.status_code, _seconds(response.headers.get("Retry-After", "")))


async def read_body(response: httpx.Response, limit: int) -> Json:
    content = (await _content(response, limit)).removeprefix(codecs.BOM_UTF8).strip()
    try:
        return from_json(content or b"{}", allow_inf_nan=False)
    except ValueError:
        raise UnreadableBody("that is not JSON") from None


async def _content(response: httpx.Response, limit: int) -> bytes:
    # The raw stream: httpx would inflate each chunk whole, to a thousand times its size, before we could count it.
    assert isinstance(response.stream, AsyncIterable)
    content = bytearray()
    async for chunk in response.stream:
        content += chunk
        if len(content) > limit:
            raise UnreadableBody(f"of over {limit} bytes")
    if response.headers.get("Content-Encoding", "").lower() not in ("gzip", "deflate"):
        return bytes(content)
    try:
        inflated = zlib.decompressobj(_GZIP_OR_ZLIB).decompress(content, limit + 1)
    except zlib.error:
        raise UnreadableBody("that is not JSON") from None
    if len(inflated) > limit:
        raise UnreadableBody(f"of over {limit} bytes")
    return inflated


def _seconds(retry_after: str) -> float:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    with contextlib.suppress(ValueError, OverflowError):
        if moment := parsedate_tz(retry_after):
            return max(0.0, mktime_tz(moment) - time.time())
    return 0
