"""Workers, callers, a store and a back end on one virtual clock. A seed fixes the whole schedule.

A boundary is the moment before, or after, a store operation or an effect. At each one time passes, and a fault
may come.
"""

import asyncio
import contextvars
import random
import selectors
from collections import Counter, defaultdict

from heelwork import Runtime
from heelwork.engine import facts, replies
from heelwork.engine.effects import Done, Failed, Refused
from heelwork.engine.session import decode
from heelwork.service.runtime import service_of
from heelwork.stores import StoreUnavailable
from heelwork.stores.memory import MemoryStore
from random_flows import EVENT, HOST
from scenario import NOW, asked

NOTES = ("note0", "note1")
STALL = 30
"""Longer than any lease."""
is_arriving = contextvars.ContextVar("is_arriving", default=None)


class Crash(BaseException):
    pass


class VirtualLoop(asyncio.SelectorEventLoop):
    """Skips to the next timer, where another loop would sleep."""

    def __init__(self):
        self.now = 0.0
        loop = self

        class Selector(selectors.SelectSelector):
            def select(self, timeout):
                assert timeout is not None, "every task waits for another"
                loop.now += timeout
                return []

        super().__init__(Selector())

    def time(self):
        return self.now


class Worker:
    """One process. It stands between its runtime and the world, as that runtime's store and back end."""

    def __init__(self, world):
        self.world, self.is_dead = world, False
        self.runtime = Runtime([world.flow], self, _clock=world.clock, _perform=self.perform)

    async def boundary(self):
        world = self.world
        await asyncio.sleep(STALL if world.fault(0.004) else world.rng.expovariate(100))
        world.boundaries += 1
        self.is_dead |= world.boundaries == world.crash_at
        if self.is_dead:
            raise Crash

    def __getattr__(self, name):
        async def operation(*arguments):
            await self.boundary()
            self.maybe_fail()
            if arguments[0].startswith("session:") and (arriving := is_arriving.get()):
                arriving.pop()()
            result = await getattr(self.world.store, name)(*arguments)
            await self.boundary()
            self.maybe_fail()
            return result

        return operation

    def maybe_fail(self):
        if self.world.fault(0.01):
            raise StoreUnavailable("injected")

    async def perform(self, effect):
        await self.boundary()
        outcome = await self.world.back_end(effect)
        await self.boundary()
        return outcome


class World:
    """One session: a user who answers, and up to two callers who each keep correcting a note."""

    def __init__(self, flow, made, seed, crash_at=0, store_class=MemoryStore):
        self.flow, self.made, self.rng, self.crash_at = flow, made, random.Random(seed), crash_at
        self.loop = VirtualLoop()
        self.store, self.workers = store_class(self.clock), [Worker(self), Worker(self)]
        self.is_stormy, self.sends_pause_id, self.sends_keys = (self.rng.random() < 0.5 for _ in range(3))
        self.correctors = NOTES[: self.rng.randint(0, 2)]
        self.boundaries = self.faults = self.overlaps = 0
        self.in_flight = Counter()
        self.id, self.strays = None, []
        self.sent = defaultdict(list)
        """The inputs and key of each side effect, by session and step."""
        self.agreed = []
        """The summaries that a yes was an answer to."""
        self.may_hold = {note: ["first"] for note in NOTES}
        """Its last acknowledged value, and any that were sent after that."""

    def clock(self):
        return NOW + self.loop.now

    def fault(self, share):
        happens = self.is_stormy and self.rng.random() < share
        self.faults += happens
        return happens

    async def back_end(self, effect):
        # Without a key, each copy of the start makes a session of its own.
        id = effect.state.values["sessionId"]
        answer = self.made.stubs[effect.step.id.partition("@")[0]](**effect.inputs)
        is_declined = isinstance(answer, Refused | Failed)
        if not (effect.step.pure or is_declined):
            self.sent[id, effect.step].append((effect.inputs, effect.context.key))
            self.overlaps += self.in_flight[id]
        self.in_flight[id] += not effect.step.pure
        await asyncio.sleep(self.rng.expovariate(10))
        self.in_flight[id] -= not effect.step.pure
        if self.fault(0.15):
            return self.rng.choice([Failed("timed out", passing=True), Failed.of_status(503)])
        return answer if is_declined else Done(answer)

    def stored(self):
        session = decode(self.store._records.get(f"session:{self.id}").data)
        return facts.standing(self.flow, session)

    async def through_a_worker(self, request):
        """Sends until there is an answer. The caller may also hang up, or send twice at once."""
        while True:
            self.workers = [Worker(self) if worker.is_dead else worker for worker in self.workers]
            if self.rng.random() < 0.2:
                self.strays.append(asyncio.create_task(request(self.rng.choice(self.workers).runtime)))
            try:
                async with asyncio.timeout(0.05 if self.fault(0.05) else None):
                    reply = await request(self.rng.choice(self.workers).runtime)
            except (Crash, TimeoutError):
                continue
            if reply.get("code") != "store_unavailable":
                return reply

    async def call(self, action, updates, on_arrival=None, **more):
        arguments = {"action": action, "sessionId": self.id, "stateUpdates": updates, **more}
        key = str(self.rng.random()) if self.sends_keys else None

        async def request(runtime):
            is_arriving.set([on_arrival] if on_arrival else None)
            return await runtime.call(self.flow.id, arguments, host=HOST, idempotency_key=key)

        return await self.through_a_worker(request)

    def yes_arrives(self):
        """Without a pauseId, a yes answers the pause in force when its call first reads the session."""
        self.agreed.append(replies.current(self.stored()).get("data"))

    async def answer(self, reply):
        if reply["status"] == "interrupt":
            updates = {path: self.rng.choice(self.made.values[path]) for path in asked(reply)}
            if self.correctors or "more" in updates or "code" in updates:
                return await self.call("continue", updates)
            # A premature yes: neither it nor its retries may answer the summary that it raises.
            reply = await self.call("continue", updates | {"confirmed": True})
            await asyncio.gather(*self.strays, return_exceptions=True)
            return reply
        if reply["status"] == "widget" and self.sends_pause_id:
            self.agreed.append(reply["data"])
            return await self.call("continue", {"confirmed": True}, pauseId=reply["pauseId"])
        if reply["status"] == "widget":
            await self.call("continue", {"confirmed": True}, self.yes_arrives)
        elif reply.get("role") == "service":
            event = EVENT | {"id": self.rng.random()}
            await self.through_a_worker(lambda runtime: runtime.post_event(self.id, "paid", event))
        elif reply.get("role"):
            decision = self.id, reply["pauseId"], "done"
            await self.through_a_worker(lambda runtime: runtime.decide(*decision, person="Ada", roles=["manager"]))
        return await self.call("continue", {})

    async def user(self, reply):
        for _ in range(60):
            if reply["status"] == "complete":
                return
            assert reply.get("code") in (None, "backend_failed", "completed"), reply
            reply = await self.answer(reply)
        raise AssertionError(f"the session is stuck: {reply}")

    async def corrector(self, note):
        for round in range(2):
            await asyncio.sleep(self.rng.expovariate(5))
            self.may_hold[note].append(value := f"{note} {round}")
            reply = await self.call("reset", {note: value})
            if note not in [each["field"] for each in reply.get("rejected", ())]:
                self.may_hold[note] = [value]
            # A late copy of this call would rightly undo the next.
            await asyncio.gather(*self.strays, return_exceptions=True)

    async def play(self):
        early = {path: values[0] for path, values in self.made.values.items() if self.rng.random() < 0.7}
        early = {path: value for path, value in early.items() if path not in ("more", "confirmed")}
        reply = await self.call("start", early | dict.fromkeys(NOTES, "first"))
        self.id = reply["sessionId"]
        await asyncio.gather(self.user(reply), *map(self.corrector, self.correctors))
        await self.settle()
        await self.user(await self.call("continue", {}))
        await self.settle()

    async def settle(self):
        await asyncio.gather(*self.strays, return_exceptions=True)
        running = [task for worker in self.workers for task in service_of(worker.runtime).driver.running]
        await asyncio.gather(*running, return_exceptions=True)

    def run(self):
        # The runtime's back-off draws on the global generator.
        random.seed(self.rng.random())
        try:
            self.loop.run_until_complete(self.play())
        finally:
            self.loop.close()
        return self
