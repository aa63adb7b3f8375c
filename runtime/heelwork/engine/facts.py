"""The few ways in which a session's facts change. Each gives a new session."""

from datetime import datetime

from msgspec.structs import replace

from heelwork.engine.call import Call
from heelwork.engine.former import displaced
from heelwork.engine.renames import renames
from heelwork.engine.session import FORMAT, NOTHING, Ending, Run, Session
from heelwork.engine.walk import Walk, walk
from heelwork.errors import CallError
from heelwork.flow.expressions import UNDECIDED, Values
from heelwork.flow.model import LOCALE, Edge, Flow, Person, Step
from heelwork.flow.paths import dig, without
from heelwork.payloads import Json, same, unstated
from heelwork.values.reading import read


def new_session(flow: Flow, id: str, now: float, call: Call, owner: str = "", host: Values | None = None) -> Session:
    keep = flow.spec.keep_intent
    session = Session(
        format=FORMAT,
        id=id,
        flow=flow.id,
        version=flow.version,
        today=datetime.fromtimestamp(now, flow.zone).date().isoformat(),
        owner=owner,
        intent=call.intent if keep else "",
        context=call.context if keep else "",
        aliases=renames(flow),
    )
    session = with_host(flow, session, host or {})
    if missing := flow.lacks(session.answers):
        raise CallError("invalid_call", f"The host must give '{missing}' at start, outside the tool's arguments.")
    return session


def with_host(flow: Flow, session: Session, host: Values) -> Session:
    """Fixes the values that this flow declares, unless they are fixed. A host may send the same to every flow."""
    for field in flow.hosted:
        path, rules = field.path, field.rules
        value = host.get(path, dig(host, path.split(".")))
        value = None if unstated(value) else read(value, rules.schema, flow.language("en"))
        if value is not None and not rules.validator.is_valid(value):
            raise CallError("invalid_call", f"The host's value for '{path}' does not fit that field.")
        if path not in session.hosted and not (value is None and field.is_required):
            answers = session.answers if value is None else session.answers | {path: value}
            session = replace(session, answers=answers, hosted=(*session.hosted, path))
        elif value is not None and not same(value, session.answers.get(path, rules.default)):
            raise CallError("forbidden", "This session was started with other values from the host.")
    return session


def standing(flow: Flow, session: Session) -> Walk:
    """The session as its last reply left it. A completed one keeps its state, whatever the flow has become."""
    walked = walk(flow, session)
    if session.ending:
        values = session.recorded() | session.ending.values
        walked.state.values.update({path: values.get(path) for path in walked.flow.fields})
    return walked


def changed(session: Session, **changes: Json) -> Session:
    return replace(session, pending=replace(session.pending, **changes))


def with_run(session: Session, step: Step, run: Run | None) -> Session:
    journal = {id: each for id, each in session.pending.journal.items() if id != step.id}
    return changed(session, journal=journal | {step.id: run} if run else journal)


def without_change(session: Session, flow: Flow, path: str) -> Session:
    pending = session.pending
    answers = {each: value for each, value in pending.answers.items() if each != path}
    if (owner := flow.fields[path].owner) in answers:
        # An item that only refused values began is not added.
        had = session.answers.get(owner, flow.fields[owner].rules.default)
        while answers[owner] > had and not any(each.startswith(f"{owner}.{answers[owner] - 1}.") for each in answers):
            answers[owner] -= 1
        if answers[owner] == had:
            del answers[owner]
    consents = {id: given for id, given in pending.consents.items() if not (given and path in given.values)}
    return changed(session, answers=answers, consents=consents)


def committed(session: Session, walked: Walk) -> Session:
    """Makes the pending changes final: flawed answers are erased, and consents that the walk did not pass lapse."""
    state, steps, pending = walked.state, walked.flow.step, session.pending
    answers, journal, consents, triggers = dict(state.answers), session.journal, walked.consents, {}
    for path in state.flaws:
        if state.flow.fields[path].origin != "host":
            answers.pop(path, None)
    for path in state.reread:
        # A label, or a spelling, is read once: tomorrow it could stand for another value.
        if path in answers and path in state.rules and path not in state.skipped:
            answers[path] = answers[path] if state.values[path] is UNDECIDED else state.values[path]
    if pending.journal:
        journal = journal | pending.journal | walked.runs
    if walked.start:
        given = (session.consents | pending.consents).items()
        sealed = {id: each for id, each in given if each and id in steps and steps[id].index < walked.start}
        consents = sealed | consents
    for path in walked.flow.triggers:
        if (value := state.trigger(path)) is not None:
            triggers[path] = value
    return replace(
        session,
        answers=answers,
        journal=journal,
        consents=consents,
        triggers=triggers,
        former=displaced(session, walked),
        pending=NOTHING,
    )


def after_edge(session: Session, walked: Walk, step: Step, edge: Edge) -> Session:
    """Forgets what an edge names, but for what a sent step has fixed. Leading back, it forgets why it was taken."""
    paths = set(edge.paths) - walked.state.sealed
    steps = {*edge.steps, *([step.id] if edge.back else [])} - walked.sent.keys()
    tally = session.tally | {edge.id: session.tally.get(edge.id, 0) + 1}
    if edge.back and edge is step.edges.get("attempts"):
        tally |= {field.path: 0 for field in step.asks}
    in_doubt = {id: replace(run, edge="", at=0) for id, run in session.journal.items() if id in steps and run.doubt}
    return replace(
        session,
        answers=without(session.answers, paths),
        journal=without(session.journal, steps) | in_doubt,
        events=without(session.events, steps),
        consents=without(session.consents, steps),
        tally=tally,
        former={},
        pause=None,
    )


def in_language(session: Session, locale: Json) -> Session:
    """A completed session in another language, without a new walk."""
    assert session.ending
    values = without(session.ending.values, {LOCALE})
    return replace(session, answers=session.answers | {LOCALE: locale}, ending=replace(session.ending, values=values))


def ended(session: Session, walked: Walk, step: Step, outcome: str, result: Json, notice: str) -> Session:
    in_force, recorded = walked.state.in_force(), session.recorded()
    values = {path: value for path, value in in_force.items() if recorded.get(path) is not value}
    values |= {path: None for path in recorded if path in walked.flow.fields and path not in in_force}
    ending = Ending(step.id, outcome, result, values, isinstance(step, Person), notice)
    return replace(session, pause=None, ending=ending)
