"""The few ways in which a session's facts change. Each gives a new session."""

from datetime import datetime

from msgspec.structs import replace

from heelwork.engine.call import Call, unstated
from heelwork.engine.errors import CallError
from heelwork.engine.renames import renames
from heelwork.engine.session import FORMAT, NOTHING, Ending, Run, Session
from heelwork.engine.values import read
from heelwork.engine.walk import Walk, walk
from heelwork.flow.expressions import UNDECIDED, Values
from heelwork.flow.model import Edge, Flow, Step
from heelwork.paths import Json, dig, same


def new_session(flow: Flow, id: str, now: float, call: Call, owner: str = "", host: Values | None = None) -> Session:
    answers = host_values(flow, host or {})
    for field in flow.hosted:
        if field.path not in answers and not field.spec.optional and field.rules.default is None:
            raise CallError(
                "invalid_call", f"The host must give '{field.path}' at start, outside the tool's arguments."
            )
    keep = flow.spec.keep_intent
    return Session(
        format=FORMAT,
        id=id,
        flow=flow.id,
        version=flow.version,
        today=datetime.fromtimestamp(now, flow.zone).date().isoformat(),
        owner=owner,
        intent=call.intent if keep else "",
        context=call.context if keep else "",
        answers=answers,
        aliases=renames(flow),
    )


def host_values(flow: Flow, host: Values) -> dict[str, Json]:
    """Those that this flow declares. A host may send the same values to every flow."""
    values = {}
    for field in flow.hosted:
        if not unstated(value := host.get(field.path, dig(host, field.path.split(".")))):
            values[field.path] = value = read(value, field.rules.schema, flow.language("en"))
            if not field.rules.validator.is_valid(value):
                raise CallError("invalid_call", f"The host's value for '{field.path}' does not fit that field.")
    return values


def standing(flow: Flow, session: Session) -> Walk:
    """The session as its last reply left it. A completed one keeps its state, whatever the flow has become."""
    walked = walk(flow, session)
    if session.ending:
        values = session.answers | session.ending.values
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
    state, steps = walked.state, walked.flow.step
    answers = dict(state.answers)
    for path in state.flaws:
        if state.flow.fields[path].origin != "host":
            answers.pop(path, None)
    for path in session.pending.answers:
        # The walk may have read a label, or a spelling, as the value that it stands for.
        if answers.get(path) is not None and path in state.rules and path not in state.skipped:
            answers[path] = answers[path] if state.values[path] is UNDECIDED else state.values[path]
    consents = walked.consents
    if walked.start:
        given = session.consents | session.pending.consents
        consents = {
            id: each for id, each in given.items() if each and id in steps and steps[id].index < walked.start
        } | consents
    return replace(
        session,
        answers=answers,
        journal=session.journal | session.pending.journal | walked.runs,
        consents=consents,
        triggers={path: value for path in walked.flow.triggers if (value := state.trigger(path)) is not None},
        pending=NOTHING,
    )


def after_edge(session: Session, walked: Walk, step: Step, edge: Edge) -> Session:
    """Forgets what an edge names, but for what a sent step has fixed. Leading back, it forgets why it was taken."""
    paths = set(edge.paths) - walked.state.sealed
    steps = {*edge.steps, *([step.id] if edge.back else [])} - walked.sent.keys()
    tally = session.tally | {edge.id: session.tally.get(edge.id, 0) + 1}
    if edge.back and edge is step.edges.get("attempts"):
        tally |= {field.path: 0 for field in step.asks}
    return replace(
        session,
        answers={path: value for path, value in session.answers.items() if path not in paths},
        journal={id: run for id, run in session.journal.items() if id not in steps},
        events={id: run for id, run in session.events.items() if id not in steps},
        consents={id: given for id, given in session.consents.items() if id not in steps},
        tally=tally,
        pause=None,
    )


def ended(session: Session, walked: Walk, step: Step, outcome: str, result: Json, closed: bool = False) -> Session:
    in_force, answers = walked.state.in_force(), session.answers
    values = {
        path: in_force.get(path) for path in walked.flow.fields if not same(in_force.get(path), answers.get(path))
    }
    return replace(session, pause=None, ending=Ending(step.id, outcome, result, values, closed))
