"""A compiled flow: flat fields and a flat list of steps.

Nesting is gone by now. A nested field is a dot-path, a group is a step that is jumped over, and a list is unrolled
to the number of items that a session has (`Flow.sized`), so the engine never meets a tree or a loop.
"""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from heelwork.flow.expressions import Values
from heelwork.flow.faults import Place
from heelwork.flow.language import Language
from heelwork.flow.model import Field, Selection, Step
from heelwork.flow.paths import Namespace
from heelwork.flow.spec import FlowSpec
from heelwork.flow.step_kinds import Action, Group, Http, Person, Wait, Widget
from heelwork.payloads import Json


class Exit(NamedTuple):
    name: str
    target: int
    label: str
    place: Place
    namespace: Namespace
    caller: Step | None
    """If it is a sub-flow's: the step that runs that flow."""

    def applies_at(self, step: Step | None) -> bool:
        return self.caller is None or (step is not None and self.caller.index < step.index < self.caller.after)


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
    """The flow's own by name, then its sub-flows' by STEP>NAME."""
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
    def checked_inputs(self) -> tuple[Field, ...]:
        """Those of them that come from the host or a step."""
        return tuple(each for each in self.checked if not each.writable)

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
    def people(self) -> tuple[Person, ...]:
        return tuple(step for step in self.steps if isinstance(step, Person))

    @cached_property
    def roles(self) -> frozenset[str]:
        return frozenset(step.role for step in self.people)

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

    def source_of(self, field: Field) -> Field:
        """The field that it is a copy of, through the sub-flows that have passed it on."""
        for step in reversed(self.passings):
            field = next(
                (self.fields[part.path] for part in step.passes if part.path and part.name == field.path), field
            )
        return field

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
