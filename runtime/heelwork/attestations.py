"""Signed statements that a person decided. They hold no answers, and outlive their session."""

import base64
import hashlib
import json
from datetime import UTC, datetime

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from heelwork.engine.session import canonical
from heelwork.engine.turn import Turn
from heelwork.flow.model import Person
from heelwork.paths import Json

FORMAT = "heelwork.attestation.v1"


def new_key() -> Ed25519PrivateKey:
    return Ed25519PrivateKey.generate()


def attest(key: Ed25519PrivateKey, turn: Turn, step: Person, person: str, outcome: str) -> str:
    session = turn.session
    statement = {
        "format": FORMAT,
        "flow": turn.flow.id,
        "version": turn.flow.version,
        "step": step.id,
        "session": hashlib.sha256(session.id.encode()).hexdigest(),
        "pauseId": session.pause_id,
        "person": person,
        "role": step.role,
        "outcome": outcome,
        "time": datetime.fromtimestamp(turn.now, UTC).isoformat(timespec="milliseconds"),
        "shown": shown_digest(session.id, turn.before.state.wording.data(step.show)),
        "signer": public_name(key.public_key()),
    }
    return canonical(statement | {"signature": base64.b64encode(key.sign(canonical(statement))).decode()}).decode()


def shown_digest(session_id: str, data: Json) -> str:
    """Salted with the session's id: a few short answers could otherwise be found by trying them all."""
    return hashlib.sha256(canonical([session_id, data])).hexdigest()


def public_name(key: Ed25519PublicKey) -> str:
    return base64.b64encode(key.public_bytes_raw()).decode()


def is_signed_by(line: str, signer: str) -> bool:
    try:
        statement = json.loads(line)
        signature = base64.b64decode(statement.pop("signature"), validate=True)
        Ed25519PublicKey.from_public_bytes(base64.b64decode(signer)).verify(signature, canonical(statement))
    except (InvalidSignature, ValueError, KeyError, TypeError, AttributeError):
        return False
    return True
