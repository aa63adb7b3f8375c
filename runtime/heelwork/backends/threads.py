"""Runs plain functions on threads, which Python cannot stop.

Invariants:
- While a function runs past its time-out, the next attempt at that run waits for it and starts no other.
- A function that is still queued when its time is up never runs.
"""

import asyncio
import contextvars
import inspect
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from heelwork.backends.failures import on_time_out
from heelwork.engine.effects import Failed
from heelwork.payloads import Json

THREADS = 64
_KEEP_LATE_RESULT = 300.0
_NEVER_STARTED = Failed("found no free thread in time", definite=True, passing=True)

Job = Future[tuple[Json, BaseException | None]]

_overdue: dict[str, Job] = {}
"""By idempotency key. It is the whole process's, since a thread outlives the runtime that a reload replaces."""


class Threads:
    def __init__(self) -> None:
        # A pool to each function: a slow one must hold up neither the others nor the loop's name look-ups.
        self._pools: dict[Callable[..., Json], ThreadPoolExecutor] = {}

    async def run(self, work: "partial[Json]", key: str) -> Json:
        job = _overdue.get(key)
        if job is None or (job.done() and not _succeeded(job)):
            job = self._pool(work.func).submit(contextvars.copy_context().run, _caught, work)
        try:
            answer, error = await asyncio.wrap_future(job)
        except asyncio.CancelledError:
            if job.cancel():
                on_time_out.set(_NEVER_STARTED)
            elif _overdue.get(key) is not job:
                _overdue[key] = job
                _forget_later(key, job)
            raise
        _forget(key, job)
        if error:
            raise error
        return await answer if inspect.isawaitable(answer) else answer

    def close(self) -> None:
        while self._pools:
            self._pools.popitem()[1].shutdown(wait=False)

    def _pool(self, function: Callable[..., Json]) -> ThreadPoolExecutor:
        if function not in self._pools:
            self._pools[function] = ThreadPoolExecutor(THREADS, "heelwork-action")
        return self._pools[function]


def _caught(work: Callable[[], Json]) -> tuple[Json, BaseException | None]:
    """A future would lose the traceback of a TimeoutError, and never finish on a StopIteration."""
    try:
        return work(), None
    except BaseException as error:
        return None, error


def _succeeded(job: Job) -> bool:
    return job.result()[1] is None


def _forget_later(key: str, job: Job) -> None:
    """Leaves the job's result for the next attempt, but not for ever: it may hold a user's data."""
    loop = asyncio.get_running_loop()
    asyncio.wrap_future(job).add_done_callback(lambda _: loop.call_later(_KEEP_LATE_RESULT, _forget, key, job))


def _forget(key: str, job: Job) -> None:
    if _overdue.get(key) is job:
        _overdue.pop(key, None)
