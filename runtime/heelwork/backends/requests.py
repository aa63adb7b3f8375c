"""`http` steps: builds the request and sends it.

A session's value stands only inside one segment of the path, in a query parameter or in the body.
"""

import re
from collections.abc import Iterator
from functools import partial
from urllib.parse import quote

import httpx

from heelwork.backends.answers import read_answer
from heelwork.backends.client import Client
from heelwork.backends.environment import Environment
from heelwork.backends.examples import Examples, NoExample
from heelwork.backends.failures import Failure
from heelwork.backends.functions import Functions
from heelwork.engine.effects import Effect, Failed, Outcome, Refused
from heelwork.flow.authored import NOT_ALLOWED
from heelwork.flow.language import PLACEHOLDER
from heelwork.flow.step_kinds import Http
from heelwork.flow.steps import ENVIRONMENT
from heelwork.network import BadSetting, has_host, tracing
from heelwork.payloads import Json, canonical

_MAX_MESSAGE = 500
_MAX_VALUE = 2000
_ORIGIN = re.compile(r"(https?|example)://([^/?#\0]+)([/?]|$)", re.IGNORECASE)
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+: [ -~]*", re.ASCII)


class Requests:
    def __init__(self, environment: Environment, functions: Functions, max_answer: int) -> None:
        self._environment, self._functions, self._max_answer = environment, functions, max_answer
        self._examples = Examples()
        self._client: Client | None = None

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
            return
        try:
            if origin[1] == "example":
                self._examples.find(step.place.file.parent, origin[2].lower())
            else:
                self._connected()
        except (NoExample, BadSetting) as error:
            yield str(error)

    async def send(self, step: Http, effect: Effect) -> Outcome:
        segments = {name: _as_text(value) for name, value in effect.segments.items()}
        for slot in step.url.slots:
            if slot.name not in segments:
                return Failed(f"has no '{slot.name}' for its address", definite=True)
            if not _is_segment(segments[slot.name], may_have_slash=slot.name in step.restricted):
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
        try:
            request = self._request(step, effect, segments)
            if request.url.scheme == "example":
                return await self._ask_example(step, effect, request)
            async with self._connected().send(request) as response:
                return await read_answer(step, response, self._max_answer)
        except httpx.InvalidURL:
            return Failed("has values that make its address too long", definite=True)
        except BadSetting as error:
            return Failed(f"cannot be sent: {error}", definite=True)
        except Failure as failure:
            return failure.failed

    def _request(self, step: Http, effect: Effect, segments: dict[str, str]) -> httpx.Request:
        url = httpx.URL(self._address(step, segments))
        if query := {name: _as_parameter(value) for name, value in effect.query.items()}:
            url = url.copy_merge_params(query)
        language = effect.context.locale.replace("_", "-")
        headers = httpx.Headers({"Accept": "application/json", "Accept-Language": language, "User-Agent": "heelwork"})
        headers.update({name: self._environment.expand(value).strip() for name, value in step.headers.items()})
        headers.update({"Accept-Encoding": "identity", "Idempotency-Key": effect.context.key} | tracing.headers())
        if step.method in ("GET", "DELETE") and not step.inputs:
            return httpx.Request(step.method, url, headers=headers)
        if step.is_form:
            form = dict(pair for name, value in effect.inputs.items() for pair in _form(name, value))
            return httpx.Request(step.method, url, headers=headers, data=form)
        return httpx.Request(step.method, url, headers=headers, json=effect.inputs)

    def _address(self, step: Http, segments: dict[str, str]) -> str:
        """Fills both kinds of blank in one pass, so that neither a setting nor a value is read as a template."""

        def fill(blank: re.Match[str]) -> str:
            if not blank[0].startswith("$"):
                return segments[blank[0][1:-1]]
            setting = self._environment.expand(blank[0])
            return setting.rstrip("/") if blank.string.startswith("/", blank.end()) else setting

        return re.sub(f"{ENVIRONMENT.pattern}|{PLACEHOLDER.pattern}", fill, step.url.source)

    def _connected(self) -> Client:
        self._client = self._client or Client()
        return self._client

    async def _ask_example(self, step: Http, effect: Effect, request: httpx.Request) -> Outcome:
        try:
            function = self._examples.find(step.place.file.parent, request.url.host)
            response = await self._functions.run(partial(function, request), effect)
            return await read_answer(step, response, self._max_answer)
        except Exception as error:
            return self._functions.failed(effect, error)


def _is_url(address: str) -> bool:
    try:
        return has_host(httpx.URL(address))
    except httpx.InvalidURL:
        return False


def _is_segment(text: str, may_have_slash: bool) -> bool:
    """Escaping does not tame `..`, and some servers unescape a slash before they route or resolve it."""
    if "/" in text and not may_have_slash:
        return False
    return 0 < len(text) <= _MAX_VALUE and not any(part in (".", "..") for part in re.split(r"[/\\;]", text))


def _form(name: str, value: Json) -> Iterator[tuple[str, str | list[str]]]:
    """A form has no nesting, so what is nested is named as `owner[name]` and `items[0][name]`."""
    if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _form(f"{name}[{key}]", item)
    elif value is not None:
        yield name, _as_parameter(value)


def _as_parameter(value: Json) -> str | list[str]:
    return list(map(_as_text, value)) if isinstance(value, list) else _as_text(value)


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else canonical(value).decode()
