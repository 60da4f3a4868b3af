"""Django's PostgreSQL backend, which notices a server restart at once, and without a round trip."""
