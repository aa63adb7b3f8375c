"""Signed statements that a person decided. They hold no answers, and outlive their session."""

import base64
import hashlib
import json
from collections.abc import AsyncIterator, Iterable
from datetime import UTC, datetime

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from heelwork.payloads import Json, canonical
from heelwork.service import indexes
from heelwork.stores import Store

FORMAT = "heelwork.attestation.v1"


def attest(key: Ed25519PrivateKey, session_id: str, now: float, decided: dict[str, Json]) -> str:
    """`decided` says who decided what, and has under `shown` the data that they saw."""
    statement = decided | {
        "format": FORMAT,
        "session": session_digest(session_id),
        "time": datetime.fromtimestamp(now, UTC).isoformat(timespec="milliseconds"),
        "shown": shown_digest(session_id, decided["shown"]),
        "signer": public_name(key.public_key()),
    }
    return canonical(statement | {"signature": base64.b64encode(key.sign(canonical(statement))).decode()}).decode()


def shown_digest(session_id: str, data: Json) -> str:
    """Salted with the session's id: a few short answers could otherwise be found by trying them all."""
    return hashlib.sha256(canonical([session_id, data])).hexdigest()


def public_name(key: Ed25519PublicKey) -> str:
    return base64.b64encode(key.public_bytes_raw()).decode()


def public_key(name: str) -> Ed25519PublicKey:
    """Raises ValueError."""
    return Ed25519PublicKey.from_public_bytes(base64.b64decode(name.strip(), validate=True))


def session_digest(session_id: str) -> str:
    """The id itself would let an attestation's reader continue the session."""
    return hashlib.sha256(session_id.encode()).hexdigest()


async def filed(store: Store, session_id: str | None = None) -> AsyncIterator[str]:
    """A store's attestations, or one session's, the oldest first."""
    wanted = session_id and session_digest(session_id)
    async for _, line in indexes.attestations(store):
        if wanted is None or json.loads(line)["session"] == wanted:
            yield line


class Unverified(Exception):
    """Its message says why."""


def verify(line: str | bytes, trusted: Iterable[Ed25519PublicKey]) -> dict[str, Json]:
    """The statement, if a trusted key signed exactly this. Its own `signer` only says which of them to try."""
    try:
        statement = json.loads(line, object_pairs_hook=_without_repeats)
        signature = base64.b64decode(statement.pop("signature"), validate=True)
        signed, version, signer = canonical(statement), statement["format"], statement["signer"]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise Unverified("not an attestation: give one JSON object a line, as exported") from None
    if version != FORMAT:
        raise Unverified(f"its format is not {FORMAT}: a later Heelwork may have written it")
    key = next((key for key in trusted if public_name(key) == signer), None)
    if key is None:
        raise Unverified("its signer is none of the trusted keys")
    try:
        key.verify(signature, signed)
    except InvalidSignature:
        raise Unverified("the signature does not match: the line was changed after it was signed") from None
    return dict(statement)


def _without_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    # With two outcomes in a line, one reader would verify the last and another believe the first.
    if len(dict(pairs)) < len(pairs):
        raise ValueError
    return dict(pairs)
