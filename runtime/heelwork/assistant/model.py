"""Lets a model point at words that Heelwork's own readers left. Nothing that it writes is kept, or shown."""

import json

from heelwork.assistant.endpoint import Endpoint
from heelwork.assistant.matching import Found, points_elsewhere
from heelwork.assistant.mentions import Mention, mark_denied
from heelwork.assistant.message import Message, Word
from heelwork.assistant.reading import Reading
from heelwork.assistant.slots import Scene, Slot
from heelwork.flow.compiled import Flow
from heelwork.flow.language import PLACEHOLDER
from heelwork.payloads import Json
from heelwork.values.context import Unreadable

_MAX_OPTIONS = 30
_WORDS = {"type": ["string", "null"]}
_INSTRUCTIONS = "Copy from the message the words that answer each question. Use null if the message has no answer."
_EXAMPLES = [
    ({"town": "Which town?"}, "somewhere around lund would suit me", {"town": "lund"}),
    ({"author": "Who wrote it?", "genre": "Which genre?"}, "got any crime novels?", {"author": None, "genre": "crime"}),
    ({"name": "In whose name?"}, "I have to ask my team first", {"name": None}),
    (
        {"colour": "Which colour? (red, blue)"},
        "like the sky, please",
        {"colour": {"words": "like the sky", "option": "blue"}},
    ),
]


def _prompt(questions: dict[str, str], text: str) -> dict[str, str]:
    lines = [f"{name}: {question}" for name, question in questions.items()]
    return {"role": "user", "content": "\n".join([*lines, f"Message: {text}"])}


# The same for every request, so that a server can cache it.
_PREFIX = [{"role": "system", "content": _INSTRUCTIONS}] + [
    turn
    for questions, text, answer in _EXAMPLES
    for turn in (_prompt(questions, text), {"role": "assistant", "content": json.dumps(answer)})
]


async def point(endpoint: Endpoint, message: Message, scene: Scene, reading: Reading) -> list[Found]:
    """Values for the slots that are still open, if the message has words left that could be one."""
    slots = _open_slots(message, scene, reading)
    known = scene.subject.union(*(slot.cues for slot in scene.slots))
    if not slots or not any(word.is_free and word.stem not in known for word in message.words):
        return []
    questions = {slot.path: _question(slot) for slot in slots}
    schema = _object({slot.path: _choice(list(_labels(slot))) if _labels(slot) else _WORDS for slot in slots})
    answer = await endpoint.complete([*_PREFIX, _prompt(questions, message.text)], schema)
    found = [each for slot in slots if (each := _found(message, slot, answer.get(slot.path), known))]
    # Words that it gives to two fields are an answer to neither.
    return [each for each in found if sum(not set(each.words).isdisjoint(other.words) for other in found) == 1]


async def choose_flow(endpoint: Endpoint, message: Message, flows: list[Flow]) -> Flow | None:
    about = "; ".join(f"{flow.id}: {flow.spec.description or flow.spec.title}" for flow in flows[:_MAX_OPTIONS])
    prompt = _prompt({"service": f"Which service is asked for? ({about})"}, message.text)
    ids = [flow.id for flow in flows[:_MAX_OPTIONS]]
    match await endpoint.complete([*_PREFIX, prompt], _object({"service": _choice(ids)})):
        case {"service": {"words": str(quote), "option": str(id)}} if id in ids:
            words = _quoted(message, quote)
            return flows[ids.index(id)] if words and not words[0].is_denied else None
    return None


def _open_slots(message: Message, scene: Scene, reading: Reading) -> list[Slot]:
    """No model sees the answer to a private question."""
    if reading.is_act or any(each.private for each in scene.standing.inputs):
        return []
    slots = _corrected(message, scene, reading) if scene.is_reviewing else scene.asked
    settled = {each.slot for readings in (reading.found, *reading.doubts) for each in readings}
    return [slot for slot in slots if slot not in settled and slot.kind != "object" and not slot.options[_MAX_OPTIONS:]]


def _corrected(message: Message, scene: Scene, reading: Reading) -> list[Slot]:
    """The texts that a summary or a widget shows. Its own answer is consent, and never the model's to give."""
    shown = scene.standing.shown.reads if message.has("no", "change") and not reading else ()
    return [slot for slot in scene.slots if slot.path in shown and slot.kind == "text"]


def _labels(slot: Slot) -> dict[str, Json]:
    if slot.truths:
        return {"yes": slot.truths[True], "no": slot.truths[False]}
    # OpenAI's strict mode refuses a quotation mark or a line break in an enum.
    return {" ".join(option.label.replace('"', "\N{DOUBLE PRIME}").split()): option.value for option in slot.options}


def _question(slot: Slot) -> str:
    """Without its placeholders, which would give away earlier answers."""
    question = slot.rules.question.source if slot.rules.question else f"{slot.field.name}?"
    asked = PLACEHOLDER.sub("…", slot.wording.language.say(question))
    return f"{asked} ({', '.join(_labels(slot))})" if _labels(slot) else asked


def _object(properties: dict[str, Json]) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _choice(labels: list[str]) -> Json:
    chosen = _object({"words": {"type": "string"}, "option": {"type": "string", "enum": labels}})
    return {"anyOf": [chosen, {"type": "null"}]}


def _found(message: Message, slot: Slot, answer: Json, known: frozenset[str]) -> Found | None:
    labels = _labels(slot)
    match answer:
        case {"words": str(quote), "option": str(label)} if label in labels and (words := _located(message, quote)):
            return Found(slot, [labels[label]] if slot.is_list else labels[label], words, "model")
        case str(quote) if not labels and (words := _trimmed(_located(message, quote), known)):
            value = slot.read(message.quote(words))
            if not isinstance(value, Unreadable) and not points_elsewhere(message, words[0], slot):
                return Found(slot, value, words, "model")
    return None


def _trimmed(words: list[Word], known: frozenset[str]) -> list[Word]:
    """Without the question's own words at its ends: asked for a colour, "red colour" is red."""
    new = [index for index, word in enumerate(words) if word.is_capital or not (word.roles or word.stem in known)]
    return words[new[0] : new[-1] + 1] if new else []


def _quoted(message: Message, quote: str) -> list[Word]:
    """The words of the message that a quote is, without the small words at its ends."""
    wanted, keys = message.lexicon.keys(quote[: len(message.text)]), tuple(word.key for word in message.words)
    start = next((index for index in range(len(keys)) if keys[index : index + len(wanted)] == wanted), len(keys))
    named = [word.index for word in message.words[start : start + len(wanted)] if not word.roles or word.is_capital]
    return message.words[named[0] : named[-1] + 1] if named else []


def _located(message: Message, quote: str) -> list[Word]:
    """The same, if the user stated them and nothing else has read them."""
    words = _quoted(message, quote)
    if not words or any(word.is_used for word in words) or message.lead(words[0]).roles == {"shift"}:
        return []
    mark_denied(message, [mention := Mention(words, {})])
    return words if mention.is_stated and all(word.is_stated for word in words) else []
