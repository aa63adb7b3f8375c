"""The MCP server. Its SDK takes over a second to import, so other code imports this package only when it serves."""

from heelwork_api.mcp.server import FlowServer

__all__ = ["FlowServer"]
