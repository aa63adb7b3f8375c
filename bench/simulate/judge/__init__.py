"""The promises, as rules over what was seen from outside. A rule yields each breach, and the moment that shows it."""

from typing import NamedTuple

from bench.simulate.judge import consent, losses, requests, subjects
from bench.simulate.world import World

RULES = (*consent.RULES, *requests.RULES, *losses.RULES, *subjects.RULES)


class Breach(NamedTuple):
    moment: float
    message: str


def breaches(world: World) -> list[Breach]:
    """The earliest first, since a later one may only follow from it."""
    return sorted((Breach(*found) for rule in RULES for found in rule(world)), key=lambda breach: breach.moment)
