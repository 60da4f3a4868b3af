"""The append-only, tamper-evident audit record."""

from agentdesk.core.audit.events import erase, record, ref

__all__ = ["erase", "record", "ref"]
