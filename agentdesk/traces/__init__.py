"""Run timelines, the audit search and the dashboard."""
