"""After any series of answers and corrections, a session stands where a fresh one would, given what survived."""

import random
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from heelwork import load_flows
from heelwork.service.runtime import service_of
from random_flows import EVENT, HOST, RandomFlow
from scenario import Scenario, asked, rejected

QUICK = settings(
    max_examples=120, stateful_step_count=30, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
PET = {
    "locale": ["en", "sv", "de"],
    "country": ["SWE", "SWE", "GER", "GER", "FRA", "OTHER"],
    "animalType": ["dog", "cat"],
    "petName": ["Bosse", "Luna"],
    "isCurrentlyInsured": ["yes", "no"],
    "insuranceType": ["health", "liability"],
    "isMixedBreed": [True, False],
    "breed": ["Beagle", "Maine Coon"],
    "mixedBreed.knowsBreeds": [True, False],
    "mixedBreed.breed1": ["Beagle", "Maine Coon"],
    "mixedBreed.breed2": ["Boxer", "Ragdoll"],
    "mixedBreed.weight": ["weight_0_10", "weight_30_plus"],
    "mixedBreed.height": ["height_0_45", "height_45_plus"],
    "gender": ["male", "female"],
    "isNeutered": [True, False],
    "birthDate": ["2021-04-03", "2015-01-01", "2999-01-01"],
    "indoorOutdoor": ["indoor", "outdoor"],
    "ownerBirthdate": ["1980-01-01"],
    "municipality": ["Uppsala", "Berlin"],
    "municipalityCode": ["10115", "123"],
    "confirmed": [True, True, True, False],
    "copay": [0.15, 0.25, 0, 0.4],
    "deductible": [0, 190000],
    "limit": [3000000, 500000],
    "pricingAction": ["adjust", "done"],
}
randoms = st.integers(0, 2**32).map(random.Random)


def standing(talk):
    return talk.run(service_of(talk.runtime).standing(talk.id, None))


def pause(reply):
    """A reply without what belongs to one session or one call."""
    own = ("sessionId", "pauseId", "rejected", "cleared", "nextStep", "context")
    if isinstance(reply, list):
        return list(map(pause, reply))
    return {key: pause(value) if key == "questions" else value for key, value in reply.items() if key not in own}


class Conversation(RuleBasedStateMachine):
    def begin(self, flow, values, stubs, independent):
        self.flow, self.values, self.stubs, self.independent = flow, values, stubs, independent
        self.talk = Scenario(flow, **stubs)
        self.talk.start(host=HOST)
        self.agreed = {}
        """What was on show when each widget or person's step was last answered, and the answer."""

    def teardown(self):
        if hasattr(self, "talk"):
            self.talk.close()

    def send(self, action, updates, **arguments):
        before, seen = standing(self.talk), self.talk.current
        reply = self.talk.send(action, updates, **arguments)
        after = standing(self.talk)
        assert reply.get("code") in (None, "completed"), reply
        if reply.get("code"):
            assert after.session.answers == before.session.answers
            return
        assert pause(reply) == pause(self.talk.current) or reply.get("field") == "confirmed"
        if seen["status"] == "widget" and seen["field"] in updates and seen["field"] not in rejected(reply):
            self.agreed[before.step.id] = seen["data"]
        is_repeat = before.session.last and before.session.last == after.session.last
        if not is_repeat and "pets" not in str(arguments) and "more" not in updates:
            self.check_losses(before, after, updates, arguments, reply)

    def check_losses(self, before, after, updates, arguments, reply):
        had, has = before.state.in_force(), after.state.in_force()
        cleared = set(reply.get("cleared", ()))
        assert had.keys() - has.keys() - {"pets"} <= cleared, "a value went unannounced"
        assert cleared <= had.keys() | before.session.answers.keys(), "what was cleared had no value"
        touched = {*updates, *arguments.get("forget", ()), *arguments.get("skip", ())} - rejected(reply).keys()
        for path in self.independent & before.session.answers.keys() - touched:
            assert after.session.answers[path] == before.session.answers[path], f"{path} was lost"
        for path in self.independent & touched & updates.keys():
            assert after.session.answers[path] == updates[path], f"{path} was acknowledged, but not kept"

    @rule(rng=randoms)
    def answer_what_is_asked(self, rng):
        for _ in range(rng.randint(1, 6)):
            reply = self.talk.current
            if reply["status"] == "waiting":
                self.unblock(self.talk, self.agreed)
            elif reply["status"] != "complete":
                paths = asked(reply) if reply["status"] == "interrupt" else [reply["field"]]
                self.send("continue", {path: rng.choice(self.values[path]) for path in paths}, pauseId=reply["pauseId"])
                self.stands_where_a_fresh_session_would()

    @rule(rng=randoms, action=st.sampled_from(["continue", "reset"]), count=st.integers(1, 4))
    def say_anything(self, rng, action, count):
        paths = rng.sample(sorted(self.values), min(count, len(self.values)))
        self.send(action, {path: rng.choice(self.values[path]) for path in paths})

    @rule(rng=randoms)
    def forget(self, rng):
        self.send("reset", {}, forget=[rng.choice([*self.values, "pets.0", "pets.1"])])

    @rule(rng=randoms)
    def skip(self, rng):
        self.send("continue", {}, skip=[rng.choice(sorted(self.values))])

    @rule(rng=randoms)
    def a_bad_value_changes_nothing(self, rng):
        path, state = rng.choice(sorted(self.values.keys() - {"code"})), self.talk.state
        self.send("reset", {path: {"not": rng.random()}})
        assert rejected(self.talk.reply) or path not in state
        assert self.talk.state == state

    @rule()
    def results_expire(self):
        self.talk.now += 90
        self.send("continue", {})

    def unblock(self, talk, agreed):
        reply, walked = talk.current, standing(talk)
        if reply["role"] == "service":
            assert talk.post("paid", EVENT | {"id": reply["pauseId"]})["received"]
        else:
            agreed[reply["step"]] = walked.state.wording.data(walked.step.show)
            assert talk.decide("done", "manager", reply["pauseId"])["status"] != "error"

    @invariant()
    def stands_where_a_fresh_session_would(self):
        old, fresh = standing(self.talk), Scenario(self.flow, **self.stubs)
        try:
            self.repeat_answers(old, fresh)
            self.repeat_consents(old, fresh)
            assert fresh.state == self.talk.state
            assert pause(fresh.current) == pause(self.talk.current)
        finally:
            fresh.close()

    def repeat_answers(self, old, fresh):
        hidden = {path for path in old.state.sealed if old.state.values[path] != old.session.answers.get(path)}
        survivors = self.values.keys() - old.state.skipped - hidden
        answers = {path: value for path, value in old.session.answers.items() if path in survivors}
        # An item with no answer yet is opened with one, which is then forgotten.
        names = [f"pets.{index}.name" for index in range(old.session.answers.get("pets", 0))]
        blank = {path: "b" for path in names if path not in answers}
        fresh.start(answers | blank, skip=[path for path, value in answers.items() if value is None], host=HOST)
        if blank:
            fresh.reset(forget=list(blank))
        for attempt in range(old.session.tally.get("code", 0)):
            fresh.reset({"code": f"wrong {attempt}"})

    def repeat_consents(self, old, fresh):
        shown = {}
        while (reply := fresh.current)["status"] in ("widget", "waiting"):
            step = standing(fresh).step
            if old.state.in_force().get(step.sets[0].path) is None:
                break
            if reply["status"] == "widget":
                shown[step.id] = reply["data"]
                fresh.say({reply["field"]: old.state.values[reply["field"]]}, pauseId=reply["pauseId"])
            else:
                self.unblock(fresh, shown)
        for id, data in shown.items():
            assert data == self.agreed[id], "a consent outlived what it was given to"


class AnyFlow(Conversation):
    @initialize(rng=randoms)
    def generate(self, rng):
        made = RandomFlow(rng)
        with tempfile.TemporaryDirectory() as folder:
            (flow,) = load_flows(made.write(Path(folder)))
        self.begin(flow, made.values, made.stubs, made.independent)


class PetFlow(Conversation):
    (FLOW,) = load_flows("pet_insurance_quote")

    @initialize()
    def start(self):
        stubs = {"create_draft": {"draftId": "d-1", "quoteUrl": "https://insurer.example/d-1"}}
        self.begin(self.FLOW, PET, stubs, {"country", "animalType", "petName", "gender", "isNeutered"})


TestAnyFlow, TestPetFlow = AnyFlow.TestCase, PetFlow.TestCase
TestAnyFlow.settings, TestPetFlow.settings = QUICK, settings(QUICK, max_examples=30)
