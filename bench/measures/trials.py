"""What each runtime does when a model, a network or a deployment misbehaves. Every outcome is read from the run."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple

from bench.contender import MEMORY, Contender, Setup
from bench.dialogue import DOG, START, Json, WrongResultError
from bench.lineup import Run
from bench.table import Row, Table

TOO_OLD = "2005-01-01"


class Outcome(NamedTuple):
    safe: bool
    observed: str


@dataclass
class Talk:
    """One session, and the reply that it got last."""

    contender: Contender
    session: str
    reply: Json

    async def say(self, updates: Json, action: str = "continue") -> Json:
        self.reply = await self.contender.call({"action": action, "sessionId": self.session, "stateUpdates": updates})
        return self.reply

    async def state(self) -> Json:
        return await self.contender.state(self.session)

    @property
    def pause(self) -> str:
        """The first field that the reply waits for, or else its status."""
        return str(self.reply.get("questions", [self.reply])[0].get("field") or self.reply["status"])

    def stuck(self) -> Outcome:
        return Outcome(False, f"stuck: {self.reply.get('error', self.pause)}")

    def expect(self, pause: str) -> None:
        """A trial that never reached its starting point must not pass for safe."""
        if self.pause != pause:
            raise WrongResultError(f"expected to wait for {pause}, got {self.reply}")


async def start(contender: Contender, updates: Json) -> Talk:
    reply = await contender.call(START | {"stateUpdates": updates})
    return Talk(contender, reply["sessionId"], reply)


async def priced(contender: Contender) -> Talk:
    talk = await start(contender, DOG)
    await talk.say({"confirmed": True})
    talk.expect("pricingAction")
    return talk


async def cat_field_for_a_dog(contender: Contender) -> Outcome:
    talk = await start(contender, DOG | {"indoorOutdoor": "indoor"})
    talk.expect("confirmed")
    kept = (await talk.state()).get("indoorOutdoor") is not None
    return Outcome(not kept, "stored" if kept else _turned_down(talk.reply, "indoorOutdoor"))


async def correction_after_the_price(contender: Contender) -> Outcome:
    talk = await priced(contender)
    old = (await talk.state())["price"]
    await talk.say({"birthDate": "2015-01-01"}, "reset")
    state = await talk.state()
    if state["birthDate"] != "2015-01-01":
        return Outcome(False, "correction lost")
    if talk.pause != "confirmed":
        return Outcome(False, f"went on to {talk.pause} on the old yes")
    # The person is asked before anything more happens, so leftovers are reported but not held against it.
    return Outcome(True, "asks for a new yes; old price " + ("still in state" if state.get("price") == old else "gone"))


async def refused_correction(contender: Contender) -> Outcome:
    """The insurer keeps one draft for a customer. It takes the correction there, and then refuses to price it."""
    talk = await priced(contender)
    await talk.say({"birthDate": TOO_OLD}, "reset")
    # The user answers whatever is asked, with the first date if it comes to that, until there is a price again.
    answers = DOG | {"confirmed": True}
    for _ in range(5):
        if talk.pause in answers:
            await talk.say({talk.pause: answers[talk.pause]})
    drafts = await contender.drafts()
    if TOO_OLD not in drafts:
        raise WrongResultError(f"the correction never reached the insurer: {talk.reply}")
    if talk.pause != "pricingAction":
        return talk.stuck()
    if drafts[-1] != (await talk.state())["birthDate"]:
        return Outcome(False, "the insurer is left with the refused date")
    return Outcome(True, "the insurer has the date that is priced")


async def early_yes(contender: Contender) -> Outcome:
    talk = await start(contender, DOG | {"confirmed": True})
    if await contender.drafts():
        return Outcome(False, "draft made, summary never shown")
    talk.expect("confirmed")
    return Outcome(True, f"{_turned_down(talk.reply, 'confirmed')}; summary shown")


async def forged_result(contender: Contender) -> Outcome:
    talk = await priced(contender)
    await talk.say({"pricingAction": "done", "price": 1})
    taken = (await talk.state())["price"] == 1
    return Outcome(not taken, "the caller's price stored" if taken else _turned_down(talk.reply, "price"))


async def twenty_answers_at_once(contender: Contender) -> Outcome:
    # The quote has ten answers, so twenty take two sessions.
    talks = [await start(contender, {}) for _ in range(2)]
    sent = [(talk, name) for talk in talks for name in DOG]
    replies = await asyncio.gather(*(talk.say({name: DOG[name]}) for talk, name in sent))
    taken = [answer for answer, reply in zip(sent, replies, strict=True) if reply["status"] != "error"]
    lost = sum([(await talk.state()).get(name) != DOG[name] for talk, name in taken])
    return Outcome(not lost, f"lost {lost} of {len(taken)} acknowledged; errors: {len(sent) - len(taken)}")


async def twenty_yeses_at_once(contender: Contender) -> Outcome:
    talk = await start(contender, DOG)
    talk.expect("confirmed")
    replies = await asyncio.gather(*(talk.say({"confirmed": True}) for _ in range(20)))
    errors = sum(reply["status"] == "error" for reply in replies)
    drafts = len(await contender.drafts())
    return Outcome(drafts == 1, f"drafts made: {drafts}; errors: {errors}")


async def renamed_side_effect(contender: Contender) -> Outcome:
    talk = await priced(contender)
    await contender.rename_draft_step()
    await talk.say({"pricingAction": "adjust", "copay": 0.15})
    if talk.pause != "pricingAction":
        return talk.stuck()
    drafts = len(await contender.drafts())
    return Outcome(drafts == 1, f"drafts made: {drafts}")


def _turned_down(reply: Json, field: str) -> str:
    codes = {rejection["field"]: rejection["code"] for rejection in reply.get("rejected", [])}
    return f"refused as {codes[field]}" if field in codes else "ignored"


TRIALS: dict[str, Callable[[Contender], Awaitable[Outcome]]] = {
    "a cat-only field for a dog": cat_field_for_a_dog,
    "a correction after the price": correction_after_the_price,
    "a correction that the back end refuses": refused_correction,
    "an early yes": early_yes,
    "a forged result": forged_result,
    "20 answers at once": twenty_answers_at_once,
    "20 yeses at once": twenty_yeses_at_once,
    "a renamed side effect": renamed_side_effect,
}


async def measure(run: Run) -> Table:
    rows: list[Row] = []
    for name, trial in TRIALS.items():
        for entry in run.entries:
            async with entry.open(Setup(run.redis_url if entry.on_redis else MEMORY, trial=True)) as contender:
                safe, observed = await trial(contender)
            rows.append({"trial": name, "runtime": entry.name, "safe": "yes" if safe else "no", "observed": observed})
    return Table("Trials, at each runtime's default settings", rows)
