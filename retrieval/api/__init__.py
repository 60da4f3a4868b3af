"""The HTTP API of search and ingestion."""
