"""Random flows that use every feature of the format, each with a back end whose answers follow from its inputs."""

import json
import re
import zlib

from heelwork.engine.effects import Failed, Refused

LETTERS = ["a", "b", "c"]
HOST = {"customer": "c-1"}
EVENT = {"receipt": "r-1"}


def mixed(inputs):
    return zlib.crc32(json.dumps(inputs, sort_keys=True).encode())


class RandomFlow:
    """`values` has what a user might say for each path; `stubs` has the back end by step id."""

    def __init__(self, rng):
        self.rng, self.fields, self.steps, self.part = rng, {"customer": {"from": "host"}}, [], None
        self.values, self.stubs, self.readable, self.letters = {}, {}, ["customer"], []
        self._question()
        blocks = [self._question] * 5 + [self._look_up] * 2 + [self._choice, self._group, self._early_end]
        blocks = rng.choices(blocks, k=rng.randint(2, 6))
        blocks += [each for each in (self._list, self._code, self._included, self._review) if rng.random() < 0.3]
        for block in rng.sample(blocks, len(blocks)):
            block()
        self._ending()

    def write(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "flow.yaml").write_text(json.dumps({"flow": "test", "fields": self.fields, "steps": self.steps}))
        if self.part:
            (folder / "part.yaml").write_text(json.dumps(self.part))
        return folder

    def __repr__(self):
        return "\n".join(json.dumps(each) for each in [*self.fields.items(), *self.steps])

    def rests_on(self):
        """For each field, all those whose change may cost it its value. It is read off the flow's own text."""
        reads = {name: self._named(field) for name, field in self.fields.items()} | {"shared": set()}
        self._add_conditions(self.steps, set(), reads)
        for through in reads:
            for name in reads:
                if through in reads[name]:
                    reads[name] |= reads[through]
        return reads

    def _named(self, part):
        return set(re.findall(r"\w+", json.dumps(part))) & {*self.fields, "shared"}

    def _add_conditions(self, steps, around, reads):
        for step in steps:
            own = around | self._named([step.get("when"), step.get("with")])
            for name in self._named([step.get("ask"), step.get("sets"), "include" in step and "shared"]):
                reads[name] |= own
            self._add_conditions(step.get("steps", ()), own, reads)
            if "end" in step or "on" in step:
                around = own | self._named(step.get("ask"))

    def _chance(self, share):
        return self.rng.random() < share

    def _name(self, prefix):
        return f"{prefix}{len(self.fields)}"

    def _some(self, most):
        return self.rng.sample(self.readable, self.rng.randint(1, min(most, len(self.readable))))

    def _condition(self):
        def comparison():
            return f"{self.rng.choice(self.letters)} {self.rng.choice(['==', '!=', '!='])} '{self.rng.choice('ab')}'"

        return f"{comparison()} {self.rng.choice(['and', 'or'])} {comparison()}" if self._chance(0.25) else comparison()

    def _maybe_when(self, share):
        return {"when": self._condition()} if self.letters and self._chance(share) else {}

    def _declare(self, name, field, values=LETTERS):
        self.fields[name], self.values[name] = field, values
        self.readable.append(name)

    def _question(self):
        name, field = self._name("f"), {"enum": LETTERS} | self._maybe_when(0.4)
        if not self.letters:
            pass
        elif self._chance(0.15):
            field = {"type": "array", "items": {"enum": LETTERS}} | self._maybe_when(0.3)
        elif self._chance(0.25):
            narrow = {"when": self._condition(), "enum": ["a", "b"]} | ({"default": "b"} if self._chance(0.5) else {})
            field["cases"] = [narrow, {"enum": LETTERS}]
        elif self._chance(0.15):
            field["default_from"] = self.rng.choice(self.letters)
        elif self._chance(0.15):
            field["check"] = {"that": f"{name} != {self.rng.choice(self.letters)}", "message": "Choose another."}
        extras = {"keep": True, "optional": True, "resets_with": self._some(2)}
        field |= {key: value for key, value in extras.items() if self.letters and self._chance(0.2)}
        self.steps.append({"ask": name} | self._maybe_when(0.2))
        self._declare(name, field, [[], ["a"], ["b", "c"]] if "items" in field else LETTERS)
        self.letters += [name] * ("items" not in field)

    def _http(self, id, inputs, sets, answer, **keys):
        self.stubs[id] = answer
        return {"id": id, "http": f"POST https://shop.example/{id}", "with": inputs, "sets": sets, "retries": 0} | keys

    def _look_up(self):
        name, inputs = self._name("r"), self._some(2)
        refusable = [path for path in inputs if path.startswith("f") and "default_from" not in self.fields[path]]
        refused = next((path for path in refusable if self._chance(0.4)), None)
        keys = {"pure": self._chance(0.5)} | self._maybe_when(0.3) | ({"expires": 60} if self._chance(0.3) else {})
        if has_edge := self._chance(0.3):
            keys["on"] = {"404": f"after_{name}"}

        def answer(**given):
            if given.get(refused) == "c":
                return Refused(refused, "Not that one.")
            return Failed.of_status(404) if has_edge and mixed(given) % 3 == 0 else {name: LETTERS[mixed(given) % 3]}

        self.steps.append(self._http(f"get_{name}", inputs, [name], answer, **keys))
        self._declare(name, {"enum": LETTERS})
        if has_edge:
            self._question()
            self.steps.append({"id": f"after_{name}", "steps": []})
        self.letters.append(name)

    def _choice(self):
        slots, name = self._name("slots"), self._name("c")

        def answer(**given):
            return {slots: [{"value": each, "label": f"Slot {each}"} for each in LETTERS[mixed(given) % 3 :]]}

        self.steps += [self._http(f"get_{slots}", self._some(2), [slots], answer, pure=True), {"ask": name}]
        self.fields[slots] = {"type": "array"}
        self._declare(name, {"choices": slots})

    def _group(self):
        outer, group = self.steps, {"when": self._condition(), "steps": []}
        self.steps = group["steps"]
        self._question()
        self.rng.choice([self._question, self._look_up])()
        self.steps = [*outer, group]

    def _early_end(self):
        self.steps.append({"end": f"early{len(self.steps)}", "when": f"{self.rng.choice(self.letters)} == 'c'"})

    def _list(self):
        item = {"name": {"enum": LETTERS}, "kind": {"enum": LETTERS, "when": "pets.name != 'a'"}, "tag": {}}
        self.fields["pets"] = {"type": "array", "minItems": self.rng.randint(0, 1), "maxItems": 3, "fields": item}
        self.fields["more"] = {"type": "boolean"}
        tag = self._http("tag", {"name": "pets.name"}, {"pets.tag": "tag"}, lambda name: {"tag": f"tag-{name}"})
        self.steps.append({"each": "pets", "another": "more", "steps": [{"ask": ["pets.name", "pets.kind"]}, tag]})
        self.values |= {f"pets.{index}.{key}": LETTERS for index in range(3) for key in ("name", "kind")}
        self.values["more"] = [True, False, False]
        self.readable.append("pets")

    def _code(self):
        self.steps.append({"ask": "code", "on": {"attempts": "locked_out"}})
        self._declare("code", {"enum": ["a"], "attempts": 2}, ["a", "a", "a", "b"])

    def _included(self):
        self.part = {"fields": {"shared": {"enum": LETTERS}}, "steps": [{"ask": "shared"}]}
        self.steps.append({"include": "part.yaml"} | self._maybe_when(0.5))
        self.values["shared"] = LETTERS
        self.readable.append("shared")

    def _review(self):
        self.steps.append({"person": "review", "role": "manager", "show": self._some(3)} | self._maybe_when(0.5))

    def _ending(self):
        shown = self._some(8)
        self.fields |= {"confirmed": {"type": "boolean"}, "order": {}}
        self.values["confirmed"] = [True, True, True, False]
        self.steps.append({"confirm": "confirmed", "show": shown})
        book = self._http("book", shown, ["order"], lambda **given: {"order": f"o-{mixed(given)}"})
        self.steps.append(book | {"once": self._chance(0.6)})
        if self._chance(0.3):
            self.fields["receipt"] = {}
            self.steps.append({"wait": "paid", "sets": ["receipt"], "timeout": "1h"})
        if self._chance(0.3):
            self._question()
        self.steps += [{"end": "booked", "result": ["order"]}, {"id": "locked_out", "end": "locked_out"}]
