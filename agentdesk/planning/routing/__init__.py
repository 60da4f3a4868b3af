"""Which tool or document a message is about. Both planners start here."""
