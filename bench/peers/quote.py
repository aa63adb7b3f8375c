"""The Swedish path of the quote, as far as Burr and LangGraph can share it: questions, replies and the insurer."""

import time
from collections.abc import Iterable
from uuid import uuid4

from bench.dialogue import DRAFT_SECONDS, OLDEST_INSURED, Json

# Asked a group at a time, as in the bundled flow.
GROUPS = [
    {"country": "Which country do you live in?"},
    {
        "animalType": "Is your pet a dog or a cat?",
        "petName": "What is your pet's name?",
        "isMixedBreed": "Is your pet a mixed breed?",
        "isCurrentlyInsured": "Is your pet insured today?",
    },
    {"breed": "What breed is your pet?"},
    {
        "gender": "Is your pet male or female?",
        "isNeutered": "Is your pet neutered?",
        "birthDate": "When was your pet born?",
        "indoorOutdoor": "Does your cat stay indoors or go outside?",
    },
    {"municipality": "Which town or municipality do you live in?"},
]
DETAILS = frozenset(name for group in GROUPS for name in group)
OPTIONS: Json = {"copay": 0.25, "deductible": 350000, "limit": 6000000}


def pick(updates: Json, names: Iterable[str]) -> Json:
    """A pause takes only the fields that it is for, as a careful author would have it."""
    return {name: value for name, value in updates.items() if name in names}


def with_answers(pet: Json, updates: Json) -> Json:
    """Neither graph has a rule for a field that does not apply, so its author writes one."""
    pet = pet | pick(updates, DETAILS)
    return without(pet, "indoorOutdoor") if "indoorOutdoor" in pet and pet.get("animalType") == "dog" else pet


def without(pet: Json, field: str) -> Json:
    return {name: value for name, value in pet.items() if name != field}


def open_questions(pet: Json) -> list[Json]:
    for group in GROUPS:
        questions = [
            {"field": name, "question": question}
            for name, question in group.items()
            if name not in pet and (name != "indoorOutdoor" or pet.get("animalType") == "cat")
        ]
        if questions:
            return questions
    return []


def ask(pet: Json) -> Json:
    return {"status": "interrupt", "questions": open_questions(pet)}


def summary(pet: Json) -> Json:
    return {"status": "widget", "tool": "show_summary", "field": "confirmed", "data": pet}


def pricing(offer: Json, options: Json) -> Json:
    return {"status": "widget", "tool": "show_pricing", "field": "pricingAction", "data": offer | options}


def flatten(state: Json) -> Json:
    """The graphs group their fields, since each key of a state costs them time on every step."""
    flat: Json = {}
    for name, value in state.items():
        flat |= value if isinstance(value, dict) else {name: value}
    return flat


class Insurer:
    """Does next to nothing, so that what is timed is the runtime."""

    def __init__(self, trial: bool) -> None:
        self.drafts: list[str] = []
        self._trial = trial

    def look_up_breed(self, pet: Json) -> str:
        return f"{pet['animalType'].title()}Breed-{pet['breed'].lower().replace(' ', '-')}"

    def create_draft(self, pet: Json) -> Json:
        draft = uuid4().hex
        if self._trial:
            self.drafts.append(pet["birthDate"])
            time.sleep(DRAFT_SECONDS)
        return {"draftId": draft, "quoteUrl": f"https://insurer.example/quotes/{draft}"}

    def price(self, pet: Json, options: Json) -> Json | None:
        """None if the pet's age is refused."""
        if pet["birthDate"] < OLDEST_INSURED:
            return None
        age = 2030 - int(pet["birthDate"][:4])
        return {"price": round((20000 + 1500 * age) * (1 - options["copay"])), "currency": "SEK"}
