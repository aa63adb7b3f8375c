"""The keys of a dialogue file. Their docstrings become the help in the JSON Schema for editors."""

from typing import Literal

from pydantic import Field

from heelwork.engine.call import ACTIONS
from heelwork.flow.spec import Names, Seconds, Spec
from heelwork.payloads import Json

VERBS = (*ACTIONS, "say", "decide", "event")
WITH_A_CALL = ("forget", "skip", "exit", "intent", "context")
Subset = dict[str, Json] | None
EventType = Literal["session.waiting", "session.overdue", "session.stuck", "session.abandoned", "session.completed"]


class Expectations(Spec):
    asks: Names | None = None
    """The open questions: exactly these, in any order."""
    offers: dict[str, list[Json]] | None = None
    """The values that a field allows now: exactly these, in any order."""
    shows: str | None = None
    """The widget's field or tool."""
    waits: str | None = None
    """The id of the `person` or `wait` step."""
    ends: str | None = None
    """The outcome."""
    error: str | None = None
    """The error's code. Without this, an error fails the dialogue."""
    ran: Names | None = None
    """The steps that ran in this turn: exactly these, in any order."""
    inputs: dict[str, dict[str, Json]] | None = None
    """By step id, a subset of what it was given."""
    cleared: Names | None = None
    """The paths that lost their value: exactly these, in any order."""
    rejected: dict[str, str] | None = None
    """The code of each value that was not taken: exactly these."""
    state: Subset = None
    """A subset of the values in force; null means unset."""
    data: Subset = None
    """A subset of the widget's data."""
    result: Subset = None
    """A subset of the result."""
    inbox: Subset = None
    """A subset of the item in the person's inbox."""
    events: list[EventType] | None = None
    """The events that the host hears in this turn: exactly these, in this order."""
    says: Names | None = None
    """Fragments of what the user reads."""
    never_says: Names | None = None
    """Fragments that are nowhere in the reply."""


class TurnSpec(Expectations):
    start: Subset = None
    """Starts a session, with these updates."""
    continue_: Subset = Field(None, alias="continue")
    """Answers, with these updates."""
    reset: Subset = None
    """Corrects, with these updates."""
    say: str | None = None
    """A message in the user's own words, which the assistant reads with no model."""
    forget: Names = []
    """Paths to ask again."""
    skip: Names = []
    """Optional questions that the user declines."""
    exit: str | None = None
    """Leaves the flow: `cancel`, or one of its `exits`."""
    intent: str | None = None
    context: str | None = None
    pause: Literal["current", "previous"] | None = None
    """Echoes the id of this pause. Without it, an exact repeat of the previous turn is a retry."""
    decide: str | None = None
    """A person's decision: done, changed, not_needed, held or refused."""
    record: Json = None
    """What the person hands in with it."""
    role: str | None = None
    """The person's role, if it is not the one that the step names."""
    event: str | None = None
    """Another system's event."""
    payload: Json = Field(None, alias="with")
    """The event's data."""
    later: Seconds | None = None
    """Time that passes first, in which whatever falls due is done. It can be a turn by itself."""
    stubs: dict[str, Json] = {}
    """Replaces these stubs from this turn on."""

    @property
    def verb(self) -> str:
        return next((verb for verb in VERBS if verb in self._node), "later")

    @property
    def sent(self) -> dict[str, Json]:
        """What the turn does, as it is written."""
        return {key: value for key, value in self._node.items() if key not in Expectations.model_fields}


class DialogueSpec(Spec):
    dialogue: str | None = None
    """Its name: the rule that it shows."""
    opening: str | None = None
    """In place of `dialogue`: the name of a beginning that dialogues share."""
    after: str | None = None
    """An opening or a dialogue of this flow, whose turns, stubs, host values and clock come first."""
    demonstrates: Names = []
    """The flow's capabilities that it shows."""
    now: str | None = None
    """The clock: a date, or a date and a time, in the flow's time zone."""
    host: dict[str, Json] = {}
    """The values of the fields that are `from: host`."""
    stubs: dict[str, Json] = {}
    """By step id: an answer, $real, {$fails: ...}, {$refuses: {field: message}}, {$returns: ...} or a list of them."""
    real: bool | None = None
    """Steps without a stub really run, whatever their side effects. Otherwise only pure `call` steps do."""
    turns: list[TurnSpec] = []

    @property
    def name(self) -> str:
        return self.dialogue or self.opening or ""
