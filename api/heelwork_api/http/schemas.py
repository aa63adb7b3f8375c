"""The shapes of calls and replies, for the OpenAPI document. No request passes through them."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, RootModel

from heelwork.errors import CODES

ErrorCode = str
if not TYPE_CHECKING:
    ErrorCode = Literal[tuple(CODES)]


def _plain(schema: dict[str, Any]) -> None:
    # A default here only marks a key that may be absent. Generators would take it for one that is always there.
    for each in schema.get("properties", {}).values():
        each.pop("default", None)
        each.pop("title", None)


class Shape(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, json_schema_extra=_plain)


class Call(Shape):
    """The tool's arguments, exactly as the model produced them."""

    action: Literal["start", "continue", "reset"]
    """`start` makes a new session, `continue` answers, and `reset` corrects."""
    sessionId: str = ""
    """From the last reply. `continue` and `reset` need it."""
    stateUpdates: dict[str, Any] = {}
    """Values for any of the flow's fields, nested or by dot-path. `null` and empty text mean "not stated"."""
    forget: list[str] = []
    """Paths to ask again, or list items to remove."""
    skip: list[str] = []
    """Optional questions that the user declines."""
    exit: str = ""
    """`cancel`, or another of the flow's exits, if the user asks to leave."""
    pauseId: str = ""
    """From the reply that this call answers. An answer to a widget that has changed since is refused as `stale`."""
    intent: str = ""
    """What the user wants, in a sentence."""
    context: str = ""
    """What else the conversation has shown."""


class Rejection(Shape):
    """A value that was not taken. The others of the same call were."""

    field: str
    """Its path."""
    code: Literal["invalid", "unknown_field", "not_applicable", "read_only", "not_shown", "stale", "locked"]
    message: str
    """What would be accepted."""


class FieldSchema(Shape):
    """What a field accepts now."""

    type: Literal["enum", "string", "number", "boolean", "object", "array"]
    values: list[Any] = []
    """The allowed values. For an `array`, those of its items."""
    description: str = ""
    """A hint for the model."""


class Question(Shape):
    """A field to ask the user for."""

    question: str
    """In the user's language."""
    field: str
    """The path under which the answer goes in `stateUpdates`."""
    fieldSchema: FieldSchema
    suggestions: list[str] = []
    """A label for each of the schema's `values`, in their order."""
    context: str = ""
    """Why the last answer was not taken, or why nothing can be chosen."""
    optional: bool = False
    """The user may decline: name the field in `skip`."""


class _Reply(Shape):
    sessionId: str
    """Send it with every further call."""
    nextStep: str
    """What the next call holds, for the model."""
    rejected: list[Rejection] = []
    """Absent when every value was taken."""
    cleared: list[str] = []
    """The paths that lost their value in this call. Absent when none did."""
    notice: str = ""
    """For the user: why the flow has come here, such as after a failure. Say it first."""


class _Pause(_Reply):
    pauseId: str
    """It changes whenever what is asked or shown does."""


class QuestionReply(_Pause, Question):
    """One question is open."""

    status: Literal["interrupt"]


class QuestionsReply(_Pause):
    """Several questions are open. They may be answered together, or a few at a time."""

    status: Literal["interrupt"]
    questions: list[Question]


class WidgetReply(_Pause):
    """Something is to be shown: a summary to confirm, or a card."""

    status: Literal["widget"]
    tool: str
    """The name of the widget that draws it."""
    data: dict[str, Any]
    """What it shows, as raw values."""
    text: str
    """The same in the user's language, for callers that draw nothing."""
    interactive: bool
    """It has a `field` to answer. Otherwise a bare `continue` goes on."""
    field: str = ""
    """The path under which the answer goes in `stateUpdates`."""
    fieldSchema: FieldSchema = FieldSchema(type="boolean")
    suggestions: list[str] = []
    """A label for each of the schema's `values`, in their order."""


class WaitingReply(_Pause):
    """A person must decide, or another system must post an event. Nothing that the caller sends can answer it."""

    status: Literal["waiting"]
    step: str
    """The id of the step that waits."""
    role: str
    """The role that decides, or `service` for an event."""
    reference: str = ""
    """If a person decides: the short name by which they know the case."""
    text: str
    """For the user."""


class CompleteReply(_Reply):
    """The flow has ended."""

    status: Literal["complete"]
    outcome: str
    """The name of its `end` step, or `refused`."""
    result: dict[str, Any]
    """The values that this step hands back."""
    text: str = ""
    """For the user."""


class ErrorReply(_Reply):
    """The call failed as a whole."""

    status: Literal["error"]
    code: ErrorCode
    error: str
    """What went wrong, and what to do about it."""
    sessionId: str = ""
    """Present if the call was about a session."""


class Reply(RootModel[QuestionReply | QuestionsReply | WidgetReply | WaitingReply | CompleteReply | ErrorReply]):
    """Where a session stands after a call. `status` tells the kinds apart."""


class Session(Shape):
    """A session as it stands."""

    sessionId: str
    flow: str
    state: dict[str, Any]
    """The answers, defaults and results in force, nested. Private fields are left out."""
    reply: Reply


class Erasure(Shape):
    """The session is gone."""

    sessionId: str
    erased: Literal[True]


class UserMessage(Shape):
    """What a user wrote."""

    text: str
    flow: str = ""
    """The only flow that the message may reach."""
    conversationId: str = ""
    """From an earlier answer, for a caller without a subject."""
    sessionId: str = ""
    """The session that it is for, if not the newest open one."""


class Understood(Shape):
    field: str
    label: str
    text: str
    """The value, in the session's language."""
    words: str
    """Those of the message that said it."""
    by: Literal["rules", "model"]


class Answer(Shape):
    text: str
    """What to show the user."""
    conversationId: str = ""
    sessionId: str = ""
    reply: Reply | None = None
    understood: list[Understood] = []
    remarks: list[str] = []
    """The lines of `text` that say what was not understood."""


class ListedSession(Shape):
    sessionId: str
    flow: str
    status: Literal["interrupt", "widget", "waiting", "complete", "error"]


class SubjectSessions(Shape):
    sessions: list[ListedSession]
    """The newest first."""


class SubjectErasure(Shape):
    """All that was kept about the subject is gone."""

    erased: Literal[True]
    sessionIds: list[str]


class Event(Shape):
    """What another system reports to a `wait` step."""

    event: str
    """The name that the step waits for."""
    data: dict[str, Any] = {}
    """Values for the fields that the step `sets`."""


class Receipt(Shape):
    """The event is stored. Sending it again changes nothing."""

    sessionId: str
    event: str
    received: Literal[True]


class Health(Shape):
    """All is well."""

    status: Literal["ok"]
