"""One party's dialogue. It sends each call until it is answered, and remembers what was acknowledged."""

import asyncio
import random
import uuid
from collections import Counter
from contextlib import suppress

import httpx

from bench.dialogue import Json
from bench.soak.restaurant import Restaurant

YES = {"confirmed": True}
PATIENCE = 300


class SessionLostError(Exception):
    pass


class Caller:
    def __init__(self, party: int, seed: int, doors: list[httpx.AsyncClient], restaurant: Restaurant) -> None:
        self.party, self.doors, self.restaurant = party, doors, restaurant
        self.random = random.Random(f"{seed} {party}")
        self.sends_keys = self.random.random() < 0.5
        self.leaves = party % 5 == 4
        self.id: str | None = None
        self.acknowledged: Json = {}
        self.failures: Counter[str] = Counter()

    async def talk(self) -> None:
        try:
            self.id = (await self.say({"party": self.party}, action="start"))["sessionId"]
            await asyncio.gather(
                self.say({"name": f"Guest {self.party}"}), self.say({"guests": 2}), self.say({"room": "A"})
            )
            summary = await self.say({})
            if summary["status"] == "widget" and self.leaves:
                await self.agree_and_leave(summary)
                return
            if summary["status"] == "widget":
                ways = (self.agree, self.agree_twice_at_once, self.agree_and_correct, self.race_a_correction)
                await ways[self.party % len(ways)](summary)
            if (summary := await self.say({}))["status"] == "widget":
                await self.agree(summary)
        except SessionLostError:
            pass  # The audit counts its answers.

    async def agree(self, summary: Json, **arguments: str) -> None:
        self.restaurant.agreed[self.party].append(summary["data"])
        await self.say(YES, **arguments)

    async def agree_and_leave(self, summary: Json) -> None:
        """Says yes until the restaurant has been asked, and never calls again. All of that turn's attempts fail."""
        self.restaurant.agreed[self.party].append(summary["data"])
        self.restaurant.turns_away[self.party] = 3
        call = {"action": "continue", "sessionId": self.id, "stateUpdates": YES}
        async with asyncio.timeout(PATIENCE):
            while ("book", self.party) not in self.restaurant.keys:
                await asyncio.sleep(0.1)
                with suppress(httpx.TransportError):
                    if (await self.random.choice(self.doors).post("/v1/flows/soak", json=call)).status_code == 404:
                        raise SessionLostError

    async def agree_twice_at_once(self, summary: Json) -> None:
        await asyncio.gather(self.agree(summary), self.agree(summary))

    async def agree_and_correct(self, _: Json) -> None:
        """This is no yes, and neither is its retry."""
        await self.say(YES | {"guests": 3})

    async def race_a_correction(self, summary: Json) -> None:
        await asyncio.gather(self.agree(summary, pauseId=summary["pauseId"]), self.say({"guests": 3}, action="reset"))

    async def say(self, updates: Json, **arguments: str) -> Json:
        call = {"action": "continue", "sessionId": self.id, "stateUpdates": updates, **arguments}
        headers = {"Idempotency-Key": uuid.uuid4().hex} if self.sends_keys else {}
        # One reply in ten is taken to be lost on its way, so its call is repeated.
        for _ in range(1 + (self.random.random() < 0.1)):
            reply = await self.request("POST", "/v1/flows/soak", call, headers)
        refused = {each["field"] for each in reply.get("rejected", ())}
        self.acknowledged |= {path: value for path, value in updates.items() if path not in {*refused, *YES}}
        return reply

    async def request(self, method: str, path: str, body: Json | None = None, headers: Json | None = None) -> Json:
        async with asyncio.timeout(PATIENCE):
            while True:
                await asyncio.sleep(self.random.uniform(0, 0.1))
                try:
                    reply: Json = (
                        await self.random.choice(self.doors).request(method, path, json=body, headers=headers)
                    ).json()
                except httpx.TransportError:
                    reply = {"code": "no reply"}
                if "code" not in reply:
                    return reply
                if reply["code"] == "unknown_session":
                    raise SessionLostError
                if reply["code"] not in ("no reply", "store_unavailable", "backend_failed"):
                    raise RuntimeError(f"Party {self.party} sent {body} and got {reply}")
                self.failures[reply["code"]] += 1

    async def audit(self) -> tuple[int, bool]:
        """How many acknowledged answers the session lacks, and whether it ended in a booking."""
        try:
            session = await self.request("GET", f"/v1/sessions/{self.id}")
        except SessionLostError:
            return len(self.acknowledged), False
        lost = sum(session["state"].get(path) != value for path, value in self.acknowledged.items())
        return lost, session["reply"].get("outcome") == "booked"
