"""The MCP server through which outside agents reach the gate."""
