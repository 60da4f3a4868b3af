"""Turning passages into postings and vectors."""
