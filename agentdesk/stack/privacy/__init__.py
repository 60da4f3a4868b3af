"""Forgetting: one person, or whatever is old. The audit chain stays verifiable, since it seals only hashes."""
