"""Planners and runs."""
