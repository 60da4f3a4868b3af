"""Forms made from the specs that check a workspace file."""
