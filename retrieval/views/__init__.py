"""The pages under /knowledge/."""
