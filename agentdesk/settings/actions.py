"""Clocks in the life of an action."""

from agentdesk.settings import environment

# How long an action waits for people, unless its tool or a rule says `expires_after`.
ACTION_EXPIRY_SECONDS = environment.number("AGENTDESK_ACTION_EXPIRY_SECONDS", 3 * 24 * 3600)
# How long after a worker's last heartbeat another worker takes over its action.
ACTION_LEASE_SECONDS = environment.number("AGENTDESK_ACTION_LEASE_SECONDS", 10)
# How long a write is retried. Keep it well under the time for which your targets remember an idempotency key.
ACTION_RETRY_SECONDS = environment.number("AGENTDESK_ACTION_RETRY_SECONDS", 3600)
# How long a record may take to show a write before the outcome is `unknown`. It is still read after that.
ACTION_SETTLE_SECONDS = environment.number("AGENTDESK_ACTION_SETTLE_SECONDS", 20)
# For how many waiting actions the records are read again in the background each minute, at most. 0 turns that off.
ACTION_READS_PER_MINUTE = environment.number("AGENTDESK_ACTION_READS_PER_MINUTE", 60)
# How long after a write an equal proposal is flagged as a possible duplicate.
ACTION_DUPLICATE_SECONDS = environment.number("AGENTDESK_ACTION_DUPLICATE_SECONDS", 3600)
