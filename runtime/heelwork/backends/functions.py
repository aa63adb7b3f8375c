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

from heelwork.actions import Refuse, Unavailable
from heelwork.backends.environment import Environment
from heelwork.engine.effects import Done, Effect, Failed, Outcome, Refused
from heelwork.flow.model import Call
from heelwork.payloads import Json, encode

log = logging.getLogger("heelwork")
_THREADS = 64
_is_async = lru_cache(1024)(inspect.iscoroutinefunction)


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
            return Done(to_jsonable_python(await self.run(partial(step.function, **arguments))))
        except Refuse as refusal:
            return Refused(str(refusal.field), str(refusal.message), refusal.values)
        except Unavailable as outage:
            reason = effect.state.masked(self._environment.masked(outage.reason))
            return Failed(reason, definite=outage.definite, passing=not outage.definite)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            # A function may let out the cancellation of a task of its own. Only ours must pass.
            if isinstance(error, asyncio.CancelledError) and (task := asyncio.current_task()) and task.cancelling():
                raise
            return self.failed(effect, error)

    async def run(self, work: "partial[Json]") -> Json:
        """An async function runs on the loop, and any other on a thread."""
        if _is_async(work.func):
            return await work()
        loop = asyncio.get_running_loop()
        answer, error = await loop.run_in_executor(self._threads, contextvars.copy_context().run, _caught, work)
        if error:
            raise error
        return await answer if inspect.isawaitable(answer) else answer

    def failed(self, effect: Effect, error: BaseException) -> Failed:
        trace = self._environment.masked("".join(traceback.format_exception(error)))
        log.error("step %s raised:\n%s", effect.step.id, effect.state.masked(trace))
        return Failed("failed", code="flow_failed")

    def close(self) -> None:
        self._threads.shutdown(wait=False)


def _caught(work: Callable[[], Json]) -> tuple[Json, Exception | None]:
    """A future would lose the traceback of a TimeoutError, and never finish on a StopIteration."""
    try:
        return work(), None
    except Exception as error:
        return None, error


@lru_cache(1024)
def _signature(function: Callable[..., Json]) -> tuple[list[str], bool]:
    parameters = inspect.signature(function).parameters
    named = [each for each in parameters.values() if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    required = [each.name for each in named if each.default is each.empty and each.name != "context"]
    return required, "context" in parameters
