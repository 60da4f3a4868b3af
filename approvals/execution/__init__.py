"""Carrying out an approved action. Start with `executor`."""
