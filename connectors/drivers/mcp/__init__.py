"""Calls to an MCP server, over stdio or Streamable HTTP."""

from connectors.drivers.mcp.calling import definitions, identify, prepare, probe, send

__all__ = ["definitions", "identify", "prepare", "probe", "send"]
