"""Promise 3, and what the back end's answers mean: keys, bodies, repeats and patience."""

from itertools import pairwise

from bench.simulate.flows import SLOT_IS_TAKEN
from bench.simulate.record import Findings, Record, Request
from bench.simulate.shop import DECLINED, ONCE, PURE
from bench.simulate.world import World
from heelwork.engine.effects import Done, Failed, Refused

TWO_BODIES = "one key was sent with two bodies"
TWICE = "a side effect took place twice for the same inputs"
RESENT = "a request was sent again although nothing had gone wrong"
OVERLAP = "a side effect was sent while another ran"
OLD_KEY = "a new try after a definite failure had the old key"
IMPATIENT = "a request came before its Retry-After"
FALSE_EDGE = "a 409 to a run in doubt took an edge"


def one_key_has_one_body(world: World) -> Findings:
    first: dict[str, Request] = {}
    for request in world.record.requests:
        if request.step not in PURE and first.setdefault(request.key, request).body != request.body:
            yield request.moment, TWO_BODIES


def nothing_takes_place_twice(world: World) -> Findings:
    record = world.record
    for step in dict.fromkeys(request.step for request in record.requests):
        for earlier, later in pairwise(request for request in record.sent(step) if request.took_effect):
            if step in ONCE or (earlier.inputs == later.inputs and not _may_have_changed(record, earlier, later)):
                yield later.moment, TWICE


def _may_have_changed(record: Record, earlier: Request, later: Request) -> bool:
    """Whether the runtime could think that the step had taken other inputs in between."""
    between = [each for each in record.sent(later.step) if earlier.moment < each.moment < later.moment]
    if any(each.inputs != later.inputs and not isinstance(each.outcome, Refused) for each in between):
        return True
    # A run may have been claimed, and its request or its answer lost.
    since = [call for call in record.calls if call.ended > earlier.moment and call is not earlier.cause]
    paths = [path for call in since if call.began < later.moment for path in (*call.updates, *call.forget)]
    return record.had_mishap(later.moment) and any(path.partition(".")[0] in later.inputs for path in paths)


def side_effects_take_turns(world: World) -> Findings:
    record = world.record
    for earlier, later in pairwise(request for request in record.requests if request.step not in PURE):
        if later.moment <= earlier.answered and not record.had_mishap(later.moment):
            yield later.moment, OVERLAP


def an_answer_is_heeded(world: World) -> Findings:
    record = world.record
    for step in dict.fromkeys(request.step for request in record.requests if request.step not in PURE):
        for earlier, later in pairwise(record.sent(step)):
            if not record.had_mishap(later.moment) and (message := _unheeded(record, earlier, later)):
                yield later.moment, message


def _unheeded(record: Record, earlier: Request, later: Request) -> str | None:
    outcome, is_same_key = earlier.outcome, earlier.key == later.key
    if isinstance(outcome, Done) and is_same_key:
        return RESENT
    if outcome == DECLINED and is_same_key and not record.may_be_in_doubt(earlier):
        return OLD_KEY
    is_early = isinstance(outcome, Failed) and later.time < earlier.time + outcome.retry_after
    return IMPATIENT if is_early and earlier.inputs == later.inputs else None


def only_a_taken_slot_is_said_to_be_taken(world: World) -> Findings:
    record = world.record
    for call in record.calls:
        slots = [request.body["slot"] for request in record.sent("hold") if request.moment < call.ended]
        if SLOT_IS_TAKEN in call.reply.get("notice", "") and "taken" not in slots:
            yield call.ended, FALSE_EDGE


RULES = (
    one_key_has_one_body,
    nothing_takes_place_twice,
    side_effects_take_turns,
    an_answer_is_heeded,
    only_a_taken_slot_is_said_to_be_taken,
)
