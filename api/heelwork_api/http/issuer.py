"""An OAuth issuer's public keys, followed as they rotate."""

import asyncio
import logging
from collections.abc import Iterator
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
_RSA_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512")

log = logging.getLogger("heelwork")


class Issuer:
    def __init__(self, url: str) -> None:
        """Raises BadSetting."""
        self.url, self._network = url, Network()
        self._keys: list[PyJWK] = []
        self._fetched = self._tried = -inf
        self._fetching = asyncio.Lock()

    async def key(self, header: dict[str, Json]) -> PyJWK | None:
        """The key that a token's header names. Raises CallError if the issuer's keys cannot be had."""
        is_due = monotonic() > self._fetched + REFRESH and not self._fetching.locked()
        if is_due or not self._find(header):
            async with self._fetching:
                if monotonic() > self._tried + COOLDOWN:
                    await self._refresh()
        key = self._find(header)
        if key is None and self._tried > self._fetched:
            # A 401 would make the client throw away a token that may be good.
            raise CallError("store_unavailable", "The token cannot be checked just now: its issuer does not answer.")
        return key

    def _find(self, header: dict[str, Json]) -> PyJWK | None:
        id, algorithm = header.get("kid"), header.get("alg")
        keys = [key for key in self._keys if id in (None, key.key_id) and key.algorithm_name == algorithm]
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
        published = (await _get(await self._keys_url(), self._network)).get("keys")
        keys = PyJWKSet(list(_for_each_algorithm(published if isinstance(published, list) else [])))
        # A shared secret that is published lets anyone sign.
        return [key for key in keys.keys if key.key_type != "oct" and key.public_key_use in (None, "sig")]

    async def _keys_url(self) -> str:
        """From the first metadata that has it: OAuth's may leave it to OpenID Connect's."""
        fault = "it serves neither OAuth's metadata nor OpenID Connect's"
        for address in build_oauth_authorization_server_metadata_discovery_urls(self.url, self.url):
            match await _get(address, self._network):
                case {"issuer": name} if name != self.url:
                    fault = f"it calls itself {name}, and --oauth-issuer must be exactly that"
                case {"issuer": _, "jwks_uri": str(url)} if is_secure(url):
                    return url
                case {"issuer": _}:
                    fault = "its metadata has no jwks_uri that begins with https://"
        raise ValueError(fault)


def _for_each_algorithm(keys: list[Json]) -> Iterator[dict[str, Json]]:
    """A key need not name its algorithm, and PyJWT would then take every RSA key for RS256."""
    for key in keys:
        match key:
            case {"kty": "RSA"} if "alg" not in key:
                yield from (key | {"alg": name} for name in _RSA_ALGORITHMS)
            case dict():
                yield key


async def _get(url: str, network: Network) -> dict[str, Json]:
    """Empty unless the address has a JSON object."""
    transport = httpx.AsyncHTTPTransport(network.certificates, proxy=network.proxy_for(httpx.URL(url)))
    async with httpx.AsyncClient(transport=transport) as http:
        response = await http.get(url, headers={"Accept": "application/json"})
    document = unpacked(response.text) if response.is_success else None
    return document if isinstance(document, dict) else {}
