"""One request to an endpoint that speaks Chat Completions, for an answer in JSON."""

import asyncio
import logging
import os
import re
from functools import cache

import httpx
import msgspec

from heelwork.network import Network
from heelwork.payloads import Json

log = logging.getLogger("heelwork")

TIMEOUT = 10.0
_OPENAI = "https://api.openai.com/v1"
_ADDRESS = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?(/\S*)?", re.ASCII | re.IGNORECASE)
_MAX_ANSWER = 64 * 1024
_MAX_TOKENS = 200


def is_openai(base_url: str | None) -> bool:
    """Whether it is where OpenAI's own settings point."""
    return not base_url or base_url.rstrip("/") == _openai_url().rstrip("/")


def key_for(base_url: str | None) -> str | None:
    """OpenAI's key goes to no other endpoint. Raises ValueError if the address, or a key that it needs, is missing."""
    if base_url and not _ADDRESS.fullmatch(base_url):
        raise ValueError("--base-url takes an address, such as http://localhost:11434/v1")
    key = os.environ.get("HEELWORK_MODEL_KEY") if base_url else None
    if is_openai(base_url):
        key = key or os.environ.get("OPENAI_API_KEY")
    if not (key or base_url or os.environ.get("OPENAI_BASE_URL")):
        raise ValueError("set OPENAI_API_KEY, or name another endpoint with --base-url")
    return key and key.strip()


def _openai_url() -> str:
    return os.environ.get("OPENAI_BASE_URL") or _OPENAI


class Endpoint:
    def __init__(self, model: str, base_url: str | None, timeout: float) -> None:
        key = key_for(base_url)
        self._model, self._timeout = model, timeout
        self._url = httpx.URL(f"{(base_url or _openai_url()).rstrip('/')}/chat/completions")
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        # OpenAI's newer models refuse `max_tokens` and any temperature; other servers may not know the newer name.
        is_own = self._url.host == httpx.URL(_OPENAI).host
        self._limits = {} if is_own else {"max_tokens": _MAX_TOKENS, "temperature": 0}

    async def complete(self, messages: list[dict[str, str]], schema: Json) -> dict[str, Json]:
        """Empty if the endpoint is slow or down, or if it answers with anything but an object."""
        form = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}
        body = {"model": self._model, "messages": messages, "response_format": form, **self._limits}
        try:
            async with asyncio.timeout(self._timeout):
                completion = msgspec.json.decode(await self._post(body))
            return msgspec.json.decode(completion["choices"][0]["message"]["content"], type=dict[str, Json])
        except Exception as error:  # Whatever it does, the turn goes on.
            cause = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else type(error).__name__
            log.warning("the model gave no answer (%s), so the message was read without it", cause)
            return {}

    async def _post(self, body: Json) -> bytes:
        transport = httpx.AsyncHTTPTransport(_network().certificates, proxy=_network().proxy_for(self._url))
        async with (
            httpx.AsyncClient(transport=transport, timeout=None, trust_env=False) as client,
            client.stream("POST", self._url, json=body, headers=self._headers) as response,
        ):
            response.raise_for_status()
            answer = b""
            async for chunk in response.aiter_bytes():
                if len(answer := answer + chunk) > _MAX_ANSWER:
                    raise ValueError("the answer is too long")
            return answer


@cache
def _network() -> Network:
    """Loading the certificates takes longer than a small model does."""
    return Network()
