"""Reviewing in Slack: a card for each reviewer, kept current, and the decisions made on it."""
