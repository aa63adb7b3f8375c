// The renderer inside an MCP host.
