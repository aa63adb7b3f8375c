"""The parts of a compiled flow: its fields, what its expressions select, and what every step has."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

from jsonschema_rs import Validator

from heelwork.flow.choices import key_of
from heelwork.flow.expressions import UNDECIDED, Evaluate, Expression, Values
from heelwork.flow.faults import Place
from heelwork.flow.paths import Namespace
from heelwork.flow.spec import FieldSpec, StepSpec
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
    def source(self) -> str:
        return ", ".join(part.expression.source for part in self)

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
    status: ClassVar[str] = ""
    """A reply's status while the flow stops here for someone's answer. Empty if it never does."""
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
    needs: dict[str, Expression | None]
    """The ids of the person steps that must have agreed: always, or where a condition holds."""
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
    wording: str = ""
    """A digest of the text and question to which a consent is bound, in the flow's language."""
    once: bool = False
    expires: float | None = None

    @property
    def pauses(self) -> bool:
        return bool(self.status)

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
