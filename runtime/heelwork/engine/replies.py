"""The reply for each kind of pause."""

from collections.abc import Sequence

from heelwork.engine.session import Ending, Pause, Rejection
from heelwork.engine.walk import Walk
from heelwork.errors import CallError
from heelwork.flow.model import Ask, Confirm, Field, Person, Rules, Showing, Step, Wait, Widget
from heelwork.payloads import Json
from heelwork.values.wording import Wording

Reply = dict[str, Json]


def paused(walk: Walk, step: Step, pause: Pause, rejected: Sequence[Rejection] = (), repeat: bool = False) -> Reply:
    if isinstance(step, Ask):
        reply = _interrupt(walk, step, rejected)
    elif isinstance(step, Widget):
        reply = _widget(walk, step, repeat)
    else:
        reply = _waiting(walk.state.wording, step)
    reply["pauseId"] = pause.id
    if pause.notice:
        reply["notice"] = pause.notice
    return reply


def current(walk: Walk) -> Reply:
    """The reply that a session stands at, without running a step."""
    session, step = walk.session, walk.step
    if session.ending:
        reply = completed(walk.state.wording, session.ending)
    elif walk.fault:
        reply = CallError("flow_failed", walk.fault).reply()
    elif isinstance(step, Ask) and not walk.edge:
        reply = paused(walk, step, session.pause or Pause("", step.id))
    elif step and session.pause and walk.is_shown():
        reply = paused(walk, step, session.pause)
    else:
        reply = CallError("backend_failed", "The session has a step still to finish. A bare continue goes on.").reply()
    return reply | {"sessionId": session.id}


def completed(wording: Wording, ending: Ending) -> Reply:
    reply: Reply = {"status": "complete", "outcome": ending.outcome, "result": ending.result}
    step = wording.flow.step.get(ending.step)
    if ending.closed:
        reply["text"] = wording.language.say("This was not approved.")
    elif step and step.text:
        reply["text"] = wording.say(step.text)
    if ending.notice:
        reply["notice"] = ending.notice
    reply["nextStep"] = "Tell the user the outcome; no further call is needed."
    return reply


def field_schema(wording: Wording, field: Field, rules: Rules) -> Reply:
    """`fieldSchema`, and the labels of its values as `suggestions` where they say more than the values."""
    options = wording.options(field, rules)
    kind = rules.schema.get("type", "string")
    schema: Reply = {"type": "number" if kind == "integer" else kind}
    described: Reply = {"fieldSchema": schema}
    if options is not None:
        schema["type"] = "array" if kind == "array" else "enum"
        schema["values"] = [option.value for option in options]
        if (labels := [option.label for option in options]) != schema["values"]:
            described["suggestions"] = labels
    if rules.schema.get("format") == "date":
        schema["description"] = f"{rules.hint or ''} As YYYY-MM-DD.".lstrip()
    elif rules.hint:
        schema["description"] = rules.hint
    return described


def _interrupt(walk: Walk, step: Ask, rejected: Sequence[Rejection]) -> Reply:
    wording = walk.state.wording
    next_step = "Ask the user, then call continue with their answers in stateUpdates; never answer for them."
    questions = []
    for field in walk.open_fields(step):
        rules = walk.state.rules[field.path]
        question = {
            "question": wording.question(field, rules),
            "field": field.path,
            **field_schema(wording, field, rules),
        }
        for rejection in rejected:
            if rejection.field == field.path:
                question["context"] = rejection.message
        if field.spec.optional:
            question["optional"] = True
            next_step = (
                "Ask the user, then call continue with stateUpdates, and with skip for optional fields they decline."
            )
        if question["fieldSchema"].get("values") == []:
            question["context"] = wording.one_of([])
            next_step = "Nothing can be chosen: ask which earlier answer to change, then call reset with it."
        questions.append(question)
    return {
        "status": "interrupt",
        **(questions[0] if len(questions) == 1 else {"questions": questions}),
        "nextStep": next_step,
    }


def _widget(walk: Walk, step: Widget, repeat: bool) -> Reply:
    wording = walk.state.wording
    lines = summary(wording, step)
    reply: Reply = {
        "status": "widget",
        "tool": step.tool,
        "data": wording.data(step.show),
        "interactive": bool(step.sets),
    }
    next_step = "Show this to the user, then call continue."
    for field in step.sets:
        rules = walk.state.rules.get(field.path, field.rules)
        reply |= {"field": field.path, **field_schema(wording, field, rules)}
        next_step = f"Show this to the user, then call continue with their {field.path}, and any change that they want."
        if isinstance(step, Confirm) and step.id in walk.used_up:
            lines.append(wording.language.say("What would you like to change?"))
            next_step = "Ask the user what to change, then call reset with the new values."
        elif isinstance(step, Confirm):
            lines.append(wording.say(rules.question) if rules.question else wording.language.say("Is this correct?"))
            next_step = f"Show this to the user; when they agree call continue with only {field.path}, else reset."
        elif rules.question:
            lines.append(wording.say(rules.question))
        if repeat:
            next_step = (
                f"A repeated call changes nothing: when the user has answered, send {field.path} with this pauseId."
            )
    return reply | {"text": "\n".join(lines), "nextStep": next_step}


def _waiting(wording: Wording, step: Step) -> Reply:
    assert isinstance(step, (Person, Wait))
    if isinstance(step, Person):
        role, usual = step.role, wording.language.say("A person will look at this.")
    else:
        role, usual = "service", wording.language.say("We are waiting for an answer.")
    return {
        "status": "waiting",
        "step": step.id,
        "role": role,
        "text": wording.say(step.text) if step.text else usual,
        "nextStep": "Nothing that you send can answer this: tell the user, and call continue later for news.",
    }


def summary(wording: Wording, step: Showing) -> list[str]:
    heading = [wording.say(step.text)] if step.text else []
    return heading + [
        wording.language.say("{label}: {value}", label=row.label, value=row.text) for row in wording.rows(step.show)
    ]
