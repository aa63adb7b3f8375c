"""Seals the `requestState` that a client holds between two rounds of a tool call, as the protocol demands."""

import secrets

from mcp.server.request_state import AESGCMRequestStateCodec, RequestStateCodec

from heelwork.payloads import canonical
from heelwork.stores.base import REVISION_LENGTH, Record, Store, StoreUnavailable

_SECRET = "mcp:request-state-secret"
_TEN_YEARS = 10 * 365 * 86400


async def codec(store: Store, flow: str, caller: str) -> RequestStateCodec:
    """What it seals opens only for this flow and caller. Raises StoreUnavailable.

    The secret lives in the store, since the next round may reach another worker or a restarted one.
    """
    fresh = Record(secrets.token_bytes(REVISION_LENGTH), secrets.token_bytes(32))
    secret = await store.load(_SECRET) or await store.swap(_SECRET, None, fresh, _TEN_YEARS)
    if secret is None:
        raise StoreUnavailable("the store did not keep a write")
    return AESGCMRequestStateCodec([secret.data + canonical([flow, caller])])
