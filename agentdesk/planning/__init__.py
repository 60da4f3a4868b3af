"""Planners turn a message into steps. They propose, and never call a tool."""
