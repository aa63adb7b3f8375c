"""What the assistant says. Each sentence is the flow's own, or one of those here."""

from collections.abc import Iterable, Iterator

from heelwork.assistant.matching import Found
from heelwork.assistant.reading import Reading
from heelwork.assistant.slots import MAX_LISTED, asked_of
from heelwork.flow.authored import MASK
from heelwork.flow.compiled import Flow
from heelwork.flow.language import Language
from heelwork.payloads import Json, Reply
from heelwork.presentation.inputs import Input
from heelwork.presentation.replies import reply_to
from heelwork.presentation.standing import Standing
from heelwork.values.context import Unreadable
from heelwork.values.fields import read_answer

_MAX_DOUBTS = 3


def understood(reading: Reading, reply: Reply, standing: Standing) -> list[dict[str, Json]]:
    """The values that were read and not refused, each beside the words that said it."""
    refused = {each["field"] for each in reply.get("rejected", ())}
    return [_understood(each, standing) for each in reading.found if each.slot.path not in refused]


def _understood(found: Found, standing: Standing) -> dict[str, Json]:
    slot, is_private = found.slot, found.slot.input.private
    return {
        "field": slot.path,
        "label": standing.input(slot.field).label if slot.path in standing.flow.fields else slot.input.label,
        "text": MASK if is_private else standing.wording.value(found.value, slot.field),
        "words": MASK if is_private else " ".join(word.text for word in found.words),
        "by": found.by,
    }


def receipt(values: list[dict[str, Json]], standing: Standing) -> str:
    """Lets the user see a misreading at once. A summary shows the values itself."""
    language = standing.wording.language
    is_needed = values and standing.kind == "questions"
    return language.say("Noted. {values}.", values="; ".join(_rows(language, values))) if is_needed else ""


def report(reading: Reading, reply: Reply, standing: Standing) -> Iterator[str]:
    """What the call refused or cleared, or why it failed."""
    language = standing.wording.language
    yield from (_refusal(each, standing) for each in reply.get("rejected", ()))
    if reading.removed and not reply.get("rejected") and reply.get("status") != "error":
        yield language.say("Removed: {name}", name=reading.removed.slots[0].input.text)
    elif names := ", ".join(_cleared(reading, reply, standing)):
        yield language.say("Cleared by this change: {names}", names=names)
    if reply.get("code") == "conflict":
        yield language.say("That can no longer be done.")
    elif reply.get("status") == "error" and standing.kind != "stalled":
        yield failure(language)


def doubts(reading: Reading, standing: Standing) -> Iterator[str]:
    language = standing.wording.language
    for doubt in reading.doubts[:_MAX_DOUBTS]:
        yield which(language, _rows(language, [_understood(each, standing) for each in doubt[:MAX_LISTED]]))


def _rows(language: Language, values: list[dict[str, Json]]) -> list[str]:
    return [_row(language, each["label"], each["text"]) for each in values]


def _refusal(rejection: Reply, standing: Standing) -> str:
    field, message = standing.flow.fields.get(rejection["field"]), str(rejection["message"])
    if field is None or field.origin == "widget":
        return message
    return _row(standing.wording.language, standing.input(field).label, message)


def _cleared(reading: Reading, reply: Reply, standing: Standing) -> Iterator[str]:
    """Results and confirmations come back by themselves, so only the user's own answers are named."""
    expected = {reading.forget and reading.forget.path, *standing.flow.another}
    for field in map(standing.flow.fields.get, reply.get("cleared", ())):
        if field and field.origin == "answer" and field.path not in expected and field.spec.label != "":
            yield standing.input(field).label


def prompt(standing: Standing, reply: Reply) -> Iterator[str]:
    """Where the session stands, as the user's cue."""
    language = standing.wording.language
    yield from (standing.notice, standing.reason)
    if standing.kind == "questions":
        yield from map(_question, asked_of(standing))
    elif standing.kind == "stalled":
        yield failure(language)
    elif standing.kind == "complete":
        rows = [_row(language, row.label, row.text) for row in standing.rows]
        yield from (standing.text or language.say("Done."), *rows)
    else:
        yield (reply if "text" in reply else reply_to(standing))["text"]
        yield from (_offer(each, standing) for each in standing.inputs if standing.kind == "widget")


def _question(asked: Input) -> str:
    """With its options, unless it names them itself, or asks for a yes or a no."""
    question, options = asked.question, asked.options or []
    is_plain = {str(option.value).lower() for option in options} == {"yes", "no"}
    if is_plain or len(options) > MAX_LISTED or all(each.label.lower() in question.lower() for each in options):
        return question
    return f"{question} ({asked.wording.language.either([each.label for each in options])})"


def _offer(asked: Input, standing: Standing) -> str:
    settling = [option.label for option in asked.options or () if standing.settles(option.value)]
    language = standing.wording.language
    return language.say("You can say {options}.", options=_quoted(language, settling)) if settling else ""


def misunderstanding(standing: Standing) -> Iterator[str]:
    """Says what the first question would take."""
    language = standing.wording.language
    yield language.say("Sorry, I did not understand that.")
    if standing.kind != "questions":
        shown = [row for row in standing.rows if row.field and standing.input(row.field).can_correct]
        example = shown and _quoted(language, [_row(language, shown[0].label, "…")])
        yield language.say("To change something, name it, as in {example}.", example=example) if example else ""
        return
    first = asked_of(standing)[0]
    if _question(first) != first.question:
        return  # It lists its options itself.
    if first.options or first.kind == "choice":
        labels = [each["label"] for each in first.control["options"][:MAX_LISTED]]
        yield language.say("You can say {options}.", options=_quoted(language, labels)) if labels else ""
    elif isinstance(refusal := read_answer(standing.wording, first.field, first.rules, "?"), Unreadable):
        yield refusal.message
    else:
        yield language.say("You can say {options}.", options=_quoted(language, [_row(language, first.label, "…")]))


def menu(language: Language, flows: Iterable[Flow], is_choice: bool) -> str:
    titles = [flow.language(language.code).say(flow.spec.title) or flow.id for flow in flows]
    return which(language, titles) if is_choice else language.say("I can help with: {names}.", names="; ".join(titles))


def which(language: Language, names: Iterable[str]) -> str:
    return language.say("Which do you mean: {options}?", options=_quoted(language, names))


def failure(language: Language) -> str:
    return language.say("Something went wrong. Your answers are kept: write again to try once more.")


def _quoted(language: Language, names: Iterable[str]) -> str:
    return language.either([f"“{name}”" for name in names])


def _row(language: Language, label: str, text: str) -> str:
    return language.say("{label}: {value}", label=label, value=text)
