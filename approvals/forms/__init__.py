"""Forms made from a JSON Schema, for whoever fills in or edits arguments."""
