"""Checks the flow that an end offers as `next`. It may be served apart from this one, so it need only be found."""

from collections.abc import Sequence
from pathlib import Path

from heelwork.flow import bundled
from heelwork.flow.faults import Faults, unknown
from heelwork.flow.linking import Linker
from heelwork.flow.parse import Parser
from heelwork.flow.paths import without_indexes
from heelwork.flow.spec import EndSpec, FieldSpec, FlowSpec, NextSpec
from heelwork.flow.steps import each_spec

Fields = dict[str, FieldSpec | None]


def check_offers(flow: FlowSpec, linker: Linker, others: Sequence[Path]) -> None:
    """Raises FlowError. A bundled flow is found too, so that a copy of one that offers it loads."""
    for offer in [step.next for step in each_spec(flow.steps) if isinstance(step, EndSpec) and step.next]:
        if file := linker.find(offer.flow, offer.at("flow"), bundled.FLOWS / offer.flow / "flow.yaml"):
            _check_answers(offer, file, others, linker.faults)
    linker.faults.check()


def _check_answers(offer: NextSpec, file: Path, others: Sequence[Path], faults: Faults) -> None:
    """`file` is the offered flow's. Its own faults are reported where it is loaded."""
    if (flow := Parser(Faults()).flow(file)) is None or Linker(flow, others).faults:
        return
    known = set(_paths(flow.fields))
    for named in map(without_indexes, offer.inputs):
        if named not in known:
            faults.add(offer.at("with"), f"in '{offer.flow}': {unknown('field', named, known)}")


def _paths(fields: Fields) -> list[str]:
    inner = [f"{name}.{path}" for name, field in fields.items() if field for path in _paths(field.fields or {})]
    return [*fields, *inner]
