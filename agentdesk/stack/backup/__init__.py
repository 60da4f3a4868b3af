"""Saving an installation to one file, and bringing it back."""
