"""Connectors, tools and credentials: the only code that talks to a target system."""
