"""Limits on calls to other systems."""

from agentdesk.settings import environment

# Internal hosts ("wiki.corp", "127.0.0.1:3000") and networks ("10.2.0.0/16") that a web form may name.
OUTBOUND_ALLOW = environment.items("AGENTDESK_OUTBOUND_ALLOW")
# The most that is read of one reply.
OUTBOUND_MAX_REPLY_BYTES = int(environment.number("AGENTDESK_MAX_REPLY_BYTES", 5_000_000))
# A connector is rested after three timeouts in a row, unless its `timeout_seconds` is shorter than this.
OUTBOUND_SLOW_SECONDS = environment.number("AGENTDESK_SLOW_SECONDS", 2)
# How many reads one process has open to one connector. Further callers are told to try again.
OUTBOUND_MOST_READS = int(environment.number("AGENTDESK_MOST_READS", 200))
