"""The promises, as rules over what was seen from outside. A rule yields each breach, and the moment that shows it."""

from typing import NamedTuple

from bench.simulate.desk import Desk
from bench.simulate.judge import absence, consent, desk, losses, requests, subjects
from bench.simulate.world import World

RULES = (*consent.RULES, *requests.RULES, *losses.RULES, *absence.RULES, *subjects.RULES)


class Breach(NamedTuple):
    moment: float
    message: str


def breaches(world: World) -> list[Breach]:
    """The earliest first, since a later one may only follow from it."""
    rules = desk.RULES if isinstance(world, Desk) else RULES
    return sorted((Breach(*found) for rule in rules for found in rule(world)), key=lambda breach: breach.moment)
