"""The bundled quote on Heelwork."""

import asyncio
import functools
import inspect
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from bench.contender import Contender, Setup
from bench.dialogue import FLOW, Json
from heelwork import Runtime, load_flows

SOURCE = Path(__file__).parents[1] / "flows" / FLOW
# Heelwork imports a flow's actions itself, so the count has to live where they can reach it by import.
_drafts: list[Json] = []


class Heelwork(Contender):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        _drafts.clear()
        self._scratch = tempfile.TemporaryDirectory()
        self._runtime = Runtime(self._watched_flow("ask") if setup.trial else load_flows(), store=setup.store)

    async def call(self, arguments: Json) -> Json:
        return await self._runtime.call(FLOW, arguments)

    async def state(self, session: str) -> Json:
        state: Json = (await self._runtime.session(session))["state"]
        return state

    async def drafts(self) -> int:
        return len(_drafts)

    async def rename_step(self) -> None:
        await self._runtime.close()
        self._runtime = Runtime(self._watched_flow("collect"), store=self.setup.store)

    async def aclose(self) -> None:
        await self._runtime.close()
        self._scratch.cleanup()

    def _watched_flow(self, step_id: str) -> Any:
        """A copy of the flow with slow, counted drafts, and an id on the step that asks for the pet's name."""
        folder = shutil.copytree(SOURCE, Path(self._scratch.name, step_id, FLOW))
        yaml = YAML()
        flow = yaml.load(folder / "flow.yaml")
        next(step for step in flow["steps"] if "petName" in step.get("ask", ()))["id"] = step_id
        yaml.dump(flow, folder / "flow.yaml")
        with (folder / "actions.py").open("a") as actions:
            actions.write(f"\nfrom {__name__} import watched\n")
            actions.write(f"create_draft = watched(create_draft, {self.setup.draft_seconds})\n")
        return load_flows(folder)


def watched(create_draft: Callable[..., Any], seconds: float) -> Callable[..., Any]:
    @functools.wraps(create_draft)
    async def slowly(**details: Any) -> Any:
        _drafts.append(details)
        await asyncio.sleep(seconds)
        draft = create_draft(**details)
        return await draft if inspect.isawaitable(draft) else draft

    return slowly
