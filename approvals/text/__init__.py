"""Sentences and values as people read them, with secrets masked and their sources known."""
