from agentdesk.core.models.audit import AuditEvent, AuditPayload, AuditSeal, UnsealedEvent
from agentdesk.core.models.outbox import OutboxMessage
from agentdesk.core.models.people import ApiToken, StoredReply, TokenScope, User

__all__ = [
    "ApiToken",
    "AuditEvent",
    "AuditPayload",
    "AuditSeal",
    "OutboxMessage",
    "StoredReply",
    "TokenScope",
    "UnsealedEvent",
    "User",
]
