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


class _NoAnswer(Exception):
    """Its message is safe to log."""


class Endpoint:
    def __init__(self, model: str, base_url: str | None, timeout: float) -> None:
        key = key_for(base_url)
        self._model, self._timeout = model, timeout
        self._url = httpx.URL(f"{(base_url or _openai_url()).rstrip('/')}/chat/completions")
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._limits = {"max_tokens": _MAX_TOKENS, "temperature": 0}
        """Until the endpoint refuses one, as OpenAI's reasoning models do wherever they are served."""

    async def complete(self, messages: list[dict[str, str]], schema: Json) -> dict[str, Json]:
        """Empty if the endpoint is slow or down, or if it answers with anything but an object."""
        form = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}
        body = {"model": self._model, "messages": messages, "response_format": form}
        try:
            async with asyncio.timeout(self._timeout):
                choice = msgspec.json.decode(await self._ask(body))["choices"][0]
            if choice.get("finish_reason") == "length":
                raise _NoAnswer("it ran out of tokens, as one that reasons first does")
            return msgspec.json.decode(choice["message"]["content"], type=dict[str, Json])
        except Exception as error:  # Whatever it does, the turn goes on.
            cause = str(error) if isinstance(error, _NoAnswer) else type(error).__name__
            log.warning("the model gave no answer (%s), so the message was read without it", cause)
            return {}

    async def _ask(self, body: dict[str, Json]) -> bytes:
        limits = self._limits
        status, answer = await self._post(body | limits)
        if status == 400 and any(name.encode() in answer for name in limits):
            self._limits = {}
            status, answer = await self._post(body)
        if status != 200:
            raise _NoAnswer(status)
        return answer

    async def _post(self, body: Json) -> tuple[int, bytes]:
        transport = httpx.AsyncHTTPTransport(_network().certificates, proxy=_network().proxy_for(self._url))
        async with (
            httpx.AsyncClient(transport=transport, timeout=None, trust_env=False) as client,
            client.stream("POST", self._url, json=body, headers=self._headers) as response,
        ):
            answer = b""
            async for chunk in response.aiter_bytes():
                if len(answer := answer + chunk) > _MAX_ANSWER:
                    raise _NoAnswer("the answer is too long")
            return response.status_code, answer


@cache
def _network() -> Network:
    """Loading the certificates takes longer than a small model does."""
    return Network()
