"""The reply that a model gets for a turn."""

from msgspec.structs import asdict

from heelwork.flow.model import Selection
from heelwork.flow.step_kinds import Widget
from heelwork.payloads import Reply, copied
from heelwork.presentation.cases import reference
from heelwork.presentation.inputs import Input
from heelwork.presentation.standing import Standing
from heelwork.values.hints import how_to_choose, how_to_write
from heelwork.values.wording import Wording


def reply_to(standing: Standing) -> Reply:
    """It shares no object with the session, so a caller may change it."""
    result = standing.result
    if result.failure:
        reply = result.failure.reply()
    elif result.session.ending:
        reply = _completed(standing, result.session.ending.result)
    else:
        reply = _paused(standing) | {"pauseId": standing.pause_id}
    if notice := standing.notice:
        reply["notice"] = notice
    reply["sessionId"] = standing.session_id
    if result.refused:
        reply["rejected"] = list(map(asdict, result.refused))
    if result.cleared:
        reply["cleared"] = list(result.cleared)
    return dict(copied(reply))


def lines(wording: Wording, shown: Selection) -> list[str]:
    return [wording.language.say("{label}: {value}", label=row.label, value=row.text) for row in wording.rows(shown)]


def _paused(standing: Standing) -> Reply:
    inputs, step = standing.inputs, standing.step
    if isinstance(step, Widget) and standing.kind != "questions":
        return _widget(standing, step, inputs)
    if inputs:
        return _interrupt(inputs, standing.objections)
    assert step
    return {
        "status": "waiting",
        "step": step.id,
        "role": standing.role,
        **({"reference": reference(standing.session_id)} if step.role else {}),
        "text": standing.text,
        "nextStep": "Nothing that you send can answer this: tell the user, and call continue later for news.",
    }


def _completed(standing: Standing, result: Reply) -> Reply:
    reply: Reply = {"status": "complete", "outcome": standing.outcome, "result": result}
    if text := standing.text:
        reply["text"] = text
    return reply | {"nextStep": "Tell the user the outcome; no further call is needed."}


def _interrupt(inputs: list[Input], objections: dict[str, str]) -> Reply:
    next_step = "Ask the user, then call continue with their answers in stateUpdates; never answer for them."
    questions = []
    for each in inputs:
        question = {"question": each.question, "field": each.path, **_field_schema(each)}
        if each.path in objections:
            question["context"] = objections[each.path]
        elif each.field.currency and each.is_given and not each.currency:
            question["context"] = each.wording.language.say("Give the currency too.")
        if each.optional:
            question["optional"] = True
            next_step = (
                "Ask the user, then call continue with stateUpdates, and with skip for optional fields they decline."
            )
        if each.field.origin == "list":
            question["fieldSchema"] = {"type": "array"}
            next_step = "Ask the user what to change, then call reset with an item's path, or the list as it is."
        if question["fieldSchema"].get("values") == []:
            question["context"] = each.wording.one_of([])
            next_step = "Nothing can be chosen: ask which earlier answer to change, then call reset with it."
        questions.append(question)
    if objections.keys() & {each.path for each in inputs}:
        # Without it, the same words as in the last call would be taken for a retry.
        next_step += " Send this pauseId with the answer."
    asked = questions[0] if len(questions) == 1 else {"questions": questions}
    return {"status": "interrupt", **asked, "nextStep": next_step}


def _field_schema(asked: Input) -> Reply:
    """`fieldSchema`, and the labels of its values as `suggestions` where they say more than the values."""
    rules = asked.rules
    options = asked.wording.options(asked.field, rules)
    kind = rules.schema.get("type", "string")
    schema: Reply = {"type": "number" if kind == "integer" else kind}
    described: Reply = {"fieldSchema": schema}
    if options is not None:
        schema["type"] = "array" if kind == "array" else "enum"
        schema["values"] = [option.value for option in options]
        if (labels := [option.label for option in options]) != schema["values"]:
            described["suggestions"] = labels
    hints = rules.hint, how_to_write(asked.wording, asked.field, rules), how_to_choose(options)
    if description := " ".join(filter(None, hints)).strip():
        schema["description"] = description
    return described


def _widget(standing: Standing, step: Widget, inputs: list[Input]) -> Reply:
    wording = standing.wording
    reply: Reply = {"status": "widget", "tool": step.tool, "data": wording.data(step.show), "interactive": bool(inputs)}
    question, next_step = "", "Show this to the user, then call continue."
    for each in inputs:
        reply |= {"field": each.path, **_field_schema(each)}
        question, next_step = _widget_question(standing, each)
        if standing.result.is_repeat:
            next_step = (
                f"A repeated call changes nothing: when the user has answered, send {each.path} with this pauseId."
            )
    text = "\n".join(filter(None, (standing.text, *lines(wording, step.show), question)))
    return reply | {"text": text, "nextStep": next_step}


def _widget_question(standing: Standing, asked: Input) -> tuple[str, str]:
    """The last line of a widget's text, and what the model does next."""
    say, path = standing.wording.language.say, asked.path
    own = asked.question if asked.rules.question else ""
    if standing.kind != "summary":
        return own, f"Show this to the user, then call continue with their {path}, and any change that they want."
    if standing.is_declined:
        return say(
            "What would you like to change?"
        ), "Ask the user what to change, then call reset with the new values."
    next_step = f"Show this to the user; when they agree call continue with only {path}, else reset."
    if standing.can_decline:
        next_step = f"Show this to the user, then call continue with only {path}, true or false; for a change, reset."
    return own or say("Is this correct?"), next_step
