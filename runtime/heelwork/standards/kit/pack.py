"""Reads a pack, and refuses a broken one with the place and cause of each fault."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypeVar

from jsonschema_rs import Draft202012Validator
from jsonschema_rs import ValidationError as SchemaError
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from heelwork.flow.document import Map, Seq, place_of
from heelwork.flow.faults import Faults, FlowError, Place, fault, unknown
from heelwork.flow.paths import dig
from heelwork.payloads import Json
from heelwork.standards.json_file import read_json

MAX_BYTES = 2 * 1024 * 1024

Keys = tuple[str | int, ...]
Slug = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,100}$")]
"""The only text of a pack that may become a name in the flow."""
Claimant = Literal["agent", "human", "agent_or_human"]
Count = Annotated[int, Field(ge=1)]
_DIRECTIVES = ("$pin", "$key", "$verb", "$code")


class Part(BaseModel):
    model_config = ConfigDict(strict=True)


class Noun(Part):
    slug: Slug
    role: str = ""
    title: str = ""
    value: dict[str, Json]


class Slot(Part):
    name: Slug
    description: str = ""
    required: bool = True
    many: bool = False
    max: Count = 8


class Param(Part):
    rules: dict[str, Json] = Field(alias="schema")
    description: str = ""
    required: bool = True
    default: Json = None


class Output(Part):
    name: Slug
    template: str
    max: Count = 1


class Check(Part):
    id: Slug
    check: str = ""
    method: Literal["deterministic", "judgment"]


class Verb(Part):
    slug: Slug
    title: str
    claimant: Claimant
    review: str = ""
    pinned: list[str] = []
    slots: list[Slot] = []
    params: dict[Slug, Param] = {}
    produces: Annotated[list[Output], Field(min_length=1)]
    steps: list[str] = []
    acceptance: list[Check] = []
    bounds: dict[Slug, Json] = {}
    follows: list[str] = []


class Template(Part):
    rules: dict[str, Json] = Field(alias="schema")
    describes: str = ""
    example: Json = None
    advice: list[str] = Field([], alias="rules")


class Source(Part):
    pack_id: Slug
    title: str
    version: Slug
    summary: str = ""
    dependencies: list[str] = []
    boundaries: Json = None
    nouns: list[Noun]
    verbs: list[Verb]


class _Turn(Part):
    verb: str
    claimant: Claimant | None = None
    boundary: str = ""


class _Descriptor(Part):
    kit: str
    flow: Annotated[list[_Turn], Field(min_length=1, max_length=100)]
    rules: list[str] = []
    human_only: list[str] = []


class _Mapped(Part):
    verb: str = ""
    title: str = ""
    guidance: str = ""
    actor: str = ""
    boundary: str = ""


class Kit(Part):
    kit_format: Literal["agent-kit.v1"]
    summary: str = ""
    step_map: list[_Mapped] = []
    skills: list[str] = []
    tools: list[str] = []
    files: list[str] = []
    checklist: str = ""


class Task(NamedTuple):
    """A verb at its place in the pack's flow."""

    verb: Verb
    is_human: bool
    actor: str
    guidance: str


class Pack(NamedTuple):
    file: Path
    source: Source
    kit: Kit
    rules: list[str]
    tasks: list[Task]
    """Each after those that it follows, and otherwise in the order of the pack's flow."""
    nouns: dict[str, Noun]
    templates: dict[str, Template]


P = TypeVar("P", bound=Part)


def read_pack(file: Path) -> Pack:
    top = read_json(file, MAX_BYTES)
    if not isinstance(top, Map):
        raise fault(Place(file, 1), "a pack is one JSON object, with pack_id, nouns and verbs")
    return _Reader(top).pack(file)


class _Reader:
    def __init__(self, top: Map) -> None:
        self.top, self.faults = top, Faults()
        self.source = self.part(Source)
        self.noun_at, self.verb_at = self.index("nouns"), self.index("verbs")
        self.pins: dict[str, set[str]] = {slug: set() for slug in self.noun_at}
        for keys, holder in list(_directives(top, ())):
            self.resolve(keys, holder)
        try:
            TopologicalSorter(self.pins).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            self.add(("nouns", self.noun_at[cycle[0]]), f"a cycle, {' pins '.join(cycle)}: remove one of these pins")
        self.faults.check()
        self.source = self.part(Source)

    def pack(self, file: Path) -> Pack:
        descriptor = self.value(_Descriptor, "pack", ("nouns",))
        at: Keys = ("nouns", self.noun_at["pack"], "value")
        kit = self.value(Kit, descriptor.kit, (*at, "kit"))
        templates: dict[str, Template] = {}
        for index, verb in enumerate(self.source.verbs):
            self.check_verb(verb, ("verbs", index), templates)
        verbs = [self.verb(turn.verb, (*at, "flow", index, "verb")) for index, turn in enumerate(descriptor.flow)]
        self.faults.check()
        tasks = [self.task(slug, turn, kit) for slug, turn in zip(verbs, descriptor.flow, strict=True)]
        nouns = {noun.slug: noun for noun in self.source.nouns}
        rules = [*descriptor.rules, *(f"Only a person does this: {each}" for each in descriptor.human_only)]
        return Pack(file, self.source, kit, rules, self.ordered(tasks), nouns, templates)

    def ordered(self, tasks: list[Task]) -> list[Task]:
        done: list[Task] = []
        while tasks:
            lacking = {task.verb.slug for task in tasks} - {task.verb.slug for task in done}
            ready = next((index for index, task in enumerate(tasks) if lacking.isdisjoint(task.verb.follows)), None)
            if ready is None:
                at = ("verbs", self.verb_at[tasks[0].verb.slug], "follows")
                self.add(at, "these verbs follow each other in a cycle: remove one `follows`")
                raise FlowError(self.faults)
            done.append(tasks.pop(ready))
        return done

    def task(self, slug: str, turn: _Turn, kit: Kit) -> Task:
        """A pack says in several places who acts. If any of them says a person, a person does."""
        verb = self.source.verbs[self.verb_at[slug]]
        mapped = next((each for each in kit.step_map if each.verb == turn.verb), _Mapped())
        said = {verb.claimant, turn.claimant, turn.boundary, mapped.boundary, *(check.id for check in verb.acceptance)}
        return Task(verb, not said.isdisjoint({"human", "human_only", "person-submits"}), mapped.actor, mapped.guidance)

    def check_verb(self, verb: Verb, at: Keys, templates: dict[str, Template]) -> None:
        verb.pinned = [self.noun(name, (*at, "pinned", index)) for index, name in enumerate(verb.pinned)]
        verb.follows = [
            name if self.is_foreign(name, ".") else self.verb(name, (*at, "follows", index))
            for index, name in enumerate(verb.follows)
        ]
        for name, param in verb.params.items():
            self.check_schema(param.rules, (*at, "params", name), param.default)
        for index, output in enumerate(verb.produces):
            try:
                output.template = slug = output.template.removeprefix(f"{self.source.pack_id}:")
                if slug not in templates:
                    templates[slug] = self.value(Template, slug, (*at, "produces", index, "template"))
                    self.check_schema(templates[slug].rules, ("nouns", self.noun_at[slug], "value"))
            except FlowError as error:
                self.faults += error.faults
        if len({output.name for output in verb.produces}) < len(verb.produces):
            self.add((*at, "produces"), "two outputs have one name: rename one")
        seconds = verb.bounds.get("max_elapsed_seconds", 1)
        if type(seconds) not in (int, float) or not 0 < seconds <= 365 * 86400:
            self.add((*at, "bounds", "max_elapsed_seconds"), "give a number of seconds, above 0 and within a year")

    def check_schema(self, schema: Json, at: Keys, default: Json = None) -> None:
        try:
            validator = Draft202012Validator(_plain(schema), validate_formats=True, offline=True)
        except SchemaError as error:
            self.add((*at, "schema", *error.instance_path), f"not valid JSON Schema: {error.message}")
            return
        if default is not None and not validator.is_valid(_plain(default)):
            self.add((*at, "default"), "the default breaks the parameter's own schema")

    def resolve(self, keys: Keys, holder: Map) -> None:
        """Replaces a directive by the name that it stands for. A pinned noun is looked up when needed, never copied."""
        (kind, name), *others = holder.items()
        if others or kind not in _DIRECTIVES or not isinstance(name, str) or not keys:
            odd = next(key for key in holder if key.startswith("$"))
            self.add((*keys, odd), f"a directive is an object with one key, of {', '.join(_DIRECTIVES)}, and a name")
            return
        if kind == "$verb" and not self.is_foreign(name, "."):
            self.verb(name, keys)
        elif kind == "$code" and name not in (self.source.pack_id, *self.source.dependencies):
            self.add(keys, f"the code of {name!r} is neither this pack's nor a dependency's")
        elif kind in ("$pin", "$key"):
            name = self.noun(name, keys)
        if kind == "$pin" and keys[0] == "nouns":
            self.pins[self.source.nouns[int(keys[1])].slug].add(name)
        elif kind == "$key":
            name = f"{self.source.pack_id}.v{self.source.version}.{name}"
        dig(self.top, map(str, keys[:-1]))[keys[-1]] = name

    def noun(self, name: str, at: Keys) -> str:
        slug = name.removeprefix(f"{self.source.pack_id}:")
        if slug not in self.noun_at and not self.is_foreign(slug, ":"):
            self.add(at, unknown("noun", slug, self.noun_at))
        return slug

    def verb(self, name: str, at: Keys) -> str:
        slug = name.removeprefix(f"{self.source.pack_id}.")
        if slug not in self.verb_at:
            self.add(at, unknown("verb", name, [f"{self.source.pack_id}.{each}" for each in self.verb_at]))
        return slug

    def is_foreign(self, name: str, separator: str) -> bool:
        return separator in name and name.partition(separator)[0] in self.source.dependencies

    def value(self, kind: type[P], slug: str, at: Keys) -> P:
        """Raises FlowError, since nothing more can be said without it."""
        if slug in self.noun_at:
            return self.part(kind, "nouns", self.noun_at[slug], "value")
        elsewhere = f"{slug!r} is in another pack: copy that noun into this one"
        self.add(at, elsewhere if self.is_foreign(slug, ":") else unknown("noun", slug, self.noun_at))
        raise FlowError(self.faults)

    def part(self, kind: type[P], *at: str | int) -> P:
        try:
            return kind.model_validate(_plain(dig(self.top, map(str, at))))
        except ValidationError as error:
            for each in error.errors():
                self.add((*at, *each["loc"]), "this is missing" if each["type"] == "missing" else each["msg"])
            raise FlowError(self.faults) from None

    def index(self, kind: str) -> dict[str, int]:
        found: dict[str, int] = {}
        for index, each in enumerate(getattr(self.source, kind)):
            if found.setdefault(each.slug, index) != index:
                self.add((kind, index, "slug"), f"'{each.slug}' is also the slug of {kind}[{found[each.slug]}]")
        return found

    def add(self, keys: Keys, message: str) -> None:
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")
        printable = "".join(char if char.isprintable() else "?" for char in f"{path}: {message}"[:500])
        self.faults.add(place_of(self.top, *keys), printable)


def _directives(node: Json, keys: Keys) -> Iterator[tuple[Keys, Map]]:
    if isinstance(node, Map) and any(key.startswith("$") for key in node):
        yield keys, node
    elif isinstance(node, Map | Seq):
        for key, child in node.items() if isinstance(node, Map) else enumerate(node):
            yield from _directives(child, (*keys, key))


def _plain(node: Json) -> Json:
    if isinstance(node, dict):
        return {key: _plain(value) for key, value in node.items()}
    return list(map(_plain, node)) if isinstance(node, list) else node
