"""The life of an action once the gate has stored it."""
