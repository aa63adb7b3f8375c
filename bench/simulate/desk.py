"""Several sessions at once, at a desk that compensates each trip once. Its customers sign in, agree, or leave."""

import asyncio
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import SimpleNamespace

from bench.simulate.record import Data, Outcome, Request
from bench.simulate.shop import DECLINED, Shop
from bench.simulate.workers import Workers
from bench.simulate.world import World
from heelwork import load_flows
from heelwork.engine.effects import Done
from heelwork.flow.compiled import Flow

SIGN_IN = """
flow: sign_in
fields: {email: {}, customer: {}}
steps:
  - ask: email
  - {id: find, http: "POST https://desk.example/find", with: email, sets: customer, timeout: 1}
  - {end: known, result: customer}
"""
CLAIM = """
flow: claim
exits: {human: hand_over OWN_CANCEL}
fields: {customer: {}, trip: {}, hold: {}, agreed: {}}
steps:
  - {flow: sign_in, sets: customer, remember: 30m}
  - ask: trip
  - {id: reserve, http: "POST https://desk.example/hold", with: [sessionId, trip], sets: hold, timeout: 1}
  - {confirm: agreed, show: trip, on: {declined: release}}
  - id: pay
    http: POST https://desk.example/pay
    with: [sessionId, customer, trip]
    timeout: 1
    once: true
    unique: trip
  - end: paid
  - {id: release, when: hold, http: "POST https://desk.example/release", with: [sessionId, hold], timeout: 1}
  - end: cancelled
  - {id: hand_over, http: "POST https://desk.example/ticket", with: [sessionId, customer], timeout: 1, once: true}
  - end: handed_over
"""
VISITS, MOST_TURNS = 4, 25


@cache
def _flow(has_own_cancel: bool) -> Flow:
    with tempfile.TemporaryDirectory() as folder:
        claim = CLAIM.replace(" OWN_CANCEL", ", cancel: release" * has_own_cancel)
        for name, text in (("sign_in", SIGN_IN), ("claim", claim)):
            Path(folder, name).mkdir()
            Path(folder, name, "flow.yaml").write_text(text, "utf-8")
        return load_flows(Path(folder, "claim"))[0]


@dataclass(eq=False)
class Visit:
    """One session, as its customer saw it."""

    subject: str
    trip: str
    id: str = ""
    reply: Data = field(default_factory=dict)
    was_asked_who: bool = False
    left: dict[str, int] = field(default_factory=dict)
    """For each exit that was not refused, the moment of its reply."""


class Airline(Shop):
    def _work(self, request: Request) -> Outcome:
        if request.step == "pay" and self.world.chance(0.25):
            self.record.meet("a unique step that fails")
            return DECLINED
        return Done({"customer": request.body.get("email"), "hold": request.key})


class Desk(World):
    def __init__(self, seed: int, crash_at: int | None = None) -> None:
        super().__init__(seed, crash_at)
        self.has_own_cancel = self.chance(0.5)
        self.version = SimpleNamespace(flow=_flow(self.has_own_cancel))
        self.shop, self.workers = Airline(self), Workers(self)
        self.visits = [
            Visit(self.rng.choice(["ann", "bo"]), self.rng.choice(["T1", "T1", "T2"])) for _ in range(VISITS)
        ]

    async def _story(self) -> None:
        await asyncio.gather(*map(self._visit, self.visits))

    async def _visit(self, visit: Visit) -> None:
        await asyncio.sleep(self.rng.choice([0, 0, 0.2, 60]))
        await self._send(visit, action="start")
        for _ in range(MOST_TURNS):
            if visit.reply["status"] == "complete":
                break
            await self._turn(visit)
        if not visit.was_asked_who and any(each.body["sessionId"] == visit.id for each in self.record.sent("reserve")):
            self.record.meet("a sign-in remembered")
        self.record.meet(f"the outcome {visit.reply.get('outcome')}")

    async def _turn(self, visit: Visit) -> None:
        exit = self.rng.choice(["cancel", "human"])
        if self.chance(0.3 if visit.reply["status"] == "error" else 0.08):
            self.record.meet("an exit after a failure" if visit.reply["status"] == "error" else "an exit")
            await self._send(visit, exit=exit)
        elif visit.reply["status"] == "widget" and self.chance(0.25):
            self.record.meet("an exit that races with a yes")
            await asyncio.gather(self._send(visit, agreed=True), self._send(visit, exit=exit))
            await self._send(visit)
        elif visit.reply["status"] == "error":
            await asyncio.sleep(self.rng.choice([0.5, 30]))
            await self._send(visit)
        else:
            asked = visit.reply["field"]
            visit.was_asked_who |= asked == "sign_in.email"
            answers = {"sign_in.email": visit.subject, "trip": visit.trip, "agreed": self.chance(0.9)}
            await self._send(visit, pauseId=visit.reply["pauseId"], **{asked: answers[asked]})

    async def _send(self, visit: Visit, **arguments: object) -> None:
        arguments = {"action": "continue", "sessionId": visit.id} | arguments
        name = f"visit {self.visits.index(visit)}"
        key = f"call {self.record.note(name, '->', arguments)}"
        visit.reply = reply = await self.workers.ask(
            lambda runtime: runtime.call("claim", arguments, subject=visit.subject, idempotency_key=key)
        )
        moment, visit.id = self.record.note(name, "<-", reply), visit.id or reply["sessionId"]
        if "exit" in arguments and reply.get("code") not in ("conflict", "completed"):
            visit.left.setdefault(str(arguments["exit"]), moment)

    def __str__(self) -> str:
        return f"desk, seed {self.seed}, own cancel: {self.has_own_cancel}\n\n{self.record.transcript()}"
