"""Gives the test run its own home folder, PostgreSQL and Redis."""
