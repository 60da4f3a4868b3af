"""The admin pages. Every change goes through `agentdesk.workspace`."""
