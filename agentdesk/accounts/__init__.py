"""Signing in, the first admin, and a person's own account pages."""
