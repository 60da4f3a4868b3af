"""Outgoing mail and notification channels."""
