"""A subject reaches its own session and no other, and erasing it leaves nothing of it."""

from math import inf

from bench.simulate.record import Data, Findings
from bench.simulate.world import World

ASTRAY = "a call without a sessionId did not reach the subject's session"
MISLISTED = "a subject's list is not its sessions"
LEFT_BEHIND = "something of an erased subject is still stored"


def every_call_reaches_the_users_session(world: World) -> Findings:
    for call in world.record.calls if world.subjects else ():
        if call.reply.get("sessionId") != world.session_id:
            yield call.ended, ASTRAY


def a_subject_is_listed_and_erased_alone(world: World) -> Findings:
    if not (subjects := world.subjects):
        return
    neighbours = subjects.neighbours_reply.get("sessionId")
    if (_ids(subjects.listed), _ids(subjects.neighbours_sessions)) != ([world.session_id], [neighbours]):
        yield inf, MISLISTED
    if subjects.left:
        yield inf, LEFT_BEHIND


def _ids(listed: Data) -> list[str]:
    return [each["sessionId"] for each in listed["sessions"]]


RULES = (every_call_reaches_the_users_session, a_subject_is_listed_and_erased_alone)
