"""Paragraphs and tables from words that are known only by their place on a page, as in a PDF or a scan."""
