"""The pages for notifications."""
