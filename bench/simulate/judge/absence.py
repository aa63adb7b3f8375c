"""Promise 4 for a user who never returns: owed work is finished or reported, and the host hears how it ended."""

from math import inf

from bench.simulate.record import Findings
from bench.simulate.shop import ONCE
from bench.simulate.world import World
from heelwork.engine.effects import Failed, Refused

DROPPED = "an acknowledged decision, event or payment ended in neither finished work nor session.stuck"
UNTOLD = "the host did not hear how the session ended"
FALSE_NEWS = "the host heard of a sale that the shop did not make"
NEEDLESSLY_STUCK = "a session is stuck although the shop would have taken its next try"


def _types(world: World) -> set[str]:
    return {event["type"] for event in world.record.heard}


def owed_work_is_finished_or_stuck(world: World) -> Findings:
    record = world.record
    is_owed = (
        any(decision.is_acknowledged for decision in record.decisions)
        or any(reply.get("received") for _, reply in record.events)
        or any(request.took_effect for request in record.sent("pay"))
    )
    # At a question or a summary the next move is the user's.
    is_finished = record.last_seen.get("status") in ("complete", "interrupt", "widget")
    if record.left < inf and is_owed and not is_finished and "session.stuck" not in _types(world):
        yield inf, DROPPED


def only_a_lasting_failure_is_stuck(world: World) -> Findings:
    outcomes = [request.outcome for request in world.record.requests]
    is_lasting = any(isinstance(each, Refused) or (isinstance(each, Failed) and not each.passing) for each in outcomes)
    if "session.stuck" in _types(world) and not is_lasting and world.shop.down_until < inf:
        yield inf, NEEDLESSLY_STUCK


def the_host_hears_the_end(world: World) -> Findings:
    record = world.record
    end = "session.completed" if record.last_seen.get("status") == "complete" else "session.abandoned"
    if record.left < inf and end not in _types(world):
        yield inf, UNTOLD
    done = [request.step for request in record.requests if request.took_effect and request.step in ONCE]
    if done != list(ONCE) and any(event["data"].get("outcome") == "sold" for event in record.heard):
        yield inf, FALSE_NEWS


RULES = (owed_work_is_finished_or_stuck, only_a_lasting_failure_is_stuck, the_host_hears_the_end)
