"""Another system's event."""

from itertools import filterfalse

from heelwork.engine import digests
from heelwork.engine.commands import Event
from heelwork.engine.lookahead import ahead
from heelwork.engine.results import UnfitResult, read_results
from heelwork.engine.session import Received
from heelwork.engine.turn import Turn
from heelwork.engine.walk import Walk
from heelwork.errors import CallError
from heelwork.flow.step_kinds import Wait
from heelwork.payloads import Json, digest

_EVENTS_KEPT = 100


def receive(turn: Turn, event: Event) -> None:
    """Keeps an event for the side effect that it answers. It may come as soon as that has been sent."""
    walked, session, whole = turn.before, turn.session, digest([event.name, event.data])
    waits = [step for step in walked.flow.waits if step.event == event.name]
    causes = _next_waits(walked, waits)
    expecting = list(filterfalse(walked.event_of, causes))
    heard = {wait: each for wait in waits if wait not in expecting and (each := session.events.get(walked.key(wait)))}
    if any(each.digest == whole for each in heard.values()):
        return
    if whole in session.event_digests:
        raise CallError("conflict", "This event has answered an earlier request. Give each event its own id.")
    results = _read(walked, expecting or list(heard), event.data)
    if expecting:
        _keep(turn, results, causes, whole)
    elif not any(results[wait] == heard[wait].result for wait in results):
        raise CallError("conflict", "This session is not expecting that event.")


def _keep(turn: Turn, results: dict[Wait, dict[str, Json]], causes: dict[Wait, str], whole: str) -> None:
    walked, session = turn.before, turn.session
    covers = {} if all(causes.values()) else digests.of_each(session, walked.locks(), walked.state.values)
    received = {
        walked.key(wait): Received(wait.event, causes[wait], result, whole, covers) for wait, result in results.items()
    }
    turn.update(events=session.events | received, event_digests=(*session.event_digests, whole)[-_EVENTS_KEPT:])
    if walked.step in results:
        turn.update(pause=None)


def _next_waits(walked: Walk, waits: list[Wait]) -> dict[Wait, str]:
    """The waits that may come before anything new is sent, each with the run that it would hear of.

    The first that does come uses the event.
    """
    stop, runs, cause = walked.step, walked.session.runs, walked.cause
    if stop is None or walked.session.ending:
        return {}
    if isinstance(stop, Wait) and stop in waits:
        return {stop: cause}
    causes = {}
    unsent = {step for step in walked.flow.actions if step.has_effect and walked.key(step) not in runs}
    for step, is_possible in ahead(walked.flow, stop, walked.state.values, unsent.__contains__):
        if is_possible and step.has_effect and step not in unsent:
            cause = runs[walked.key(step)].name
        causes[step] = cause if is_possible else ""
    return {wait: causes[wait] for wait in waits if causes.get(wait)}


def _read(walked: Walk, waits: list[Wait], data: Json) -> dict[Wait, dict[str, Json]]:
    """The event's results for each of the waits that it fits, by key."""
    results, problems = {}, []
    for wait in waits:
        try:
            results[wait] = walked.session.facts.by_key(read_results(wait, data, walked.state))
        except UnfitResult as error:
            problems.append(error)
    if problems and not results:
        raise CallError("invalid_call", f"The event was not taken. {problems[0]}")
    return results
