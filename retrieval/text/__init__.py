"""Words, identifiers and sentences, found the same way in documents and in questions."""
