"""Which states are alike.

Thirty independent questions make a billion states, but no step depends on more than a few of them. A cone is a set of
fields that together decide something: whether a step is reached, whether a field applies, whether a value is set when
it is read. A state is worth exploring only if, at its place in the flow, it is new to some cone.
"""

from collections.abc import Hashable, Iterable
from functools import cache

from heelwork.authoring.explorer.domains import Domains
from heelwork.engine.walk import Walk
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import MEMORY, Field, Part, Step
from heelwork.payloads import canonical

Names = frozenset[str]


class Cones:
    def __init__(self, flow: Flow, domains: Domains) -> None:
        self._flow, self.domains = flow, domains
        self.cut: set[Names] = set()
        """Those that had more states or moves than are tried."""
        self._ahead = cache(_read_ahead)
        self._guards: list[set[str]] = []
        for step in flow.steps:
            self._guards.append(self._guard(step.index))
        # A jump back can lead to any step a second time, with other answers.
        self._looping = set().union(*(self._guards[step.index] for step in flow.steps if _leads_back(step)))
        self._needs = {path: field.needs | _checked_with(field) for path, field in flow.fields.items()}
        for step in flow.steps:
            for field in step.asks + step.sets:
                self._needs[field.path] |= self._guards[step.index]
            for part in _passed(step):
                self._needs[part.name] |= part.expression.reads
        self.routing = self._closed(self._guard(len(flow.steps)))
        """What decides whether the flow ends."""
        goals = {self.of_step(step, reads) for step in flow.steps for reads in _read_together(step)}
        goals |= {self.of_field(field) for field in flow.fields.values()}
        self.all = [self.routing, *(cone for cone in _widest(goals) if cone != self.routing)]
        self._members = [sorted(cone) for cone in self.all]

    def of_step(self, step: Step, reads: Iterable[str] = ()) -> Names:
        return self._closed({*self._guards[step.index], *reads})

    def of_field(self, field: Field) -> Names:
        return self._closed({field.path})

    def place(self, walked: Walk) -> Hashable:
        """Where a walk stands, with all that makes coming there again different."""
        step, steps, horizon = walked.step, walked.flow.step, _horizon(walked)
        assert step
        counted = [
            (key, count)
            for each in walked.flow.steps[horizon:]
            for key in _limited(each)
            if (count := walked.session.tally.get(key))
        ]
        sent = [id for id in walked.sent if steps[id].index >= horizon]
        asked, exit = tuple(field.path for field in walked.open_fields(step)), walked.session.exit
        return step.id, asked, tuple(counted), tuple(sent), exit and exit.name

    def views(self, walked: Walk) -> list[Hashable]:
        """The state as each cone sees it. A value that nothing will read again is no part of it."""
        flow, values, answers = walked.flow, walked.state.values, walked.state.answers
        decides, is_shown = self._ahead(flow, _horizon(walked))
        pending = [field for path, field in flow.fields.items() if values[path] is UNDECIDED]
        decides = decides.union(*(field.needs | _checked_with(field) for field in pending))
        seen: dict[str, tuple[Hashable, ...]] = {}
        for path, field in flow.fields.items():
            value = values[path]
            if value is UNDECIDED:
                token: Hashable = (path, "held", canonical(answers[path])) if path in answers else None
            elif path in decides and self.domains.is_decisive(field.name):
                token = path, canonical(value)
            else:
                token = (path, value is None) if path in decides or path in is_shown else None
            if token:
                seen[field.name] = (*seen.get(field.name, ()), token)
        return [tuple(map(seen.get, members)) for members in self._members]

    def _guard(self, index: int) -> set[str]:
        """The paths that decide whether a walk gets as far as this step, and takes it."""
        paths: set[str] = set()
        for step in self._flow.steps[: index + 1]:
            if step.after > index:
                paths.update(step.when.reads if step.when else (), _lists(step))
            elif _may_divert(step, index):
                paths |= self._guards[step.index] | _stoppers(step)
        return paths

    def _closed(self, paths: set[str]) -> Names:
        found: set[str] = set()
        todo = [*paths, *self._looping]
        while todo:
            if (path := todo.pop()) in self._needs and path not in found:
                found.add(path)
                todo += self._needs[path]
        return frozenset(self._flow.fields[path].name for path in found)


def _may_divert(step: Step, index: int) -> bool:
    """Whether it can keep a walk from the later step at this index."""
    jumps_past = any(edge.back or edge.target > index for edge in step.edges.values())
    return jumps_past or step.ends or bool(_stoppers(step))


def _stoppers(step: Step) -> set[str]:
    """Other fields that decide whether this step can be answered at all."""
    paths = set(step.until.reads) if step.until else set()
    for field in step.asks + step.sets:
        paths.update(
            _checked_with(field), *(rules.choices.reads for rules in (field.rules, *field.cases) if rules.choices)
        )
    return paths - {field.path for field in step.asks + step.sets} - {"today"}


def _passed(step: Step) -> list[Part]:
    return [part for part in step.passes if not (step.is_implied or part.name.endswith(MEMORY))]


def _lists(step: Step) -> list[str]:
    return [field.path for field in step.asks if field.origin == "list"]


def _checked_with(field: Field) -> frozenset[str]:
    reads = (check.that.reads for rules in (field.rules, *field.cases) for check in rules.checks)
    return frozenset().union(*reads) - {field.path}


def _read_together(step: Step) -> list[frozenset[str]]:
    until = step.until.reads if step.until else frozenset()
    reads = [until, *(part.expression.reads for part in (*step.uses, *(step.text.slots if step.text else ())))]
    for field in step.asks + step.sets:
        questions = [rules.question for rules in (field.rules, *field.cases) if rules.question]
        reads += [slot.expression.reads | {field.path} for question in questions for slot in question.slots]
    return reads


def _read_ahead(flow: Flow, index: int) -> tuple[frozenset[str], frozenset[str]]:
    """From this step on: the paths whose values decide something, and those that are passed on or shown."""
    decides: set[str] = set()
    is_shown: set[str] = set()
    for step in flow.steps[index:]:
        decides.update(step.when.reads if step.when else (), _stoppers(step), _lists(step))
        decides.update(*(field.needs | _checked_with(field) for field in step.asks + step.sets))
        decides.update(*(part.expression.reads for part in step.uses if part.path is None), step.passes.reads)
        is_shown.update(*_read_together(step), (field.path for field in step.asks))
    return frozenset(decides), frozenset(is_shown)


def _widest(cones: set[Names]) -> list[Names]:
    """Those that no other cone contains, the largest first."""
    widest: list[Names] = []
    for cone in sorted(cones, key=lambda cone: (-len(cone), sorted(cone))):
        if not any(cone <= other for other in widest):
            widest.append(cone)
    return widest


def _horizon(walked: Walk) -> int:
    """The first step that a later walk may judge anew."""
    assert walked.step
    values = walked.state.values
    waiting = [
        step for step, move in walked.trail if move is None and step.when and step.when.evaluate(values) is UNDECIDED
    ]
    index = (waiting or [walked.step])[0].index
    for step in reversed(walked.flow.steps):
        if step.index >= index and step.edges:
            index = min(index, *(edge.target for edge in step.edges.values()))
    return index


def _leads_back(step: Step) -> bool:
    return any(edge.back for edge in step.edges.values())


def _limited(step: Step) -> list[str]:
    """What the session counts for this step, up to a limit."""
    if not step.edges:
        return []
    return [edge.id for edge in step.edges.values() if edge.max] + [
        each.path for each in step.asks if each.spec.attempts
    ]
