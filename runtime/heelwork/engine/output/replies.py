"""The reply that a caller gets for a turn's result."""

from msgspec.structs import asdict

from heelwork.engine.output.result import TurnResult
from heelwork.engine.session import Ending
from heelwork.engine.walk import Walk
from heelwork.flow.model import Confirm, Field, Person, Rules, Showing, Step, Widget
from heelwork.payloads import Json, copied
from heelwork.values.wording import Wording

Reply = dict[str, Json]


def reply_to(result: TurnResult) -> Reply:
    """It shares no object with the session, so a caller may change it."""
    session = result.session
    if result.failure:
        reply = result.failure.reply()
    elif session.ending:
        reply = _completed(result.walk.state.wording, session.ending)
    else:
        reply = _paused(result) | {"pauseId": session.pause_id}
        if session.pause and session.pause.notice:
            reply["notice"] = session.pause.notice
    reply["sessionId"] = session.id
    if result.refused:
        reply["rejected"] = list(map(asdict, result.refused))
    if result.cleared:
        reply["cleared"] = list(result.cleared)
    return dict(copied(reply))


def _paused(result: TurnResult) -> Reply:
    walked, step = result.walk, result.walk.step
    assert step
    if fields := walked.questions():
        return _interrupt(result, fields)
    return _widget(walked, step, result.is_repeat) if isinstance(step, Widget) else _waiting(walked, step)


def _completed(wording: Wording, ending: Ending) -> Reply:
    reply: Reply = {"status": "complete", "outcome": ending.outcome, "result": ending.result}
    step = wording.flow.step.get(ending.step)
    if ending.is_closed:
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


def _interrupt(result: TurnResult, fields: list[Field]) -> Reply:
    state, session = result.walk.state, result.session
    untold = session.facts.by_path({key: each.message for key, each in session.disputes.items() if not each.is_told})
    asked_again = {session.pause.field: session.pause.reason} if session.pause else {}
    reasons = asked_again | untold | {refusal.field: refusal.message for refusal in result.refused}
    next_step = "Ask the user, then call continue with their answers in stateUpdates; never answer for them."
    questions = []
    for field in fields:
        question = _question(state.wording, field, state.rules[field.path])
        if field.path in reasons:
            question["context"] = reasons[field.path]
        if field.spec.optional:
            question["optional"] = True
            next_step = (
                "Ask the user, then call continue with stateUpdates, and with skip for optional fields they decline."
            )
        if field.origin == "list":
            next_step = "Ask the user what to change, then call reset with an item's path, or the list as it is."
        if question["fieldSchema"].get("values") == []:
            question["context"] = state.wording.one_of([])
            next_step = "Nothing can be chosen: ask which earlier answer to change, then call reset with it."
        questions.append(question)
    asked = questions[0] if len(questions) == 1 else {"questions": questions}
    return {"status": "interrupt", **asked, "nextStep": next_step}


def _question(wording: Wording, field: Field, rules: Rules) -> Reply:
    if field.origin == "list":
        question = wording.language.say("What would you like to change?")
        return {"question": question, "field": field.path, "fieldSchema": {"type": "array"}}
    return {"question": wording.question(field, rules), "field": field.path, **field_schema(wording, field, rules)}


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
        if isinstance(step, Confirm) and step is walk.used_up:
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


def _waiting(walk: Walk, step: Step) -> Reply:
    wording = walk.state.wording
    if walk.role:
        role, usual = walk.role, wording.language.say("A person will look at this.")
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


def changes(walk: Walk, step: Person) -> list[str]:
    """A line for the person, if the case has come back because a value that their decision covered has changed."""
    wording, fields = walk.state.wording, walk.flow.fields
    labels = [wording.label(path, fields[path]) or path for path in walk.changed_since_decision(step)]
    return [wording.language.say("Changed since the last decision: {names}", names=", ".join(labels))] if labels else []
