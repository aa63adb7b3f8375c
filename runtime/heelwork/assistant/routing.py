"""Which flow a message asks for, by the words that it shares with each one's title, description and examples."""

from collections.abc import Iterable
from itertools import chain, product

from heelwork.assistant.languages import lexicon_for
from heelwork.assistant.lexicon import lexicons
from heelwork.assistant.message import Message
from heelwork.assistant.slots import Scene, subject_of, terms
from heelwork.flow.compiled import Flow

_EXAMPLE = 100
"""The score of a message that is one of a flow's examples, or asks for the person that its title offers."""


def first_message(text: str, usual: str, flows: list[Flow]) -> Message:
    """In the language that its small words tell, unless only another one's words name a flow."""
    message = Message(text, lexicon_for(text, usual))
    others = (Message(text, lexicon) for lexicon in lexicons().values() if lexicon is not message.lexicon)
    is_told = len(flows) == 1 or sum(bool(word.roles) for word in message.words) > 1
    return next((each for each in chain([message], () if is_told else others) if asked_for(each, flows)), message)


def asked_for(message: Message, flows: Iterable[Flow]) -> list[Flow]:
    """Those that fit best. None do, if the message shares no word with any."""
    scores = {flow: _score(message, flow) for flow in flows}
    best = max(scores.values(), default=(0, 0))
    return [flow for flow, score in scores.items() if score == best and best[0]]


def digression(message: Message, flows: Iterable[Flow], scene: Scene) -> Flow | None:
    """Another flow, if the message is mostly about it. An answer that only shares a word with one is not."""
    found = asked_for(message, flows)
    if len(found) != 1 or found[0].id == scene.standing.flow.id:
        return None
    is_example, shared = _score(message, found[0])[0] >= _EXAMPLE, _said(message) & _subject(message, found[0])
    own = scene.subject.union(*(slot.cues for slot in scene.asked))
    is_asking = any(clause.is_question or "request" in clause.roles for clause in message.clauses)
    is_mostly = 2 * len(shared) >= len(_said(message)) and bool(shared - own)
    if any(slot.is_prose for slot in scene.asked) and "?" not in message.text:
        return found[0] if is_example else None
    return found[0] if is_example or (is_mostly and (is_asking or len(shared) > 1)) else None


def _score(message: Message, flow: Flow) -> tuple[int, float]:
    """The words that it shares with all of the flow's texts, and then how much of its title it has."""
    lexicon = message.lexicon
    title = terms(flow.language(lexicon.code).say(flow.spec.title) or flow.id, lexicon)
    examples = (terms(each, lexicon).stems for each in flow.spec.examples)
    if tuple(word.stem for word in message.words) in examples or ("person" in title.roles and _wants_person(message)):
        return _EXAMPLE, 0
    of_title = len(_shared(message, title.topics)) / max(len(title.topics), 1)
    return len(_shared(message, _subject(message, flow))), of_title


def _wants_person(message: Message) -> bool:
    return any("person" in word.roles and word.is_stated for word in message.words) and not _said(message)


def _shared(message: Message, topics: frozenset[str]) -> set[str]:
    """Where words are joined, "hundförsäkring" is about a "hund", and an "adress" may be a "leveransadress"."""
    said = _said(message)
    pairs = product(said, topics) if message.lexicon.joins_words else ()
    parts = (
        topic
        for stem, topic in pairs
        if min(len(stem), len(topic)) > 3 and (stem.startswith(topic) or topic.endswith(stem))
    )
    return (said & topics).union(parts)


def _subject(message: Message, flow: Flow) -> frozenset[str]:
    return subject_of(flow, flow.language(message.lexicon.code), message.lexicon)


def _said(message: Message) -> set[str]:
    return {word.stem for word in message.words if word.is_topic and not word.is_denied}
