"""Heelwork, a conversational flow runtime. Only the names exported here are promised to stay."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from heelwork.actions import Context, Refuse, Unavailable
    from heelwork.flow.faults import FlowError
    from heelwork.flow.load import load_flows
    from heelwork.formats.tools import tool_definition
    from heelwork.service.runtime import Runtime

__all__ = ["Context", "FlowError", "Refuse", "Runtime", "Unavailable", "load_flows", "tool_definition"]

_HOMES = {
    "Context": "actions",
    "FlowError": "flow.faults",
    "Refuse": "actions",
    "Runtime": "service.runtime",
    "Unavailable": "actions",
    "load_flows": "flow.load",
    "tool_definition": "formats.tools",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that a command pays only for what it runs.
    if name not in _HOMES:
        raise AttributeError(f"module 'heelwork' has no attribute {name!r}")
    return getattr(import_module(f"heelwork.{_HOMES[name]}"), name)
