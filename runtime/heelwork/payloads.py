"""Plain JSON as callers and back ends send it: its encoding, its digests and its limits."""

import math
from binascii import b2a_base64
from hashlib import blake2b
from typing import Any, NamedTuple, TypeAlias

import msgspec
from pydantic_core import from_json

from heelwork.errors import CallError

Json: TypeAlias = Any
Reply = dict[str, Json]

canonical = msgspec.json.Encoder(order="sorted").encode
encode = msgspec.json.Encoder().encode


class Limits(NamedTuple):
    body: int = 256 * 1024
    """Bytes in a call, and in a back end's answer."""
    nesting: int = 32
    session: int = 1024 * 1024


def digest(value: object, size: int = 12) -> str:
    """A short name for a value, to compare and to store."""
    return b2a_base64(blake2b(canonical(value), digest_size=size).digest(), newline=False).decode()


def token(value: object, size: int) -> str:
    """A digest for others to repeat: any header, URL or model keeps it whole."""
    return blake2b(canonical(value), digest_size=size).hexdigest()


def copied(value: Json) -> Json:
    """A copy that shares no object with the value."""
    return msgspec.json.decode(encode(value))


def same(a: Json, b: Json) -> bool:
    """Equality as JSON has it: true is not 1."""
    return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)


def too_large(most: int) -> CallError:
    return CallError("too_large", f"A call is at most {most} bytes.")


def check_size(value: Json, limits: Limits) -> None:
    try:
        text = canonical(value)
    except (TypeError, ValueError, RecursionError):
        raise CallError("invalid_call", "The call must be plain JSON, in valid Unicode.") from None
    if len(text) > limits.body:
        raise too_large(limits.body)
    if text.count(b"[") + text.count(b"{") > limits.nesting and _deeper(value, limits.nesting):
        raise CallError("too_large", f"A call nests at most {limits.nesting} levels deep.")


def unpacked(value: Json) -> Json:
    """An object or an array that came as a JSON string; any other value as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return from_json(value)
        except (ValueError, TypeError):
            pass
    return value


def unstated(value: Json) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def finite(value: Json) -> bool:
    if isinstance(value, (dict, list)):
        return all(map(finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, float) or math.isfinite(value)


def _deeper(value: Json, levels: int) -> bool:
    if not isinstance(value, (dict, list)):
        return False
    return not levels or any(
        _deeper(item, levels - 1) for item in (value.values() if isinstance(value, dict) else value)
    )
