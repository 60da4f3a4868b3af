"""What the retrieval benchmarks share."""
