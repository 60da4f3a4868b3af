"""Limits on calls to other systems."""
