"""Embedding, ingestion and search."""
