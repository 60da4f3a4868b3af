"""The append-only, tamper-evident audit record."""

from agentdesk.core.audit.events import atomic, erase, record, ref

__all__ = ["atomic", "erase", "record", "ref"]
