"""Says where each value came from, why one was cleared, and what a turn did. Private values stay masked."""

from collections.abc import Iterator, Mapping, Sequence

from heelwork.authoring.transcript import Exchange, one_line, standing
from heelwork.engine.commands import Tick
from heelwork.engine.effects import Refused
from heelwork.engine.input.updates import split
from heelwork.engine.turn import Ran
from heelwork.engine.walk import Walk
from heelwork.flow.authored import MASK
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import Field
from heelwork.flow.paths import dig, nest, of_first_item
from heelwork.flow.step_kinds import Showing
from heelwork.payloads import Json
from heelwork.presentation.causes import Cleared
from heelwork.presentation.standing import Standing
from heelwork.values.fields import as_given

_ORIGINS = {"widget": "widget", "person": "decision", "wait": "event"}
_NEW_VERSION = "Since the last turn: the flow as it was saved, or a new day, no longer allows it"
_DIRECT = {
    "removal": "its item was removed",
    "refusal": "a step refused it",
    "correction": "the call forgot it",
}


def state(session: Standing, turns: Sequence[Mapping[str, Json]]) -> list[dict[str, Json]]:
    """A row for each field that has a value, or had one cleared in these `turns`."""
    walked = session.result.walk
    cleared = _reasons(walked, turns)
    rows = []
    for path, field in walked.flow.fields.items():
        value, origin = _value_and_origin(walked, field)
        why = cleared.get(path, "") if origin in ("", "default", "held") else ""
        if origin or why:
            text = "" if value is None else _text(value, field.private)
            row = {"path": path, "value": text, "origin": origin or "cleared", "why": why}
            row["step"] = _setter(walked, field) if origin and field.setters else ""
            rows.append(row | {"locked": path in walked.state.locked})
    return rows


def _reasons(walked: Walk, turns: Sequence[Mapping[str, Json]]) -> dict[str, str]:
    """Why each value was last lost. Between two turns, only a new version or a new day takes one away."""
    cleared, had = dict[str, str](), set[str]()
    for number, each in enumerate(turns, 1):
        cleared |= dict.fromkeys(had.difference(each["before"]), _NEW_VERSION)
        cleared = {path: why for path, why in cleared.items() if path not in each["sent"] or path in each["rejected"]}
        cleared |= {path: f"Turn {number}: {why}" for path, why in each["cleared"].items()}
        had = set(each["after"])
    return cleared | dict.fromkeys(had.difference(_with_values(walked)), _NEW_VERSION)


def _with_values(walked: Walk) -> list[str]:
    return [path for path in walked.flow.fields if walked.state.values[path] not in (None, UNDECIDED)]


def _value_and_origin(walked: Walk, field: Field) -> tuple[Json, str]:
    value, answers = walked.state.values[field.path], walked.state.answers
    is_answered = field.path in answers and field.path not in walked.state.unfit
    if value is None or value is UNDECIDED:
        if not is_answered:
            return None, ""
        return as_given(answers[field.path]), "skipped" if answers[field.path] is None else "held"
    if field.setters:
        step = walked.flow.step.get(_setter(walked, field))
        return value, _ORIGINS.get(step.kind, "result") if step else "default"
    if field.origin in ("list", "value"):
        return value, "value" if field.value else "items"
    return value, field.origin if is_answered and field.path not in walked.state.skipped else "default"


def _setter(walked: Walk, field: Field) -> str:
    """The last step on the way that gave it a value. Those before a sent `once` step are no longer walked."""
    session, passed = walked.session, {step.id for step, move in walked.trail if move}
    gave = {key: run.result or {} for key, run in session.runs.items()}
    gave |= {key: event.result for key, event in session.events.items()}
    gave |= {key: consent.values for key, consent in session.facts.consents.items()}
    steps = [step for step in field.setters if step.id in passed or step.index < walked.start]
    key = session.facts.key(field.path)
    return next((step.id for step in reversed(steps) if key in gave.get(walked.key(step), ())), "")


def turn(turn: Standing, exchange: Exchange) -> dict[str, Json]:
    (verb, given), *rest = exchange.sent.items()
    more, flow = dict(rest), turn.flow
    ((kind, where),) = standing(exchange.reply).items()
    if isinstance(given, dict):
        sent = dict(_leaves(flow, "", given))
    else:
        verb, sent = f"{verb} {given}", {}
    return {
        "before": _with_values(turn.result.before),
        "after": _with_values(turn.result.walk),
        "verb": "time passes" if isinstance(turn.command, Tick) else verb,
        "sent": sent | {key: ", ".join(more[key]) for key in ("forget", "skip") if key in more},
        "ran": [_run(flow, each) for each in turn.runs],
        "rejected": {
            each["field"]: f"{each['code']}: {each['message']}" for each in exchange.reply.get("rejected", ())
        },
        "cleared": {each.path: _why(turn, each) for each in turn.cleared},
        "then": f"{kind} {', '.join(where) if isinstance(where, list) else where}",
        "error": exchange.reply.get("error", ""),
    }


def _leaves(flow: Flow, path: str, value: Json) -> Iterator[tuple[str, str]]:
    """A call's updates, each under its own path, however they were nested."""
    shape = of_first_item(path)
    if value and isinstance(value, dict | list) and (not path or shape in flow.groups):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(flow, ".".join(split(f"{path}.{key}" if path else str(key))), item)
    elif path:
        # Under a name that is not quite a field's, it may still be meant for a private one.
        is_private = shape in flow.private or (
            bool(flow.private) and (shape not in flow.fields or shape in flow.groups)
        )
        yield path, _text(value, is_private)


def _run(flow: Flow, ran: Ran) -> dict[str, Json]:
    effect, outcome = ran.effect, ran.outcome
    sent = nest(effect.segments | effect.query) | effect.inputs
    used = {(name := part.name.rpartition(":")[2]): (dig(sent, name.split(".")), part) for part in effect.step.uses}
    inputs = {
        name: _text(value, bool(part.expression.reads & flow.private))
        for name, (value, part) in used.items()
        if value is not None
    }
    results = {path: _text(value, path in flow.private) for path, value in ran.result.items()}
    problem = f"refused {outcome.field}" if isinstance(outcome, Refused) else getattr(outcome, "reason", "")
    return {"step": effect.step.id, "inputs": inputs, "results": results, "problem": problem}


def _why(turn: Standing, cleared: Cleared) -> str:
    if cleared.edge:
        return f"a jump forgot it, at line {cleared.edge.place.line}"
    if cleared.link == "itself":
        return _DIRECT[cleared.cause]
    field, changed, step = turn.flow.fields[cleared.path], ", ".join(cleared.changed), cleared.step
    if cleared.link == "condition" and field.when:
        is_false = field.when.evaluate(turn.wording.values) is False
        return f"`{field.when.source}` is {'false' if is_false else 'undecided'} now"
    if step and cleared.link == "step":
        return f"{changed} changed, and step {step.name} {'showed' if isinstance(step, Showing) else 'used'} that"
    if step:
        return f"the flow is no longer past {step.name}"
    return {
        "reset": f"it resets with {changed or ', '.join(field.triggers)}",
        "invalid": "its rules no longer allow the value",
        "skipped": "only skipped steps ask for it",
        "undecided": f"its rules wait for {changed or 'another value'}",
    }[cleared.link]


def _text(value: Json, is_private: bool) -> str:
    return MASK if is_private else one_line(value)
