"""Conditions and values as rows of a builder. CEL is what is stored: a draft is read from it and written to it."""
