"""The bundled quote on whichever Heelwork is installed, by its documented names. Run as a program, it is a `Worker`."""

import asyncio
import functools
import gc
import json
import os
import shutil
import sys
import tempfile
import traceback
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from pathlib import Path
from typing import Any

import uvloop
from ruamel.yaml import YAML

from bench.contender import Contender, Played, Setup
from bench.dialogue import DRAFT_SECONDS, FLOW, OLDEST_INSURED, Json
from heelwork import Refuse, Runtime, load_flows

Action = Callable[..., Awaitable[Json]]
# Heelwork imports a flow's actions itself, so the drafts have to live where they can reach them by import.
_drafts: list[str] = []


class Heelwork(Contender):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._scratch = tempfile.TemporaryDirectory()
        flows = self._trial_flow("create_draft") if setup.trial else load_flows(FLOW)
        self._runtime = Runtime(flows, store=setup.store)

    async def call(self, arguments: Json) -> Json:
        return await self._runtime.call(FLOW, arguments)

    async def state(self, session: str) -> Json:
        state: Json = (await self._runtime.session(session))["state"]
        return state

    async def drafts(self) -> list[str]:
        return _drafts

    async def rename_draft_step(self) -> None:
        await self._runtime.close()
        self._runtime = Runtime(self._trial_flow("make_draft"), store=self.setup.store)

    async def play(self, dialogues: int) -> Played:
        # As `measures.cpu` does for the peers in its own process.
        gc.collect()
        gc.freeze()
        return await super().play(dialogues)

    async def aclose(self) -> None:
        await self._runtime.close()
        self._scratch.cleanup()

    def _trial_flow(self, draft_step: str) -> Any:
        """A copy of the flow with the trials' insurer. The step that makes the draft has this id, and no `was`."""
        [bundled] = load_flows(FLOW)
        folder = shutil.copytree(bundled.folder, Path(self._scratch.name, draft_step, FLOW))
        yaml = YAML()
        flow = yaml.load(folder / "flow.yaml")
        next(step for step in flow["steps"] if step.get("call") == "create_draft")["id"] = draft_step
        yaml.dump(flow, folder / "flow.yaml")
        with (folder / "actions.py").open("a") as actions:
            actions.write("\nfrom bench.ours import recorded, with_age_limit\n")
            actions.write("create_draft, price_draft = recorded(create_draft), with_age_limit(price_draft)\n")
        return load_flows(folder)


def recorded(create_draft: Action) -> Action:
    @functools.wraps(create_draft)
    async def create(**details: Any) -> Json:
        _drafts.append(details["birthDate"])
        await asyncio.sleep(DRAFT_SECONDS)
        return await create_draft(**details)

    return create


def with_age_limit(price_draft: Action) -> Action:
    @functools.wraps(price_draft)
    async def price(**details: Any) -> Json:
        if details["birthDate"] < OLDEST_INSURED:
            raise Refuse("birthDate", "We do not insure a pet of that age.")
        return await price_draft(**details)

    return price


async def serve(store: str, mode: str) -> None:
    async def answer(id: int, method: str, params: list[Any]) -> None:
        try:
            result = await getattr(heelwork, method)(*params)
        except Exception:
            # An orderly exit would wait for the thread that reads the input, while the caller waits for this result.
            traceback.print_exc()
            os._exit(1)
        print(json.dumps({"id": id, "result": result}), flush=True)

    async with aclosing(Heelwork(Setup(store, trial=mode == "trial"))) as heelwork, asyncio.TaskGroup() as answers:
        while line := await asyncio.to_thread(sys.stdin.readline):
            answers.create_task(answer(**json.loads(line)))


if __name__ == "__main__":
    # By its own name, so that this and the flow's actions share one list of drafts.
    from bench import ours

    uvloop.run(ours.serve(*sys.argv[1:]))
