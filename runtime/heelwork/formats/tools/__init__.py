"""A flow as a tool, in the form that each vendor takes."""

from collections.abc import Callable
from functools import partial

from heelwork.flow.compiled import Flow
from heelwork.flow.schemas import Schema
from heelwork.formats.tools.schema import input_schema, output_schema
from heelwork.formats.tools.subsets import for_gemini, for_strict_mode
from heelwork.payloads import Json

__all__ = ["FORMATS", "input_schema", "output_schema", "tool_definition"]


def tool_definition(flow: Flow, format: str = "mcp") -> dict[str, Json]:
    """The flow as a tool. Raises ValueError for an unknown format.

    Formats: mcp, openai, openai-strict, openai-responses, openai-responses-strict, anthropic, gemini.
    """
    if format not in FORMATS:
        raise ValueError(f"format must be one of: {', '.join(FORMATS)}.")
    return FORMATS[format](flow)


def _named(flow: Flow) -> Schema:
    # No instructions here: hosts filter them as injections, and they would be paid for on every model call.
    purpose = (flow.spec.description or flow.spec.title or flow.id).strip()
    return {"name": flow.id, "description": f"{purpose}\nIt runs in steps; each reply has a nextStep."}


def _mcp(flow: Flow) -> Schema:
    actions = flow.actions
    return {
        **_named(flow),
        "title": flow.spec.title or flow.id,
        "inputSchema": input_schema(flow),
        "outputSchema": output_schema(),
        "annotations": {
            "readOnlyHint": False,
            "destructiveHint": not all(step.pure for step in actions),  # A POST may cancel as well as create.
            "idempotentHint": False,  # Each start makes a session.
            "openWorldHint": bool(actions),
        },
    }


def _function(flow: Flow, strict: bool) -> Schema:
    # `strict` is always stated: left out, the Responses API tries to convert the schema.
    schema = input_schema(flow)
    return {**_named(flow), "parameters": for_strict_mode(schema) if strict else schema, "strict": strict}


def _chat_completions(flow: Flow, strict: bool) -> Schema:
    return {"type": "function", "function": _function(flow, strict)}


def _responses(flow: Flow, strict: bool) -> Schema:
    return {"type": "function", **_function(flow, strict)}


FORMATS: dict[str, Callable[[Flow], Schema]] = {
    "mcp": _mcp,
    "openai": partial(_chat_completions, strict=False),
    "openai-strict": partial(_chat_completions, strict=True),
    "openai-responses": partial(_responses, strict=False),
    "openai-responses-strict": partial(_responses, strict=True),
    "anthropic": lambda flow: {**_named(flow), "input_schema": input_schema(flow)},
    "gemini": lambda flow: {**_named(flow), "parameters": for_gemini(input_schema(flow))},
}
