"""A flow's SolverManifest. All but its capabilities and persona is worked out from the flow, so it cannot go stale."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, ConfigDict

from heelwork.authoring.cost import calls_by_outcome, calls_to_end
from heelwork.flow.compiled import Flow
from heelwork.flow.model import Field, Step
from heelwork.flow.step_kinds import Action, Confirm, End, Http, Wait
from heelwork.formats.tools import tool_definition
from heelwork.payloads import encode


class Described(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, defer_build=True)


class Tool(Described):
    name: str
    """The step's id."""
    kind: Literal["call", "http"]
    side_effect: bool
    irreversible: bool


class Constraint(Described):
    kind: Literal["person", "confirmation", "irreversible", "event", "host"]
    name: str
    """The step's id, or for `host` the field's path."""
    rule: str
    role: str | None = None


class Calls(Described):
    """Tool calls, for a conversation without corrections, refusals or jumps back."""

    fewest: int
    most: int


class CostModel(Described):
    calls: Calls
    calls_by_outcome: dict[str, Calls]
    side_effects: int
    """How many steps have one."""
    definition_bytes: int
    """The size of the tool's definition in the `openai` format, which a model reads on every turn."""


class SolverManifest(Described):
    solver_id: str
    version: str
    """A digest of the flow's files."""
    title: str
    description: str
    persona: str
    capabilities: list[str]
    """The author's claims. A flow that declares none has only its id."""
    input_types: list[str]
    """`name:type` for each field that an agent may give."""
    output_types: list[str]
    """`name:outcome` for each way to end, then `name:type` for each value of a result."""
    tools: list[Tool]
    constraints: list[Constraint]
    cost_model: CostModel


def solver_manifest(flow: Flow) -> SolverManifest:
    title = flow.spec.title or flow.id
    tools = [_tool(step) for step in flow.actions]
    outcomes = calls_by_outcome(flow)
    return SolverManifest(
        solver_id=flow.id,
        version=flow.version,
        title=title,
        description=flow.spec.description,
        persona=flow.spec.persona
        or f"A guide through one procedure: {title}. It relays, and never answers for anyone.",
        capabilities=flow.spec.capabilities or [flow.id],
        input_types=[f"{field.name}:{_type(field)}" for field in flow.fields.values() if field.writable],
        output_types=[*(f"{name}:outcome" for name in outcomes), *_result_types(flow)],
        tools=tools,
        constraints=list(_constraints(flow)),
        cost_model=CostModel(
            calls=Calls(**calls_to_end(flow)._asdict()),
            calls_by_outcome={outcome: Calls(**calls._asdict()) for outcome, calls in outcomes.items()},
            side_effects=sum(tool.side_effect for tool in tools),
            definition_bytes=len(encode(tool_definition(flow, "openai"))),
        ),
    )


def has_type(types: list[str], wanted: str) -> bool:
    """`wanted` is a whole entry, or its name, or its type."""
    return any(wanted.casefold() in (each, *each.rsplit(":", 1)) for each in map(str.casefold, types))


def step_name(step: Step) -> str:
    """Without its list item. An `http` step with no id is named by its address, which is not for the public."""
    if isinstance(step, Http) and not step.spec.id:
        return f"{step.method} request {step.index + 1}"
    return step.name


def _tool(step: Action) -> Tool:
    return Tool(
        name=step_name(step),
        kind="http" if isinstance(step, Http) else "call",
        side_effect=not step.pure,
        irreversible=step.once,
    )


def _result_types(flow: Flow) -> list[str]:
    parts = [part for step in flow.steps if isinstance(step, End) for part in step.show]
    return list(dict.fromkeys(f"{_unnumbered(part.name)}:{_type(flow.fields.get(part.path or ''))}" for part in parts))


def _constraints(flow: Flow) -> Iterator[Constraint]:
    for step in flow.steps:
        name = step_name(step)
        if step.role:
            rule = f"Only a person with the role {step.role} can decide this. No agent can."
            yield Constraint(kind="person", name=name, rule=rule, role=step.role)
        elif isinstance(step, Confirm):
            rule = "Cannot be answered before it is shown, and lapses if what it showed changes. The caller relays it."
            yield Constraint(kind="confirmation", name=name, rule=rule)
        elif step.once:
            rule = "Cannot be undone here. Once it is sent, every answer on the way to it is locked."
            yield Constraint(kind="irreversible", name=name, rule=rule)
        elif isinstance(step, Wait):
            yield Constraint(kind="event", name=name, rule="Only another system's event can answer this.")
    for field in flow.hosted:
        yield Constraint(kind="host", name=field.name, rule="Given by the host, with a key, and never by a model.")


def _type(field: Field | None) -> str:
    if field is None:
        return "any"
    if field.origin == "list":
        return "array"
    if field.currency:
        return "money"
    schema = field.rules.schema
    if schema.get("type") != "array" and (field.values or field.rules.choices):
        return "enum"
    return str(schema.get("format") or schema.get("type", "any"))


def _unnumbered(path: str) -> str:
    return ".".join(key for key in path.split(".") if not key.isdecimal())
