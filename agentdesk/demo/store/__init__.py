"""The sample store: a small HTTP service with its own data, which stands in for a company's live systems."""
