"""The keys of flow.yaml. Their docstrings become the help in the JSON Schema for editors."""

import re
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PrivateAttr

from heelwork.flow.document import Map, place_of
from heelwork.flow.faults import Place
from heelwork.flow.paths import Namespace
from heelwork.payloads import Json

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def _seconds(value: Json) -> Json:
    if type(value) in (int, float):
        return value
    if match := re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([smhd]?)", str(value).lower()):
        return float(match[1]) * _SECONDS[match[2] or "s"]
    raise ValueError("write seconds, or a time such as 30s, 10m, 2h or 7d")


def _listed(value: Json) -> Json:
    return value if isinstance(value, list) else [value]


def _source(value: Json) -> Json:
    return str(value).lower() if isinstance(value, bool | int | float) else value


def _listed_path(value: Json) -> Json:
    return [value] if isinstance(value, str) else value


Seconds = Annotated[float, Field(gt=0, le=10 * 365 * 86400), BeforeValidator(_seconds, float | str)]
Names = Annotated[list[str], BeforeValidator(_listed, list[str] | str)]
Source = Annotated[str, BeforeValidator(_source, str | bool | float)]
Picks = Annotated[list[str] | dict[str, Source], BeforeValidator(_listed_path, list[str] | dict[str, Source] | str)]
Word = Annotated[str, Field(min_length=1)]
FlowId = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,63}$")]
Count = Annotated[int, Field(ge=1)]


class Spec(BaseModel):
    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, use_attribute_docstrings=True, defer_build=True
    )
    _node: Map = PrivateAttr()

    def at(self, *keys: str | int) -> Place:
        return place_of(self._node, *keys)


class CheckSpec(Spec):
    that: Source
    """A condition that the answer must meet."""
    message: str
    """What the person is told when it does not. Translated."""


class Keywords(Spec):
    """The JSON Schema keywords of a field."""

    type: Literal["string", "number", "integer", "boolean", "object", "array"] | None = None
    enum: Annotated[list[Json], Field(min_length=1)] | None = None
    const: Json = None
    format: str | None = None
    pattern: str | None = None
    minLength: int | None = None
    maxLength: int | None = None
    minimum: int | float | None = None
    maximum: int | float | None = None
    exclusiveMinimum: int | float | None = None
    exclusiveMaximum: int | float | None = None
    multipleOf: int | float | None = None
    items: dict[str, Json] | None = None
    prefixItems: list[Json] | None = None
    contains: Json = None
    minItems: int | None = None
    maxItems: int | None = None
    uniqueItems: bool | None = None
    properties: dict[str, Json] | None = None
    patternProperties: dict[str, Json] | None = None
    additionalProperties: Json = None
    propertyNames: Json = None
    minProperties: int | None = None
    maxProperties: int | None = None
    required: list[str] | None = None
    anyOf: list[Json] | None = None
    oneOf: list[Json] | None = None
    allOf: list[Json] | None = None
    not_: Json = Field(None, alias="not")
    title: str | None = None
    description: str | None = None
    examples: list[Json] | None = None

    def keywords(self) -> dict[str, Json]:
        return self.model_dump(include=set(Keywords.model_fields), exclude_none=True, by_alias=True)


class CaseSpec(Keywords):
    when: Source | None = None
    """Applies only while this holds."""
    question: str | None = None
    """For the person. Translated, with {path} placeholders."""
    hint: str | None = None
    """For the model."""
    default: Json = None
    """In force until answered; the field is not asked."""
    default_from: Source | None = None
    """A default from an expression, such as a step's result. While that is unset, the field is asked."""
    choices: Source | None = None
    """An expression that gives the allowed values, or {value, label} pairs."""
    check: Annotated[list[CheckSpec], BeforeValidator(_listed, list[CheckSpec] | CheckSpec)] = []
    """Rules across fields."""


class FieldSpec(CaseSpec):
    fields: "dict[str, FieldSpec | None] | None" = None
    """Nested fields. With `type: array`, the fields of each item of a list."""
    value: Source | None = None
    """An expression that gives it. Nobody can set it, and it is undecided while what it reads is."""
    cases: list[CaseSpec] = []
    """The first case whose `when` holds, or that has none, is added to the field."""
    enum_from: str | None = None
    """A function of actions.py, called when the flow loads, that gives the `enum`; in an array, that of its items."""
    label: str | None = None
    """The field's name in summaries, translated. An empty label keeps an id or a code out of their text."""
    labels: dict[str, str] = {}
    """The names of its values. Translated."""
    synonyms: dict[str, Names] = {}
    """Other words for its values, in any language, by which the assistant knows them."""
    currency: Source | None = None
    """Makes the field money in minor units: a code such as EUR, or an expression that gives one."""
    keep: bool = False
    """While `when` is false, hide the answer instead of erasing it."""
    resets_with: Names = []
    """Erased when one of these changes."""
    optional: bool = False
    """The question may be skipped, or the step may leave the result out."""
    attempts: Count | None = None
    """How many answers may be refused before the field locks and its `ask` takes `on: {attempts: ...}`."""
    private: bool = False
    """Never in a log, a message or the session's state."""
    origin: Literal["host"] | None = Field(None, alias="from")
    """Given by the host at start, never by the model."""
    parse: str | None = None
    """A function of actions.py that sees a value before it is stored, and returns what to store or raises Refuse."""
    was: Names = []
    """Earlier paths of this field, to carry sessions over a rename."""
    _namespace: Namespace | None = PrivateAttr(None)  # If its `fields` are a sub-flow's.


class EdgeSpec(Spec):
    goto: str
    """The id of a step."""
    forget: Names = []
    """Answers, results or steps to withdraw. An edge that leads back needs one."""
    max: Count | None = None
    """How often a session may take an edge that forgets."""
    text: str | None = None
    """Tells the person why, as the next pause's `notice`. Translated, with {path} placeholders."""


class StepSpec(Spec):
    id: str | None = None
    when: Source | None = None
    """The step is skipped unless this holds."""
    was: Names = []
    """Earlier ids of this step, to carry sessions over a rename."""
    needs: Picks = []
    """Person steps that must have agreed before this step, or each mapped to the condition under which it must."""


class BranchingSpec(StepSpec):
    on: dict[str, str | EdgeSpec] = {}
    """Where to go when the step does not succeed."""


class AskSpec(BranchingSpec):
    ask: Annotated[Names, Field(min_length=1)]
    """Ask those that apply and are not filled."""


class ActionSpec(BranchingSpec):
    inputs: Picks = Field([], alias="with")
    """Paths, or names mapped to expressions."""
    sets: Picks = []
    """The fields that it fills, or fields mapped to paths in its answer."""
    timeout: Seconds = 10
    retries: Annotated[int, Field(ge=0, le=10)] | None = None
    """Further attempts after a passing failure: 2 for http and 0 for call, unless set."""
    recover: bool = True
    """False: after a failure, only a caller or an operator sends it again."""
    pure: bool = False
    """It has no side effect."""
    once: bool = False
    """It cannot be undone: sending it locks everything on the way to it."""
    unique: Names = []
    """With `once`: of all the flow's sessions, only one sends it for these values, within a year."""
    expires: Seconds | None = None
    """Run again when the result is this old."""


class CallSpec(ActionSpec):
    call: str
    """A function of actions.py."""


class HttpSpec(ActionSpec):
    http: str
    """METHOD URL. ${NAME} reads the environment, and {path} puts a value in the URL's path."""
    query: Picks = []
    headers: dict[str, str] = {}
    """${NAME} reads the environment."""


class ShowingSpec(StepSpec):
    show: Picks = []
    """Paths, or names mapped to expressions."""
    text: str | None = None
    """Said above what is shown. Translated, with {path} placeholders."""


class ConfirmSpec(ShowingSpec, BranchingSpec):
    confirm: Word
    """The boolean field that answers this summary."""


class WidgetSpec(ShowingSpec):
    widget: Word
    """The name of the tool that draws it."""
    field: str | None = None
    """The field that answers it. Without one it is only displayed."""
    until: Source | None = None
    """An answer that leaves this false is used up, and the widget is shown again."""


class PersonSpec(ShowingSpec, BranchingSpec):
    person: Word
    """The step's name, and the read-only field that holds its outcome."""
    role: Word
    record: str | None = None
    """A field for what the person hands in with the decision."""
    deadline: Seconds | None = None
    """After this time the case is overdue, and takes `on: {overdue: STEP}` if it has that."""
    outcomes: dict[Literal["done", "changed", "not_needed", "held", "refused"], Word] = {}
    """The outcomes that the person may choose, each with what its button says. Translated. By default, all five."""
    parse_remark: str | None = None
    """A function in actions.py that may tidy or refuse a remark. By default `no_personal_data`, if a field has it."""


class WaitSpec(BranchingSpec):
    wait: Word
    """The name of another system's event."""
    sets: Picks = []
    """The fields that it fills, or fields mapped to paths in the event's data."""
    timeout: Seconds
    text: str | None = None


class GotoSpec(StepSpec, EdgeSpec):
    pass


class GroupSpec(StepSpec):
    steps: list[Json]


class EachSpec(GroupSpec):
    each: str
    """A list. Inside these steps, `list.field` means the current item's."""
    another: str | None = None
    """A boolean field that asks whether there is one more item."""


class IncludeSpec(StepSpec):
    include: str
    """A file with `fields` and `steps`, relative to this one."""


class Linked(NamedTuple):
    """The flow that a `flow` step runs."""

    flow: "FlowSpec"
    namespace: Namespace
    hosted: frozenset[str]
    """The host's values that it reads."""
    version: str


class SubflowSpec(BranchingSpec):
    flow: FlowId
    """Another flow, to run here. Its fields are named after this step, as in `sign_in.email`."""
    inputs: Picks = Field([], alias="with")
    """Those of its fields that are given instead of asked: paths, or its names mapped to expressions."""
    sets: Picks = []
    """The fields that it fills, or fields mapped to paths in the `result` of its end."""
    remember: Seconds | None = None
    """For this long, the same subject's result for the same inputs is used again, from any flow."""
    _linked: Linked | None = PrivateAttr(None)


class NextSpec(Spec):
    flow: FlowId
    """The id of the flow to start."""
    label: Word
    """What its button says. Translated."""
    inputs: Picks = Field([], alias="with")
    """Its first answers: paths, or its paths mapped to expressions."""


class EndSpec(StepSpec):
    end: Word
    """The outcome's name."""
    result: Picks = []
    text: str | None = None
    success: bool | None = None
    """Whether a screen shows it as a success. By default, one with a `result` is."""
    next: NextSpec | None = None
    """Another flow that a screen offers from here."""


STEPS: dict[str, type[StepSpec]] = {
    "ask": AskSpec,
    "call": CallSpec,
    "http": HttpSpec,
    "confirm": ConfirmSpec,
    "widget": WidgetSpec,
    "person": PersonSpec,
    "wait": WaitSpec,
    "goto": GotoSpec,
    "each": EachSpec,
    "include": IncludeSpec,
    "flow": SubflowSpec,
    "end": EndSpec,
    "steps": GroupSpec,
}


class ExitSpec(Spec):
    goto: str
    """The id of a step."""
    label: str | None = None
    """What its button says, and what a model is told of it. Translated."""


class PartSpec(Spec):
    fields: dict[str, FieldSpec | None] = {}
    steps: list[Json] = []


class FlowSpec(PartSpec):
    flow: FlowId
    """The flow's id, and its tool's name."""
    title: str = ""
    description: str = ""
    """What the flow is for. A model chooses the tool by this."""
    examples: list[str] = []
    """What users say when they want this flow, in any language. The assistant chooses it by these too."""
    language: str = "en"
    """The language that this file is written in."""
    timezone: str = "UTC"
    """Decides what `today` is."""
    ttl: Seconds = 86400
    """A session expires this long after its last call."""
    keep_intent: bool = True
    """False keeps `intent`, `context` and unknown keys out of the session and its replies."""
    exits: dict[str, str | ExitSpec] = {}
    """Where a call's `exit: NAME` leads, from any pause. `cancel` replaces the one that every flow has."""
    capabilities: list[str] = []
    """What the flow can do, for its manifest."""
    persona: str | None = None
