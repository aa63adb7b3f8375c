"""What a turn must remember between its effects."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec.structs import replace

from heelwork.engine.call import Call
from heelwork.engine.commands import Command
from heelwork.engine.effects import Effect, Outcome
from heelwork.engine.session import Ending, PastTurn, Receipt, Refusal, Session
from heelwork.engine.walk import Walk
from heelwork.errors import CallError
from heelwork.flow.compiled import Flow
from heelwork.payloads import Json


class Ran(NamedTuple):
    """A run that a turn made, with what came of its last attempt."""

    effect: Effect
    outcome: Outcome
    result: dict[str, Json]
    """By path. Empty unless the run succeeded."""


@dataclass(slots=True)
class Turn:
    """Its parts are replaced, never changed in place, so a shallow copy can go another way."""

    flow: Flow
    session: Session
    now: float
    """When it began. Results expire by this time, so that a slow step cannot make it loop."""
    before: Walk
    walk: Walk
    command: Command
    walks: tuple[Walk, ...] = ()
    is_new_version: bool = False
    """The session was last stored under another version of its flow."""
    call: Call | None = None
    """None in a turn that the user did not make."""
    call_digest: str = ""
    is_repeat: bool = False
    """The call is the same as the session's last."""
    receipt: Receipt | None = None
    """If the call has been applied before: what it was told then."""
    trusts_arrival: bool = False
    """The call answers a widget without a pauseId, so the pause in force when it arrived decides."""
    reopened: Ending | None = None
    """The ending to go back to, should nothing be left of the call's change."""
    refused: tuple[Refusal, ...] = ()
    unfit: dict[Refusal, Json] = field(default_factory=dict)
    """The new answers that the other answers did not allow."""
    erased: dict[str, str] = field(default_factory=dict)
    """For each earlier answer that a rule erased, by key: the code of that rule."""
    jumps: dict[str, str] = field(default_factory=dict)
    """The edges that have forgotten something, with what each said."""
    runs: tuple[Ran, ...] = ()
    failure: CallError | None = None
    may_pass: bool = False
    """A later try may get past the failure."""
    noted: PastTurn | None = None
    """What the session's history says of this turn so far."""

    def update(self, **parts: Any) -> None:
        self.session = replace(self.session, **parts)

    def update_facts(self, **parts: Any) -> None:
        self.session = replace(self.session, facts=replace(self.session.facts, **parts))

    def fail(self, failure: CallError, *, may_pass: bool = False) -> None:
        """A pause that waits for someone else stays, with its place in the inbox and its time limit."""
        self.failure, self.may_pass = failure, may_pass
        if self.session.pause and not self.session.pause.since:
            self.update(pause=None)
