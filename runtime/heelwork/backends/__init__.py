"""Runs one attempt at an effect: a function of actions.py, or a request to a back end.

The text of every outcome is safe to show and to log. Whether there is another attempt, and whether an answer fits its
fields, is decided elsewhere.
"""

import asyncio
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from heelwork.backends.environment import Environment
from heelwork.backends.failures import TIMED_OUT, on_time_out
from heelwork.backends.functions import Functions
from heelwork.engine.effects import Done, Effect, Failed, Outcome
from heelwork.errors import CallError
from heelwork.flow.compiled import Flow
from heelwork.flow.faults import Faults
from heelwork.flow.step_kinds import Function, Http
from heelwork.payloads import Limits, check_size

if TYPE_CHECKING:
    from heelwork.backends.requests import Requests


class Backends:
    def __init__(self, flows: Iterable[Flow], limits: Limits) -> None:
        """Reads the environment now, and raises FlowError for each request that it could never make."""
        self._limits = limits
        self._environment = Environment(os.environ)
        self._functions = Functions(self._environment)
        self._requests: Requests | None = None
        faults = Faults()
        for step in (step for flow in flows for step in flow.requests):
            for problem in self._http().problems(step):
                faults.add(step.place, problem)
        faults.check()

    async def __call__(self, effect: Effect) -> Outcome:
        step = effect.step
        on_time_out.set(TIMED_OUT)
        try:
            async with asyncio.timeout(step.timeout):
                if isinstance(step, Http):
                    outcome = await self._http().send(step, effect)
                else:
                    assert isinstance(step, Function)
                    outcome = await self._functions.call(step, effect)
            if isinstance(outcome, Done):
                check_size(outcome.answer, self._limits)
        except TimeoutError:
            return on_time_out.get()
        except CallError:
            return Failed("gave an answer that is too large or too deep")
        return outcome

    async def close(self) -> None:
        self._functions.close()
        if self._requests:
            await self._requests.close()

    def _http(self) -> "Requests":
        if self._requests is None:
            from heelwork.backends.requests import Requests  # httpx is slow to import, and many flows make no request.

            self._requests = Requests(self._environment, self._functions, self._limits.body)
        return self._requests
