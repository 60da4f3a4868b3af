"""The admin forms under /knowledge/."""
