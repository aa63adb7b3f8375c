"""What the inbox page draws. It is for people with a role, never for a session's caller."""

from collections.abc import Collection, Iterator

from heelwork.engine.session import Decided, PastTurn
from heelwork.errors import CallError
from heelwork.flow.compiled import Flow
from heelwork.flow.model import AGREED
from heelwork.flow.paths import dig, without_indexes
from heelwork.flow.step_kinds import Person
from heelwork.formats.languages import tag, title
from heelwork.formats.view import Rows, View, input_view
from heelwork.payloads import Json, Reply
from heelwork.presentation.cases import Case, Query, moment, reference
from heelwork.presentation.standing import Standing
from heelwork.service.inbox import decision_of, described
from heelwork.service.runtime import Runtime

_MAIN_VALUES, _LONGEST_MAIN_VALUE = 3, 60
_MOST_EVENTS, _MOST_STUCK = 20, 25


async def page(runtime: Runtime, roles: Collection[str], **query: Json) -> Reply:
    """A page of the inbox with a view beside each item, and the stuck sessions of the flows that the roles work in."""
    flows = _flows_of(runtime, roles)
    listed = await runtime.desk.page(roles, Query(**query), _item)
    about = {"now": moment(runtime.desk.now()), "flows": [flow.id for flow in flows]}
    return listed | about | {"stuck": await _stuck(runtime, flows)}


async def fate(runtime: Runtime, roles: Collection[str], session_id: str, pause_id: str) -> Reply:
    """What has become of a case: who last `decided` at that pause, and the `item` if it still waits for these roles."""
    try:
        standing = await runtime.standing(session_id, None)
    except CallError as error:
        if error.code == "unknown_session":
            return {}
        raise
    decisions = [each for each in standing.result.session.decisions if each.pause_id == pause_id and each.role in roles]
    found: Reply = {"decided": _decision(standing, decisions[-1])} if decisions else {}
    case = Case.of(standing)
    return found | ({"item": _item(case, runtime.desk.now())} if case and case.step.role in roles else {})


async def retry(runtime: Runtime, roles: Collection[str], session_id: str) -> Reply:
    standing = await runtime.standing(session_id, None)
    unfinished = standing.result.session.unfinished
    if standing.flow not in _flows_of(runtime, roles):
        raise CallError("forbidden", "This key has no role in this flow.")
    if not (unfinished and unfinished.stuck_at):
        raise CallError("conflict", "This session is not stuck.")
    return await runtime.retry(session_id)


def _flows_of(runtime: Runtime, roles: Collection[str]) -> list[Flow]:
    return [flow for flow in runtime.flows.values() if not flow.roles.isdisjoint(roles)]


async def _stuck(runtime: Runtime, flows: list[Flow]) -> Reply:
    listed = [each for flow in flows for each in await runtime.stuck_sessions.oldest(flow.id, _MOST_STUCK)]
    return {
        "total": sum([await runtime.stuck_sessions.count(flow.id) for flow in flows]),
        "sessions": [each | {"reference": reference(each["sessionId"])} for each in listed],
    }


def _item(case: Case, now: float) -> Reply:
    standing, language = case.standing, case.standing.wording.language
    rows = Rows(standing, is_decision=True).of(case.step.show)
    figure = _figure(case, rows)
    view = {
        "title": title(standing.flow, language),
        "language": tag(language),
        "heading": case.heading,
        "text": "\n".join(filter(None, (case.text, case.notice))),
        "figure": figure,
        "main": _main([row for row in rows if row is not figure and row["text"]]),
        "rows": [row for row in rows if row is not figure],
        **_record(case),
        "outcomes": [{"outcome": name, "label": language.say(label)} for name, label in case.offers.items()],
        "history": list(_history(case))[-_MOST_EVENTS:],
    }
    return described(case, now) | {"view": view}


def _main(rows: list[View]) -> list[View]:
    """The values that tell a case from its neighbours in the list: the first short ones, or else a long one's start."""
    short = [row for row in rows if len(row["text"]) <= _LONGEST_MAIN_VALUE][:_MAIN_VALUES]
    cut = [row | {"text": row["text"][:_LONGEST_MAIN_VALUE] + "…"} for row in rows[:1]]
    return [{"label": row["label"], "text": row["text"]} for row in short or cut]


def _figure(case: Case, rows: list[View]) -> View | None:
    """The amount being decided: the last that is shown, unless the step's own text names another."""
    fields, text = case.standing.flow.fields, case.step.text
    money = {part.name: part.path for part in case.step.show if part.path and fields[part.path].currency}
    amounts = [row for row in rows if row["name"] in money and "item" not in row]
    named = [row for row in amounts if text and money[row["name"]] in text.slots.reads]
    return next(reversed(named or amounts), None)


def _record(case: Case) -> View:
    """A record's `outcome` that only repeats the decision's is not asked: `repeatsOutcome` has the page fill it in."""
    inputs = list(map(input_view, case.inputs))
    stated = dig(case.inputs[0].rules.schema, ["properties", "outcome", "enum"]) if inputs else None
    if not (stated and all(outcome in stated for outcome in AGREED if outcome in case.step.offers)):
        return {"inputs": inputs}
    parts = [part for part in inputs[0].get("parts", ()) if part["name"] != "outcome"]
    rest = inputs[0] | {"parts": parts, "optional": all(part["optional"] for part in parts)}
    return {"inputs": [rest] if parts else [], "repeatsOutcome": True}


def _history(case: Case) -> Iterator[View]:
    """It names the shown values that were given, and holds no value. Only the role's own remarks are in it."""
    session, wording = case.standing.result.session, case.standing.wording
    fields = [case.standing.flow.fields[part.path] for part in case.step.show if part.path]
    labels = {without_indexes(field.path): wording.label(field.path, field) for field in fields}
    decisions = list(session.decisions)
    for turn in session.history:
        taken = set(map(without_indexes, turn.taken))
        given = [label for path, label in labels.items() if label and path in taken]
        if decided := _take_decision(decisions, turn):
            told = _decision(case.standing, decided)
            yield told | {"by": "person"} | ({} if decided.role == case.step.role else {"remark": ""})
        elif given or turn.by in ("service", "operator") or turn.action == "start":
            yield {"time": moment(turn.at), "by": turn.by, "action": turn.action, "labels": given}


def _take_decision(decisions: list[Decided], turn: PastTurn) -> Decided | None:
    for each in decisions:
        if ("person", each.at, each.outcome) == (turn.by, turn.at, turn.action):
            decisions.remove(each)
            return each
    return None


def _decision(standing: Standing, decided: Decided) -> View:
    step = standing.flow.step.get(decided.step)
    label = step.offers.get(decided.outcome, "") if isinstance(step, Person) else ""
    return decision_of(decided) | {"label": standing.wording.language.say(label)}
