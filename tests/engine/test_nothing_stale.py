"""After any series of answers and corrections, a session keeps what it must, and stands where a fresh one would.

It is judged by the replies and `Runtime.session` alone. What must survive follows from the flow's text and the calls.
"""

import random
import tempfile
from collections import defaultdict
from pathlib import Path

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from heelwork import load_flows
from random_flows import EVENT, HOST, RandomFlow
from scenario import Scenario, asked, rejected

QUICK = settings(
    max_examples=60,
    stateful_step_count=30,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],  # A seed does not shrink, and trying takes minutes.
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
WIDGET_FIELDS = ("confirmed", "pricingAction")
randoms = st.integers(0, 2**32).map(random.Random)


def pause(reply):
    """A reply without what belongs to one session or one call."""
    own = ("sessionId", "pauseId", "reference", "rejected", "cleared", "nextStep", "context")
    if isinstance(reply, list):
        return list(map(pause, reply))
    return {key: pause(value) if key == "questions" else value for key, value in reply.items() if key not in own}


def by_path(node, path=""):
    """The values of a state. An array of options is one value."""
    if isinstance(node, dict) or path == "pets.":
        parts = node.items() if isinstance(node, dict) else enumerate(node)
        return {key: value for name, part in parts for key, value in by_path(part, f"{path}{name}.").items()}
    return {path[:-1]: node}


class Conversation(RuleBasedStateMachine):
    def begin(self, flow, values, stubs, rests_on, resets_with):
        """An answer in `rests_on` must outlast every change but to those fields."""
        self.flow, self.values, self.stubs, self.rests_on, self.resets_with = flow, values, stubs, rests_on, resets_with
        self.talk = Scenario(flow, **stubs)
        self.talk.start(host=HOST)
        self.said, self.skipped, self.refused, self.previous_call = defaultdict(list), set(), set(), None
        self.consents = []
        """Each pause that the user, the manager or an event has answered, as it was shown, and the answer."""

    def teardown(self):
        if hasattr(self, "talk"):
            self.talk.close()

    def send(self, action, updates, **arguments):
        had, seen = by_path(self.talk.state), self.talk.current
        reply = self.talk.send(action, updates, **arguments)
        if "could not be changed" in reply.get("error", ""):
            # A step waits until the user has heard that a locked value stays.
            cleared, refusals = reply.get("cleared", []), reply.get("rejected", [])
            reply = self.talk.say()
            reply |= {"cleared": cleared + reply.get("cleared", []), "rejected": refusals + reply.get("rejected", [])}
            self.previous_call, arguments = None, arguments | {"then": "a bare continue"}
        has = by_path(self.talk.state)
        assert reply.get("code") in (None, "completed"), reply
        if reply.get("code"):
            assert has == had
            return
        self.check_reply(reply, updates)
        taken = {path: value for path, value in updates.items() if path not in rejected(reply)}
        for path, value in updates.items():
            self.said[path].append(value)
        self.refused |= rejected(reply).keys()
        self.skipped |= set(arguments.get("skip", ())) - rejected(reply).keys()
        if seen["status"] == "widget" and seen["field"] in taken:
            self.consents.append((self.shown(self.talk, seen), taken[seen["field"]]))
        # An exact repeat is a retry, and gets the first call's reply.
        call, previous = (updates, arguments), self.previous_call
        self.previous_call = call if updates or arguments else previous
        if call != previous:
            named = {*updates, *arguments.get("forget", ()), *arguments.get("skip", ()), *rejected(reply)}
            self.check_survivors(had, has, taken, named)
            self.check_resets(had, has, taken, named)
            self.check_losses_are_told(had, has, named, reply)

    def check_reply(self, reply, updates):
        told, current = pause(reply), pause(self.talk.current)
        if reply.get("field") == "confirmed" and updates.get("confirmed") is False:
            # A no gets the same summary, under another last line: the question of what to change.
            told["text"], current["text"] = (each["text"].splitlines()[:-1] for each in (told, current))
        assert told == current

    def check_survivors(self, had, has, taken, named):
        changed = {path.partition(".")[0] for path in named}
        # A step's result is out of force while a question above it is open.
        changed |= {path for path in had.keys() ^ has.keys() if path.startswith(("r", "slots"))}
        for path, grounds in self.rests_on.items():
            if path in taken and not grounds:
                assert has.get(path) == taken[path], f"{path} was acknowledged, but not kept"
            if path in had and not changed & {path, *grounds}:
                assert has.get(path) == had[path], f"{path} was lost, though nothing under it changed"

    def check_resets(self, had, has, taken, named):
        for path, triggers in self.resets_with.items():
            if path not in named and any(
                each in had and each in taken and had[each] != has.get(each, had[each]) for each in triggers
            ):
                assert path not in has, f"{path} outlived what it was given for"

    def check_losses_are_told(self, had, has, named, reply):
        # A removal moves the later items up, so their paths say nothing.
        lost = {path for path in had.keys() - has.keys() if not (path.startswith("pets.") and "pets" in str(named))}
        assert lost <= set(reply.get("cleared", ())), "a value went unannounced"

    def shown(self, talk, reply):
        """What a pause puts before whoever answers it."""
        if reply.get("role") == "manager":
            (reply,) = talk.run(talk.runtime.inbox(["manager"]))["items"]
        return reply.get("field") or reply["step"], reply.get("data")

    def unblock(self, talk):
        if (reply := talk.current)["role"] == "service":
            assert talk.post("paid", EVENT | {"id": reply["pauseId"]})["received"]
        else:
            assert talk.decide("done", "manager", reply["pauseId"])["status"] != "error"

    @rule(rng=randoms)
    def answer_what_is_asked(self, rng):
        for _ in range(rng.randint(1, 6)):
            reply = self.talk.current
            if reply["status"] == "waiting":
                self.consents.append((self.shown(self.talk, reply), "done"))
                self.unblock(self.talk)
            elif reply["status"] != "complete":
                paths = asked(reply) if reply["status"] == "interrupt" else [reply["field"]]
                values = self.values | {"pets": [self.talk.state.get("pets")]}
                self.send("continue", {path: rng.choice(values[path]) for path in paths}, pauseId=reply["pauseId"])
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
        # An item that it begins is asked for, and holds no answer yet.
        if path.startswith("pets."):
            assert by_path(self.talk.state).get(path) == by_path(state).get(path)
        else:
            assert self.talk.state == state

    @rule()
    def results_expire(self):
        self.talk.now += 90
        self.send("continue", {})

    @invariant()
    def stands_where_a_fresh_session_would(self):
        state, current = self.talk.state, pause(self.talk.current)
        if self.asks_again(current, state):
            return
        answers = {path: value for path, value in by_path(state).items() if value in self.said[path]}
        answers = {path: value for path, value in answers.items() if path not in WIDGET_FIELDS}
        # An item with no answer yet is opened with one, which is then forgotten.
        blank = {f"pets.{index}.name": "b" for index, pet in enumerate(state.get("pets", ())) if "name" not in pet}
        fresh = Scenario(self.flow, **self.stubs)
        try:
            fresh.start(answers | blank, host=HOST)
            if blank:
                fresh.reset(forget=list(blank))
                fresh.say(answers)  # Some of them may reset with the list.
            for _ in range(12):
                if pause(fresh.current) == current:
                    break
                self.catch_up(fresh, state)
            assert pause(fresh.current) == current
            assert fresh.state == state
        finally:
            fresh.close()

    def asks_again(self, current, state):
        """A fresh session has no refused wish, so it would not stop to ask about a value that it has."""
        path = current.get("field") if current["status"] == "interrupt" else None
        if path == "pets":
            return any(each.startswith(("pets", "more")) for each in self.refused)
        return path in self.refused and (path in by_path(state) or path in self.skipped)

    def catch_up(self, fresh, state):
        """Repeats what a `start` cannot carry, if it was really done: a consent, wrong codes, a skip."""
        reply = fresh.current
        assert reply["status"] != "complete", "the session is held up by something that a fresh one is not"
        if reply["status"] != "interrupt":
            given = [answer for shown, answer in self.consents if shown == self.shown(fresh, reply)]
            assert given, "a consent outlived what it was given to"
            if reply["status"] == "waiting":
                self.unblock(fresh)
            else:
                fresh.say({reply["field"]: state.get(reply["field"], given[-1])}, pauseId=reply["pauseId"])
        elif asked(reply) == ["code"] and "code" in self.refused:
            fresh.say({"code": "wrong"})
            fresh.say({"code": "wrong again"})
        else:
            assert self.skipped.intersection(asked(reply)), "the session has passed a question without an answer"
            fresh.say(skip=sorted(self.skipped.intersection(asked(reply))))


class AnyFlow(Conversation):
    @initialize(rng=randoms)
    def generate(self, rng):
        made = RandomFlow(rng)
        with tempfile.TemporaryDirectory() as folder:
            (flow,) = load_flows(made.write(Path(folder)))
        answers = {path: grounds for path, grounds in made.rests_on().items() if path in made.values}
        rests_on = {path: grounds for path, grounds in answers.items() if path[0] in "fcs" and path != "confirmed"}
        resets_with = {
            path: field["resets_with"]
            for path, field in made.fields.items()
            if field.keys() - {"when"} == {"enum", "resets_with"}
        }
        self.begin(flow, made.values, made.stubs, rests_on, resets_with)


class PetFlow(Conversation):
    (FLOW,) = load_flows("pet_insurance_quote")

    @initialize()
    def start(self):
        stubs = {"create_draft": {"draftId": "d-1", "quoteUrl": "https://insurer.example/d-1"}}
        rests_on = {path: set() for path in ("country", "animalType", "petName", "gender", "isNeutered")}
        self.begin(self.FLOW, PET, stubs, rests_on, {})


TestAnyFlow, TestPetFlow = AnyFlow.TestCase, PetFlow.TestCase
TestAnyFlow.settings, TestPetFlow.settings = QUICK, settings(QUICK, max_examples=15)
