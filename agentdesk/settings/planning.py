"""Planners and runs."""

from agentdesk.settings import environment

# Seconds without a heartbeat after which another worker takes a run over.
RUN_LEASE_SECONDS = environment.number("AGENTDESK_RUN_LEASE_SECONDS", 15)
# How many independent steps of one run are carried out at once.
RUN_PARALLEL_STEPS = int(environment.number("AGENTDESK_RUN_PARALLEL_STEPS", 4))
# The most items that one step may repeat over.
RUN_MOST_ITEMS = int(environment.number("AGENTDESK_RUN_MOST_ITEMS", 200))
