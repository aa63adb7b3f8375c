"""From YAML to specs. A faulty key is reported and left out, so that the rest can still be checked."""

import os
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from heelwork.flow.document import Map, Seq, cut_texts, place_of, read_map
from heelwork.flow.faults import Faults, FlowError, Place, unknown
from heelwork.flow.key_faults import explain, unknown_key
from heelwork.flow.paths import nearest
from heelwork.flow.spec import (
    STEPS,
    CaseSpec,
    CheckSpec,
    EdgeSpec,
    ExitSpec,
    FieldSpec,
    FlowSpec,
    GroupSpec,
    IncludeSpec,
    PartSpec,
    Spec,
    StepSpec,
)
from heelwork.payloads import Json

S = TypeVar("S", bound=Spec)
MAX_INCLUDES = 50
# With these in place of a required key, one fault hides no others.
_STAND_INS = {"flow": "flow", "role": "role", "timeout": 1, "message": "message"}
_TYPE_WORDS = {
    word: words[0]
    for words in (
        ("integer", "int"),
        ("number", "float", "double", "decimal", "money"),
        ("boolean", "bool"),
        ("array", "list"),
        ("object", "dict", "map"),
        ("string", "str", "text", "date", "datetime", "time"),
    )
    for word in words
}


def validate(kind: type[S], node: Json, place: Place, faults: Faults, **parsed: Json) -> S | None:
    """The spec of one mapping. `parsed` replaces keys whose values the caller has dealt with."""
    if not isinstance(node, Map):
        faults.add(place, "expected keys with values here, such as `key: value`")
        return None
    keys = {field.alias or name for name, field in kind.model_fields.items()}
    _check_keys(node, keys, faults)
    data = {key: value for key, value in (node | parsed).items() if key in keys and key in node and value is not None}
    spec = _without_faulty_keys(kind, node, data, faults)
    if spec:
        spec._node = node
    return spec


def _check_keys(node: Map, keys: set[str], faults: Faults) -> None:
    for key in node.keys() - keys:
        cut_off = " (within { }, quote text that has a comma)" if " " in key and node[key] is None else ""
        faults.add(node.places[key], unknown_key(key, sorted(keys)) + cut_off)
    for place in cut_texts(node):
        faults.add(place, "YAML cuts this text at the #: quote the text, or put a space after a comment's #")
    if _is_blank(node, "when") and "when" in keys:
        faults.add(node.places["when"], "'when' has no condition: write one, or remove the key")


def _without_faulty_keys(kind: type[S], node: Map, data: dict[str, Json], faults: Faults) -> S | None:
    """Reports each faulty key once, and validates the rest. None if the spec cannot do without one."""
    of_flow = kind.__module__ == Spec.__module__
    stand_ins = _STAND_INS if of_flow else {}
    reported: set[str] = set()
    while True:
        try:
            return kind.model_validate(data)
        except ValidationError as error:
            problems = {str(problem["loc"][0]): problem for problem in reversed(error.errors())}
        for key in problems.keys() - reported:
            blank = f"'{key}' has no value: give it one"
            message = blank if _is_blank(node, key) else explain(problems[key], of_flow=of_flow)
            faults.add(place_of(node, *problems[key]["loc"]), message)
        reported |= problems.keys()
        absent = problems.keys() - data.keys()
        if not absent <= stand_ins.keys():
            return None
        meant = _meant_type(data["type"]) if "type" in problems.keys() & data.keys() else {}
        data = {key: data[key] for key in data if key not in problems} | {key: stand_ins[key] for key in absent} | meant


def _meant_type(word: Json) -> dict[str, str]:
    """A field without its type would be text, and each number that it meets a fault as well."""
    name = nearest(str(word).lower(), _TYPE_WORDS, cutoff=60)
    return {"type": _TYPE_WORDS[name]} if name else {}


def _is_blank(node: Map, key: str) -> bool:
    return key in node and node[key] is None


class Parser:
    """Reads a flow's file and those that it includes."""

    def __init__(self, faults: Faults) -> None:
        self.faults = faults
        self.documents: list[Map] = []
        self._included: dict[str, FieldSpec | None] = {}
        self._open: list[Path] = []

    def flow(self, file: Path) -> FlowSpec | None:
        try:
            spec = self._part(FlowSpec, file)
        except FlowError as error:
            self.faults += error.faults
            return None
        if spec:
            for name, field in self._included.items():
                if field and (own := spec.fields.setdefault(name, field)) and own is not field:
                    self.faults.add(own.at(), f"'{name}' is also declared at {field.at()}: keep one")
        return spec

    def _part(self, kind: type[S], file: Path) -> S | None:
        node = read_map(file, self.faults)
        self.documents.append(node)
        self._open.append(file.resolve())
        fields, steps = self._fields(node), self._steps(node)
        self._open.pop()
        exits = self._ways(node, "exits", ExitSpec)
        return validate(kind, node, node.place, self.faults, fields=fields, steps=steps, exits=exits)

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
        if not isinstance(node, Map):
            self.faults.add(place, "write a check as {that: CONDITION, message: TEXT}")
            return None
        return validate(CheckSpec, node, place, self.faults)

    def _steps(self, parent: Map) -> list[StepSpec]:
        steps = (self._step(node, place) or _stand_in(node) for node, place in _items(parent, "steps"))
        return list(filter(None, steps))

    def _step(self, node: Json, place: Place) -> StepSpec | None:
        verbs = [verb for verb in STEPS if isinstance(node, Map) and verb in node]
        if len(verbs) > 1 and verbs != ["each", "steps"]:
            self.faults.add(place, f"a step does one thing: give each of {', '.join(verbs)} its own `- `")
            return None
        if not isinstance(node, Map):
            self.faults.add(place, "write a step as `- ask: name`, with a colon and a space after its kind")
            return None
        if not verbs:
            word = next((key for key in node if key != "sets" and nearest(key, STEPS, cutoff=65)), None)
            fix = f"this step needs one of: {', '.join(STEPS)}"
            self.faults.add(place, unknown("step", word, STEPS) if word else fix)
            return None
        edges = self._ways(node, "on", EdgeSpec)
        step = validate(STEPS[verbs[0]], node, place, self.faults, steps=self._steps(node), on=edges)
        return self._include(step) if isinstance(step, IncludeSpec) else step

    def _ways(self, parent: Map, key: str, kind: type[S]) -> Json:
        """Names that each lead to a step: edges, or exits."""
        node = parent.get(key)
        if not isinstance(node, Map):
            return node
        for name in [name for name in node if not node[name]]:
            self.faults.add(node.places[name], f"'{name}' leads nowhere: give it a step's id")
        edges = {
            name: validate(kind, edge, node.places[name], self.faults) if isinstance(edge, Map) else edge
            for name, edge in node.items()
            if edge
        }
        return {name: edge for name, edge in edges.items() if edge}

    def _include(self, step: IncludeSpec) -> GroupSpec | None:
        file = step.at().file.parent / step.include
        if not os.path.isfile(file):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
            self.faults.add(step.at("include"), f"there is no file {file}: give its path from this file's folder")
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


def _stand_in(node: Json) -> GroupSpec | None:
    """Keeps a faulty step's id, so that the edges to it are not faults as well."""
    if not (isinstance(node, Map) and isinstance(node.get("id"), str)):
        return None
    group = GroupSpec(id=node["id"], steps=[])
    group._node = node
    return group


def _items(parent: Map, key: str) -> list[tuple[Json, Place]]:
    node = parent.get(key)
    if isinstance(node, Seq):
        return list(zip(node, node.places.values(), strict=True))
    return [] if node is None else [(node, parent.places[key])]
