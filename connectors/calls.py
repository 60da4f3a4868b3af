"""Calling a tool. Only `approvals` imports this module."""
