"""How `gateway setup` gets Andon's hooks, MCP server and skill into a CLI, and out again."""
