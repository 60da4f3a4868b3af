"""Documents, indexing and search."""
