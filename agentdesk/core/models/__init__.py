from agentdesk.core.models.audit import AuditEvent, AuditPayload, AuditSeal, UnsealedEvent
from agentdesk.core.models.people import AdminLink, ApiToken, StoredReply, TokenScope, User
from agentdesk.core.models.work import Lease, OutboxMessage

__all__ = [
    "AdminLink",
    "ApiToken",
    "AuditEvent",
    "AuditPayload",
    "AuditSeal",
    "Lease",
    "OutboxMessage",
    "StoredReply",
    "TokenScope",
    "UnsealedEvent",
    "User",
]
