"""Limits on calls to other systems."""

from agentdesk.settings import environment

# Internal hosts ("wiki.corp", "127.0.0.1:3000") and networks ("10.2.0.0/16") that a web form may name.
OUTBOUND_ALLOW = environment.items("AGENTDESK_OUTBOUND_ALLOW")
# The most that is read of one reply.
OUTBOUND_MAX_REPLY_BYTES = int(environment.number("AGENTDESK_MAX_REPLY_BYTES", 5_000_000))
# A connector is slow while its calls take longer than this.
OUTBOUND_SLOW_SECONDS = environment.number("AGENTDESK_SLOW_SECONDS", 2)
# How many threads of one process a slow connector's writes may hold.
OUTBOUND_SLOW_WRITES = int(environment.number("AGENTDESK_SLOW_WRITES", 6))
# How many threads of one process a slow connector's reads may hold.
OUTBOUND_SLOW_READS = int(environment.number("AGENTDESK_SLOW_READS", 12))
