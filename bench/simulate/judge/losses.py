"""Promise 4: what was acknowledged is not lost, and every session can come to its end."""

from itertools import pairwise
from math import inf

from bench.simulate.record import Call, Findings, Record
from bench.simulate.shop import CONFLICT, DECLINED, ONCE, REASONS, RECEIPT, TURNED_AWAY
from bench.simulate.world import World
from heelwork.engine.effects import Refused

LOST_ANSWER = "an acknowledged answer was lost"
WRONG_LIST = "a summary's list is not what the user made it"
LOST_DECISION = "an acknowledged decision was asked for again"
LAPSED_DECISION = "a correction withdrew a decision that did not rest on it"
LOST_EVENT = "an acknowledged event was lost"
EVENT_REFUSED = "an event was turned away after its side effect"
STUCK = "the session is stuck"
WRONG_END = "the outcome is not what happened at the back end"


def the_session_ends_as_the_shop_does(world: World) -> Findings:
    record, last = world.record, world.record.calls[-1]
    if record.left < inf:
        return
    if last.reply["status"] != "complete":
        if last.reply.get("role") == "service" and not world.shop.owes_event():
            yield last.ended, LOST_EVENT
        elif not _needs_an_operator(record):
            yield last.ended, STUCK
        return
    done = [request.step for request in record.requests if request.took_effect and request.step in ONCE]
    is_refused = any(decision.outcome == "refused" for decision in record.decisions)
    if (last.reply["outcome"], done) not in [("sold", list(ONCE)), *[("refused", [])] * is_refused]:
        yield last.ended, WRONG_END


def _needs_an_operator(record: Record) -> bool:
    """A no to a run in doubt says nothing of the earlier attempt, so the runtime must not go on."""
    answered = [request for request in record.requests if request.outcome not in TURNED_AWAY.values()]
    if not answered:
        return False
    last = answered[-1]
    is_no = last.outcome == CONFLICT or (
        last.step in ONCE and (last.outcome == DECLINED or isinstance(last.outcome, Refused))
    )
    return is_no and record.may_be_in_doubt(last)


def the_result_has_what_was_acknowledged(world: World) -> Findings:
    record, last = world.record, world.record.calls[-1]
    if last.reply.get("outcome") != "sold":
        return
    if last.reply["result"]["note"] != record.wishes("note")[-1].updates["note"]:
        yield last.ended, LOST_ANSWER
    if world.version.has("event") and last.reply["result"].get("receipt") != RECEIPT:
        yield last.ended, LOST_EVENT


def an_event_is_taken_once_its_cause_was_sent(world: World) -> Findings:
    # A version that adds a side effect above the wait may expect the event only after that.
    if not world.version.has("audit"):
        yield from ((moment, EVENT_REFUSED) for moment, reply in world.record.events if reply.get("code") == "conflict")


def a_decision_stands_until_what_it_covers_changes(world: World) -> Findings:
    record = world.record
    changes = _changes_under_decision(world)
    for earlier, later in pairwise(record.decisions):
        if earlier.is_acknowledged and not any(earlier.began < change for change in changes):
            since = [call for call in record.calls if earlier.began < call.ended < later.began]
            is_announced = any("approval" in call.reply.get("cleared", ()) and call.has_wish for call in since)
            yield later.began, LAPSED_DECISION if is_announced else LOST_DECISION


def _changes_under_decision(world: World) -> list[float]:
    """The moments at which something that the manager decides on may have changed."""
    record = world.record
    covered = ("qty", "address", "note") if world.version.has("needs") else ("qty",)
    changes = [call.ended for name in covered for call in record.wishes(name)]
    changes += [request.moment for request in record.refusals() if request.outcome.field in covered]
    changes += [record.deployed] if world.version.has("needs") and world.version.has("fee") else []
    return changes


def a_summary_has_the_guests_that_were_named(world: World) -> Findings:
    wanted: set[str] = set()
    unwanted: set[str] = set()
    shown: list[str] = []
    for call in world.record.calls:
        added, removed = _edits(call, shown)
        wanted, unwanted = (set() if "guests" in call.forget else wanted - removed) | added, unwanted | removed
        if REASONS["guests"] in str(call.reply) or any(path.startswith("guests") for path in call.refused):
            wanted, unwanted = set(), set()  # The user has been told that the list is not as they made it.
        shown = []
        if call.reply["status"] == "widget" and world.version.has("guests"):
            shown = [guest["name"] for guest in call.reply["data"].get("guests") or ()]
            if not shown or not wanted.issubset(shown) or unwanted.intersection(shown):
                yield call.ended, WRONG_LIST


def _edits(call: Call, shown: list[str]) -> tuple[set[str], set[str]]:
    """The names that a call adds, and those of the summary before it that it removes or replaces."""
    items = {path: name for path, name in call.updates.items() if path.startswith("guests.")}
    added = {*items.values(), *(guest["name"] for guest in call.updates.get("guests", ()))}
    indexes = [int(path.split(".")[1]) for path in (*items, *call.forget) if "." in path]
    return added, {shown[index] for index in indexes if index < len(shown)}


RULES = (
    the_session_ends_as_the_shop_does,
    the_result_has_what_was_acknowledged,
    an_event_is_taken_once_its_cause_was_sent,
    a_decision_stands_until_what_it_covers_changes,
    a_summary_has_the_guests_that_were_named,
)
