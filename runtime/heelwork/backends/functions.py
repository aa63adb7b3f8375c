"""`call` steps: runs an author's function, whatever it does, and decides which of its words are passed on."""

import asyncio
import inspect
import logging
import traceback
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from pydantic_core import from_json, to_jsonable_python

from heelwork.actions import Refuse, Unavailable
from heelwork.backends.environment import Environment
from heelwork.backends.failures import Failure
from heelwork.backends.threads import Threads
from heelwork.engine.effects import Done, Effect, Failed, Outcome, Refused
from heelwork.flow.authored import MASK, authored, safe_refusal
from heelwork.flow.step_kinds import Function
from heelwork.payloads import Json, encode

log = logging.getLogger("heelwork")
_is_async = lru_cache(1024)(inspect.iscoroutinefunction)


class Functions:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._threads = Threads()

    async def call(self, step: Function, effect: Effect) -> Outcome:
        required, wants_context = _signature(step.function)
        # A copy, since the inputs are the session's own objects.
        arguments = dict.fromkeys(required) | from_json(encode(effect.inputs))
        if wants_context:
            arguments.setdefault("context", effect.context)
        try:
            return Done(to_jsonable_python(await self.run(partial(step.function, **arguments), effect)))
        except Refuse as refusal:
            if self.may_leak(effect, f"{refusal.message} {refusal.values}"):
                refusal = safe_refusal(refusal, step.function)
            return Refused(str(refusal.field), str(refusal.message), refusal.values)
        except Failure as failure:
            return failure.failed
        except Unavailable as outage:
            reason = str(outage.reason)
            if self.may_leak(effect, reason):
                reason = authored(reason, outage, step.function) or Unavailable().reason
            return Failed(reason, definite=outage.definite, passing=not outage.is_lasting, is_last=not outage.passing)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            # A function may let out the cancellation of a task of its own. Only ours must pass.
            if isinstance(error, asyncio.CancelledError) and (task := asyncio.current_task()) and task.cancelling():
                raise
            return self.failed(effect, error)

    async def run(self, work: "partial[Json]", effect: Effect) -> Json:
        """An async function runs on the loop, and any other on a thread."""
        return await (work() if _is_async(work.func) else self._threads.run(work, effect.context.key))

    def may_leak(self, effect: Effect, text: str) -> bool:
        """Whether a text that came from this step could give away a private value or a setting."""
        return effect.is_private or self._environment.is_quoted(text)

    def failed(self, effect: Effect, error: BaseException) -> Failed:
        trace = "".join(traceback.format_exception(error))
        if self.may_leak(effect, trace):
            trace = "\nwhich led to:\n".join(reversed([_without_text(each) for each in _causes(error)]))
        frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        log.error("step %s raised:\n%s", effect.step.id, trace, extra={"frames": frames})
        return Failed("failed", code="flow_failed")

    def close(self) -> None:
        self._threads.close()


def _causes(error: BaseException) -> Iterator[BaseException]:
    """The error, and all that led to it."""
    todo, seen = [error], set()
    while todo:
        if id(error := todo.pop()) not in seen:
            seen.add(id(error))
            yield error
            todo += filter(None, [error.__cause__ or (None if error.__suppress_context__ else error.__context__)])
            todo += error.exceptions if isinstance(error, BaseExceptionGroup) else ()


def _without_text(error: BaseException) -> str:
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"Traceback (most recent call last):\n{frames}{type(error).__qualname__}: {MASK}"


@lru_cache(1024)
def _signature(function: Callable[..., Json]) -> tuple[list[str], bool]:
    parameters = inspect.signature(function).parameters
    named = [each for each in parameters.values() if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    required = [each.name for each in named if each.default is each.empty and each.name != "context"]
    return required, "context" in parameters
