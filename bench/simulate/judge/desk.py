"""Across sessions: `unique` holds and frees, an exit stands, and nobody is remembered as someone else."""

from math import inf

from bench.simulate.desk import Desk, Visit
from bench.simulate.judge.requests import one_key_has_one_body
from bench.simulate.record import Findings, Request
from bench.simulate.shop import DECLINED
from heelwork.engine.effects import Done, Failed

PAID_TWICE = "a unique step took effect twice for the same values"
FALSE_DUPLICATE = "a session was called a duplicate although every payment for its values had failed for certain"
FALSE_OUTCOME = "an outcome is not what the back end was left with"
IGNORED_EXIT = "a flow went on after an exit was acknowledged"
NOT_RELEASED = "a flow's own cancel left a hold behind"
MISTAKEN = "a request named another subject's customer"
UNENDED = "a session did not end"


def a_trip_is_paid_once(desk: Desk) -> Findings:
    record = desk.record
    for visit in desk.visits:
        payments = [each for each in record.sent("pay") if each.body["trip"] == visit.trip]
        for second in [each for each in payments if each.took_effect][1:]:
            yield second.moment, PAID_TWICE
        is_certain = all(isinstance(each.outcome, Failed) and each.outcome.definite for each in payments)
        if visit.reply.get("outcome") == "duplicate" and is_certain and not record.had_mishap(inf):
            yield inf, FALSE_DUPLICATE


def an_outcome_is_true(desk: Desk) -> Findings:
    for visit in desk.visits:
        outcome = visit.reply.get("outcome")
        paid, tickets = (sum(each.took_effect for each in _of(desk, visit, step)) for step in ("pay", "hand_over"))
        expected = {"paid": paid == 1, "cancelled": not paid, "duplicate": not paid, "handed_over": tickets == 1}
        if not expected.get(outcome, _is_declined_in_doubt(desk, visit)):
            yield inf, FALSE_OUTCOME if outcome else UNENDED


def _is_declined_in_doubt(desk: Desk, visit: Visit) -> bool:
    """Nothing says that an earlier try had no effect, so the session can neither go on nor be left."""
    payments = _of(desk, visit, "pay")
    if not payments or payments[-1].outcome is not DECLINED:
        return False
    return desk.record.had_mishap(inf) or not all(getattr(each.outcome, "definite", False) for each in payments)


def an_exit_stands(desk: Desk) -> Findings:
    for visit in desk.visits:
        left = min(visit.left.values(), default=inf)
        for request in [*_of(desk, visit, "reserve"), *_of(desk, visit, "pay")]:
            if request.moment > left:
                yield request.moment, IGNORED_EXIT
        is_held = any(isinstance(each.outcome, Done) for each in _of(desk, visit, "reserve"))
        is_released = any(each.took_effect for each in _of(desk, visit, "release"))
        is_cancelled = desk.has_own_cancel and visit.reply.get("outcome") == "cancelled"
        if is_cancelled and is_held and not (is_released or desk.record.had_mishap(inf)):
            yield inf, NOT_RELEASED


def a_customer_is_their_subject(desk: Desk) -> Findings:
    for visit in desk.visits:
        for request in [*_of(desk, visit, "pay"), *_of(desk, visit, "hand_over")]:
            if request.body.get("customer", visit.subject) != visit.subject:
                yield request.moment, MISTAKEN


def _of(desk: Desk, visit: Visit, step: str) -> list[Request]:
    return [each for each in desk.record.sent(step) if each.body["sessionId"] == visit.id]


RULES = (a_trip_is_paid_once, an_outcome_is_true, an_exit_stands, a_customer_is_their_subject, one_key_has_one_body)
