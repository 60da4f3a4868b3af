"""The gate, and the life of an action."""
