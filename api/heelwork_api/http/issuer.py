"""An OAuth issuer's public keys, followed as they rotate."""

import asyncio
import logging
from math import inf
from time import monotonic

import httpx
from jwt import PyJWK, PyJWKSet, PyJWTError
from mcp.client.auth.utils import build_oauth_authorization_server_metadata_discovery_urls

from heelwork.errors import CallError
from heelwork.network import Network
from heelwork.payloads import Json, unpacked
from heelwork_api.http.settings import is_secure

REFRESH = 300
"""Seconds until a key that the issuer has withdrawn stops working."""
COOLDOWN = 10
"""Seconds between two fetches, whatever keys the tokens of strangers name."""
OUTAGE = 3600
"""Seconds for which the last keys serve while the issuer does not answer."""
_TIMEOUT = 5

log = logging.getLogger("heelwork")


class Issuer:
    def __init__(self, url: str) -> None:
        self.url = url
        self._keys: list[PyJWK] = []
        self._fetched = self._tried = -inf
        self._fetching = asyncio.Lock()

    async def key(self, id: str | None) -> PyJWK | None:
        """The key with this `kid`. Raises CallError if the issuer's keys cannot be had."""
        is_due = monotonic() > self._fetched + REFRESH and not self._fetching.locked()
        if is_due or not self._find(id):
            async with self._fetching:
                if monotonic() > self._tried + COOLDOWN:
                    await self._refresh()
        key = self._find(id)
        if key is None and self._tried > self._fetched:
            # A 401 would make the client throw away a token that may be good.
            raise CallError("store_unavailable", "The token cannot be checked just now: its issuer does not answer.")
        return key

    def _find(self, id: str | None) -> PyJWK | None:
        keys = [key for key in self._keys if id in (None, key.key_id)]
        return keys[0] if len(keys) == 1 and monotonic() < self._fetched + OUTAGE else None

    async def _refresh(self) -> None:
        try:
            async with asyncio.timeout(_TIMEOUT):
                self._keys = await self._fetch()
        except (httpx.HTTPError, httpx.InvalidURL, PyJWTError, ValueError, TimeoutError) as error:
            log.error("the keys of %s cannot be fetched: %r", self.url, error)
            self._tried = monotonic()
        else:
            self._fetched = self._tried = monotonic()

    async def _fetch(self) -> list[PyJWK]:
        metadata = await self._metadata()
        if metadata.get("issuer") != self.url:
            raise ValueError(f"it calls itself {metadata.get('issuer')}, and --oauth-issuer must be exactly that")
        if not is_secure(address := str(metadata.get("jwks_uri"))):
            raise ValueError("its metadata has no jwks_uri that begins with https://")
        keys = PyJWKSet.from_dict(await _get(address))
        # A shared secret that is published lets anyone sign.
        return [key for key in keys.keys if key.key_type != "oct" and key.public_key_use in (None, "sig")]

    async def _metadata(self) -> dict[str, Json]:
        for address in build_oauth_authorization_server_metadata_discovery_urls(self.url, self.url):
            if metadata := await _get(address):
                return metadata
        raise ValueError("it serves neither OAuth's metadata nor OpenID Connect's")


async def _get(url: str) -> dict[str, Json]:
    """Empty unless the address has a JSON object."""
    network = Network()
    transport = httpx.AsyncHTTPTransport(network.certificates, proxy=network.proxy_for(httpx.URL(url)))
    async with httpx.AsyncClient(transport=transport) as http:
        response = await http.get(url, headers={"Accept": "application/json"})
    document = unpacked(response.text) if response.is_success else None
    return document if isinstance(document, dict) else {}
