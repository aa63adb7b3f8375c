"""The file with the key that signs people's decisions."""

import logging
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key

from heelwork.errors import CallError
from heelwork.flow.faults import FlowError, Place, fault

DEFAULT_FILE = Path(".heelwork/signing-key.pem")


def default_key(is_lasting: bool) -> Ed25519PrivateKey:
    """For a runtime that was given none. Decisions that outlast the process need a key that does too."""
    try:
        return signing_key(DEFAULT_FILE) if is_lasting else Ed25519PrivateKey.generate()
    except FlowError as error:
        logging.getLogger("heelwork").error("%s", error)
        raise CallError("flow_failed", "Nothing was decided: this server has no key to sign with.") from None


def signing_key(file: Path) -> Ed25519PrivateKey:
    """The key in this file, which is made if it is not there. Raises FlowError."""
    try:
        if not file.exists():
            _create(file)
    except OSError as error:
        raise fault(
            Place(file),
            f"cannot be written: {error.strerror}: name another place with --signing-key, or give `signing_key`",
        ) from None
    return read_signing_key(file)


def read_signing_key(file: Path) -> Ed25519PrivateKey:
    try:
        key = load_pem_private_key(file.read_bytes(), password=None)
    except FileNotFoundError:
        raise fault(Place(file), "there is no key here: a server makes it when it serves a `person` step") from None
    except OSError as error:
        raise fault(Place(file), f"cannot be read: {error.strerror}") from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise fault(Place(file), "a signing key is an Ed25519 private key in PEM, without a password")
    return key


def _create(file: Path) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=file.parent) as draft:  # Readable by its owner only.
        draft.write(Ed25519PrivateKey.generate().private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        draft.flush()
        os.fsync(draft.fileno())
        # A link never replaces a file, so servers that start together end up with one key.
        with suppress(FileExistsError):
            os.link(draft.name, file)
