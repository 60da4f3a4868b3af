from agentdesk.core.models.audit import AuditEvent, AuditPayload, AuditSeal, UnsealedEvent
from agentdesk.core.models.outbox import OutboxMessage
from agentdesk.core.models.people import ApiToken, Scope, StoredReply, User

__all__ = [
    "ApiToken",
    "AuditEvent",
    "AuditPayload",
    "AuditSeal",
    "OutboxMessage",
    "Scope",
    "StoredReply",
    "UnsealedEvent",
    "User",
]
