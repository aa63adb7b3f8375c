"""The key with which a browser seals what it keeps of a signed-in customer's session."""

import os

from heelwork.payloads import token
from heelwork.stores import REVISION_LENGTH, Record, Store, StoreUnavailable

_SECRET, _LIFE = "storage-secret", 90 * 86_400


async def storage_key(store: Store, session_id: str) -> str:
    """Empty if the store does not answer. Workers share the secret behind it, and losing that loses only drafts."""
    try:
        secret = await store.load(_SECRET) or await store.swap(_SECRET, None, _new_secret(), _LIFE)
    except StoreUnavailable:
        return ""
    return token([secret.data.decode(), session_id], 16) if secret else ""


def _new_secret() -> Record:
    return Record(os.urandom(REVISION_LENGTH), os.urandom(32).hex().encode())
