"""A seeded script that makes a model's usual mistakes. It shows what the engine forgives, not how models do."""

import asyncio
import json
import random
from collections import Counter

from heelwork import Runtime, tool_definition
from heelwork.flow.paths import dig, nest
from heelwork.stores.memory import MemoryStore
from models.samples import PET, padded

QUOTES = 500
HABITS = {"stringified", "padded", "echoed", "duplicate", "parallel", "premature yes", "beside", "corrected"}


class SlowStore(MemoryStore):
    """Lets parallel calls overtake each other, as a store across a network does."""

    async def swap(self, *arguments):
        await asyncio.sleep(0)
        return await super().swap(*arguments)


def owner(rng):
    """Every answer that applies to one made-up owner, and the price options that they want."""
    country, animal, mixed = rng.choice(["SWE", "FRA", "GER"]), rng.choice(["dog", "cat"]), rng.random() < 0.5
    breeds = rng.sample({"dog": ["Beagle", "Boxer", "Whippet"], "cat": ["Ragdoll", "Bengal", "Maine Coon"]}[animal], 2)
    facts = {
        "country": country,
        "animalType": animal,
        "petName": rng.choice(["Sixten", "Éclair", "O'Malley", "007"]),
        "isMixedBreed": mixed,
        "isCurrentlyInsured": rng.choice(["yes", "no"]),
        "gender": rng.choice(["male", "female"]),
        "isNeutered": rng.random() < 0.5,
        "birthDate": f"20{rng.randint(15, 24)}-0{rng.randint(1, 9)}-1{rng.randint(0, 9)}",
        "municipality": {"SWE": "Lund", "FRA": "Nice", "GER": "Dresden"}[country],
    }
    facts |= {"indoorOutdoor": rng.choice(["indoor", "outdoor"])} if animal == "cat" else {}
    facts |= {"municipalityCode": "06000" if country == "FRA" else "01067"} if country != "SWE" else {}
    if german_dog := (country, animal) == ("GER", "dog"):
        facts["insuranceType"] = rng.choice(["health", "liability"])
        facts |= {"ownerBirthdate": "1980-05-06"} if facts["insuranceType"] == "liability" else {}
    if not mixed:
        facts["breed"] = breeds[0]
    elif facts.setdefault("mixedBreed.knowsBreeds", rng.random() < 0.5):
        facts["mixedBreed.breed1"] = breeds[0]
    elif german_dog:
        facts |= {"mixedBreed.weight": "weight_10_20", "mixedBreed.height": "height_0_45"}
    return facts, {"copay": rng.choice([0.15, 0.25] if country == "SWE" else [0, 0.2, 0.4])}


class CarelessModel:
    """It knows only what the owner said and what replies told it."""

    def __init__(self, runtime, schema, rng, habits):
        self.runtime, self.schema, self.rng, self.habits = runtime, schema, rng, habits
        self.locale, self.id, self.state, self.summaries = rng.choice(["en", "sv", "fr", "de"]), None, {}, []

    def does(self, habit, share=0.3):
        happens = self.rng.random() < share
        self.habits[habit] += happens
        return happens

    async def quote(self, facts, options):
        slip = {"gender": "male" if facts["gender"] == "female" else "female"} if self.does("corrected") else {}
        volunteered = {path: value for path, value in (facts | slip).items() if self.rng.random() < 0.3}
        reply = await self.send(volunteered | {"locale": self.locale}, hasty=True)
        for _ in range(30):
            if reply["status"] == "complete":
                return reply
            if reply["status"] == "interrupt":
                asked = [each["field"] for each in reply.get("questions", [reply])]
                reply = await self.send({path: (facts | slip)[path] for path in asked}, hasty=True)
            elif reply["field"] == "confirmed":
                self.state |= {name: value for name, value in reply["data"].items() if name != "mixedBreed"}
                is_right = reply["data"]["gender"] == facts["gender"]
                reply = await self.send({"confirmed": True} if is_right else {"gender": facts["gender"]}, not is_right)
            else:
                self.state |= reply["data"]
                wanted = {name: value for name, value in options.items() if reply["data"][name] != value}
                reply = await self.send(wanted | {"pricingAction": "adjust" if wanted else "done"})
        raise AssertionError(f"stuck at {reply}")

    async def send(self, news, hasty=False):
        self.state |= {path: value for path, value in news.items() if path != "pricingAction"}
        parts = [news]
        if self.id and self.does("parallel"):
            parts = [dict([each]) for each in news.items()] if hasty and len(news) > 1 else [news, news]
        calls = [self.mangled(part, hasty) for part in parts]
        replies = await asyncio.gather(*(self.runtime.call(PET, call) for call in calls))
        if len(calls) == 1 and self.does("duplicate"):
            replies.append(await self.runtime.call(PET, calls[0]))
        assert all(reply["status"] != "error" for reply in replies), (calls, replies)
        self.summaries += [reply["data"] for reply in replies if reply.get("field") == "confirmed"]
        self.id = replies[-1]["sessionId"]
        return replies[-1]

    def mangled(self, news, hasty):
        updates = self.state | news if self.does("echoed") else dict(news)
        updates |= {"confirmed": True} if hasty and self.does("premature yes") else {}
        call = {"action": "continue" if self.id else "start", "sessionId": self.id, "stateUpdates": nest(updates)}
        if self.does("padded"):
            call = padded(call, self.schema)
        if self.does("stringified"):
            texts = {
                name: value if isinstance(value, str | None) else json.dumps(value)
                for name, value in call["stateUpdates"].items()
            }
            call["stateUpdates"] = json.dumps(texts)
        elif self.does("beside", 0.1):
            call |= call.pop("stateUpdates")
        return json.dumps(call) if self.does("stringified", 0.1) else call


async def tidy_state(runtime, answers):
    reply = await runtime.call(PET, {"action": "start", "stateUpdates": answers})
    for updates in ({"confirmed": True}, {"pricingAction": "done"}):
        await runtime.call(PET, {"action": "continue", "sessionId": reply["sessionId"], "stateUpdates": updates})
    return await state_of(runtime, reply["sessionId"])


async def state_of(runtime, id):
    state = (await runtime.session(id))["state"]
    # These two are made from the session's own key.
    del state["draftId"], state["quoteUrl"]
    return state


async def test_a_careless_model_finishes_every_quote_with_the_right_state(pet):
    runtime, habits = Runtime([pet], SlowStore()), Counter()
    schema = tool_definition(pet, "openai-strict")["function"]["parameters"]
    for seed in range(QUOTES):
        rng = random.Random(seed)
        (facts, options), model = owner(rng), CarelessModel(runtime, schema, rng, habits)
        assert (await model.quote(facts, options))["outcome"] == "quoted", seed
        state, wanted = await state_of(runtime, model.id), facts | options | {"locale": model.locale}
        assert {path: dig(state, path.split(".")) for path in wanted} == wanted, seed
        assert state == await tidy_state(runtime, wanted), seed
        assert {path: dig(model.summaries[-1], path.split(".")) for path in facts} == facts, f"unseen yes: {seed}"
    assert {habit for habit, times in habits.items() if times >= 100} == HABITS
