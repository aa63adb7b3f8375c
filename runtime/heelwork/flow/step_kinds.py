"""The kinds of step. Each says what it is, so that few others need to ask for its type."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from heelwork.flow.model import Outcomes, Selection, Step, Text
from heelwork.payloads import Json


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
    status = "interrupt"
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
    status = "waiting"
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
    status = "widget"

    tool: str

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
    status = "waiting"
    outcomes = Outcomes("refused|overdue", "refused or overdue")
    lapse = "overdue"

    deadline: float | None
    offers: dict[str, str]
    """The outcomes that the person may choose, each with its label if the author gave one."""
    parse_remark: Callable[[str], Json] | None = None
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
