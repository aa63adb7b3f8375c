"""The 14-turn Swedish dog quote, and what must be true after it."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

Json = dict[str, Any]

FLOW = "pet_insurance_quote"
DOG: Json = {
    "country": "SWE",
    "animalType": "dog",
    "petName": "Bosse",
    "isMixedBreed": False,
    "isCurrentlyInsured": "no",
    "breed": "Labrador Retriever",
    "gender": "male",
    "isNeutered": False,
    "birthDate": "2021-04-03",
    "municipality": "Uppsala",
}
# In a trial, the insurer takes this long to make a draft, and refuses to price a pet that was born before this day.
DRAFT_SECONDS, OLDEST_INSURED = 0.05, "2010-01-01"
START: Json = {"action": "start", "intent": "Insure a dog"}


class Turn(NamedTuple):
    updates: Json
    status: str


# The turns that follow START. The last answer brings up the summary.
TURNS = [
    *(Turn({name: value}, "widget" if name == "municipality" else "interrupt") for name, value in DOG.items()),
    Turn({"confirmed": True}, "widget"),
    Turn({"pricingAction": "adjust", "copay": 0.15}, "widget"),
    Turn({"pricingAction": "done"}, "complete"),
]
LENGTH = 1 + len(TURNS)
FINISHED = DOG | {"breedId": "DogBreed-labrador-retriever", "confirmed": True, "copay": 0.15, "currency": "SEK"}


class WrongResultError(Exception):
    """A runtime did not hold the dialogue, so its figures would mean nothing."""


async def hold(call: Callable[[Json], Awaitable[Json]]) -> str:
    """Gives the session's id."""
    session: str = (await call(dict(START)))["sessionId"]
    for updates, status in TURNS:
        reply = await call({"action": "continue", "sessionId": session, "stateUpdates": updates})
        if reply["status"] != status:
            raise WrongResultError(f"{updates} gave {reply}")
    return session


def check(state: Json) -> None:
    wrong = [name for name, value in FINISHED.items() if state.get(name) != value]
    wrong += [name for name in ("draftId", "quoteUrl", "price") if not state.get(name)]
    if wrong:
        raise WrongResultError(f"{', '.join(wrong)} wrong in {state}")
