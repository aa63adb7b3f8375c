"""A compiled flow: flat fields and a flat list of steps.

Nesting is gone by now. A nested field is a dot-path, a group is a step that is jumped over, and a list is unrolled
to the number of items that a session has (`Flow.sized`), so the engine never meets a tree or a loop.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from jsonschema_rs import Validator

from heelwork.flow.expressions import UNDECIDED, Evaluate, Expression, Values
from heelwork.flow.faults import Place
from heelwork.flow.language import Language
from heelwork.flow.spec import FieldSpec, FlowSpec, StepSpec
from heelwork.payloads import Json

LOCALE = "locale"
OUTCOMES = ("done", "changed", "not_needed", "held", "refused")

Origin = Literal["answer", "host", "result", "widget", "list"]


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


@dataclass(slots=True, eq=False)
class Field:
    path: str
    name: str
    """The path as the author wrote it: without an item's index."""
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
    owner: str | None
    """The list whose item it belongs to."""
    was: tuple[str, ...]
    needs: frozenset[str] = frozenset()
    """The paths that decide whether it applies, and what it accepts."""
    affects: "tuple[Field, ...]" = ()
    """Itself, then all that needs it, directly or not, in the order in which they settle."""
    choosing: tuple[Rules, ...] = ()
    """Those of its rules that have `choices`."""
    first_felt: int = 0
    """The index of the first step that a change to it could send another way."""
    askers: int = 0
    setters: "tuple[Step, ...]" = ()

    @property
    def writable(self) -> bool:
        return self.origin in ("answer", "widget", "list")

    @property
    def is_required(self) -> bool:
        return not self.spec.optional and self.rules.default is None

    @property
    def values(self) -> list[Json] | None:
        """Every value that any case allows (for a multi-select, in an item), if they are few."""
        variants = self.cases if any(case.when is None for case in self.cases) else (*self.cases, self.rules)
        enums = [rules.schema.get("items", rules.schema).get("enum") for rules in variants]
        if None in enums:
            return None
        values = [value for enum in enums for value in enum]
        return [value for index, value in enumerate(values) if value not in values[:index]]


@dataclass(slots=True, eq=False)
class Edge:
    id: str
    target: int
    back: bool
    paths: tuple[str, ...]
    """The answers that it forgets."""
    steps: tuple[str, ...]
    """The steps whose result or consent it forgets."""
    max: int | None
    text: Text | None
    place: Place


@dataclass(slots=True, eq=False, kw_only=True)
class Step:
    id: str
    spec: StepSpec
    index: int
    after: int
    """Where the walk goes on when the step is skipped."""
    when: Expression | None
    needs: tuple[str, ...]
    asks: tuple[Field, ...] = ()
    sets: tuple[Field, ...] = ()
    uses: Selection = field(default_factory=Selection)
    """The values that its run or its consent is bound to."""
    text: Text | None = None
    edges: dict[str, Edge] = field(default_factory=dict)

    @property
    def place(self) -> Place:
        return self.spec.at()

    @property
    def reads(self) -> frozenset[str]:
        """What it reads once its `when` holds."""
        return self.uses.reads


def name_of(step: Step | str) -> str:
    """A step's id, without the item that it runs for."""
    return (step if isinstance(step, str) else step.id).partition("@")[0]


@dataclass(slots=True, eq=False, kw_only=True)
class Group(Step):
    pass


@dataclass(slots=True, eq=False, kw_only=True)
class Ask(Step):
    pass


@dataclass(slots=True, eq=False, kw_only=True)
class Goto(Step):
    """Its one edge is named `goto`."""


@dataclass(slots=True, eq=False, kw_only=True)
class Receiving(Step):
    picks: dict[str, tuple[str, ...]]
    """Where in the answer each field of `sets` is."""


@dataclass(slots=True, eq=False, kw_only=True)
class Action(Receiving):
    inputs: Selection
    timeout: float
    retries: int
    pure: bool
    once: bool
    expires: float | None


@dataclass(slots=True, eq=False, kw_only=True)
class Call(Action):
    function: Callable[..., Json]


@dataclass(slots=True, eq=False, kw_only=True)
class Http(Action):
    method: str
    url: Text
    query: Selection
    headers: dict[str, str]
    is_form: bool
    restricted: frozenset[str]
    """The address's placeholders whose fields say what they may hold. Only these may hold a slash."""


@dataclass(slots=True, eq=False, kw_only=True)
class Wait(Receiving):
    event: str
    timeout: float


@dataclass(slots=True, eq=False, kw_only=True)
class Showing(Step):
    show: Selection


@dataclass(slots=True, eq=False, kw_only=True)
class Widget(Showing):
    tool: str
    until: Expression | None

    @property
    def reads(self) -> frozenset[str]:
        return self.uses.reads | self.until.reads if self.until else self.uses.reads


@dataclass(slots=True, eq=False, kw_only=True)
class Confirm(Widget):
    pass


@dataclass(slots=True, eq=False, kw_only=True)
class Person(Showing):
    """It sets its outcome, then its record if it has one."""

    role: str
    deadline: float | None


@dataclass(slots=True, eq=False, kw_only=True)
class End(Showing):
    outcome: str
    final: bool
    """It stands under no condition, so only a jump reaches the steps below it."""


@dataclass(eq=False, kw_only=True)
class Flow:
    id: str
    spec: FlowSpec
    folder: Path
    version: str
    zone: ZoneInfo
    languages: Mapping[str, Language]
    fields: dict[str, Field]
    """In the order of the file."""
    groups: dict[str, tuple[str, ...]]
    """The leaf paths under each nested field, list and item."""
    steps: list[Step]
    another: dict[str, str]
    """The list that each "another?" field adds to."""
    everything: Selection
    resize: Callable[[tuple[int, ...]], "Flow"]
    order: tuple[Field, ...] = ()
    """Each field after those that it needs."""
    read_early: frozenset[str] = frozenset()
    """Answers that a step reads before the walk knows whether every step that asks for them is skipped."""
    timeless: int = 0
    """The index of the first step whose way depends on the time, or on the facts of steps after it."""

    def __post_init__(self) -> None:
        every = self.fields.values()
        self.step = {step.id: step for step in self.steps}
        self.lists = tuple(each for each in every if each.origin == "list")
        self.checked = tuple(each for each in every if any(rules.checks for rules in (each.rules, *each.cases)))
        self.hosted = tuple(each for each in every if each.origin == "host")
        self.private = frozenset(each.path for each in every if each.private)
        self.triggers = frozenset(path for each in every for path in each.resets_with)
        self.can_skip = any((step.when and (step.asks or isinstance(step, Group))) or step.edges for step in self.steps)
        self.has_notices = any(edge.text for step in self.steps for edge in step.edges.values())

    def lacks(self, answers: Values) -> str | None:
        """A value that the host must give, and has not."""
        return next((each.path for each in self.hosted if each.is_required and each.path not in answers), None)

    def sized(self, answers: Values) -> "Flow":
        """This flow with as many items in each list as these answers have. As loaded, each list has one."""
        if not self.lists:
            return self
        return self.resize(tuple(max(answers.get(each.path) or 0, each.rules.default) for each in self.lists))

    def language(self, code: Json, otherwise: Language | None = None) -> Language:
        return (isinstance(code, str) and self.languages.get(code)) or otherwise or self.languages[self.spec.language]

    def meant(self, step: Action, name: str) -> list[Field]:
        """The fields that a step means by a name: one of its inputs as it got it, or else a path."""
        parts = [part for part in step.uses if f"{part.name.rpartition(':')[2]}.".startswith(f"{name}.")]
        paths = Selection(parts).reads or self.groups.get(name) or [name]
        return [each for path, each in self.fields.items() if path in paths]

    def behind(self, paths: Iterable[str]) -> set[str]:
        """These fields, and all that they need."""
        found: set[str] = set()
        todo = list(paths)
        while todo:
            if (path := todo.pop()) in self.fields and path not in found:
                found.add(path)
                todo += self.fields[path].needs
        return found
