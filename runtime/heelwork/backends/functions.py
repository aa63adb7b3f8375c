"""`call` steps: runs an author's function, whatever it does."""

import asyncio
import contextvars
import inspect
import logging
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial

from pydantic_core import from_json, to_jsonable_python

from heelwork.actions import Refuse
from heelwork.backends.environment import Environment
from heelwork.engine.effects import Done, Effect, Failed, Outcome, Refused
from heelwork.engine.session import encode
from heelwork.flow.model import Call
from heelwork.paths import Json

log = logging.getLogger("heelwork")
_THREADS = 64


class Functions:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        # Its own pool: a slow action must not take the threads that the loop resolves names on.
        self._threads = ThreadPoolExecutor(_THREADS, "heelwork-action")

    async def call(self, step: Call, effect: Effect) -> Outcome:
        required, wants_context = _signature(step.function)
        # A copy, since the inputs are the session's own objects.
        arguments = dict.fromkeys(required) | from_json(encode(effect.inputs))
        if wants_context:
            arguments.setdefault("context", effect.context)
        try:
            answer = await self.run(partial(step.function, **arguments))
        except Refuse as refusal:
            return Refused(str(refusal.field), str(refusal.message), refusal.values)
        except (Exception, SystemExit) as error:
            return self.failed(effect, error)
        try:
            return Done(to_jsonable_python(answer))
        except ValueError:
            return Failed("returned something that is not JSON", code="flow_failed")

    async def run(self, work: Callable[[], Json]) -> Json:
        """An async function runs on the loop, and any other on a thread."""
        if inspect.iscoroutinefunction(work):
            return await work()
        loop = asyncio.get_running_loop()
        answer = await loop.run_in_executor(self._threads, contextvars.copy_context().run, _on_thread, work)
        return await answer if inspect.isawaitable(answer) else answer

    def failed(self, effect: Effect, error: BaseException) -> Failed:
        trace = self._environment.masked("".join(traceback.format_exception(error)))
        log.error("step %s raised:\n%s", effect.step.id, effect.state.masked(trace))
        return Failed("failed", code="flow_failed")

    def close(self) -> None:
        self._threads.shutdown(wait=False)


def _on_thread(work: Callable[[], Json]) -> Json:
    try:
        return work()
    except StopIteration as error:
        # A future cannot carry this one: before Python 3.12 it would never finish.
        raise RuntimeError("the function raised StopIteration") from error


@lru_cache(1024)
def _signature(function: Callable[..., Json]) -> tuple[list[str], bool]:
    parameters = inspect.signature(function).parameters
    named = [each for each in parameters.values() if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    required = [each.name for each in named if each.default is each.empty and each.name != "context"]
    return required, "context" in parameters
