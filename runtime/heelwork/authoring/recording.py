"""Plays turns that a tool has made up, and notes all that a dialogue could expect of them."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

from heelwork.authoring.branches import Branch, taken
from heelwork.authoring.conversation import Conversation, Unplayable
from heelwork.authoring.transcript import Exchange, as_dialogue, questions, stubs_of
from heelwork.engine.walk import Walk
from heelwork.flow.compiled import Flow
from heelwork.flow.syntax import parsed, path_of
from heelwork.payloads import Json, Reply


class Script(NamedTuple):
    host: dict[str, Json]
    stubs: dict[str, Json]
    turns: list[dict[str, Json]]
    real: frozenset[str] = frozenset()
    """The pure functions that really run, in place of their stubs."""

    @classmethod
    def of(cls, exchanges: Sequence[Exchange], host: dict[str, Json]) -> "Script":
        return cls(host, stubs_of(exchanges), [each.sent for each in exchanges])


class Recording:
    def __init__(self, script: Script, talk: Conversation) -> None:
        self.script, self._talk = script, talk
        self.exchanges: list[Exchange] = []
        self.stops: list[Walk] = []
        """Where each turn left the session."""

    def add(self, turn: dict[str, Json]) -> bool:
        """False if it cannot be played, and then neither can any further turn."""
        talk = self._talk
        talk.wait(turn.get("later", 0))
        try:
            exchange = talk.play(turn)
        except Unplayable:
            return False
        case = talk.inbox_item if exchange.reply["status"] == "waiting" else None
        self.stops += talk.walks[-1:]
        words = tuple(_worked_out(self.stops[-1], exchange.reply)) if self.stops else ()
        self.exchanges.append(exchange._replace(state=talk.state, case=case and case["data"], worked_out=words))
        return bool(talk.walks)

    @property
    def taken(self) -> set[Branch]:
        return {branch for walked in self._talk.walks for branch in taken(walked)}

    def as_dialogue(self, name: str, preamble: int = 0) -> str:
        """The first `preamble` turns only lead to the point, so they expect no values."""
        return as_dialogue(name, self.exchanges, self.script.host, real=self.script.real, values_from=preamble)


def _worked_out(walked: Walk, reply: Reply) -> Iterator[str]:
    for question in questions(reply):
        field = walked.flow.fields.get(question["field"])
        if field and field.origin == "list":
            yield from filter(None, [question.get("context")])
        elif field and any(rules.choices and not path_of(parsed(rules.choices.source)) for rules in field.choosing):
            yield from question.get("suggestions", [])[:1]


@contextmanager
def recording(flow: Flow, script: Script) -> Iterator[Recording]:
    """After the script's turns, or as many as could be played."""
    stubs = {name: stub for name, stub in script.stubs.items() if name not in script.real}
    with closing(Conversation(flow, stubs, host=script.host)) as talk:
        recorded = Recording(script, talk)
        all(map(recorded.add, script.turns))
        yield recorded


def record(flow: Flow, script: Script) -> Recording:
    with recording(flow, script) as recorded:
        return recorded
