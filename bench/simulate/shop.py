"""The back end: a cart, a hold, a guest list and payments, behind an idempotency table and a bad network."""

import asyncio
import copy
from typing import TYPE_CHECKING

from bench.simulate.flows import original
from bench.simulate.record import Data, Outcome, Request, caller
from heelwork.engine.effects import Done, Effect, Failed, Refused

if TYPE_CHECKING:
    from bench.simulate.world import World

PURE = ("check_stock", "check_address", "check_guests", "quote")
ONCE = ("pay", "check_out")
OVERWRITES = {"put_cart": "qty", "hold": "slot", "put_guests": "guests"}
REASONS = {"qty": "We have too few.", "address": "We cannot ship there.", "guests": "One guest is barred."}
RECEIPT = "r-1"

CONFLICT = Failed("answered 409", 409, definite=True)
DECLINED = Failed("answered 402", 402, definite=True)
TIMED_OUT = Failed("timed out", passing=True)
TURNED_AWAY = {
    "a 429": Failed("answered 429", 429, definite=True, passing=True),
    "a Retry-After": Failed("answered 429", 429, definite=True, passing=True, retry_after=20),
    "no connection": Failed("could not connect", definite=True, passing=True),
    "a 503": Failed("answered 503", 503, passing=True),
}
"""Answers to a request that the shop never works on."""


class Shop:
    def __init__(self, world: "World") -> None:
        self.world, self.record = world, world.record
        self.held: Data = {}
        self.first_answers: dict[str, Outcome] = {}
        self.running_until: dict[str, float] = {}
        self.down_until = 0.0
        self.declines = world.chance(0.1)
        """Whether the next payment fails."""

    async def serve(self, effect: Effect) -> Outcome:
        world, step, body = self.world, original(effect.step.id.partition(".")[0]), copy.deepcopy(effect.inputs)
        moment = self.record.note("    shop <-", step, body, f"key {effect.context.key[:6]}")
        request = Request(moment, world.clock(), step, effect.context.key, body, caller.get(), dict(self.held))
        self.record.requests.append(request)
        request.outcome = outcome = self._answer(request)
        self.record.note("    shop ->", outcome, "and took effect" * request.took_effect)
        if request.took_effect and step == "check_out" and world.chance(0.4):
            await self.post_event("an event inside the request")
        if step not in PURE:
            await asyncio.sleep(world.rng.uniform(0.01, 0.2))
        request.answered = len(self.record.lines)
        return outcome

    def _answer(self, request: Request) -> Outcome:
        world, key = self.world, request.key
        if request.time < self.down_until:
            return TURNED_AWAY["a 503"]
        if world.trouble(0.08):
            self.record.meet(name := world.rng.choice(list(TURNED_AWAY)))
            return TURNED_AWAY[name]
        if request.step in PURE:
            return self._work(request)
        if request.time < self.running_until.get(key, 0):
            self.record.meet("a 409 while the key runs")
            return CONFLICT
        if key in self.first_answers:
            self.record.meet("a first answer replayed")
            return self.first_answers[key]
        outcome = self.first_answers[key] = self._work(request)
        request.took_effect = isinstance(outcome, Done)
        if world.trouble(0.15):
            self.record.meet("a time-out after the work")
            self.running_until[key] = request.time + world.rng.choice([0, 2])
            return TIMED_OUT
        return outcome

    def _work(self, request: Request) -> Outcome:
        step, body = request.step, request.body
        if name := _unacceptable(step, body):
            self.record.meet(self._kind_of_refusal(request, name))
            return Refused(name, REASONS[name])
        if body.get("slot") == "taken":
            self.record.meet("a slot that is taken")
            return CONFLICT
        if step == "pay" and self.declines:
            self.declines = False
            self.record.meet("a declined payment")
            return DECLINED
        if name := OVERWRITES.get(step):
            self.held[name] = body.get(name)
        return Done({"price": 10 * body["qty"]} if step == "quote" else {})

    def _kind_of_refusal(self, request: Request, name: str) -> str:
        if request.cause is None:
            return "a refusal in a manager's turn"
        is_at_once = any(path.startswith(name) for path in request.cause.updates)
        return "a refusal" if is_at_once else "a refusal some calls later"

    def owes_event(self) -> bool:
        is_sold = any(request.took_effect for request in self.record.sent("check_out"))
        is_received = any(reply.get("received") for _, reply in self.record.events)
        return self.world.version.has("event") and is_sold and not is_received

    async def post_event(self, situation: str) -> None:
        if not self.owes_event():
            return
        self.record.meet(situation)
        id = self.world.session_id
        reply = await self.world.workers.ask(lambda runtime: runtime.post_event(id, "paid", {"receipt": RECEIPT}))
        self.record.events.append((self.record.note("event <-", reply), reply))


def _unacceptable(step: str, body: Data) -> str | None:
    """The input that a step refuses. The cart takes more than there is in stock."""
    if body.get("qty", 0) > {"put_cart": 60, "check_stock": 10}.get(step, 99):
        return "qty"
    if body.get("address") == "PO box":
        return "address"
    if step == "check_guests" and any(guest["name"].startswith("Barred") for guest in body["guests"]):
        return "guests"
    return None
