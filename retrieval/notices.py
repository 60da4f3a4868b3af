"""What the people who manage collections must hear of."""

from dataclasses import dataclass

from agentdesk.core.hooks import Hook


@dataclass(frozen=True)
class Notice:
    title: str
    """Shared channels get it too, so it names no document."""
    text: str
    path: str


notice_given: Hook[Notice] = Hook()
