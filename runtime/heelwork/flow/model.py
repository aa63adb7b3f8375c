"""A compiled flow: flat fields and a flat list of steps.

Nesting is gone by now. A nested field is a dot-path, a group is a step that is jumped over, and a list is unrolled
to the number of items that a session has (`Flow.sized`), so the engine never meets a tree or a loop.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple
from zoneinfo import ZoneInfo

from jsonschema_rs import Validator

from heelwork.flow.choices import key_of
from heelwork.flow.expressions import UNDECIDED, Evaluate, Expression, Values
from heelwork.flow.faults import Place
from heelwork.flow.language import Language
from heelwork.flow.paths import Namespace
from heelwork.flow.spec import FieldSpec, FlowSpec, StepSpec
from heelwork.payloads import Json

LOCALE = "locale"
CANCEL = "cancel"
DUPLICATE = "duplicate"
MEMORY = "_remembered"
"""The field that a sub-flow with `remember` gets, for what is remembered of it."""
AGREED = ("done", "changed", "not_needed")
OUTCOMES = (*AGREED, "held", "refused")

DETACHED = "$detached"
"""Among an item's answers if the user has replaced it, so that it takes nothing from its row."""

Origin = Literal["answer", "host", "result", "widget", "list", "value"]


class Item(NamedTuple):
    """The scope of a step that runs for one item of a list."""

    list_path: str
    place: int
    outer: "Item | None" = None
    """The item that its list lies in."""

    @property
    def path(self) -> str:
        return f"{self.list_path}.{self.place}"

    @property
    def chain(self) -> "tuple[Item, ...]":
        """It, and the items that it lies in, the innermost first."""
        return (self, *self.outer.chain) if self.outer else (self,)

    def concrete(self, name: str) -> str:
        """The path that an author's name means here: `pets.name` is this item's."""
        name = self.outer.concrete(name) if self.outer else name
        return self.path + name.removeprefix(self.list_path) if name.startswith(f"{self.list_path}.") else name


class Part(NamedTuple):
    name: str
    expression: Expression
    path: str | None
    """The field that it is, unless it is computed."""


class Selection(tuple[Part, ...]):
    """What `with`, `show`, `result` or a text's placeholders name, down to the leaves."""

    @cached_property
    def reads(self) -> frozenset[str]:
        return frozenset().union(*(part.expression.reads for part in self))

    @cached_property
    def _readers(self) -> list[tuple[str, Evaluate]]:
        return [(part.name, part.expression.evaluate) for part in self]

    def pick(self, values: Values) -> dict[str, Json]:
        picked = {}
        for name, evaluate in self._readers:
            if (value := evaluate(values)) is not None and value is not UNDECIDED:
                picked[name] = value
        return picked


class Text(NamedTuple):
    source: str
    slots: Selection
    place: Place
    flow: str = ""
    """The sub-flow whose catalogues translate it."""


class Check(NamedTuple):
    that: Expression
    message: Text


@dataclass(slots=True, eq=False)
class Rules:
    """A field's own rules, or those with one of its cases added."""

    when: Expression | None
    schema: dict[str, Json]
    validator: Validator
    question: Text | None
    hint: str | None
    default: Json
    default_from: Expression | None
    choices: Expression | None
    checks: tuple[Check, ...]
    place: Place

    def broken_by(self, values: Values) -> Check | None:
        for check in self.checks:
            if check.that.evaluate(values) is False:
                return check
        return None


@dataclass(slots=True, eq=False)
class Field:
    path: str
    name: str
    """The path as the author wrote it: without an item's index."""
    namespace: Namespace
    spec: FieldSpec
    when: Expression | None
    rules: Rules
    loose: Rules
    """What a held answer must meet already: its own rules, unless a case or a choice may yet change them."""
    cases: tuple[Rules, ...]
    resets_with: tuple[str, ...]
    currency: Expression | None
    parse: Callable[[Json], Json] | None
    keep: bool
    private: bool
    origin: Origin
    """A field of origin `list` holds the number of items; the items' fields are paths of their own."""
    item: Item | None
    owner: str | None
    """The list whose item it belongs to."""
    was: tuple[str, ...]
    templates: Mapping[str, Text]
    """Those of its labels that have placeholders."""
    value: Expression | None = None
    """What a field of origin `value` is worked out from."""
    rows: Expression | None = None
    """A list's `default_from`: the objects that give its items their first values."""
    has_rows: bool = False
    """It is a list with `default_from`, or one within such a list."""
    needs: frozenset[str] = frozenset()
    """The paths that decide whether it applies, and what it accepts."""
    affects: "tuple[Field, ...]" = ()
    """Itself, then all that needs it, directly or not, in the order in which they settle."""
    choosing: tuple[Rules, ...] = ()
    """Those of its rules that have `choices`."""
    first_reader: int = 0
    """The index of the first step that a change to it could send another way."""
    askers: int = 0
    units: frozenset[str] = frozenset()
    """For an amount that is an answer: the paths that give the currency in which it is read."""
    setters: "tuple[Step, ...]" = ()

    @property
    def writable(self) -> bool:
        return self.origin in ("answer", "widget", "list")

    @property
    def is_internal(self) -> bool:
        """Whether it holds a list's length, a sub-flow's memory or a named value, and so nothing that anyone gave."""
        return self.origin in ("list", "value") or self.path.endswith(MEMORY)

    @property
    def triggers(self) -> tuple[str, ...]:
        """The paths whose change can erase its answer."""
        return (*self.resets_with, *sorted(self.units))

    @property
    def own_name(self) -> str:
        """Its name in the flow that declares it."""
        return self.namespace.own_field(self.name)

    @property
    def is_required(self) -> bool:
        return not self.spec.optional and self.rules.default is None

    @property
    def has_open_reading(self) -> bool:
        """Whether other answers decide what a text means for it."""
        return bool(self.cases or self.choosing or self.templates or (self.currency and self.currency.reads))

    @property
    def variants(self) -> tuple[Rules, ...]:
        """The rules that may come to apply."""
        return self.cases if any(case.when is None for case in self.cases) else (*self.cases, self.rules)

    @property
    def values(self) -> list[Json] | None:
        """Every value that any case allows (for a multi-select, in an item), if they are few."""
        enums = [rules.schema.get("items", rules.schema).get("enum") for rules in self.variants]
        if None in enums:
            return None
        return list({key_of(value): value for enum in enums for value in enum}.values())


def lists_around(field: Field, fields: Mapping[str, Field]) -> Iterator[Field]:
    """The lists that a field lies in, the innermost first."""
    while field.owner:
        field = fields[field.owner]
        yield field


@dataclass(slots=True, eq=False)
class Edge:
    id: str
    name: str
    """The outcome that takes it: its key under `on`, or `goto`."""
    target: int
    back: bool
    paths: tuple[str, ...]
    """The answers that it forgets."""
    steps: tuple[str, ...]
    """The steps whose result or consent it forgets."""
    max: int | None
    text: Text | None
    place: Place


class Outcomes(NamedTuple):
    """The names that a kind of step takes under `on`."""

    pattern: str
    in_words: str


@dataclass(slots=True, eq=False, kw_only=True)
class Step:
    kind: ClassVar[str]
    """The walk has one rule for each kind."""
    pauses: ClassVar[bool] = False
    """Whether the flow can stop here for someone's answer."""
    ends: ClassVar[bool] = False
    outcomes: ClassVar[Outcomes] = Outcomes("", "no `on`")
    lapse: ClassVar[str] = ""
    """The outcome that it has when its patience is over."""

    id: str
    name: str
    """The id as the author wrote it: the same for every item of a list."""
    was: tuple[str, ...]
    item: Item | None
    namespace: Namespace
    spec: StepSpec
    index: int
    after: int
    """Where the walk goes on when the step is skipped."""
    when: Expression | None
    guard: Expression | None
    """What must hold for the step to be taken: its `when`, and for an `each` that of its list too."""
    needs: tuple[str, ...]
    asks: tuple[Field, ...] = ()
    sets: tuple[Field, ...] = ()
    uses: Selection = field(default_factory=Selection)
    """The values that its run or its consent is bound to."""
    passes: Selection = field(default_factory=Selection)
    """The values that it hands into or out of a sub-flow, each named by the path of the field that gets it."""
    is_implied: bool = False
    """No author wrote it, so no graph or report has it."""
    text: Text | None = None
    edges: dict[str, Edge] = field(default_factory=dict)
    until: Expression | None = None
    """What its answer must make true."""
    role: str = ""
    """Who decides it, if a person does."""
    once: bool = False
    expires: float | None = None

    @property
    def verb(self) -> str:
        """The key that declares it in a flow's file."""
        return self.kind

    @property
    def label(self) -> str:
        """What it is called in a graph."""
        return f"{self.verb} {getattr(self.spec, self.verb)}"

    @property
    def place(self) -> Place:
        return self.spec.at()

    @property
    def reads(self) -> frozenset[str]:
        """What it reads once its `when` holds."""
        return self.uses.reads

    @property
    def has_effect(self) -> bool:
        """Whether it changes something outside the session."""
        return False

    @property
    def patience(self) -> float | None:
        """For a step that waits for someone other than the user: the seconds that they have, or 0 for no limit."""
        return None

    @property
    def falls_through(self) -> bool:
        """Whether the step below it can follow when this one is taken."""
        return True

    @property
    def leaves_for_good(self) -> bool:
        """Whether no later walk can pass from it to the step below either, once it has been taken."""
        return False


@dataclass(slots=True, eq=False, kw_only=True)
class Group(Step):
    kind = "group"

    @property
    def verb(self) -> str:
        return "each" if self.asks else "steps"


@dataclass(slots=True, eq=False, kw_only=True)
class Subflow(Group):
    """The other flow's steps follow it, as a group's do. It sets those of their fields that are given."""

    kind = "passing"

    @property
    def verb(self) -> str:
        return "flow"


@dataclass(slots=True, eq=False, kw_only=True)
class Return(Step):
    """A sub-flow's end. It takes the edge for its outcome, or else the one without a name, which leads on below."""

    kind = "passing"

    outcome: str

    @property
    def verb(self) -> str:
        return "end"

    @property
    def label(self) -> str:
        return f"return {self.outcome}"

    @property
    def falls_through(self) -> bool:
        return self.is_implied  # That one has a guard, but no `when`.

    @property
    def leaves_for_good(self) -> bool:
        return True


@dataclass(slots=True, eq=False, kw_only=True)
class Ask(Step):
    kind = "ask"
    pauses = True
    outcomes = Outcomes("attempts|empty", "attempts or empty")

    @property
    def label(self) -> str:
        return "ask " + ", ".join(each.name + "?" * bool(each.when) for each in self.asks)


@dataclass(slots=True, eq=False, kw_only=True)
class Goto(Step):
    """Its one edge is named `goto`."""

    kind = "goto"

    @property
    def falls_through(self) -> bool:
        return all(edge.max for edge in self.edges.values())

    @property
    def leaves_for_good(self) -> bool:
        return not any(edge.back or edge.max for edge in self.edges.values())


@dataclass(slots=True, eq=False, kw_only=True)
class Receiving(Step):
    picks: dict[str, tuple[str, ...]]
    """Where in the answer each field of `sets` is."""


@dataclass(slots=True, eq=False, kw_only=True)
class Action(Receiving):
    kind = "action"

    inputs: Selection
    timeout: float
    retries: int
    recover: bool
    pure: bool
    unique: Selection = field(default_factory=Selection)
    fingerprint: str = ""
    """A digest of what it runs. For a pure step, also of that code and of what it sets."""

    @property
    def has_effect(self) -> bool:
        return not self.pure

    @property
    def label(self) -> str:
        return f"{self.verb} {self.name}" + (" (once)" if self.once else "")


@dataclass(slots=True, eq=False, kw_only=True)
class Remembering(Action):
    """Looks up what is remembered of a sub-flow, before it. Or keeps that, after it."""

    of: str
    """The sub-flow's id and version."""
    seconds: float

    @property
    def verb(self) -> str:
        return "remember"


@dataclass(slots=True, eq=False, kw_only=True)
class Function(Action):
    outcomes = Outcomes("failure|refused", "failure or refused")

    function: Callable[..., Json]

    @property
    def verb(self) -> str:
        return "call"


@dataclass(slots=True, eq=False, kw_only=True)
class Http(Action):
    outcomes = Outcomes("failure|refused|[45](xx|[0-9][0-9])", "failure, refused, a status such as 404, 4xx or 5xx")

    method: str
    url: Text
    query: Selection
    headers: dict[str, str]
    is_form: bool
    restricted: frozenset[str]
    """The address's placeholders whose fields say what they may hold. Only these may hold a slash."""

    @property
    def verb(self) -> str:
        return "http"


@dataclass(slots=True, eq=False, kw_only=True)
class Wait(Receiving):
    kind = "wait"
    pauses = True
    outcomes = Outcomes("timeout", "timeout")
    lapse = "timeout"

    event: str
    timeout: float

    @property
    def patience(self) -> float:
        return self.timeout

    @property
    def label(self) -> str:
        return f"wait for {self.event}"


@dataclass(slots=True, eq=False, kw_only=True)
class Showing(Step):
    show: Selection


@dataclass(slots=True, eq=False, kw_only=True)
class Widget(Showing):
    kind = "widget"
    pauses = True

    tool: str
    wording: str
    """A digest of its own text and question, in the flow's language. Empty if it has neither."""

    @property
    def reads(self) -> frozenset[str]:
        return self.uses.reads | self.until.reads if self.until else self.uses.reads


@dataclass(slots=True, eq=False, kw_only=True)
class Confirm(Widget):
    outcomes = Outcomes("declined", "declined")

    @property
    def verb(self) -> str:
        return "confirm"


@dataclass(slots=True, eq=False, kw_only=True)
class Person(Showing):
    """It sets its outcome, then its record if it has one."""

    kind = "person"
    pauses = True
    outcomes = Outcomes("refused|overdue", "refused or overdue")
    lapse = "overdue"

    deadline: float | None
    offers: dict[str, str]
    """The outcomes that the person may choose, each with its label if the author gave one."""
    covers: frozenset[str] = frozenset()
    """The paths that the steps which need it send, or work out what they send from."""

    @property
    def patience(self) -> float:
        return self.deadline or 0

    @property
    def label(self) -> str:
        return f"{self.role} decides {self.name}"


class Next(NamedTuple):
    """The flow that an end offers."""

    flow: str
    label: str
    inputs: Selection


@dataclass(slots=True, eq=False, kw_only=True)
class End(Showing):
    kind = "end"
    ends = True

    outcome: str
    success: bool | None = None
    next: Next | None = None
    final: bool
    """It stands under no condition, so only a jump reaches the steps below it."""

    @property
    def falls_through(self) -> bool:
        return False

    @property
    def leaves_for_good(self) -> bool:
        return self.final

    @property
    def label(self) -> str:
        return f"end {self.outcome}"


class Exit(NamedTuple):
    target: int
    label: str
    place: Place


@dataclass(eq=False, kw_only=True)
class Flow:
    id: str
    spec: FlowSpec
    folder: Path
    version: str
    code: str
    """A digest of the code and data beside its files."""
    zone: ZoneInfo
    languages: Mapping[str, Language]
    fields: dict[str, Field]
    """In the order of the file."""
    groups: dict[str, tuple[str, ...]]
    """The leaf paths under each nested field, list and item."""
    steps: list[Step]
    exits: dict[str, Exit]
    another: dict[str, str]
    """The list that each "another?" field adds to."""
    everything: Selection
    resize: Callable[[Values], "Flow"]
    order: tuple[Field, ...] = ()
    """Each field after those that it needs."""
    read_early: frozenset[str] = frozenset()
    """Answers that a step reads before the walk knows whether every step that asks for them is skipped."""
    resumable_until: int = 0
    """The index of the first step whose way depends on the time, or on the facts of steps after it."""
    reads_today: bool = False
    reads_now: bool = False

    def __post_init__(self) -> None:
        self.step = {step.id: step for step in self.steps}
        self._reach: dict[Field, frozenset[str]] = {}

    @cached_property
    def lists(self) -> tuple[Field, ...]:
        return tuple(each for each in self.fields.values() if each.origin == "list")

    @cached_property
    def checked(self) -> tuple[Field, ...]:
        """The fields whose value a check refuses. A list's check costs it none of its items."""
        single = (each for each in self.fields.values() if each.origin != "list")
        return tuple(each for each in single if any(rules.checks for rules in (each.rules, *each.cases)))

    @cached_property
    def hosted(self) -> tuple[Field, ...]:
        return tuple(each for each in self.fields.values() if each.origin == "host")

    @cached_property
    def private(self) -> frozenset[str]:
        return frozenset(each.path for each in self.fields.values() if each.private)

    @cached_property
    def triggers(self) -> frozenset[str]:
        return frozenset(path for each in self.fields.values() for path in each.triggers)

    @cached_property
    def actions(self) -> tuple[Action, ...]:
        """Those that an author wrote."""
        return tuple(step for step in self.steps if isinstance(step, Action) and not step.is_implied)

    @cached_property
    def passings(self) -> tuple[Step, ...]:
        return tuple(step for step in self.steps if step.passes)

    @cached_property
    def requests(self) -> tuple[Http, ...]:
        return tuple(step for step in self.steps if isinstance(step, Http))

    @cached_property
    def waits(self) -> tuple[Wait, ...]:
        return tuple(step for step in self.steps if isinstance(step, Wait))

    @cached_property
    def widgets(self) -> tuple[Widget, ...]:
        return tuple(step for step in self.steps if isinstance(step, Widget))

    @cached_property
    def roles(self) -> frozenset[str]:
        return frozenset(step.role for step in self.steps if step.role)

    @cached_property
    def consent_steps(self) -> tuple[Widget | Person, ...]:
        return tuple(step for step in self.steps if isinstance(step, Widget | Person))

    @cached_property
    def can_skip(self) -> bool:
        return any((step.guard and (step.asks or isinstance(step, Group))) or step.edges for step in self.steps)

    @cached_property
    def has_notices(self) -> bool:
        return any(edge.text for step in self.steps for edge in step.edges.values())

    def lacks(self, answers: Container[str]) -> str | None:
        """A value that the host must give, and has not."""
        return next((each.path for each in self.hosted if each.is_required and each.path not in answers), None)

    def sized(self, answers: Values) -> "Flow":
        """This flow with as many items in each list as these answers, by path, have. As loaded, each list has one."""
        return self.resize(answers) if self.lists else self

    def language(self, code: Json, otherwise: Language | None = None) -> Language:
        return (isinstance(code, str) and self.languages.get(code)) or otherwise or self.languages[self.spec.language]

    def meant(self, step: Action, name: str) -> list[Field]:
        """The fields that a step means by a name: one of its inputs as it got it, or else a path."""
        parts = [part for part in step.uses if f"{part.name.rpartition(':')[2]}.".startswith(f"{name}.")]
        named = step.namespace.qualified(name)
        named = step.item.concrete(named) if step.item else named
        paths = Selection(parts).reads or {named, *self.groups.get(named, ())}
        # What was passed on is corrected where it came from.
        for passing in reversed([each for each in self.passings if each.index < step.index]):
            sources = Selection(part for part in passing.passes if part.name in paths)
            paths = paths | sources.reads
        fields = [each for path, each in self.fields.items() if path in paths]
        return sorted(fields, key=lambda each: not each.writable) if self.passings else fields

    def reach(self, field: Field) -> frozenset[str]:
        """The field, and all that its value can affect, through rules and through steps."""
        if field not in self._reach:
            paths = {each.path for each in field.affects}
            for step in self.steps:
                paths.update(each.path for result in self.made_from(step, paths) for each in result.affects)
            self._reach[field] = frozenset(paths)
        return self._reach[field]

    def made_from(self, step: Step, paths: set[str]) -> list[Field]:
        """The fields that a step works out from any of these."""
        if isinstance(step, Action):
            return list(step.sets) if paths & step.uses.reads else []
        return [self.fields[part.name] for part in step.passes if paths & part.expression.reads]

    def with_sources(self, paths: Iterable[str]) -> set[str]:
        """These fields, and all that the named values among them are worked out from."""
        found = set(paths)
        for each in reversed(self.order):
            if each.value and each.path in found:
                found |= each.value.reads
        return found

    def behind(self, paths: Iterable[str]) -> set[str]:
        """These fields, and all that they need."""
        found: set[str] = set()
        todo = list(paths)
        while todo:
            if (path := todo.pop()) in self.fields and path not in found:
                found.add(path)
                todo += self.fields[path].needs
        return found
