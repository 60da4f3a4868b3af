"""Clocks in the life of an action."""

from agentdesk.settings import environment

ACTION_EXPIRY_SECONDS = environment.number("AGENTDESK_ACTION_EXPIRY_SECONDS", 3 * 24 * 3600)
ACTION_LEASE_SECONDS = environment.number("AGENTDESK_ACTION_LEASE_SECONDS", 15)
# Keep this well under the time for which targets remember an idempotency key (often 24 hours).
ACTION_RETRY_SECONDS = environment.number("AGENTDESK_ACTION_RETRY_SECONDS", 3600)
ACTION_DUPLICATE_SECONDS = environment.number("AGENTDESK_ACTION_DUPLICATE_SECONDS", 3600)
