"""Sends events as Standard Webhooks."""

import base64
from collections.abc import Callable
from datetime import UTC, datetime

import httpx
from standardwebhooks import Webhook as Signer

from heelwork.backends.answers import failure_of
from heelwork.backends.client import Client
from heelwork.backends.failures import Failure
from heelwork.payloads import Json, encode
from heelwork.service.delivery import Undelivered

_SHORTEST_SECRET = 24
_GONE_FOR = 86400
"""Seconds for which a receiver that answers 410 is sent nothing. Its events are kept, in case it comes back."""


class Webhook:
    def __init__(self, url: str, secrets: str, clock: Callable[[], float]) -> None:
        """Each of the secrets, which spaces divide, signs. Raises ValueError, whose message quotes no argument."""
        self._url, self._client, self._clock = _address(url), Client(), clock
        self._signers = [Signer(_key(secret)) for secret in secrets.split() or [""]]
        self._gone_until = 0.0

    async def __call__(self, event: dict[str, Json]) -> None:
        if self._clock() < self._gone_until:
            raise Undelivered("the webhook has answered 410, and is left alone for a day")
        # The receiver holds the time against its own clock, so it is the real one, and that of this attempt.
        body, now = encode(event), datetime.now(UTC)
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "heelwork",
            "webhook-id": event["id"],
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(signer.sign(event["id"], now, body.decode()) for signer in self._signers),
        }
        try:
            async with self._client.send(httpx.Request("POST", self._url, headers=headers, content=body)) as response:
                pass  # Its body is left unread, so the connection is not kept.
        except Failure:
            raise Undelivered("the webhook gave no answer") from None
        if response.status_code == 410:
            self._gone_until = self._clock() + _GONE_FOR
        if not response.is_success:
            raise Undelivered(f"the webhook answered {response.status_code}", failure_of(response).retry_after)


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url.strip())
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise ValueError("--webhook takes a web address, such as https://example.com/hooks/heelwork")
    return address


def _key(secret: str) -> bytes:
    text = secret.removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        key = b""
    if len(key) < _SHORTEST_SECRET:
        raise ValueError(
            f"--webhook needs HEELWORK_WEBHOOK_SECRET: whsec_ and at least {_SHORTEST_SECRET} random bytes in base64. "
            'Make one with: echo "whsec_$(openssl rand -base64 32)"'
        )
    return key
