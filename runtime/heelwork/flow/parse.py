"""From YAML to specs. A faulty key is reported and left out, so that the rest can still be checked."""

from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from heelwork.flow.document import Map, Seq, place_of, read_map
from heelwork.flow.faults import Faults, FlowError, Place, unknown
from heelwork.flow.spec import (
    STEPS,
    CaseSpec,
    CheckSpec,
    EdgeSpec,
    FieldSpec,
    FlowSpec,
    GroupSpec,
    IncludeSpec,
    PartSpec,
    Spec,
    StepSpec,
)
from heelwork.paths import Json, nearest

S = TypeVar("S", bound=Spec)
MAX_INCLUDES = 50


def validate(kind: type[S], node: Json, place: Place, faults: Faults, **parsed: Json) -> S | None:
    """The spec of one mapping. `parsed` replaces keys whose values the caller has dealt with."""
    if not isinstance(node, Map):
        faults.add(place, "expected keys with values here, such as `key: value`")
        return None
    keys = {field.alias or name for name, field in kind.model_fields.items()}
    data = {key: value for key, value in (node | parsed).items() if key in node and value is not None}
    reported: set[str] = set()
    while True:
        try:
            spec = kind.model_validate(data)
        except ValidationError as error:
            problems = {str(problem["loc"][0]): problem for problem in reversed(error.errors())}
        else:
            spec._node = node
            return spec
        for key, problem in problems.items():
            if key not in reported:
                faults.add(place_of(node, *problem["loc"]), _explain(key, problem, sorted(keys)))
                reported.add(key)
        if not problems.keys() & data.keys():
            return None
        data = {key: value for key, value in data.items() if key not in problems}


def _explain(key: str, problem: ErrorDetails, keys: list[str]) -> str:
    if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
        return unknown("key", key, keys)
    if problem["type"] == "missing":
        return f"'{problem['loc'][-1]}' is missing: add it"
    return f"{key}: {problem['msg'].removeprefix('Value error, ').replace('Input should', 'should')}"


class Parser:
    """Reads a flow's file and those that it includes."""

    def __init__(self, faults: Faults) -> None:
        self.faults = faults
        self.documents: list[Map] = []
        self._included: dict[str, FieldSpec | None] = {}
        self._open: list[Path] = []

    def flow(self, file: Path) -> FlowSpec | None:
        spec = self._part(FlowSpec, file)
        if spec:
            for name, field in self._included.items():
                if field and (own := spec.fields.setdefault(name, field)) and own is not field:
                    self.faults.add(own.at(), f"'{name}' is also declared at {field.at()}: keep one")
        return spec

    def _part(self, kind: type[S], file: Path) -> S | None:
        node = read_map(file)
        self.documents.append(node)
        self._open.append(file.resolve())
        fields, steps = self._fields(node), self._steps(node)
        self._open.pop()
        return validate(kind, node, node.place, self.faults, fields=fields, steps=steps)

    def _fields(self, parent: Map) -> Json:
        node = parent.get("fields")
        if not isinstance(node, Map):
            return node
        return {name: self._field(FieldSpec, node[name], node.places[name]) for name in node}

    def _field(self, kind: type[S], node: Json, place: Place) -> S | None:
        if not isinstance(node, Map):
            # A field with nothing after its name is plain text; a faulty one stands in as that.
            if node is not None:
                self.faults.add(place, "expected keys here, such as {type: number} or {question: ...}")
            node = Map()
            node.places = {}
        node.place = place
        checks = [self._check(*check) for check in _items(node, "check")]
        cases = [self._field(CaseSpec, *case) for case in _items(node, "cases")]
        parsed = {"fields": self._fields(node), "check": list(filter(None, checks)), "cases": list(filter(None, cases))}
        return validate(kind, node, place, self.faults, **parsed)

    def _check(self, node: Json, place: Place) -> CheckSpec | None:
        return validate(CheckSpec, node, place, self.faults)

    def _steps(self, parent: Map) -> list[StepSpec]:
        return [step for node, place in _items(parent, "steps") if (step := self._step(node, place))]

    def _step(self, node: Json, place: Place) -> StepSpec | None:
        verbs = [verb for verb in STEPS if isinstance(node, Map) and verb in node]
        if len(verbs) > 1 and verbs != ["each", "steps"]:
            self.faults.add(place, f"a step does one thing: make {' and '.join(verbs)} steps of their own")
            return None
        if not verbs:
            keys = list(node) if isinstance(node, Map) else [str(node)]
            word = next((key for key in keys if key != "sets" and nearest(key, STEPS, cutoff=65)), None)
            fix = f"this step needs one of: {', '.join(STEPS)}"
            self.faults.add(place, unknown("step", word, STEPS) if word and word not in STEPS else fix)
            return None
        step = validate(STEPS[verbs[0]], node, place, self.faults, steps=self._steps(node), on=self._edges(node))
        return self._include(step) if isinstance(step, IncludeSpec) else step

    def _edges(self, step: Map) -> Json:
        node = step.get("on")
        if not isinstance(node, Map):
            return node
        edges = {
            name: validate(EdgeSpec, edge, node.places[name], self.faults) if isinstance(edge, Map) else edge
            for name, edge in node.items()
        }
        return {name: edge for name, edge in edges.items() if edge}

    def _include(self, step: IncludeSpec) -> GroupSpec | None:
        file = step.at().file.parent / step.include
        if not file.is_file():
            self.faults.add(step.at("include"), f"there is no file {file}")
            return None
        if file.resolve() in self._open or len(self.documents) > MAX_INCLUDES:
            self.faults.add(
                step.at("include"), f"includes form a cycle, or number over {MAX_INCLUDES}: remove this one"
            )
            return None
        try:
            part = self._part(PartSpec, file)
        except FlowError as error:
            self.faults += error.faults
            return None
        if part is None:
            return None
        for name, field in part.fields.items():
            first = self._included.setdefault(name, field)
            if first and field and first.at().file.resolve() != field.at().file.resolve():
                self.faults.add(field.at(), f"'{name}' is also declared at {first.at()}: keep one")
        group = GroupSpec(id=step.id, when=step.when, needs=step.needs, steps=part.steps)
        group._node = step._node
        return group


def _items(parent: Map, key: str) -> list[tuple[Json, Place]]:
    node = parent.get(key)
    if isinstance(node, Seq):
        return list(zip(node, node.places.values(), strict=True))
    return [] if node is None else [(node, parent.places[key])]
