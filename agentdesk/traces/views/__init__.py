"""The pages for traces, the audit search and the dashboard."""
