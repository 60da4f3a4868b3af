"""Packs: a system's tools with their risk classes and safety contracts, ready to install."""
