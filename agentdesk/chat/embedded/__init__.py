"""The chat on a company's own site: who is let in, from where, and the pages that they get."""
