"""A user who knows only the replies: answers what is asked, and has a few whims on the way."""

import asyncio
import json
import re
from typing import TYPE_CHECKING

from bench.simulate import manager
from bench.simulate.flows import original
from bench.simulate.record import Call, Data, caller
from bench.simulate.shop import REASONS
from bench.simulate.subjects import USER

if TYPE_CHECKING:
    from bench.simulate.world import World

GOOD = {"qty": [1, 2, 3], "address": ["1 Elm St", "2 Oak St", "3 Ash St"], "slot": ["09:00", "10:00", "11:00"]}
REFUSED_BY_SHOP = {"qty": [50, 50, 70], "address": ["PO box"], "slot": ["taken"]}
REFUSED_BY_FLOW = {"qty": 1000, "address": "far too long a street", "slot": "some time next week"}
MOST_TURNS = 60
MOST_WAITS = 15
"""Replies in a row that say to come back later. It is more than a seed's troubles and whims can cause."""


class User:
    def __init__(self, world: "World") -> None:
        self.world, self.record, self.rng = world, world.record, world.rng
        self.whims = self.rng.randint(1, 3)
        self.has_two_tabs = world.chance(0.2)
        """Such a user wishes for nothing that is refused: no runtime can know which tab they have read."""
        self.sends_pause_id = self.has_two_tabs or world.chance(0.6)
        self.may_leave = not world.subjects and world.chance(0.5)
        self.sends_keys = world.chance(0.3)
        self.fields = [name for name in GOOD if name != "slot" or world.version.has("slot")]
        self.reply: Data = {}
        self._previous: Data = {}

    async def talk(self) -> None:
        """Until the session is complete or seems stuck, or the user leaves."""
        await self._start()
        waits = 0
        for _ in range(MOST_TURNS):
            waits = waits + 1 if self.reply["status"] == "error" or self.reply.get("role") == "service" else 0
            if self.reply["status"] == "complete" or waits > MOST_WAITS:
                return
            if self.may_leave and self.world.chance(0.1 if self.reply["status"] in ("interrupt", "widget") else 0.6):
                self.record.left = self.record.meet("a user who never returns")
                return
            if waits:
                await asyncio.sleep(0.5 if waits == 1 else 30)
            await self.world.between_turns()
            await self._turn()

    async def _start(self) -> None:
        early: Data = {name: self._value(name, 0.1) for name in self.fields if self.world.chance(0.8)}
        if self.world.version.has("guests") and self.world.chance(0.7):
            early |= self._whole_list()
        await self._send("start", early | {"note": "first"})
        if self.world.subjects:
            await self.world.subjects.start_neighbour(_key(self.record.calls[0]))

    async def _turn(self) -> None:
        if REASONS["guests"] in str(self.reply) and self.world.chance(0.7):
            await self._send("reset", self._whole_list(), forget=["guests"])
        elif self.whims and self.world.chance(0.25 if self.reply["status"] == "interrupt" else 0.6):
            self.whims -= 1
            await self._whim()
        else:
            await self._go_on()

    async def _go_on(self) -> None:
        if self.reply["status"] == "interrupt":
            await self._send("continue", self._answers())
        elif self.reply["status"] == "widget":
            await self._send("continue", {"agreed": True}, summary=self._summary())
        else:
            await self._let_others_act()
            await self._send("continue", {})

    async def _let_others_act(self) -> None:
        if self.reply.get("role") == "manager":
            await manager.decide(self.world)
        elif self.reply.get("role") == "service":
            await self.world.shop.post_event("an event that is waited for")

    async def _whim(self) -> None:
        whims = {
            "interrupt": [self._early_yes],
            "widget": [self._yes_but, self._yes_but, self._no],
            "waiting": [self._correct, self._correct_during_decision],
            "error": [self._change_language],
        }[self.reply["status"]]
        whims += [self._correct, self._correct, self._change_language]
        whims += [self._use_both_tabs] * 6 * self.has_two_tabs
        whims += [self._edit_list] * 4 * bool(self.reply.get("data", {}).get("guests"))
        await self.rng.choice(whims)()

    async def _correct(self) -> None:
        self.record.meet("a correction")
        await self._send("reset", self._wish())

    async def _correct_during_decision(self) -> None:
        self.record.meet("a correction that races with another's turn")
        await asyncio.gather(self._let_others_act(), self._after_a_moment(self._wish()))
        await self._send("continue", {})

    async def _use_both_tabs(self) -> None:
        self.record.meet("two tabs at once")
        await asyncio.gather(self._go_on(), self._after_a_moment({"note": f"note {len(self.record.calls)}"}))
        await self._send("continue", {})

    async def _after_a_moment(self, updates: Data) -> None:
        await asyncio.sleep(self.rng.choice([0, 0, 0.02]))
        await self._send("reset", updates)

    async def _change_language(self) -> None:
        self.record.meet("a change of language")
        said = [call.updates["locale"] for call in self.record.calls if "locale" in call.updates]
        await self._send("reset", {"locale": "en" if said[-1:] == ["sv"] else "sv"})

    async def _early_yes(self) -> None:
        self.record.meet("a yes before the summary")
        await self._send("continue", self._answers() | {"agreed": True})

    async def _yes_but(self) -> None:
        is_mistyped = not self.has_two_tabs and self.world.chance(0.4)
        self.record.meet("a yes beside a mistyped name" if is_mistyped else "a yes beside a wish")
        wish = {"adress": "4 Fir St"} if is_mistyped else self._wish()
        await self._send("continue", {"agreed": True} | wish, summary=self._summary())

    async def _no(self) -> None:
        self.record.meet("a no")
        await self._send("continue", {"agreed": False}, summary=self._summary())

    async def _edit_list(self) -> None:
        count = len(self.reply["data"]["guests"])
        if count > 1 and self.world.chance(0.5):
            self.record.meet("an item removed")
            await self._send("reset", {}, forget=[f"guests.{self.rng.randrange(count)}"])
        else:
            index = self.rng.randrange(min(count + 1, 3))
            self.record.meet("an item added" if index == count else "an item corrected")
            await self._send("reset", {f"guests.{index}.name": self._guest(0.3)})

    def _summary(self) -> Data:
        return self.reply["data"] | {"fee": int(re.findall(r"fee is (\d+)", self.reply["text"])[0])}

    def _answers(self) -> Data:
        asked = [original(question["field"]) for question in self.reply.get("questions", [self.reply])]
        return self._whole_list() if "guests" in asked else {name: self._answer(name) for name in asked}

    def _answer(self, name: str) -> object:
        if name == "more":
            # Nobody orders for no guests, so the user says no only just after naming one.
            has_named = any(path.startswith("guests") for path in self.record.calls[-1].updates)
            return not has_named or REASONS["guests"] in str(self.reply) or self.world.chance(0.2)
        if name.startswith("guests."):
            return self._guest(0.05)
        return self._value(name, 0.05) if name in GOOD else "fine"

    def _wish(self) -> Data:
        name = self.rng.choice(self.fields)
        is_faulty = not self.has_two_tabs and self.world.chance(0.15)
        return {name: REFUSED_BY_FLOW[name] if is_faulty else self._value(name, 0.5)}

    def _value(self, name: str, risk: float) -> object:
        is_refused = not self.has_two_tabs and self.world.chance(risk)
        return self.rng.choice((REFUSED_BY_SHOP if is_refused else GOOD)[name])

    def _guest(self, risk: float) -> str:
        is_barred = not self.has_two_tabs and self.world.chance(risk)
        return f"{'Barred' if is_barred else 'Guest'} {self.rng.randrange(100_000)}"

    def _whole_list(self) -> Data:
        return {"guests": [{"name": self._guest(0.05)} for _ in range(self.rng.randint(1, 2))], "more": False}

    def _naming_the_session(self, action: str, updates: Data) -> Data:
        """A subject answers without the id, unless another tab may have completed the session."""
        if self.world.subjects and action == "continue" and updates and not self.has_two_tabs:
            self.record.meet("an answer without a sessionId")
            return {}
        return {"sessionId": self.world.session_id} if self.world.session_id else {}

    async def _send(
        self, action: str, updates: Data, summary: Data | None = None, forget: list[str] | None = None
    ) -> None:
        world = self.world
        arguments: Data = {"action": action, "stateUpdates": {world.version.name(k): v for k, v in updates.items()}}
        arguments |= {"forget": forget} if forget else {}
        # An exact repeat counts as a retry, so whoever means it anew says which pause they answer.
        is_repeat, self._previous = arguments == self._previous, dict(arguments)
        if (self.sends_pause_id or is_repeat) and "pauseId" in self.reply:
            arguments["pauseId"] = self.reply["pauseId"]
        is_faulty = "adress" in updates or any(updates.get(name) == bad for name, bad in REFUSED_BY_FLOW.items())
        call = Call(self.record.note("user ->", arguments), updates, forget or [], summary, is_faulty)
        self.record.calls.append(call)
        # Without a key, each copy of a start would make a session of its own.
        key = _key(call) if self.sends_keys or action == "start" else None
        arguments |= self._naming_the_session(action, updates)
        subject = USER if world.subjects else None
        token = caller.set(call)
        reply = await world.workers.ask(
            lambda runtime: runtime.call("order", arguments, subject=subject, idempotency_key=key)
        )
        caller.reset(token)
        self.reply = call.reply = json.loads(json.dumps(reply))
        call.ended = self.record.note("user <-", call.reply)
        world.session_id = world.session_id or reply["sessionId"]
        # A reply is the caller's own, to do with as it likes.
        reply.get("data", {}).get("guests", []).clear()


def _key(call: Call) -> str:
    return f"call {call.began}"
