"""`http` steps: builds the request and sends it.

Invariants:
- A session's value stands only inside one segment of the path, in a query parameter or in the body.
- Nothing passes from one request to another, and no redirect is followed.
- No address, header or answer is logged.
"""

import logging
import re
from collections.abc import Iterator
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import quote

from heelwork.backends.answers import read_answer
from heelwork.backends.environment import Environment
from heelwork.backends.examples import Examples, NoExample
from heelwork.backends.functions import Functions
from heelwork.engine.effects import Effect, Failed, Outcome, Refused
from heelwork.flow.authored import NOT_ALLOWED
from heelwork.flow.language import PLACEHOLDER
from heelwork.flow.model import Http
from heelwork.flow.steps import ENVIRONMENT
from heelwork.payloads import Json, canonical

if TYPE_CHECKING:
    import httpx  # Slow to import, and many flows make no request.

log = logging.getLogger("heelwork")
_MAX_MESSAGE = 500
_MAX_VALUE = 2000
_ORIGIN = re.compile(r"(https?|example)://([^/?#\0]+)([/?]|$)", re.IGNORECASE)
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+: [ -~]*", re.ASCII)

# httpx logs each URL, with the values and keys in it. Drop those lines for our requests, and leave the host's own.
_sending = ContextVar("sending", default=False)
for _name in ("httpx", "httpcore.connection", "httpcore.http11", "httpcore.proxy"):
    logging.getLogger(_name).addFilter(lambda _: not _sending.get())


class Requests:
    def __init__(self, environment: Environment, functions: Functions, max_answer: int) -> None:
        self._environment, self._functions, self._max_answer = environment, functions, max_answer
        self._examples = Examples()
        self._client: httpx.AsyncClient | None = None

    def problems(self, step: Http) -> Iterator[str]:
        """What keeps this step from ever being sent. They quote no value of the environment."""
        if missing := self._environment.missing(" ".join([step.url.source, *step.headers.values()])):
            yield from (f"the environment has no {name}: set it before the server starts" for name in missing)
            return
        for name, value in step.headers.items():
            if not _HEADER.fullmatch(f"{name}: {self._environment.expand(value)}"):
                yield f"the header '{name}' needs a name of one word, and a value of one line of ASCII"
        origin = _ORIGIN.match(self._address(step, {slot.name: "\0" for slot in step.url.slots}))
        if not origin or not _is_url(self._address(step, {slot.name: "x" for slot in step.url.slots})):
            yield "with the environment filled in, the address must begin with http:// or https:// and a host"
        elif origin[1] == "example":
            try:
                self._examples.find(step.place.file.parent, origin[2].lower())
            except NoExample as error:
                yield str(error)

    async def send(self, step: Http, effect: Effect) -> Outcome:
        segments = {name: _as_text(value) for name, value in effect.segments.items()}
        for slot in step.url.slots:
            if slot.name not in segments:
                return Failed(f"has no '{slot.name}' for its address", definite=True)
            if not _is_segment(segments[slot.name]):
                return Refused(slot.name, NOT_ALLOWED)
        outcome = await self._exchange(step, effect, {name: quote(text, safe="") for name, text in segments.items()})
        if isinstance(outcome, Refused):
            message = outcome.message[:_MAX_MESSAGE]
            return Refused(outcome.field, NOT_ALLOWED if self._functions.may_leak(effect, message) else message)
        return outcome

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    async def _exchange(self, step: Http, effect: Effect, segments: dict[str, str]) -> Outcome:
        import httpx

        token = _sending.set(True)
        try:
            request = self._request(step, effect, segments)
            if request.url.scheme == "example":
                return await self._ask_example(step, effect, request)
            response = await self._connected().send(request, stream=True)
            try:
                return await read_answer(step, response, self._max_answer)
            finally:
                await response.aclose()
        except httpx.InvalidURL:
            return Failed("has values that make its address too long", definite=True)
        except httpx.HTTPError as error:
            log.warning("step %s could not reach its back end: %s", step.id, type(error).__name__)
            return Failed("could not reach its back end", passing=True)
        finally:
            _sending.reset(token)

    def _request(self, step: Http, effect: Effect, segments: dict[str, str]) -> "httpx.Request":
        import httpx

        url = httpx.URL(self._address(step, segments))
        query = {
            name: list(map(_as_text, value)) if isinstance(value, list) else _as_text(value)
            for name, value in effect.query.items()
        }
        language = effect.context.locale.replace("_", "-")
        headers = httpx.Headers({"Accept": "application/json", "Accept-Language": language, "User-Agent": "heelwork"})
        headers.update({name: self._environment.expand(value).strip() for name, value in step.headers.items()})
        headers.update({"Accept-Encoding": "identity", "Idempotency-Key": effect.context.key})
        body = None if step.method in ("GET", "DELETE") and not step.inputs else effect.inputs
        return httpx.Request(step.method, url.copy_merge_params(query) if query else url, headers=headers, json=body)

    def _address(self, step: Http, segments: dict[str, str]) -> str:
        """Fills both kinds of blank in one pass, so that neither a setting nor a value is read as a template."""

        def fill(blank: re.Match[str]) -> str:
            if not blank[0].startswith("$"):
                return segments[blank[0][1:-1]]
            setting = self._environment.expand(blank[0])
            return setting.rstrip("/") if blank.string.startswith("/", blank.end()) else setting

        return re.sub(f"{ENVIRONMENT.pattern}|{PLACEHOLDER.pattern}", fill, step.url.source)

    def _connected(self) -> "httpx.AsyncClient":
        from http.cookiejar import CookieJar, DefaultCookiePolicy

        import httpx

        if self._client is None:
            no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
            # The step's time-out covers the whole attempt, so a back end cannot stretch it by dripping its answer.
            self._client = httpx.AsyncClient(timeout=None, limits=httpx.Limits(), cookies=no_cookies)
        return self._client

    async def _ask_example(self, step: Http, effect: Effect, request: "httpx.Request") -> Outcome:
        try:
            function = self._examples.find(step.place.file.parent, request.url.host)
            response = await self._functions.run(partial(function, request), effect)
            return await read_answer(step, response, self._max_answer)
        except Exception as error:
            return self._functions.failed(effect, error)


def _is_url(address: str) -> bool:
    import httpx

    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        return False
    return bool(url.host) and 0 <= (url.port or 0) <= 65535


def _is_segment(text: str) -> bool:
    """Escaping does not tame `..`, and some servers unescape a slash before they resolve it."""
    return 0 < len(text) <= _MAX_VALUE and not any(part in (".", "..") for part in re.split(r"[/\\;]", text))


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else canonical(value).decode()
