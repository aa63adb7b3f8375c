"""Builds a small flow inline, and talks to it through the real runtime."""

import asyncio
import textwrap

from heelwork import Runtime, load_flows
from heelwork.backends import Backends
from heelwork.engine.effects import Done, Failed, Refused
from heelwork.flow import bundled
from heelwork.flow.compiled import Flow
from heelwork.payloads import Limits
from heelwork.stores.memory import MemoryStore

NOW = 1_780_000_000.0  # 2026-05-28
PET = bundled.FLOWS / "pet_insurance_quote"
DOG = {"country": "SWE", "animalType": "dog", "petName": "Bosse", "isMixedBreed": False, "breed": "Beagle"}
DOG |= {"isCurrentlyInsured": "no", "gender": "male", "isNeutered": False, "birthDate": "2021-04-03"}
DOG |= {"municipality": "Uppsala"}


def write_flow(folder, text, actions=None):
    """Writes a flow folder. The text may leave out the flow's id."""
    folder.mkdir(parents=True, exist_ok=True)
    text = textwrap.dedent(text).lstrip("\n")
    (folder / "flow.yaml").write_text(text if text.startswith("flow:") else f"{text}\nflow: test\n", encoding="utf-8")
    if actions:
        (folder / "actions.py").write_text(textwrap.dedent(actions), encoding="utf-8")
    return folder


def asked(reply):
    assert reply["status"] == "interrupt", reply
    return [question["field"] for question in reply.get("questions", [reply])]


def shown(reply):
    assert reply["status"] == "widget", reply
    return reply.get("field")


def rejected(reply):
    return {item["field"]: item["code"] for item in reply.get("rejected", [])}


class Scenario:
    """One conversation on a memory store, with a clock that the test moves.

    `stubs` maps a step's id to its answer, an outcome, a function of its inputs, or a list of these: one for each
    run, the last for all further ones. A step without a stub really runs.
    """

    def __init__(self, flow, **stubs):
        self.now, self.stubs, self.sent, self.id, self.reply = NOW, stubs, [], None, None
        self.store = MemoryStore(lambda: self.now)
        self.loop = asyncio.new_event_loop()
        self.backends = Backends([], Limits())
        self.deploy(flow)

    def deploy(self, flow):
        """Takes a flow, or its folder."""
        (self.flow,) = [flow] if isinstance(flow, Flow) else load_flows(flow)
        self.runtime = Runtime([self.flow], self.store, clock=lambda: self.now, _perform=self._perform)

    async def _perform(self, effect):
        name = effect.step.id.partition("@")[0]
        self.sent.append((name, effect.inputs, effect.context.key))
        if name not in self.stubs:
            return await self.backends(effect)
        stub = self.stubs[name]
        if isinstance(stub, list):
            stub = stub.pop(0) if len(stub) > 1 else stub[0]
        stub = stub(**effect.inputs) if callable(stub) else stub
        return stub if isinstance(stub, Done | Refused | Failed) else Done(stub)

    def run(self, work):
        return self.loop.run_until_complete(work)

    def send(self, action, updates=None, host=None, key=None, **arguments):
        call = {"action": action, "sessionId": self.id, "stateUpdates": updates, **arguments}
        self.reply = self.run(self.runtime.call(self.flow.id, call, host=host, idempotency_key=key))
        self.id = self.reply.get("sessionId", self.id)
        return self.reply

    def start(self, updates=None, **arguments):
        self.id = None
        return self.send("start", updates, **arguments)

    def say(self, updates=None, **arguments):
        return self.send("continue", updates, **arguments)

    def reset(self, updates=None, **arguments):
        return self.send("reset", updates, **arguments)

    def decide(self, outcome, role, pause_id=None, record=None):
        pause_id = pause_id or self.reply["pauseId"]
        return self.run(self.runtime.decide(self.id, pause_id, outcome, person="Ada", roles=[role], record=record))

    def post(self, event, data=None):
        return self.run(self.runtime.post_event(self.id, event, data))

    @property
    def state(self):
        return self.run(self.runtime.session(self.id))["state"]

    @property
    def current(self):
        return self.run(self.runtime.session(self.id))["reply"]

    def inputs(self, step):
        return [inputs for name, inputs, _ in self.sent if name == step]

    def keys(self, step):
        return [key for name, _, key in self.sent if name == step]

    def close(self):
        self.run(self.backends.close())
        self.loop.close()
