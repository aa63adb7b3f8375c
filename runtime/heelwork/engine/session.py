"""The session record. It stores facts and a journal, never a position: that follows from walking the flow."""

from typing import Any

from heelwork.engine.facts import Facts, Stored
from heelwork.payloads import token

FORMAT = 2


class Body(Stored, frozen=True):
    """What a run sends. It is stored with the claim, so that one key has one body whatever changes meanwhile."""

    inputs: dict[str, Any]
    segments: dict[str, Any]
    query: dict[str, Any]
    locale: str
    today: str


class Attempted(Stored, frozen=True):
    """What came of a step. It counts only while `inputs` is the digest of what the step would get now."""

    inputs: str
    fingerprint: str = ""
    finished_at: int = 0
    """Only for a step whose result expires."""


class Run(Attempted, frozen=True):
    result: dict[str, Any] | None = None
    """None while the run is in doubt: it may have had its effect without our hearing of it."""
    serial: int = 0
    """Tells a side effect's runs apart. A pure step's have none."""
    key: str = ""
    """The idempotency key, while the run is in doubt."""
    body: Body | None = None
    locks: dict[str, Any] | None = None
    """For a `once` step: every value read on the way to it, by path."""

    @property
    def name(self) -> str:
        return f"{self.serial} {self.inputs}"


class Failure(Attempted, frozen=True):
    """A step's failure, or the end of its time limit, that takes an edge."""

    edge: str = ""


class Received(Stored, frozen=True):
    """An event that a `wait` has taken, or will."""

    name: str
    cause: str
    """The name of the run that it answers, if any."""
    result: dict[str, Any]
    digest: str
    covers: dict[str, str] = {}
    """Where it answers no run: the digest of each value on the way to the wait."""


class Checkpoint(Stored, frozen=True):
    """The facts before a change."""

    facts: Facts
    serial: int
    """A run with a later serial may have taken the changed value."""
    rows: dict[str, tuple[str, ...]] = {}
    """Those that the facts' items were filled from."""


class Change(Stored, frozen=True):
    """What calls have said since the flow last paused. It is in the facts already, but may still be refused."""

    before: Checkpoint
    answers: tuple[str, ...] = ()
    corrections: tuple[str, ...] = ()
    """Those of the answers that replace an earlier one."""
    consents: tuple[str, ...] = ()


class Dispute(Stored, frozen=True):
    """A refused wish for a field, kept until the user has heard why and has answered again."""

    message: str
    serial: int
    """A run with a later serial may have taken the refused value."""
    is_urgent: bool = False
    """The flow pauses on the field now, not just before a side effect that would take it."""
    is_told: bool = False


class TakenExit(Stored, frozen=True):
    """One of the flow's own exits. The walk begins at its step."""

    name: str
    serial: int
    """A run with a later serial was made after it."""
    locks: dict[str, Any]
    """The values that were known when it was taken, by path."""


class Pause(Stored, frozen=True):
    """What the caller was last shown."""

    id: str
    step: str
    shown: str = ""
    wording: str = ""
    since: int = 0
    role: str = ""
    notice: str = ""
    """What the edges said that led here."""
    is_unseen: bool = False
    """An event or a decision raised it, and no reply has brought it to the caller yet."""
    field: str = ""
    """A field that is asked again before the step is taken."""
    reason: str = ""
    """Why that field is asked."""
    is_overdue: bool = False
    """The time is up for the person or the event, and there was no edge to take."""


class Ending(Stored, frozen=True):
    """Enough to stay completed, whatever becomes of the flow."""

    step: str
    """Empty if the session was cancelled."""
    outcome: str
    result: dict[str, Any] = {}
    values: dict[str, Any] = {}
    """Where the values in force differ from the answers, by path."""
    is_closed: bool = False
    """A person refused, or the user cancelled: nothing reopens it."""
    notice: str = ""


class Refusal(Stored, frozen=True):
    """A value that was not taken."""

    field: str
    code: str
    message: str = ""


class Receipt(Stored, frozen=True):
    """What a call was told, for a retry of it."""

    refused: tuple[Refusal, ...] = ()
    cleared: tuple[str, ...] = ()


class Unfinished(Stored, frozen=True):
    """A step that keeps a session from its next pause."""

    step: str
    retry_at: float = 0
    """When a worker sends it again. Never, if it is stuck."""
    reason: str = ""
    """Why it failed. Empty while it is under way."""
    since: int = 0
    """When it first failed."""
    stuck_at: int = 0
    is_owed: bool = False
    """Someone relies on its being done, so a failure is not left to the caller."""


class Letter(Stored, frozen=True, array_like=True):
    """An event for the host, or an attestation to be filed."""

    type: str
    number: int
    at: float
    step: str
    text: str = ""
    """An ending's outcome, or the attestation."""


_SHORT_NAMES = {"at": "t", "step": "s", "taken": "v"}


class PastTurn(Stored, frozen=True, rename=_SHORT_NAMES):
    """A session has many, so the usual values are defaults, which are not stored."""

    at: int
    by: str = "caller"
    action: str = "continue"
    status: str = "interrupt"
    step: str = ""
    taken: dict[str, Any] = {}
    """By path. A private value is None."""
    refused: tuple[tuple[str, str], ...] = ()
    cleared: tuple[str, ...] = ()
    ran: tuple[tuple[str, str], ...] = ()


class Decided(Stored, frozen=True, array_like=True):
    """Who decided what. It is for the people who decide, not for the caller."""

    at: int
    step: str
    pause_id: str
    role: str
    person: str
    outcome: str
    remark: str


class Alarm(Stored, frozen=True, array_like=True):
    """A session's entry in the due index."""

    at: float
    name: str


class Session(Stored, frozen=True):
    format: int
    id: str
    flow: str
    version: str
    today: str
    """The day of its last turn."""
    owner: str = ""
    intent: str = ""
    context: str = ""
    subject: str | None = None
    """Which of the owner's users it belongs to."""
    started: float = 0
    """Only with a subject: it orders the subject's sessions."""
    hosted: tuple[str, ...] = ()
    """The paths that the host has fixed, with a value or without."""

    facts: Facts = Facts()
    change: Change | None = None
    checkpoints: dict[str, tuple[Checkpoint, ...]] = {}
    """For a corrected answer that a later step could refuse: what would then come back, the oldest first."""
    disputes: dict[str, Dispute] = {}
    exit: TakenExit | None = None

    # The journal, by step. No refusal rolls it back.
    runs: dict[str, Run] = {}
    """Each step's last run that took effect, or may have."""
    failures: dict[str, Failure] = {}
    events: dict[str, Received] = {}
    retry_at: dict[str, float] = {}
    """When a back end that asked for patience may be called again."""
    tally: dict[str, int] = {}
    """Refused answers by field, and edges taken. No correction lowers it."""
    lease: float = 0
    """Until when a worker may be running a side effect. It only grows, so it also tells whose claim this is."""

    pause: Pause | None = None
    ending: Ending | None = None
    serial: int = 0
    """Makes each pause's id and each run's key new."""
    renumberings: int = 0
    """How often a list's items have moved. A pause's id carries it, since an older index may mean another item."""
    shown_defaults: dict[str, Any] = {}
    rows: dict[str, tuple[str, ...]] = {}
    """For a list with `default_from`: a digest of each row that its items were filled from."""
    moment: str = ""
    """If its flow reads `now`: the date-time of its last turn."""
    days: dict[str, str] = {}
    """The earlier days, or moments, by which fields and steps were settled: see `days`."""
    new_effects: tuple[str, ...] = ()
    """Side effects that a new version has put where the session has been already, and that it has not run."""
    aliases: dict[str, str] = {}
    """For each name in a rename, the name that this session's digests use."""
    is_binary: bool = False
    """It began in format 1, whose digests are of arithmetic in binary floats. In decimal they would differ."""

    last_call: str = ""
    """The digest of the last call, if it had updates."""
    receipts: dict[str, Receipt] = {}
    untold: tuple[Refusal, ...] = ()
    """What was refused in turns that the user did not make, for their next reply."""
    call_keys: tuple[str, ...] = ()
    """The last idempotency keys, hashed, whose calls have been applied."""
    event_digests: tuple[str, ...] = ()
    """Of the last events, so that a late copy of one cannot answer a later request."""

    expires_at: float = 0
    unfinished: Unfinished | None = None
    history: tuple[PastTurn, ...] = ()
    decisions: tuple[Decided, ...] = ()
    outbox: tuple[Letter, ...] = ()
    letters: int = 0
    """How many the outbox has had."""
    deliver_at: float = 0
    """The outbox is left alone until then."""
    cohort: str = ""
    """The version under which it was counted as begun, until it is counted as ended."""
    alarm: Alarm | None = None
    """Set when it is stored."""

    @property
    def pause_id(self) -> str:
        return self.pause.id if self.pause else ""

    def next_pause_id(self) -> str:
        id = token([self.id, self.serial], 4)
        return f"{id}-{self.renumberings}" if self.renumberings else id

    def has_renumbered_since(self, pause_id: str) -> bool:
        return self.renumberings > 0 and pause_id != self.pause_id and not pause_id.endswith(f"-{self.renumberings}")
