"""The pages under /connections/: people's own accounts, and for admins connectors, imports and packs."""
