"""The session record. It stores facts, never a position: where a session stands follows from walking the flow.

Records are never changed in place, so one can be cached, shared and retried from. An `array_like` one is stored by
position, to stay small: a new field goes last.
"""

from typing import Any

import msgspec

from heelwork.payloads import token

FORMAT = 1


class Fact(msgspec.Struct, frozen=True, omit_defaults=True):
    pass


class Run(Fact, frozen=True):
    """A step's run, or an event. It counts only while `inputs` is the digest of what the step would get now."""

    inputs: str
    result: dict[str, Any] | None = None
    serial: int = 0
    """Tells a side effect's runs apart, so that an event answers only one."""
    edge: str = ""
    """The `on` edge that its failure takes."""
    at: int = 0
    """When it finished, if it can expire."""
    key: str = ""
    """The idempotency key, until it has finished. For an event, the digest of its data."""
    doubt: bool = False
    """An attempt may have had its effect without our hearing of it."""
    seal: dict[str, Any] | None = None
    """For a `once` step that was sent: every value read on the way to it."""


class Consent(Fact, frozen=True, array_like=True):
    """The answer to a widget, or a person's decision. It counts only while `shown` is the digest of what is shown."""

    shown: str
    values: dict[str, Any] = {}


class Pending(Fact, frozen=True):
    """Changes that the flow's steps have yet to accept. Taking one out again restores all that it displaced."""

    answers: dict[str, Any] = {}
    forgotten: tuple[str, ...] = ()
    consents: dict[str, Consent | None] = {}
    journal: dict[str, Run] = {}


NOTHING = Pending()


class Displaced(Fact, frozen=True):
    answers: dict[str, Any]
    consents: dict[str, Consent]


class Pause(Fact, frozen=True):
    """What the caller was last shown."""

    id: str
    step: str
    shown: str = ""
    since: int = 0
    role: str = ""
    notice: str = ""
    """What the edges said that led here."""
    unsent: bool = False
    """An event or a decision raised it, and no reply has brought it to the caller yet."""


class Ending(Fact, frozen=True, array_like=True):
    """Enough to stay completed, whatever becomes of the flow."""

    step: str
    outcome: str
    result: dict[str, Any]
    values: dict[str, Any]
    """Where the state differs from what the session has `recorded`."""
    closed: bool = False
    """A person refused: nothing reopens it."""
    notice: str = ""


class Rejection(Fact, frozen=True):
    field: str
    code: str
    message: str


class LastCall(Fact, frozen=True):
    digest: str
    rejected: tuple[Rejection, ...] = ()
    cleared: tuple[str, ...] = ()


class Session(Fact, frozen=True):
    format: int
    id: str
    flow: str
    version: str
    today: str
    owner: str = ""
    intent: str = ""
    context: str = ""

    answers: dict[str, Any] = {}
    """By path. The host's values and each list's length are here too; None is a skipped question."""
    hosted: tuple[str, ...] = ()
    """The paths that the host has fixed, with a value or without."""
    journal: dict[str, Run] = {}
    events: dict[str, Run] = {}
    consents: dict[str, Consent] = {}
    triggers: dict[str, Any] = {}
    """The last value of each path that a `resets_with` names."""
    former: dict[str, tuple[Displaced, ...]] = {}
    """For a corrected answer that a later step could refuse: what would then come back, the oldest first."""
    tally: dict[str, int] = {}
    """Refused answers by path, and edges taken by id. No correction lowers it."""
    pending: Pending = NOTHING

    pause: Pause | None = None
    ending: Ending | None = None
    last: LastCall | None = None
    serial: int = 0
    """Makes each pause's id and each run's key new."""
    removals: int = 0
    """How often a list has lost items. A pause's id carries it, since an index from before may mean another item."""
    lease: float = 0
    """Until when a worker may be running a side effect. It only grows, so it also tells whose claim this is."""

    aliases: dict[str, str] = {}
    """For each name in a rename, the name that this session's digests use."""
    replays: tuple[str, ...] = ()
    """Idempotency keys, hashed, whose calls have been applied."""
    refusals: tuple[LastCall, ...] = ()
    """What the last few of those calls were refused, should a crash have kept it from their callers."""
    heard: tuple[str, ...] = ()
    """The digests of the last events, so that a late copy of one cannot answer a later request."""
    attestations: tuple[str, ...] = ()
    """Stored with their decision, so that neither can exist alone, until they are filed."""

    @property
    def pause_id(self) -> str:
        return self.pause.id if self.pause else ""

    def next_pause_id(self) -> str:
        id = token([self.id, self.serial], 4)
        return f"{id}-{self.removals}" if self.removals else id

    def has_renumbered_since(self, pause_id: str) -> bool:
        return self.removals > 0 and pause_id != self.pause_id and not pause_id.endswith(f"-{self.removals}")

    def recorded(self) -> dict[str, Any]:
        """Every answer and result, in force or not."""
        values = dict(self.answers)
        for run in (*self.journal.values(), *self.events.values()):
            values |= run.result or {}
        for consent in self.consents.values():
            values |= consent.values
        return values

    def stated(self) -> dict[str, Any]:
        """The answers with the pending changes made."""
        if self.pending is NOTHING:
            return self.answers
        answers = dict(self.answers)
        for path in self.pending.forgotten:
            answers.pop(path, None)
        return answers | self.pending.answers


decode = msgspec.json.Decoder(Session).decode
