"""A tool's arguments from a message, with no model."""
