from agentdesk.core.models.audit import AuditEvent, AuditPayload, AuditSeal, UnsealedEvent
from agentdesk.core.models.people import CUSTOMER_SCOPE, AdminLink, ApiToken, Audience, StoredReply, TokenScope, User
from agentdesk.core.models.work import Counter, Lease, OutboxMessage

__all__ = [
    "CUSTOMER_SCOPE",
    "AdminLink",
    "ApiToken",
    "Audience",
    "AuditEvent",
    "AuditPayload",
    "AuditSeal",
    "Counter",
    "Lease",
    "OutboxMessage",
    "StoredReply",
    "TokenScope",
    "UnsealedEvent",
    "User",
]
