"""The flow that a pack is becoming."""

import json
import keyword
from dataclasses import dataclass, field

from heelwork.flow.document import MAX_BYTES
from heelwork.flow.faults import FlowError, Place, fault
from heelwork.flow.model import LOCALE
from heelwork.standards.kit.pack import Pack, Param
from heelwork.standards.kit.prose import identifier
from heelwork.standards.kit.schemas import Schema

_RESERVED = {*keyword.kwlist, LOCALE, "today", "true", "false", "null", "len", "years", "done"}


@dataclass
class Outline:
    pack: Pack
    fields: dict[str, Schema] = field(default_factory=dict)
    sections: dict[str, list[Schema]] = field(default_factory=dict)
    """The steps, under a heading for each verb."""
    notes: list[str] = field(default_factory=list)
    feeds: dict[str, str] = field(default_factory=dict)
    """By a slot's name, the field that would fill it now."""
    params: list[tuple[str, Param, str]] = field(default_factory=list)
    drafts: list[str] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    _names: set[str] = field(default_factory=_RESERVED.copy)
    _size: int = 0

    @property
    def steps(self) -> list[Schema]:
        return [step for steps in self.sections.values() for step in steps]

    def name(self, wanted: str) -> str:
        """One that no field or step has yet."""
        base = name = identifier(wanted)
        number = 1
        while name in self._names:
            name = f"{base}_{(number := number + 1)}"
        self._names.add(name)
        return name

    def declare(self, wanted: str, rules: Schema, **keys: object) -> str:
        name = self.name(wanted)
        self.fields[name] = self._counted(_present(keys) | rules)
        return name

    def add(self, **step: object) -> None:
        """To the last section."""
        next(reversed(self.sections.values())).append(self._counted(_present(step)))

    def too_large(self) -> FlowError:
        return fault(Place(self.pack.file), f"its flow would be larger than {MAX_BYTES // 1024} KiB: split the pack")

    def _counted(self, part: Schema) -> Schema:
        # A pack names a template or a skill in a few bytes, and the flow repeats it in full.
        self._size += len(json.dumps(part))
        if self._size > MAX_BYTES:
            raise self.too_large()
        return part


def _present(keys: Schema) -> Schema:
    return {key: value for key, value in keys.items() if value}
