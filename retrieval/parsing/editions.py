"""Which readers made a stored text."""

EDITION = 1
"""Raise it when a change to parsing or splitting reads some file better. Stored documents are then read again."""
