"""Runs one attempt at an effect: a function of actions.py, or a request to a back end."""

import asyncio
import contextlib
import inspect
import logging
import os
import time
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from email.utils import parsedate_to_datetime
from functools import cache, partial
from typing import TYPE_CHECKING
from urllib.parse import quote

from pydantic_core import PydanticSerializationError, from_json, to_jsonable_python

from heelwork.actions import Refuse
from heelwork.engine.call import Limits, check_size
from heelwork.engine.effects import Done, Effect, Failed, Outcome, Refused
from heelwork.engine.errors import CallError
from heelwork.engine.session import canonical, encode
from heelwork.flow.faults import Faults
from heelwork.flow.model import Call, Flow, Http
from heelwork.flow.steps import ENVIRONMENT
from heelwork.language import PLACEHOLDER
from heelwork.paths import Json

if TYPE_CHECKING:
    import httpx

log = logging.getLogger("heelwork")
_MAX_MESSAGE = 500
_THREADS = 64


class Backends:
    def __init__(self, flows: Iterable[Flow], limits: Limits) -> None:
        """Reads the environment now, and raises FlowError for what is missing from it."""
        self._limits = limits
        self._environment = dict(os.environ)
        self._client: httpx.AsyncClient | None = None
        # Its own pool: a slow action must not take the threads that the loop resolves names on.
        self._threads = ThreadPoolExecutor(_THREADS, "heelwork-action")
        faults = Faults()
        for step in (step for flow in flows for step in flow.steps if isinstance(step, Http)):
            named = ENVIRONMENT.finditer(" ".join([step.url.source, *step.headers.values()]))
            missing = [name[1] for name in named if name[2] is None and not self._environment.get(name[1])]
            for name in missing:
                faults.add(step.place, f"the environment has no {name}: set it before the server starts")
            if not missing and not self._expand(step.url.source).startswith(("http://", "https://")):
                faults.add(
                    step.place, "with the environment filled in, the address must begin with http:// or https://"
                )
        faults.check()

    async def __call__(self, effect: Effect) -> Outcome:
        step = effect.step
        try:
            async with asyncio.timeout(step.timeout):
                if isinstance(step, Http):
                    return await self._request(step, effect)
                assert isinstance(step, Call)
                return await self._call(step, effect)
        except TimeoutError:
            return Failed("timed out", passing=True)

    async def close(self) -> None:
        self._threads.shutdown(wait=False)
        if self._client:
            await self._client.aclose()

    async def _call(self, step: Call, effect: Effect) -> Outcome:
        required, wants_context, is_async = _signature(step.function)
        # A copy, since the inputs are the session's own objects.
        arguments = dict.fromkeys(required) | from_json(encode(effect.inputs))
        if wants_context:
            arguments.setdefault("context", effect.context)
        try:
            if is_async:
                answer = await step.function(**arguments)
            else:
                answer = await asyncio.get_running_loop().run_in_executor(
                    self._threads, partial(step.function, **arguments)
                )
                answer = await answer if inspect.isawaitable(answer) else answer
        except Refuse as refusal:
            return Refused(str(refusal.field), str(refusal.message), refusal.values)
        except (Exception, SystemExit) as error:
            log.error("step %s raised:\n%s", step.id, effect.state.masked("".join(traceback.format_exception(error))))
            return Failed("failed", code="flow_failed")
        try:
            return self._done(to_jsonable_python(answer))
        except (PydanticSerializationError, ValueError):
            return Failed("returned something that is not JSON", code="flow_failed")

    async def _request(self, step: Http, effect: Effect) -> Outcome:
        import httpx  # Slow to import, and many flows make no request.

        if self._client is None:
            self._client = httpx.AsyncClient(timeout=None, limits=httpx.Limits(max_connections=None))
            # Sessions of different users share this client, and httpx logs every URL.
            self._client.cookies.jar._policy.set_allowed_domains([])  # type: ignore[attr-defined]
            logging.getLogger("httpx").setLevel(logging.WARNING)
        segments = {name: _as_text(value) for name, value in step.url.slots.pick(effect.state.values).items()}
        if any(not segments.get(part.name, "").strip(".") for part in step.url.slots):
            return Failed("lacks a value that can stand in its address", definite=True)
        headers = httpx.Headers({"Accept": "application/json", "Accept-Encoding": "identity"})
        headers.update({name: self._expand(value) for name, value in step.headers.items()})
        headers["Idempotency-Key"] = effect.context.key
        # Odd pieces are the environment's, so that neither it nor a value is ever read as a template.
        pieces = ENVIRONMENT.sub(lambda name: f"\0{self._expand(name[0])}\0", step.url.source).split("\0")
        pieces[::2] = [PLACEHOLDER.sub(lambda slot: quote(segments[slot[1]], safe=""), piece) for piece in pieces[::2]]
        query = {
            name: value if isinstance(value, list) else _as_text(value)
            for name, value in step.query.pick(effect.state.values).items()
        }
        body = None if step.method == "GET" else effect.inputs
        try:
            url = httpx.URL("".join(pieces))
            async with self._client.stream(
                step.method, url.copy_merge_params(query) if query else url, headers=headers, json=body
            ) as response:
                return await self._read(step, response)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            log.warning("step %s could not reach its back end: %s", step.id, type(error).__name__)
            return Failed("could not reach its back end", passing=True)

    async def _read(self, step: Http, response: "httpx.Response") -> Outcome:
        if not response.is_success and response.status_code != 422:
            return Failed.of_status(response.status_code, _seconds(response.headers.get("Retry-After", "")))
        content = bytearray()
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > self._limits.body:
                return Failed(f"gave an answer of over {self._limits.body} bytes")
        try:
            answer = from_json(content, allow_inf_nan=False)
        except ValueError:
            answer = None
        if response.is_success:
            return Failed("gave an answer that is not JSON") if answer is None and step.sets else self._done(answer)
        match answer:
            case {"field": str(field), "message": str(message)}:
                return Refused(field, message[:_MAX_MESSAGE])
        return Failed.of_status(422)

    def _done(self, answer: Json) -> Outcome:
        try:
            check_size(answer, self._limits)
        except CallError:
            return Failed("gave an answer that is too large or too deep")
        return Done(answer)

    def _expand(self, text: str) -> str:
        return ENVIRONMENT.sub(lambda name: self._environment.get(name[1]) or name[2] or "", text)


@cache
def _signature(function: Callable[..., Json]) -> tuple[list[str], bool, bool]:
    parameters = inspect.signature(function).parameters
    named = [each for each in parameters.values() if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    required = [each.name for each in named if each.default is each.empty and each.name != "context"]
    return required, "context" in parameters, inspect.iscoroutinefunction(function)


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else canonical(value).decode()


def _seconds(retry_after: str) -> float:
    if retry_after.isdecimal():
        return float(retry_after)
    with contextlib.suppress(ValueError, TypeError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0
