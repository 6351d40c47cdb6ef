"""Memory as commands and MCP tools reach it: in its file, or from a worker through the gateway."""
