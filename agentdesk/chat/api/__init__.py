"""Conversation, message, run and playbook routes."""
