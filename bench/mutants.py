"""Small faults in the pet flow, and whether the toolkit notices. `python -m bench.mutants` tries them all.

Whether a mutant behaves differently is judged apart from the dialogues and the explorer: by playing the same random
conversations with it and with the original, and comparing every reply, the state, and what each step was sent.
"""

import copy
import json
import logging
import random
import shutil
import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path

from heelwork import FlowError, load_flows
from heelwork.authoring.check import check
from heelwork.authoring.conversation import Conversation
from heelwork.authoring.dialogues import load_dialogues
from heelwork.authoring.runner import play
from heelwork.authoring.transcript import questions
from heelwork.flow import bundled
from heelwork.flow.document import read_map

PET = bundled.FLOWS / "pet_insurance_quote"
CONDITIONS = ("when", "until", "that")
RULES = ("when", "until", "check", "default", "resets_with", "pattern", "maxLength", "question")
LISTS = ("steps", "cases", "enum", "ask", "with", "show", "result")
SLIPS = [("<=", "<"), (" and ", " or "), ("'GER'", "'FRA'"), ("'SWE'", "'GER'"), ("'cat'", "'dog'")]

DOGS_AND_CATS = ["Beagle", "Boxer", "Maine Coon", "Ragdoll"]
DATES = ["2021-04-03", "2015-01-01", "2026-06-01", "2026-06-02"]
SAID = dict.fromkeys(["breed", "mixedBreed.breed1", "mixedBreed.breed2"], (*DOGS_AND_CATS, "Beagle" + "!" * 80)) | {
    "country": ["SWE", "GER", "GER", "FRA"] * 3 + ["OTHER"],
    "petName": ["Bosse", "Luna", "x" * 61],
    "birthDate": DATES,
    "ownerBirthdate": DATES,
    "municipality": ["Uppsala", "Berlin", "x" * 81],
    "municipalityCode": ["10115", "69001", "123"],
    "confirmed": [True, True, True, False],
}
# The real draft's id follows from the session's, which is random.
STUBS = {"create_draft": {"draftId": "d-1", "quoteUrl": "https://insurer.example/d-1"}}


def mutations(node, path=()):
    """Each as the path to a value, and what takes its place. None drops it."""
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        here = (*path, key)
        if key in RULES or (path and path[-1] in LISTS):
            yield here, None
        if key in CONDITIONS:
            yield here, f"not ({value})"
            yield from ((here, value.replace(right, wrong, 1)) for right, wrong in SLIPS if right in value)
        if key == "default":
            yield from ((here, other) for other in node["enum"] if other != value)
        if isinstance(value, dict | list):
            yield from mutations(value, here)


class Trial:
    def __init__(self, scratch):
        self.folder = shutil.copytree(PET, scratch / "flows" / PET.name)
        shutil.copytree(bundled.LOCALES, scratch / "locales")
        (self.original,) = load_flows(self.folder)
        self.dialogues = load_dialogues(self.original)
        self.document = json.loads(json.dumps(read_map(PET / "flow.yaml")))
        self.mutations = list(mutations(self.document))

    def mutant(self, path, value):
        """None if it does not load."""
        node = document = copy.deepcopy(self.document)
        for key in path[:-1]:
            node = node[key]
        if value is None:
            del node[path[-1]]
        else:
            node[path[-1]] = value
        (self.folder / "flow.yaml").write_text(json.dumps(document), "utf-8")
        try:
            return load_flows(self.folder)[0]
        except FlowError:
            return None

    def is_caught(self, flow):
        dialogues = [replace(dialogue, flow=flow) for dialogue in self.dialogues]
        return any(play(dialogue).failure for dialogue in dialogues) or bool(check(flow, dialogues).warnings)

    def differs(self, flow, conversations):
        for seed in range(conversations):
            with closing(Conversation(flow, STUBS, real=True)) as talk:
                if any(_outcome(talk, sent) != outcome for sent, outcome in _improvised(self.original, seed)):
                    return True
        return False

    def verdict(self, path, value):
        if not (flow := self.mutant(path, value)):
            return "does not load"
        if self.is_caught(flow):
            # This only shows that it is no false alarm, so fewer conversations will do.
            return "caught" if self.differs(flow, 10) else "caught, with no difference seen"
        return "MISSED" if self.differs(flow, 100) else "behaves the same"


@cache
def _improvised(flow, seed):
    """Mostly answers what is asked; now and then says something else, or corrects itself."""
    rng, fields = random.Random(seed), [field for field in flow.fields.values() if field.writable]
    values = {field.path: SAID.get(field.path) or field.values or [True, False] for field in fields}
    with closing(Conversation(flow, STUBS, real=True)) as talk:
        turns, sent = [], {"start": {}}
        for _ in range(30):
            turns.append((sent, _outcome(talk, sent)))
            reply = talk.exchanges[-1].reply
            paths = [question["field"] for question in questions(reply)]
            if not paths or rng.random() < 0.3:
                paths = rng.choice([["animalType"], ["country"], *[rng.sample(list(values), 3)] * 3])
            action = "reset" if reply["status"] == "complete" else "continue"
            sent = {action: {path: rng.choice(values[path]) for path in paths}}
        return turns


def _outcome(talk, sent):
    exchange = talk.play(sent)
    reply = {key: value for key, value in exchange.reply.items() if key not in ("sessionId", "pauseId")}
    return reply, talk.state, [(run.step, run.inputs) for run in exchange.ran]


if __name__ == "__main__":
    logging.getLogger("heelwork").propagate = False
    with tempfile.TemporaryDirectory() as scratch:
        trial, totals = Trial(Path(scratch)), Counter()
        for path, value in trial.mutations:
            totals[verdict := trial.verdict(path, value)] += 1
            if verdict in ("MISSED", "behaves the same"):
                print(f"{verdict}: {'.'.join(map(str, path))}", "dropped" if value is None else f"= {value}")
    print(*(f"{count} {verdict}" for verdict, count in totals.most_common()), sep="\n")
    raise SystemExit(bool(totals["MISSED"]))
