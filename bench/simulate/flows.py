"""Generated flows. Each takes an order for the shop, with its own choice and order of steps, and has a next version."""

import json
import random
import tempfile
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from heelwork import load_flows
from heelwork.flow.compiled import Flow

Step = dict[str, Any]

RENAMED = {"qty": "quantity", "put_cart": "fill_cart", "pay": "charge"}
SLOT_IS_TAKEN = "That slot is taken."
FEES = (5, 52)
"""Before and after a change. Prices are whole tens, so an amount tells its price and its fee."""
FEATURES = {
    "slot": 0.5,
    "guests": 0.35,
    "manager": 0.5,
    "needs": 0.5,
    "manager_first": 0.25,
    "address_shown": 0.5,
    "address_checked": 0.3,
    "late_stock": 0.25,
    "event": 0.4,
    "two_waits": 0.4,
    "skipped_effect": 0.4,
    "retries": 0.5,
    "subflows": 0.3,
}
"""What a flow may have, and the share of flows that have it."""
CHANGES = ("fee", "cart_input", "renames", "audit", "phone")
_OF_THE_CALLER = ("id", "was", "when", "needs", "with", "sets")
_TYPES = {"qty": "integer", "amount": "integer", "price": "integer", "guests": "array"}


def _as_flow(request: Step) -> Step:
    inputs, results = list(request["with"]), request.get("sets", [])
    step = {key: value for key, value in request.items() if key not in _OF_THE_CALLER}
    return {
        "flow": f"do_{original(request['id'])}",
        "fields": {name: {"type": _TYPES.get(name, "string")} for name in inputs + results},
        "steps": [step | {"id": "send", "with": inputs, "sets": results}, {"end": "done", "result": results}],
    }


def original(name: str) -> str:
    """A field's or step's name in the first version."""
    return next((old for old, new in RENAMED.items() if new == name), name)


@dataclass(frozen=True)
class Version:
    number: int
    features: frozenset[str]

    def has(self, feature: str) -> bool:
        return feature in self.features

    def name(self, original: str) -> str:
        return RENAMED.get(original, original) if self.has("renames") else original

    @cached_property
    def next(self) -> "Version":
        changes = random.Random(self.number).sample(CHANGES, 3)
        return replace(self, features=self.features.union(changes))

    @cached_property
    def flow(self) -> Flow:
        with tempfile.TemporaryDirectory() as folder:
            for document in self._documents():
                (home := Path(folder, document["flow"])).mkdir()
                (home / "flow.yaml").write_text(json.dumps(document), "utf-8")
            return load_flows(Path(folder, "order"))[0]

    def __str__(self) -> str:
        lines = []
        for document in self._documents():
            fields = [f"  {name}: {json.dumps(field)}" for name, field in document["fields"].items()]
            steps = [f"  - {json.dumps(step)}" for step in document["steps"]]
            lines += [f"flow: {document['flow']}", "fields:", *fields, "steps:", *steps]
        return "\n".join(lines)

    def _documents(self) -> list[Step]:
        """With sub-flows, each request that has no edge is made by a flow of its own. The shop cannot tell."""
        steps, others = [*self._questions(), *self._consents(), *self._sale()], []
        for index, step in enumerate(steps):
            if self.has("subflows") and "http" in step and "on" not in step:
                others.append(_as_flow(step))
                steps[index] = {"flow": others[-1]["flow"]} | {key: step[key] for key in _OF_THE_CALLER if key in step}
        return [{"flow": "order", "fields": self._fields(), "steps": steps}, *others]

    def _if(self, feature: str, *steps: Step) -> list[Step]:
        return list(steps) if self.has(feature) else []

    def _was(self, name: str) -> Step:
        return {"was": name} if self.name(name) != name else {}

    def _inputs(self, *names: str) -> dict[str, str]:
        """Those that the flow has, under names that no version changes."""
        return {name: self.name(name) for name in names if name not in FEATURES or self.has(name)}

    def _request(self, id: str, inputs: dict[str, str], **keys: object) -> Step:
        step = {"id": self.name(id), "http": f"POST https://shop.example/{id}", "timeout": 1}
        return step | {"with": inputs, "retries": int(self.has("retries"))} | self._was(id) | keys

    def _fields(self) -> dict[str, Step]:
        guests = {"type": "array", "maxItems": 3, "fields": {"name": {"maxLength": 12}}}
        optional = {"slot": {"slot": {"maxLength": 12}}, "guests": {"guests": guests, "more": {"type": "boolean"}}}
        optional |= {"event": {"receipt": {}, "rating": {}}, "phone": {"phone": {}}}
        return {
            "locale": {"enum": ["en", "sv"], "default": "en"},
            self.name("qty"): {"type": "integer", "maximum": 99} | self._was("qty"),
            "address": {"maxLength": 12},
            "note": {},
            "price": {"type": "integer"},
            "agreed": {"type": "boolean"},
        } | {name: field for feature, fields in optional.items() if self.has(feature) for name, field in fields.items()}

    def _stock(self) -> Step:
        return self._request("check_stock", self._inputs("qty"), pure=True)

    def _questions(self) -> list[Step]:
        """Threads of steps, shuffled together, so that questions come between an answer and the step that judges it."""
        cart = self._inputs("qty", "locale") | ({"channel": "'chat'"} if self.has("cart_input") else {})
        taken = {"409": {"goto": "ask_slot", "forget": ["slot"], "text": SLOT_IS_TAKEN}}
        quantity = [{"ask": self.name("qty")}, self._request("put_cart", cart)]
        quantity += [] if self.has("late_stock") else [self._stock()]
        threads = [
            [*quantity, self._request("quote", self._inputs("qty"), pure=True, sets=["price"])],
            [
                {"ask": ["address", "note"]},
                *self._if("address_checked", self._request("check_address", self._inputs("address"), pure=True)),
            ],
            self._if("slot", {"id": "ask_slot", "ask": "slot"}, self._request("hold", self._inputs("slot"), on=taken)),
            self._if(
                "guests",
                {"each": "guests", "another": "more", "steps": [{"ask": "guests.name"}]},
                self._request("put_guests", self._inputs("guests")),
                self._request("check_guests", self._inputs("guests"), pure=True),
            ),
        ]
        turns = [thread for thread in threads for _ in thread]
        random.Random(self.number).shuffle(turns)
        return [*self._if("phone", {"ask": "phone"}), *(thread.pop(0) for thread in turns)]

    def _fee(self) -> int:
        return FEES[self.has("fee")]

    def _consents(self) -> list[Step]:
        shown = self._inputs("qty", "price", "slot", "guests", "note", *["address"] * self.has("address_shown"))
        confirm = {"confirm": "agreed", "show": shown, "text": f"The fee is {self._fee()} euros."}
        manager = self._if("manager", {"person": "approval", "role": "manager", "show": self._inputs("qty", "price")})
        consents = [*manager, confirm] if self.has("manager_first") else [confirm, *manager]
        return consents + self._if("late_stock", self._stock())

    def _sale(self) -> list[Step]:
        payment = {"amount": f"price + {self._fee()}"} | self._inputs("address", "note", "locale")
        needs = {"needs": "approval"} if self.has("manager") and self.has("needs") else {}
        wait = {"wait": "paid", "sets": ["receipt"], "timeout": "1d"}
        waits = [wait | {"id": "by_card", "when": "price < 20"}, wait | {"id": "by_bank", "when": "price >= 20"}]
        settlement = [
            {"ask": "rating"},
            *self._if("skipped_effect", self._request("wrap", self._inputs("locale"), when="price > 5000")),
            *self._if("audit", self._request("audit", self._inputs("price"))),
            *(waits if self.has("two_waits") else [wait]),
        ]
        return [
            self._request("pay", payment, once=True, **needs),
            self._request("check_out", self._inputs("locale"), once=True),
            *self._if("event", *settlement),
            {"end": "sold", "result": ["note", *["receipt"] * self.has("event")]},
        ]


@lru_cache(maxsize=32)
def generate(number: int) -> Version:
    rng = random.Random(f"flow {number}")
    return Version(number, frozenset(feature for feature, share in FEATURES.items() if rng.random() < share))
