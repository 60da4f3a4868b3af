"""Stored plans: how they are written, and how they are checked on saving. `agentdesk.chat` runs them."""
