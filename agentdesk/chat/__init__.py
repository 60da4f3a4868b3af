"""Conversations, runs and steps, and the pages and routes that show them."""
