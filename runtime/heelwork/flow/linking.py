"""Finds the flows that `flow` steps run, and nests each one's fields under its step.

A flow is parsed anew for each use, so every use has specs, and then fields and steps, of its own.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from heelwork.flow.document import Map, read_map
from heelwork.flow.faults import Faults, FlowError, Place, unknown
from heelwork.flow.model import LOCALE, MEMORY
from heelwork.flow.parse import Parser
from heelwork.flow.paths import Namespace
from heelwork.flow.scope import RESERVED
from heelwork.flow.spec import EachSpec, FieldSpec, FlowSpec, GroupSpec, Linked, StepSpec, SubflowSpec
from heelwork.payloads import digest

MAX_USES = 50


class Linker:
    def __init__(self, top: FlowSpec, others: Sequence[Path]) -> None:
        """`others` are the folders that are loaded with this one. The folders beside it need not be among them."""
        self.faults = Faults()
        self.documents: list[Map] = []
        self.used: list[FlowSpec] = []
        self._top, self._others = top, others
        self._link_all(top, Namespace(), [top.flow])

    def _link_all(self, flow: FlowSpec, namespace: Namespace, chain: list[str]) -> set[str]:
        """Gives the names that the flows which it uses share with the session."""
        shared: set[str] = set()
        for step, lists in _uses(flow.steps):
            holder, name = _fields_of(flow, lists), step.id or step.flow
            if holder is None or not self._is_free(name, holder, step):
                continue
            inner = namespace.within(step.flow, ".".join([*lists[-1:], name]), name, step.was)
            if linked := self._link(step, inner, chain):
                step._linked = linked
                holder[name] = _group(step, linked)
                shared |= linked.hosted
        return shared

    def _is_free(self, name: str, holder: dict[str, FieldSpec | None], step: SubflowSpec) -> bool:
        if name in holder or name in RESERVED or not re.fullmatch(r"[^\W\d][\w-]*", name):
            problem = f"this flow's fields would be named '{name}.…', and '{name}' is taken or is no field's name"
            self.faults.add(step.at(), f"{problem}: give the step another `id`")
            return False
        return True

    def _link(self, step: SubflowSpec, namespace: Namespace, chain: list[str]) -> Linked | None:
        if step.flow in chain:
            self.faults.add(step.at("flow"), f"a cycle, {' runs '.join([*chain, step.flow])}: remove one of these")
            return None
        if len(self.used) >= MAX_USES:
            self.faults.add(step.at("flow"), f"a flow runs others at most {MAX_USES} times, theirs included")
            return None
        parser, file = Parser(self.faults), self.find(step.flow, step.at("flow"))
        if file is None or (flow := parser.flow(file)) is None:
            return None
        self.used.append(flow)
        self.documents += parser.documents
        shared = self._share(flow, step)
        namespace = namespace._replace(shared=frozenset([*shared, *RESERVED]))
        hosted = shared - {LOCALE} | self._link_all(flow, namespace, [*chain, step.flow])
        if step.remember:
            flow.fields[MEMORY] = FieldSpec.model_validate({"type": "object", "optional": True, "private": True})
            flow.fields[MEMORY]._node = step._node  # type: ignore[union-attr]
        return Linked(flow, namespace, frozenset(hosted), digest(parser.documents))

    def _share(self, flow: FlowSpec, step: SubflowSpec) -> set[str]:
        """A session has one language and one host, so these fields move to the outermost flow."""
        given, shared = {name.partition(".")[0] for name in step.inputs} - {LOCALE}, set()
        for name, field in list(flow.fields.items()):
            if field and name in given:
                field.origin = None
            elif field and (name == LOCALE or field.origin):
                shared.add(name)
                outer = self._top.fields.setdefault(name, flow.fields.pop(name))
                if name != LOCALE and not (outer and outer.origin):
                    problem = f"'{step.flow}' takes '{name}' from the host, and '{self._top.flow}' does not"
                    self.faults.add(step.at("flow"), f"{problem}: pass it in `with`, or rename one")
        return shared

    def find(self, wanted: str, place: Place, last_resort: Path | None = None) -> Path | None:
        """The file of the flow with this id, or else a fault."""
        own = self._top.at().file
        beside = own.parent.resolve().parent if own.parent.name in ("", "..") else own.parent.parent
        if _id_in(likely := beside / wanted / own.name) == wanted:
            return likely
        known = self._ids | {id: file for file in sorted(beside.glob(f"*/{own.name}")) if (id := _id_in(file))}
        if last_resort and last_resort.is_file():
            known.setdefault(wanted, last_resort)
        if wanted not in known:
            fix = "put its folder beside this flow's"
            self.faults.add(place, unknown("flow", wanted, known.keys() - {self._top.flow}, fix))
        return known.get(wanted)

    @cached_property
    def _ids(self) -> dict[str, Path]:
        files = (folder / self._top.at().file.name for folder in self._others)
        return {id: file for file in files if (id := _id_in(file))}


def _id_in(file: Path) -> str | None:
    """A file that cannot be read goes by its folder's name, so that its own faults are reported."""
    with suppress(FlowError):
        return str(read_map(file, Faults()).get("flow", file.parent.name)) if file.is_file() else None
    return file.parent.name


def _uses(steps: list[StepSpec], lists: tuple[str, ...] = ()) -> Iterator[tuple[SubflowSpec, tuple[str, ...]]]:
    """Each `flow` step, with the lists whose `each` it stands in."""
    for step in steps:
        if isinstance(step, SubflowSpec):
            yield step, lists
        elif isinstance(step, GroupSpec):
            yield from _uses(step.steps, (*lists, step.each) if isinstance(step, EachSpec) else lists)


def _fields_of(flow: FlowSpec, lists: tuple[str, ...]) -> dict[str, FieldSpec | None] | None:
    """Those of the innermost list's items, or else the flow's. None for an `each` that is at fault itself."""
    fields = flow.fields
    for name in lists[-1].split(".") if lists else ():
        if not ((field := fields.get(name)) and field.fields):
            return None
        fields = field.fields
    return fields


def _group(step: SubflowSpec, linked: Linked) -> FieldSpec:
    group = FieldSpec.model_validate({"was": step.was})
    group.fields, group._namespace, group._node = linked.flow.fields, linked.namespace, step._node
    return group
